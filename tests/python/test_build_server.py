"""Inline builds go to `kernport serve`, and behave as those of the plain command do."""

import contextlib
import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest
from support import COMMAND, ROOT, write

START = f"""import os, sys
sys.path.insert(0, {str(ROOT / "tests/python")!r})
import kernport as kp
from support import answer, answer_source
def value(expression, before="", **options):
    return answer(kp.compile(answer_source(expression, before), **options))
def serve():
    assert [value(i, "// " + os.urandom(8).hex()) for i in range(3)] == [0, 1, 2]
def pause():
    print("paused", flush=True)
    input()
kp.zeros(1, "int32").tolist()
serve()
"""


def servers(cache):
    """The living processes that serve builds into that cache."""
    found = []
    for each in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            is_ours = os.fsencode(cache) in (each / "environ").read_bytes()
            if is_ours and b"kernport\0serve\0" in (each / "cmdline").read_bytes():
                found.append(int(each.name))
    return found


def await_no_servers(cache):
    for _ in range(600):
        if not servers(cache):
            return
        time.sleep(0.05)
    pytest.fail("the server has not ended")


@contextlib.contextmanager
def started(script, **options):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", START + script], **pipes, **options) as process:
        yield process
    assert process.returncode == 0


def printed(script, **options):
    with started(script, **options) as process:
        return process.communicate(timeout=200)[0].splitlines()


def test_it_is_no_child_holds_no_file_of_the_caller_s_and_ends_with_the_caller(cache):
    script = """
try:
    os.waitpid(-1, os.WNOHANG)
except ChildProcessError:
    pause()
print(value(7))"""
    reading, writing = os.pipe()
    pipe = f"pipe:[{os.fstat(writing).st_ino}]"
    with started(script, pass_fds=[writing]) as process:
        assert process.stdout.readline() == "paused\n"
        held = [os.readlink(each) for each in Path(f"/proc/{min(servers(cache))}/fd").iterdir()]
        assert pipe not in held
        assert process.communicate("\n")[0] == "7\n"
    await_no_servers(cache)
    os.close(reading)
    os.close(writing)


def test_one_server_takes_builds_that_are_seconds_apart(cache):
    with started("pause()\nprint(value(7))\npause()") as process:
        process.stdout.readline()
        first = set(servers(cache))
        time.sleep(3)
        print(file=process.stdin, flush=True)
        assert [process.stdout.readline() for _ in range(2)] == ["7\n", "paused\n"]
        assert first & set(servers(cache))
        process.communicate("\n")


def test_it_ends_when_idle(cache):
    ours, theirs = socket.socketpair()
    with ours, theirs:
        subprocess.run([COMMAND, "serve", "1"], stdin=theirs, check=True)
        ours.settimeout(60)
        assert ours.recv(1) == b""
        await_no_servers(cache)


def test_a_process_that_adopts_orphans_has_no_server_and_is_left_no_child(cache):
    script = f"""import ctypes
ctypes.CDLL(None).prctl(36, 1, 0, 0, 0)  # PR_SET_CHILD_SUBREAPER
{START}
try:
    os.waitpid(-1, os.WNOHANG)
except ChildProcessError:
    print(value(7))"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "7\n"
    assert not servers(cache)


def test_builds_go_on_after_it_was_killed(cache):
    with started("pause()\nprint(value(7), value(8))") as process:
        process.stdout.readline()
        for each in servers(cache):
            with contextlib.suppress(ProcessLookupError):
                os.kill(each, signal.SIGKILL)
        assert process.communicate("\n")[0] == "7 8\n"


@pytest.mark.usefixtures("cache")
def test_errors_nvcc_and_long_sources_are_as_without_it():
    script = """
print(value("1", "// " + "é" * 500_000, defines={"TEXT": "a b\\t'c'"}))
try:
    value("missing")
except kp.CompileError as error:
    print('identifier "missing" is undefined' in str(error))
serve()
print(value("sizeof(std::size_t)", "#include <vector>"))"""
    assert printed(script) == ["1", "True", "8"]


@pytest.mark.usefixtures("cache")
def test_each_build_has_the_folder_and_the_environment_of_its_time(tmp_path):
    for number in (5, 6):
        write(tmp_path / f"{number}/headers/number.h", f"#define NUMBER {number}\n")
    script = """
for folder in ("5", "../6"):
    os.chdir(folder)
    print(value("NUMBER", '#include "number.h"', include_dirs=["headers"]))
lib = kp.compile('#include "number.h"\\ntemplate <int N> __global__ void f(int* x) { *x = N * NUMBER; }', flags="-Iheaders")
os.chdir("../5")
serve()
print(answer(lib, "f<10>"))
os.environ["KERNPORT_CACHE_DIR"] = "other"
print(value(7), any(name.endswith(".image") for name in os.listdir("other")))"""
    assert printed(script, cwd=tmp_path) == ["5", "6", "60", "7 True"]


@pytest.mark.cpu
@pytest.mark.usefixtures("cache")
def test_threads_and_forks_get_their_own_answers():
    script = """from concurrent.futures import ThreadPoolExecutor
first = 100 if os.fork() else 200
with ThreadPoolExecutor(3) as pool:
    assert list(pool.map(value, range(first, first + 12))) == list(range(first, first + 12))
if first == 100:
    print(os.wait()[1])"""
    assert printed(script) == ["0"]


@pytest.mark.cpu
@pytest.mark.usefixtures("cache")
def test_a_file_that_takes_its_socket_s_number_is_left_alone(tmp_path):
    script = """
os.closerange(3, 100)
files = [open(f"{i}.txt", "wb+", buffering=0) for i in range(30)]
print(value(7), value(8), {(file.write(b"x"), file.tell()) for file in files})"""
    assert printed(script, cwd=tmp_path) == ["7 8 {(1, 1)}"]


def test_ctrl_c_stops_its_build(cache):
    """The build would wait for ever for its entry's lock."""
    script = f"""import fcntl, glob, signal, threading
value(1)
locks = [open(name) for name in glob.glob("{cache}/*.lock")]
[fcntl.flock(lock, fcntl.LOCK_EX) for lock in locks]
[os.remove(name) for name in glob.glob("{cache}/*.manifest")]
threading.Timer(0.5, os.kill, [os.getpid(), signal.SIGINT]).start()
try:
    value(1)
except KeyboardInterrupt:
    pause()
del locks
print(value(1))"""
    with started(script) as process:
        assert process.stdout.readline() == "paused\n"
        await_no_servers(cache)
        assert process.communicate("\n")[0] == "1\n"
