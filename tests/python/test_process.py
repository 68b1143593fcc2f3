"""The choice of device, first uses, fork and exit: each in a process of its own."""

import pytest
from support import KERNELS, python

import kernport as kp

LOAD = f"lib = kp.load({str(KERNELS / 'basic.cu')!r})\n"
CHECK = """
def check():
    cells = kp.zeros(100000, "int32")
    lib.number_cells(cells, 100000, 1, 1, threads=100000)
    return cells.tolist() == list(range(1, 100001))
"""
FORK = """
import os, sys
if os.fork() == 0:
    try:
        print("child", check())
    except kp.DeviceError as error:
        print("child", error)
    sys.exit()
assert os.wait()[1] == 0
print("parent", check())
"""


def test_with_no_gpu_the_cpu_is_used_and_one_line_says_so():
    result = python(
        LOAD + CHECK + "print(check(), kp.device().kind)",
        KERNPORT_DEVICE=None,
        CUDA_VISIBLE_DEVICES="-1",
    )
    assert result.stdout == "True cpu\n"
    assert len(result.stderr.splitlines()) == 1
    assert "run on the CPU" in result.stderr


def test_asking_for_the_cpu_is_quiet():
    result = python("print(kp.device().kind)", KERNPORT_DEVICE="cpu")
    assert (result.stdout, result.stderr) == ("cpu\n", "")


@pytest.mark.parametrize("script", ["kp.device()", LOAD])
@pytest.mark.parametrize(
    ("name", "cause"),
    [("gpu", "cpu, cuda or cuda:N"), ("cuda:x", "cuda:N"), ("cuda", "asks for a GPU")],
)
def test_a_device_that_is_not_there_is_an_error(script, name, cause):
    result = python(script, check=False, KERNPORT_DEVICE=name, CUDA_VISIBLE_DEVICES="-1")
    assert "kernport.DeviceError" in result.stderr
    assert cause in result.stderr


@pytest.mark.parametrize(
    ("call", "built"),
    [
        ("kp.compile('__global__ void f() {}')", "*.image"),
        ("[kp.compile('__global__ void f%d() {}' % i) for i in range(3)]", "*.image"),
        ("kp.compile('__global__ void f() {}', libraries=['m'])", "*.so"),  # NVRTC is not asked
    ],
)
def test_a_build_leaves_its_caller_no_child(cache, call, built):
    """The caller adopts orphans, as a container's first process does."""
    script = f"""import ctypes, os
assert ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER := 36, 1, 0, 0, 0) == 0
{call}
try:
    os.waitpid(-1, os.WNOHANG)
except ChildProcessError:
    print("none")
"""
    assert python(script).stdout == "none\n"
    assert list(cache.glob(built))


def test_fork_after_load():
    assert python(LOAD + "lib.number_cells\n" + CHECK + FORK).stdout == "child True\nparent True\n"


@pytest.mark.unsanitized("after a fork the checker gives the parent wrong results, with CuPy too")
def test_fork_after_a_launch():
    child, parent = python(LOAD + CHECK + "check()" + FORK).stdout.splitlines()
    assert parent == "parent True"
    assert child == "child True" if kp.device().kind == "cpu" else "was forked after" in child


def test_threads_that_first_use_a_dtype_at_once_get_the_same():
    script = """import threading, concurrent.futures as futures
names = [f"{kind}{bits}" for kind in ("int", "uint") for bits in (8, 16, 32, 64)]
start = threading.Barrier(8)
def allocate(name):
    start.wait()
    return kp.zeros(2**22, name).dtype
with futures.ThreadPoolExecutor(8) as pool:
    for name in names:
        first, *others = pool.map(allocate, [name] * 8)
        print(first == name and all(other is first for other in others))"""
    assert python(script, PYTHONMALLOC="debug").stdout == "True\n" * 8
