"""What Kernport does while another library captures a CUDA graph leaves that capture alone."""

import contextlib
import gc
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import KERNELS, SLOW, ints

import kernport as kp

pytestmark = pytest.mark.cuda
MIB = 2**20


@contextlib.contextmanager
def capture(cupy, *, blocking=False):
    """Capture in CUDA's strictest mode, and check afterwards that the graph runs."""
    count, stream = cupy.zeros(1, "int32"), cupy.cuda.Stream(non_blocking=not blocking)
    count += 1
    gc.collect()  # another library's finaliser could ruin the capture
    cupy.cuda.runtime.deviceSynchronize()
    stream.begin_capture(cupy.cuda.runtime.streamCaptureModeGlobal)
    try:
        with stream:
            count += 1
        yield stream
    finally:
        graph = stream.end_capture()
    graph.launch(stream)
    stream.synchronize()
    assert count.tolist() == [2]


def exposed(*values):
    buffer = ints(*values)
    assert buffer.address
    return buffer


# Each of these prepares, yields, and does the rest during the capture.


def allocate_after_exports_were_dropped():
    kp.empty(300 * MIB, "uint8").__dlpack__()
    yield
    assert kp.zeros(3, "int8").tolist() == [0] * 3


def read_and_write_exposed_memory():
    buffer = exposed(1, 2)
    yield
    assert buffer.tolist() == [1, 2]
    buffer.write([3, 4])
    assert buffer.tolist() == [3, 4]


def fill_and_copy_exposed_memory():
    first, second = exposed(1), exposed(2)
    with kp.graph() as graph:
        second.write(first)
    yield
    first.fill(5)
    graph.launch()
    assert second.tolist() == [5]


def free_memory():
    kinds = ("device", "pinned", "managed")
    held = [kp.zeros(size, "uint8", memory=kind) for kind in kinds for size in (1, 300 * MIB)]
    held += [kp.zeros(size, "uint8") for size in range(1, 50)]
    held += [exposed(1), kp.Texture([[1, 2]], "float32"), kp.Stream(), kp.Event().record()]
    before = kp.device().memory().used
    yield
    held.clear()
    assert kp.device().memory().used < before


def trim_and_run_out_of_memory():
    exposed(1)
    yield
    kp.device().trim()
    with pytest.raises(kp.OutOfMemoryError):
        kp.empty(2**46, "uint8")


def copy_much():
    buffer = kp.zeros(16 * MIB, "uint8")
    yield
    assert not buffer.numpy().any()


def load_launch_and_close():
    yield
    with kp.load(KERNELS / "runtime.cu") as lib:
        lib.take_number(out := ints(0), 0, threads=1)
        assert out.tolist() == [1]


def use_a_variable_first():
    yield
    lib = kp.load(KERNELS / "runtime.cu")
    lib.globals["counter"].write([4])
    assert lib.globals["counter"].tolist() == [4]


def call_a_host_function_first():
    yield
    x = kp.array([1], "float32")
    kp.load(KERNELS / "runtime.cu").double_on_default_stream(x, 1)
    assert x.tolist() == [2]


def reload():
    lib = kp.load(KERNELS / "runtime.cu", on_load=lambda new: new.globals["counter"].write([4]))
    lib.take_number(out := ints(0), 0, threads=1)
    yield
    lib.reload()
    lib.take_number(out, 0, threads=1)
    assert out.tolist() == [5]


def time_sum_and_tune():
    lib, x = kp.load(KERNELS / "runtime.cu"), kp.array([1, 2], "float32")
    yield
    start = kp.Event().record()
    lib.scale.tune(x, 2, 2, threads=2, blocks=[32, 64])()
    assert kp.std.sum(x) == 6
    assert kp.Event().record().seconds_since(start) > 0


OF_MEMORY = [
    allocate_after_exports_were_dropped,
    read_and_write_exposed_memory,
    fill_and_copy_exposed_memory,
    free_memory,
    trim_and_run_out_of_memory,
    copy_much,
]
UNLOADS = pytest.mark.unsanitized("under the checker, unloading code ends a capture")
OF_CODE = [
    pytest.param(load_launch_and_close, marks=UNLOADS),
    use_a_variable_first,
    call_a_host_function_first,
    pytest.param(reload, marks=UNLOADS),
    time_sum_and_tune,
]


@pytest.mark.parametrize("thread", ["its own", "another"])
@pytest.mark.parametrize("action", OF_MEMORY + OF_CODE)
def test_a_capture_survives(runtime, cupy, action, thread):
    next(steps := action())
    with ThreadPoolExecutor(1) as pool, capture(cupy):
        list(steps) if thread == "its own" else pool.submit(list, steps).result()


@pytest.mark.parametrize("action", OF_MEMORY)
def test_the_capture_of_a_blocking_stream_survives_if_need_be_by_a_refusal(cupy, action):
    next(steps := action())
    with capture(cupy, blocking=True):
        if action in (free_memory, trim_and_run_out_of_memory):
            list(steps)
        else:
            with pytest.raises(kp.ArgumentError, match="a blocking stream is being captured"):
                list(steps)


def test_a_wait_across_the_edge_of_a_capture_is_refused(cupy):
    event, outside = kp.Event().record(), kp.Stream()
    with capture(cupy) as stream:
        for earlier in (event, outside):
            with pytest.raises(kp.ArgumentError, match="outside the capture"):
                kp.Stream.wrap(stream).wait(earlier)
        with pytest.raises(kp.ArgumentError, match="being captured"):
            kp.device().default_stream.wait(stream)


def test_pytorch_captures_while_exports_are_dropped_and_read(torch):
    x, shared = torch.zeros(1, device="cuda"), ints(7)
    tensor, done = torch.from_dlpack(shared), threading.Event()

    def read():
        seen = shared.tolist()
        while not done.is_set():
            seen += shared.tolist()
        return set(seen)

    with ThreadPoolExecutor(1) as pool:
        reader = pool.submit(read)
        try:
            for _ in range(10):
                torch.from_dlpack(kp.empty(300 * MIB, "uint8"))
                with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
                    kp.zeros(1, "int8")
                    x += 1
                graph.replay()
        finally:
            done.set()
    assert (x.item(), reader.result(), tensor.item()) == (10, {7}, 7)


@pytest.mark.parametrize("how", ["read", "copy", "fill"])
def test_unseen_work_is_still_waited_for_during_a_capture(runtime, cupy, how):
    buffer, out = ints(0), ints(0)
    unseen = cupy.cuda.Stream(non_blocking=True)
    runtime.slow_set(out, 1, 0, 0, threads=1)
    with capture(cupy):
        runtime.slow_set(kp.Pointer(buffer.address), 1, 7, SLOW, threads=1, stream=unseen)
        if how == "fill":
            buffer.fill(8)
        if how == "copy":
            out.write(buffer)
        seen = out if how == "copy" else buffer
        assert seen.tolist() == [8 if how == "fill" else 7]
