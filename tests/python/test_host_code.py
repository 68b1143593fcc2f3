"""A file's own launchers, and what is GPU-only."""

import re

import numpy as np
import pytest
from support import KERNELS, kernport

import kernport as kp


@pytest.fixture(scope="module")
def lib():
    return kp.load(KERNELS / "launchers.cu", export="maths::twice", target="cuda,cpu", arch="sm_80")


@pytest.mark.parametrize("own_stream", [False, True])
def test_a_launcher_works_on_a_buffer_in_order_with_kernels(lib, own_stream):
    x = kp.array(range(100), "int32")
    stream = kp.Stream() if own_stream else None
    lib.reverse(x, threads=100, shared=400, stream=stream)
    assert lib.scale_twice(x, 100, 3, stream) == 2
    assert x.tolist() == [9 * i for i in reversed(range(100))]


def test_memory_streams_and_events(lib):
    assert lib.round_trip(50) == 0x01010101 + 0.7


def test_a_cooperative_launch_by_address(lib):
    x = kp.array([1, 2], "int32")
    assert lib.swap_cooperatively(x) is None
    assert x.tolist() == [2, 1]


def test_device_properties(lib):
    assert lib.device_is_plausible() is True


def test_an_error_is_reported_once(lib):
    assert lib.error_of_a_large_block() == "cudaErrorInvalidValue"


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("launches_unchecked", (), "cudaErrorInvalidValue.* launches_unchecked"),
        ("returns_an_error", (), "cudaErrorInvalidDevice"),
        ("exits", (), r"exits failed: it called exit\(3\) after the CUDA error: invalid device"),
        ("throws", ("é went wrong",), "throws failed: é went wrong"),
        ("needs_missing_code", (), "it uses missing_elsewhere, which no source"),
    ],
)
def test_a_failure_is_an_error_and_the_next_call_works(lib, name, arguments, message):
    with pytest.raises(kp.LaunchError, match=message):
        lib[name](*arguments)
    assert lib.device_is_plausible()


def test_only_c_functions_and_exported_ones_are_listed(lib):
    assert lib["maths::twice"](-(2**40)) == -(2**41)
    assert not {"maths::unexported", "main"} & set(lib.kernels)
    assert set(lib.globals) == {"factors", "launches"}


def test_host_functions_are_checked_like_kernels(lib):
    with pytest.raises(kp.ArgumentError, match=r"round_trip\(int n\): argument 1"):
        lib.round_trip(1.5)
    with pytest.raises(kp.ArgumentError, match="takes no launch options"):
        lib.round_trip(1, threads=1)
    with pytest.raises(kp.ArgumentError, match="needs a stream"):
        lib.scale_twice(kp.zeros(1, "int32"), 1, 1, 0)


@pytest.fixture(scope="module")
def mixed():
    return kp.load(KERNELS / "libraries.cu", libraries="cublas")


@pytest.mark.parametrize(
    ("name", "expected"),
    [("plain", 1), ("with_ptx", 2), ("with_wmma", 3), ("with_cub", 4)],
)
def test_ptx_and_nvidia_s_headers_run(mixed, name, expected):
    mixed[name](out := kp.zeros(1, "int32"))
    assert out.tolist() == [expected]


@pytest.mark.parametrize("count", [1, 1000, 50_001])
def test_thrust_s_and_cub_s_device_algorithms_run(mixed, count):
    given = np.random.default_rng(count).integers(-30_000, 30_000, count, "int32")
    values, sums = kp.array(given), kp.zeros(count, "int32")
    mixed.with_scan(values, sums, count)
    mixed.with_thrust(values, count)
    np.testing.assert_array_equal(sums.numpy(), given.cumsum())
    np.testing.assert_array_equal(values.numpy(), np.sort(given))


def test_a_function_that_calls_what_the_cpu_lacks_is_gpu_only(mixed):
    reason = r"it calls cublasCreate\w*, which is GPU-only"
    out = kp.zeros(1, "int32")
    if kp.device().kind == "cuda":
        mixed.with_cublas(out)
        assert out.tolist() == [6]
        return
    with pytest.raises(kp.LaunchError, match=f"cannot run on the CPU: {reason}"):
        mixed.with_cublas(out)
    assert re.search(f"not on cpu: {reason}", kernport("inspect", mixed.info["path"]).stdout)


def test_kernels_from_system_headers_are_not_listed(mixed):
    marks = ("ptx", "wmma", "cub", "thrust", "scan", "cublas")
    assert mixed.kernels == ["plain", *(f"with_{mark}" for mark in marks)]
    assert not mixed.globals
