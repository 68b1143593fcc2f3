"""A library that release de33838 built for the CPU and pickled. Its kernels are x86-64 code."""

import gzip
import pickle
import platform

import pytest
from support import ROOT, ints, python

import kernport as kp

pytestmark = [
    pytest.mark.cpu,
    pytest.mark.skipif(platform.machine() != "x86_64", reason="needs x86-64"),
]
FILE = ROOT / "tests/abi/cpu_v1/library.pickle.gz"


@pytest.fixture
def lib():
    return pickle.loads(gzip.decompress(FILE.read_bytes()))


def test_barriers_variables_and_host_functions_work(lib):
    lib.reverse(x := kp.array(range(100), "int32"), threads=100, shared=400)
    assert x.tolist() == [104 - i for i in range(100)]
    lib.globals["bias"].write([10])
    assert lib.reverse_pair(x := ints(1, 2)) == 0
    assert x.tolist() == [12, 11]


def test_warp_operations_work(lib):
    lib.neighbours(out := [0] * 64)
    assert out == [0xAAAAAAAA if i % 2 else i + 1 for i in range(64)]


def test_threads_spin_and_the_grid_synchronises(lib):
    lib.take_turns([0], order := [0] * 24, grid=4, block=6)
    assert order == list(reversed(range(24)))
    lib.rotate(numbers := [0, 1, 2, 3, 4], -1, grid=5, block=1, cooperative=True)
    assert numbers == [1, 2, 3, 4, 0]


def test_a_texture_is_read(lib):
    texture = kp.Texture(kp.array([0, 2, 6], "float32"), filter="linear")
    lib.sample(texture, out := [0.0] * 2, threads=2)
    assert out == [1, 4]


def test_a_fault_is_an_error_and_the_next_launch_works(lib):
    for launch, message in [
        (lambda: lib.traps(threads=8), r"traps faulted .* thread \(3, 0, 0\): it called __trap"),
        (lambda: lib.stuck(threads=32), "a barrier can never complete"),
        (lambda: lib.rotate([0] * 3, 1, grid=3, block=1, cooperative=True), "grid's barrier"),
        (lambda: lib.rotate([0] * 3, 1, grid=3, block=1), "cooperative option"),
    ]:
        with pytest.raises(kp.DeviceError, match=message):
            launch()
        lib.reverse(x := [1, 2], shared=8)
        assert x == [7, 6]


def test_ctrl_c_leaves_it_running_and_a_later_fault_is_raised_once():
    script = f"""
import gzip, os, pickle, signal, threading
lib, flag = pickle.load(gzip.open({str(FILE)!r})), kp.zeros(1, "int32")
gate = flag.numpy(copy=False)
threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
try:
    lib.traps_later(flag)
except KeyboardInterrupt:
    gate[0] = 1
for _ in range(2):
    try:
        print(flag.tolist())
    except kp.DeviceError as error:
        print("__trap" in str(error))
"""
    assert python(script).stdout == "True\n[1]\n"
