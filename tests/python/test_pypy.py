"""PyPy's ctypes has no C API, and keeps other objects alive than CPython's does."""

import shutil

import pytest
from support import KERNELS, run

# PyPy collects all the time, and what it frees is overwritten.
STRESS = {"PYPY_GC_NURSERY": "32KB", "PYPY_GC_MIN": "1MB", "MALLOC_PERTURB_": 165}
START = "import array, gc, sys, kernport as kp\nlib = kp.load(sys.argv[1])\n"


@pytest.fixture(scope="module")
def pypy():
    is_old = "import sys; sys.exit(sys.version_info < (3, 10))"
    if not shutil.which("pypy3") or run("pypy3", "-c", is_old, check=False).returncode:
        pytest.skip("needs pypy3, for Python 3.10 or later")
    source = KERNELS / "host_arrays.cu"
    return lambda script: run("pypy3", "-c", START + script, source, **STRESS).stdout.splitlines()


def test_buffers_lists_and_views_are_launched_on(pypy):
    script = """
own, listed, viewed = kp.array([1, 2], "float32"), [3.0, 4.0], array.array("f", [5, 6, 7])
for x in (own, listed, memoryview(viewed)[1:]):
    lib.twice(x, 2, threads=2)
print(own.tolist(), listed, viewed.tolist(), kp.frombytes(b"ab", "uint8").tobytes())"""
    assert pypy(script) == ["[2.0, 4.0] [6.0, 8.0] [5.0, 12.0, 14.0] b'ab'"]


def test_nested_values_outlast_a_collection(pypy):
    script = """
given = [[complex(i, -i), 1j] for i in range(3)]
kp.array(given, "complex128")
sys.setprofile(lambda frame, event, _: event == "call" and gc.collect())
made = kp.array(given, "complex128")
sys.setprofile(None)
print(made.tolist() == given)"""
    assert pypy(script) == ["True"]


def test_dlpack_is_refused_with_the_cause(pypy):
    script = """
for use in (kp.zeros(1, "int32").__dlpack__, lambda: kp.from_dlpack(object())):
    try:
        use()
    except (BufferError, kp.ArgumentError) as error:
        print(type(error).__name__, str(error).split(".")[0])"""
    assert pypy(script) == [f"{e} DLPack needs CPython" for e in ("BufferError", "ArgumentError")]
