"""Ctrl-C, faults and resets: each in a process of its own."""

import pytest
from support import KERNELS, LOAD_RUNTIME, python, run, write

import kernport as kp


@pytest.fixture(autouse=True)
def _name_the_device(monkeypatch):
    """Unless it is named, the CPU is announced on stderr."""
    monkeypatch.setenv("KERNPORT_DEVICE", kp.device().kind)


# The timer's thread runs only if the wait lets it.
GATE = """
import os, signal, threading, time
flag, seen = kp.zeros(1, "int32", memory="pinned"), kp.zeros(1, "int32")
gate = flag.numpy(copy=False)
def interrupted(work):
    threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
    try:
        work()
    except KeyboardInterrupt:
        return True
    return False
"""


@pytest.mark.parametrize(
    "wait",
    [
        "kp.synchronize()",
        "kp.current_stream().synchronize()",
        "kp.Event().record().synchronize()",
        "seen.tolist()",
        "seen.write([5])",
        pytest.param(
            "seen.synchronize()",
            marks=pytest.mark.unsanitized("it destroys a busy stream, for which the checker waits"),
        ),
        "lib.close()",
    ],
)
def test_ctrl_c_ends_a_wait_and_the_work_goes_on(wait):
    """On the CPU, where Ctrl-C would end its own thread's kernel, another thread launches it."""
    if (wait, kp.device().kind) == ("lib.close()", "cpu"):
        wait = "(lib.close(), kp.synchronize())"  # there the kernel keeps its code, so none waits
    script = f"""
if kp.device().kind == "cpu":
    (started := seen.numpy(copy=False))[0] = -1
    threading.Thread(target=lambda: lib.wait_for_flag(flag, seen, threads=1)).start()
    while started[0] != 0:
        time.sleep(0.01)
else:
    lib.wait_for_flag(flag, seen, threads=1)
print(interrupted(lambda: {wait}))
print(interrupted(lambda: ({wait}, seen.tolist())))
gate[0] = 1
print(seen.tolist())
"""
    assert python(LOAD_RUNTIME + GATE + script).stdout == "True\nTrue\n[1]\n"


def test_ctrl_c_stops_a_build_and_its_compilers(tmp_path, cache):
    # The compiler reads from a pipe that nothing writes to, so it cannot end by itself.
    source = write(tmp_path / "a.cu", '#include "pipe.h"\n')
    script = f"""
import glob
os.mkfifo({str(tmp_path / "pipe.h")!r})
def running():
    def read(path):
        try:
            return open(path).read()
        except OSError:
            return ""
    return [p for p in glob.glob("/proc/*/cmdline") if os.environ["TMPDIR"] + "/kernport-" in read(p)]
def stop():
    while not running():
        time.sleep(0.05)
    os.kill(os.getpid(), signal.SIGINT)
threading.Thread(target=stop).start()
try:
    kp.load({str(source)!r})
except KeyboardInterrupt:
    deadline = time.time() + 20
    while running() and time.time() < deadline:
        time.sleep(0.05)
    print(running(), glob.glob(os.environ["TMPDIR"] + "/kernport-*"))
"""
    assert python(GATE + script, TMPDIR=tmp_path).stdout == "[] []\n"


EVERYTHING = """
x = kp.zeros(4, "int32")
stream, event, texture = kp.Stream(), kp.Event().record(), kp.Texture(x)
bound, capsule = lib.slow_set.bind(x[1:], 1, 1, 0, threads=1), x.__dlpack__()
adopted, pinned = kp.adopt(x.address, 1, "int32", owner=x), kp.zeros(1, "int8", memory="pinned")
with kp.graph() as graph:
    bound()
graph.launch(stream)
lib.loop = (lib, x, stream, event, texture, graph, adopted)
"""


def test_exit_with_everything_alive_is_quiet():
    assert python(LOAD_RUNTIME + EVERYTHING).stderr == ""


@pytest.mark.cuda
@pytest.mark.unsanitized("it faults on purpose")
def test_an_illegal_address_is_fatal_and_names_the_recent_launches():
    script = """
lib.scale(kp.Pointer(8), 2, 1, threads=1)
for _ in range(2):
    try:
        x.tolist()
    except kp.DeviceError as error:
        print(error.fatal, error)
"""
    result = python(LOAD_RUNTIME + EVERYTHING + script)
    assert result.stderr == ""
    assert result.stdout.count("True an illegal memory access") == 2
    assert "must restart" in result.stdout
    assert "newest first: scale, slow_set." in result.stdout


DRIVER = """
import ctypes, threading
cuda = ctypes.CDLL("libcuda.so.1")
def context():
    assert cuda.cuCtxGetCurrent(ctypes.byref(current := ctypes.c_void_p())) == 0
    return current.value
def check():
    out = kp.zeros(1, "int32")
    lib.slow_set(out, 1, 7, 0, threads=1, stream=kp.Stream())
    return out.tolist()
"""


@pytest.mark.cuda
def test_the_caller_s_context_stays_as_it_was():
    script = """
thread = threading.Thread(target=lambda: print(check(), context()))
thread.start(), thread.join()
assert cuda.cuCtxCreate_v2(ctypes.byref(own := ctypes.c_void_p()), 0, 0) == 0
print(check(), context() == own.value)
"""
    assert python(LOAD_RUNTIME + DRIVER + script).stdout == "[7] None\n[7] True\n"


@pytest.mark.cuda
def test_after_a_reset_old_handles_raise_and_new_ones_work():
    script = """
kp.synchronize()
assert cuda.cuDevicePrimaryCtxReset_v2(0) == 0
olds = [x.tolist, bound, graph.launch, stream.synchronize, event.synchronize, texture.read,
        lambda: lib.slow_set(x, 1, 1, 0, threads=1)]
for _ in range(2):
    for old in olds:
        try:
            old()
        except kp.Error as error:
            print("reset" in str(error) or error, end=" ")
    print(check())
"""
    result = python(LOAD_RUNTIME + EVERYTHING + DRIVER + script)
    assert (result.stdout, result.stderr) == (("True " * 7 + "[7]\n") * 2, "")


def test_exit_with_a_kernel_still_running_is_quiet():
    script = """
import numpy as np
out = np.zeros(2**20, "int32") if kp.device().kind == "cpu" else seen
print(interrupted(lambda: (lib.wait_for_flag(flag, out, threads=1), kp.synchronize())))
"""
    result = python(LOAD_RUNTIME + GATE + script)
    assert (result.stdout, result.stderr) == ("True\n", "")


@pytest.mark.unsanitized("it faults on purpose")
def test_ruby_s_exit_with_everything_alive_is_quiet():
    script = """
lib, x = Kernport.load(ARGV[0]), Kernport.zeros(4, :int32)
bound = lib[:slow_set].bind(x[1..], 1, 1, 1_000_000, threads: 1)
$all = [Kernport::Event.new.record, Kernport::Texture.new(x), Kernport.adopt(x, 1, :int32, owner: x),
        Kernport.graph { bound.call }.launch(Kernport::Stream.new)]
begin
  lib.scale(Kernport::Pointer.new(8), 2, 1, threads: 1) if Kernport.device.cuda?
  Kernport.synchronize
rescue Kernport::DeviceError => e
  raise unless e.fatal?
end
"""
    assert run("ruby", "-w", "-rkernport", "-e", script, KERNELS / "runtime.cu").stderr == ""
