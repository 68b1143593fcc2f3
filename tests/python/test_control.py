"""Branches, guards, calls and barriers that only hand-written PTX has."""

import pytest
from support import KERNELS

import kernport as kp


def guarded(lane):
    number = (~lane if lane % 2 else lane) * (1 if lane < 10 else 4)
    return number + 1000 * (number == 4 if lane < 10 else lane % 2)


EXPECTED = {
    "jump_table": lambda lane: [2 * (lane + 100), 2 * lane, lane][lane % 3],
    "guards": guarded,
    "stack": lambda lane: lane + 50,
    "spaces": lambda lane: [1, 2, 4, 1][lane % 4],
    "wide_registers": lambda lane: 4 * lane + 2,
    "named_barrier": lambda lane: 2**lane - 1,
}


@pytest.fixture(scope="module")
def lib():
    return kp.load(KERNELS / "control.ptx", signatures=[f"{name}(int* out)" for name in EXPECTED])


@pytest.mark.parametrize("name", EXPECTED)
def test_each_thread_gets_its_number(lib, name):
    lib[name](out := kp.zeros(32, "int32"), grid=1, block=64 if name == "named_barrier" else 32)
    assert out.tolist() == [EXPECTED[name](lane) for lane in range(32)]


@pytest.mark.cpu
def test_a_recursion_with_no_variables_overflows_the_stack(lib):
    with pytest.raises(kp.DeviceError, match="its stack overflows"):
        lib.endless(threads=1)
