"""The CPU device's stand-in for the CUDA runtime. On a GPU, NVIDIA's own meets the same cases."""

import re

import pytest
from support import KERNELS, ints, kernport

import kernport as kp

FOLDER = KERNELS / "host_api"
CASES = sorted(
    name
    for path in FOLDER.glob("*.cuh")
    for name in re.findall(r"^CASE\((\w+)\)", path.read_text(), re.MULTILINE)
)

pytestmark = pytest.mark.unsanitized("calls fail and a kernel faults on purpose")


def host_api(*arguments):
    flag = "--nvcc-flag=-Wno-deprecated-declarations"
    return kernport("run", FOLDER / "main.cu", flag, "--", *arguments, check=False)


def test_every_case_is_run():
    assert host_api().stdout.split() == CASES


@pytest.mark.parametrize("case", CASES)
def test_results_and_error_codes(case):
    result = host_api(case)
    assert (result.returncode, result.stdout) == (0, ""), result.stderr


@pytest.fixture(scope="module")
def calls():
    return kp.load(FOLDER / "calls.cu", flags=["--default-stream=per-thread"])


def test_each_thread_may_have_its_own_default_stream(calls):
    assert calls.capture_default_stream(x := ints(7)) == 2
    assert x.tolist() == [7]


def test_host_code_may_keep_a_stream_for_a_later_call(calls):
    calls.keep_stream(stream := kp.Stream())
    x = ints(0)
    kp.synchronize()
    calls.store_on_kept_stream(x, 5)
    stream.synchronize()
    assert x.tolist() == [5]


@pytest.mark.cpu
def test_a_host_function_can_release_what_it_has_after_a_fault(calls):
    with pytest.raises(kp.DeviceError, match="store faulted"):
        calls.fault_then_release(errors := ints(-1, -1, -1))
    assert errors.tolist() == [700, 0, 0]


@pytest.mark.cpu
def test_a_fault_on_a_host_function_s_own_thread_is_its_call_s(calls):
    with pytest.raises(kp.DeviceError, match="store faulted"):
        calls.store_from_a_thread(None, 1)
    calls.store_from_a_thread(x := ints(0), 2)
    assert x.tolist() == [2]


@pytest.mark.cpu
def test_a_feature_that_the_cpu_lacks_is_named(calls):
    with pytest.raises(kp.LaunchError, match="the CPU device does not have sparse arrays"):
        calls.make_a_sparse_array()
