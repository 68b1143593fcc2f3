"""cudaStreamPerThread, which names another stream on each thread."""

import types
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import KERNELS, SLOW, ints

import kernport as kp

pytestmark = pytest.mark.cuda
PER_THREAD = 2  # by driver_types.h


def settled():
    """A wait for its first write, on the default stream, would hide a missing order."""
    buffer = ints(0)
    kp.synchronize()
    return buffer


@pytest.fixture
def elsewhere(runtime):
    """Runs a function on a thread that lives on afterwards."""
    # Loading a kernel's code may wait for the device, which would hide a missing order.
    runtime.slow_set(ints(0), 0, 0, 0, threads=1)
    runtime.slow_copy(ints(0), ints(0), 0, 0, threads=1)
    with ThreadPoolExecutor(1) as pool:
        yield lambda work: pool.submit(work).result()
        kp.synchronize()  # the driver may hang if a thread ends while its stream is busy


@pytest.fixture(params=["CuPy's", "by address", "wrapped here", "wrapped there"])
def stream(request, cupy, elsewhere):
    """Gives a Stream for the thread that calls it."""
    if request.param == "CuPy's":
        return lambda: kp.Stream.wrap(cupy.cuda.Stream.ptds)

    def wrap():
        return kp.Stream.wrap(PER_THREAD)

    if request.param == "by address":
        return wrap
    shared = wrap() if request.param == "wrapped here" else elsewhere(wrap)
    return lambda: shared


def test_a_read_waits_for_another_thread_s_launch(runtime, elsewhere, stream):
    out = settled()
    elsewhere(lambda: runtime.slow_set(out, 1, 7, SLOW, threads=1, stream=stream()))
    with stream():
        assert out.tolist() == [7]


@pytest.mark.parametrize("how", ["wait", "ask"])
def test_another_thread_waits_for_the_stream_of_the_one_that_wrapped_it(runtime, elsewhere, how):
    out = kp.zeros(1, "int32", memory="pinned")
    seen, stream = out.numpy(copy=False), elsewhere(lambda: kp.Stream.wrap(PER_THREAD))
    elsewhere(lambda: runtime.slow_set(out, 1, 7, SLOW, threads=1, stream=stream))
    if how == "wait":
        stream.synchronize()
    while not stream.done:
        assert how == "ask"
    assert seen.tolist() == [7]


def test_one_thread_s_launch_does_not_hide_another_s(runtime, elsewhere, stream):
    out, other = settled(), settled()
    elsewhere(lambda: runtime.slow_set(out, 1, 7, SLOW, threads=1, stream=stream()))
    runtime.slow_set(other, 1, 1, 0, threads=1, stream=stream())
    stream().synchronize()
    with kp.Stream():
        assert out.tolist() == [7]


@pytest.mark.parametrize("by", ["DLPack", "the array interface"])
def test_an_import_stays_in_order_with_the_stream_of_its_thread(runtime, cupy, elsewhere, by):
    array, out, own = cupy.zeros(1, "int32"), ints(0), kp.Stream()
    described = {**array.__cuda_array_interface__, "stream": PER_THREAD}
    given = array if by == "DLPack" else types.SimpleNamespace(__cuda_array_interface__=described)
    kp.synchronize()

    def produce():
        with cupy.cuda.Stream.ptds as stream:
            runtime.slow_set(kp.Pointer(array.data.ptr), 1, 7, SLOW, threads=1, stream=stream)
            return kp.from_dlpack(given)

    imported = elsewhere(produce)
    runtime.slow_copy(imported, out, 1, 0, threads=1, stream=own)
    assert out.tolist() == [7]


def test_an_export_waits_for_another_thread_s_launch(runtime, cupy, elsewhere):
    out, own = settled(), cupy.cuda.Stream.ptds
    elsewhere(lambda: runtime.slow_set(out, 1, 7, SLOW, threads=1, stream=own))
    with own:
        assert cupy.from_dlpack(out).tolist() == [7]


def test_a_launch_is_captured_on_the_thread_s_stream(runtime, cupy, stream):
    x, own = kp.array([1], "float32"), cupy.cuda.Stream.ptds
    runtime.scale(x, 2, 1, threads=1)
    own.begin_capture()
    runtime.scale(x, 3, 1, threads=1, stream=stream())
    graph = own.end_capture()
    assert x.tolist() == [2]
    graph.launch(own)
    assert x.tolist() == [6]


def test_a_host_function_that_is_built_for_per_thread_streams_is_in_order():
    lib = kp.load(KERNELS / "runtime.cu", flags=["--default-stream", "per-thread"])
    x = kp.array([1], "float32")
    lib.double_on_default_stream(x, 1)
    with kp.Stream():
        for _ in range(2):
            lib.slow_set(x.view("int32"), 1, 0x40400000, SLOW, threads=1)  # 3.0f
            lib.double_on_default_stream(x, 1)
            assert x.tolist() == [6]
