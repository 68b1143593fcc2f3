"""No kernel can end or hang the process on the CPU device."""

import ctypes
import mmap
import os
import re
import sys

import numpy as np
import pytest
from support import KERNELS, answer, ints, kernport, python, run

import kernport as kp

pytestmark = pytest.mark.cpu

SOURCE = KERNELS / "faults.cu"
LOAD = f"lib = kp.load({str(SOURCE)!r})\n"
SIZES = {"grid": 2, "block": 8}


@pytest.fixture
def lib():
    return kp.load(SOURCE)


def fault_of(name):
    lines = SOURCE.read_text().splitlines()
    line = 1 + [text.endswith(f"// {name}") for text in lines].index(True)
    place = rf"block \(1, 0, 0\), thread \(5, 0, 0\), at .*faults.cu:{line}\b"
    return pytest.raises(kp.DeviceError, match=f"^{name} faulted on the CPU in {place}")


def read(lib, x, at):
    lib.reads(x, out := ints(0), at, **SIZES)
    return out.tolist()[0]


@pytest.mark.parametrize(
    ("name", "at"),
    [
        *((name, at) for name in ("reads", "writes", "adds") for at in (3, -1, 2**40)),
        ("misaligned", 1),
        ("in_shared", 8),
        ("in_shared", 10**6),
        ("in_dynamic", 0),
        ("in_dynamic", 1023),
        ("in_local", 10**6),
        ("in_local", -(10**6)),
        ("recurses", 1),
    ],
)
def test_a_fault_names_its_place_and_the_next_launch_works(lib, name, at):
    x = ints(0, 1, 2)
    with fault_of(name) as raised:
        lib[name](x, kp.zeros(8, "int32"), at, **SIZES)
    assert not raised.value.fatal
    assert read(lib, x, 2) == 2


@pytest.mark.parametrize("address", [None, kp.Pointer(8), kp.Pointer(2**62)])
def test_a_null_or_wild_pointer_is_a_fault(lib, address):
    with fault_of("reads"):
        read(lib, address, 0)


def test_a_fault_in_a_host_function_is_its_call_s(lib):
    with fault_of("reads"):
        lib.launch_reads(ints(4), out := ints(0), 1)
    lib.launch_reads(ints(4), out, 0)
    assert out.tolist() == [4]


def test_what_was_printed_before_a_fault_is_kept():
    result = python(LOAD + "lib.prints_first(None, threads=1)", check=False)
    assert (result.returncode, result.stdout) == (1, "before\n")
    assert "DeviceError: prints_first faulted" in result.stderr


@pytest.mark.parametrize(
    "make",
    [
        lambda host: host[:3],
        lambda host: host[:3].tolist(),
        lambda host: kp.array(host[:3], memory="pinned"),
        lambda host: kp.array(host[:3], memory="managed"),
        lambda host: kp.from_dlpack(host[:3]),
        lambda host: kp.adopt(host.ctypes.data, 3, "int32", owner=host),
    ],
)
def test_each_kind_of_memory_is_known_to_its_last_byte(lib, make):
    x = make(np.arange(100, dtype="i4"))
    assert read(lib, x, 2) == 2
    with fault_of("reads"):
        read(lib, x, 3)


def test_released_memory_is_not_known(lib):
    host = np.arange(4, dtype="i4")
    beside, adopted = ints(0), kp.adopt(host.ctypes.data, 4, "int32", owner=host)
    distance = (host.ctypes.data - beside.address) // 4
    assert read(lib, beside, distance + 3) == 3
    adopted.free()
    with fault_of("reads"):
        read(lib, beside, distance + 3)


def test_read_only_memory_is_not_written(lib):
    pages = mmap.mmap(-1, 4096, prot=mmap.PROT_READ)
    constant = np.frombuffer(pages, "i4")
    for x in (constant, kp.Pointer(constant.ctypes.data)):
        assert read(lib, x, 1) == 0
        with fault_of("writes"):
            lib.writes(x, None, 1, **SIZES)


def through_table(lib, table, out):
    lib.from_table(table, out, 1, threads=1)


def stored_by_kernel(lib, pointer, out):
    lib.into_table(table := kp.zeros(1, lib.types["const int32*"]), pointer, threads=1)
    through_table(lib, table, out)


def copied(lib, pointer, out):
    table = kp.zeros(1, lib.types["const int32*"])
    table.write(kp.array([pointer], table.dtype))
    through_table(lib, table, out)


def recorded(lib, pointer, out):
    with kp.graph() as graph:
        lib.reads(pointer, out, 1, **SIZES)
    graph.launch()


WAYS = {
    "argument": lambda lib, p, out: lib.reads(p, out, 1, **SIZES),
    "bound": lambda lib, p, out: lib.reads.bind(p, out, 1, **SIZES)(),
    "graph": recorded,
    "host function": lambda lib, p, out: lib.launch_reads(p, out, 1),
    "struct": lambda lib, p, out: lib.from_struct({"values": p}, out, threads=1),
    "list": lambda lib, p, out: through_table(lib, [p], out),
    "table": lambda lib, p, out: through_table(lib, kp.array([p], lib.types["const int32*"]), out),
    "copied table": copied,
    "table that a kernel wrote": stored_by_kernel,
    "variable": lambda lib, p, out: (lib.globals["kept"].write([p]), lib.from_variable(out)),
    "variable that a kernel wrote": lambda lib, p, out: (
        lib.into_variable(p, threads=1),
        lib.from_variable(out),
    ),
}


@pytest.mark.parametrize("way", WAYS)
def test_a_pointer_reaches_the_host_s_own_memory(lib, way):
    host = (ctypes.c_int * 2)(0, 42)
    WAYS[way](lib, kp.Pointer(ctypes.addressof(host)), out := ints(0))
    assert out.tolist() == [42]


def test_a_table_of_buffers_is_still_checked(lib):
    with pytest.raises(kp.DeviceError, match="from_table faulted"):
        through_table(lib, kp.array([ints(1)], lib.types["const int32*"]), ints(0))


def test_ctrl_c_ends_an_endless_kernel():
    script = """
import os, signal, threading, time
count = kp.zeros(1, "int32")
seen = count.numpy(copy=False)
def interrupt():
    while not seen[0]:
        time.sleep(0.01)
    os.kill(os.getpid(), signal.SIGINT)
with kp.graph() as graph:
    lib.launch_endless(count)
with kp.graph() as mixed:
    lib.endless(count, threads=1)
    lib.launch_endless(count)
for work in (
    lambda: lib.endless(count, grid=64, block=32),
    lambda: lib.endless(seen, threads=1),
    lib.endless.bind(count, threads=1),
    lambda: lib.launch_endless(count),
    graph.launch,
    mixed.launch,
):
    count.fill(0)
    threading.Thread(target=interrupt).start()
    try:
        work()
    except KeyboardInterrupt:
        lib.launch_reads(kp.array([7], "int32"), out := kp.zeros(1, "int32"), 0)
        kp.synchronize()
        print(out.tolist())
threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
try:
    lib.endless.tune(count, threads=64)
except KeyboardInterrupt:
    print(kp.array([7], "int32").tolist())
"""
    assert python(LOAD + script).stdout == "[7]\n" * 7


def test_a_timeout_in_ruby_ends_an_endless_kernel():
    script = """
lib, count = Kernport.load(ARGV[0]), Kernport.zeros(1, :int32)
[-> { lib.endless(count, threads: 64) }, -> { lib.launch_endless(count) }].each do |work|
  Timeout.timeout(0.2) { work.call }
rescue Timeout::Error
  p Kernport.zeros(1, :int32).to_a
end
"""
    assert run("ruby", "-rkernport", "-rtimeout", "-e", script, SOURCE).stdout == "[0]\n" * 2


def test_exit_with_an_endless_kernel_on_another_thread_is_quiet():
    script = """
import threading, time
count = kp.zeros(1, "int32")
seen = count.numpy(copy=False)
threading.Thread(target=lambda: lib.endless(count, threads=64), daemon=True).start()
while not seen[0]:
    time.sleep(0.01)
"""
    assert python(LOAD + script, KERNPORT_DEVICE="cpu").stderr == ""


def test_the_workers_follow_the_affinity_mask():
    script = f"""
import os
os.sched_setaffinity(0, {{min(os.sched_getaffinity(0))}})
{LOAD}
lib.reads([1], [0], 0, grid=1000, block=8)
names = [open(f"/proc/self/task/{{task}}/comm").read() for task in os.listdir("/proc/self/task")]
print(kp.device().name, names.count("kernport-cpu\\n"))
"""
    assert python(script).stdout == "CPU, 1 core 1\n"  # the thread that a script hands work to


@pytest.mark.parametrize(("quota", "most"), [("50000", 1), ("100001", 2), ("max", 2**20)])
def test_the_cores_follow_a_container_s_quota(quota, most):
    if run("unshare", "-rm", "true", check=False).returncode != 0:
        pytest.skip("needs mount namespaces")
    limit = 'mount -t tmpfs none /sys/fs/cgroup && echo "$0 100000" >/sys/fs/cgroup/cpu.max && "$@"'
    script = "import kernport as kp; print(kp.device().properties['multiprocessors'])"
    cores = run("unshare", "-rm", "sh", "-c", limit, quota, sys.executable, "-c", script).stdout
    assert int(cores) == min(most, len(os.sched_getaffinity(0)))


UNKNOWN = """__global__ void answer(int* out) { *out = 1; }
__device__ void later() { asm volatile("{ .reg .pred p; elect.sync _|p, 0xffffffff; }"); }
__global__ void uses_it(int* out) { later(); }"""


def test_an_unknown_instruction_makes_only_its_kernels_gpu_only(tmp_path):
    (source := tmp_path / "a.cu").write_text(UNKNOWN)
    reason = r"it uses the instruction elect\.sync, at .*a\.cu:2"
    library = kp.load(source, arch="sm_90")
    assert answer(library) == 1
    with pytest.raises(
        kp.LaunchError, match=rf"uses_it\(int\* out\) cannot run on the CPU: {reason}"
    ):
        answer(library, "uses_it")
    assert re.search(f"not on cpu: {reason}", kernport("inspect", library.info["path"]).stdout)
