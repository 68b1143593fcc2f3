"""Where plain C++ would give something else. The values are a GPU's, and hold on either device."""

import math
import shutil

import numpy as np
import pytest
from support import KERNELS, answer, answer_source, ints, write

import kernport as kp


@pytest.fixture(scope="module")
def lib():
    return kp.load(KERNELS / "gpu_rules.cu")


def float_of(kernel, *arguments):
    kernel(out := kp.zeros(1, "float32"), *arguments, threads=1)
    return out.tolist()[0]


@pytest.mark.unsanitized("its lanes race on purpose")
def test_the_lanes_of_a_warp_move_in_step(lib):
    lib.sum_rows(np.repeat(np.int32([1, 2, 3, 4]), 32), sums := [0] * 4, 4, threads=32)
    assert sums == [32, 64, 96, 128]


def test_arguments_are_worked_out_from_the_left(lib):
    lib.argument_order(out := kp.zeros(3, "int32"), threads=1)
    assert out.tolist() == [1, 2, 3]


def test_the_macros_are_nvcc_s(lib):
    assert answer(lib, "compiler_macros") == 1
    assert lib.host_text_has_an_architecture() is False


def test_the_least_zero_is_negative(lib):
    for zeros in ((-0.0, 0.0), (0.0, -0.0)):
        assert math.copysign(1, float_of(lib.least, *zeros)) == -1


def test_an_atomic_sum_flushes_a_subnormal(lib):
    assert float_of(lib.add_atomically, 2.0**-140) == 0
    assert float_of(lib.add_atomically, 2.0**-120) == 2.0**-120


def test_a_bfloat16_fma_rounds_once(lib):
    """7 * 37 is halfway from 258 to 260, and 3 * 87 from 260 to 262."""
    assert float_of(lib.fuse, 3, 87, 2.0**-40) == 262
    assert float_of(lib.fuse, 7, 37, -(2.0**-40)) == 258


@pytest.mark.parametrize("side", [False, True])
def test_a_uniform_partition_is_one_group(lib, side):
    lib.uniform_partition(out := [0] * 32, side)
    assert out == [10] * 32


@pytest.mark.unsanitized("it reads a lane outside its mask")
def test_a_shuffle_reaches_an_earlier_tile_and_not_a_later_one(lib):
    lib.shuffle_past_a_tile(out := [0] * 32)
    assert out == [lane & ~8 for lane in range(32)]


def test_a_function_may_lack_its_unused_result(lib):
    assert answer(lib, "no_return") == 7


@pytest.mark.parametrize(("a", "b"), [(1, 0), (-(2**31), -1)])
def test_no_division_faults(lib, a, b):
    lib.divide(out := ints(0, 0), a, b, threads=1)
    assert out.tolist()[1] == 1


def test_the_compute_mode_is_the_default(lib):
    assert lib.compute_mode() == 0


def test_no_header_makes_a_kernel_gpu_only(lib):
    assert all(kp.device().kind in kernel["devices"] for kernel in lib.info["kernels"])


@pytest.mark.skipif(not shutil.which("clang++"), reason="needs clang++")
def test_clang_may_be_the_host_compiler(tmp_path, cache):
    text = answer_source(3) + 'extern "C" void run(int* out) { answer<<<1, 1>>>(out + 1); }'
    lib = kp.load(write(tmp_path / "a.cu", text), flags=["-ccbin", "clang++"])
    lib.run(out := ints(0, 0))
    assert (answer(lib), out.tolist()) == (3, [0, 3])
