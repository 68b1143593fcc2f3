"""PyTorch, CuPy and JAX on a GPU."""

import gc
import time
import types

import numpy as np
import pytest
from support import KERNELS, LOAD_RUNTIME, SLOW, ints, python

import kernport as kp

pytestmark = pytest.mark.cuda


def test_arrays_are_passed_with_no_copy(runtime, torch, cupy, jnp):
    out = kp.zeros(1, "uint64")
    tensor, array, immutable = torch.zeros(8, device="cuda")[2:], cupy.zeros(8)[1:], jnp.zeros(8)
    plain = types.SimpleNamespace(__cuda_array_interface__=array.__cuda_array_interface__)
    pinned, parameter = torch.zeros(2).pin_memory(), tensor.clone().requires_grad_()
    for given, address in [
        (tensor, tensor.data_ptr()),
        (parameter, parameter.data_ptr()),
        (pinned, pinned.data_ptr()),
        (array, array.data.ptr),
        (plain, array.data.ptr),
        (immutable, immutable.unsafe_buffer_pointer()),
    ]:
        runtime.address_of(given, out, threads=1)
        assert out.tolist() == [address]


def test_arrays_on_the_cpu_device_are_passed_with_no_copy(runtime, torch, jnp):
    jax = pytest.importorskip("jax")
    tensor, immutable = torch.zeros(8)[2:], jax.device_put(jnp.zeros(8), jax.devices("cpu")[0])
    with kp.device("cpu"):
        out = kp.zeros(2, "uint64")
        runtime.address_of(tensor, out, threads=1)
        runtime.address_of(immutable, out[1:], threads=1)
    assert out.tolist() == [tensor.data_ptr(), immutable.unsafe_buffer_pointer()]


def test_arrays_of_three_libraries_in_one_call_and_in_a_struct(runtime, torch, cupy, jnp):
    out = cupy.zeros(3, "float32")
    with cupy.cuda.Stream(non_blocking=True), torch.cuda.stream(torch.cuda.Stream()):
        runtime.add(jnp.arange(3.0) + 1, torch.ones(3, device="cuda"), out, 3, threads=3)
        copy = torch.empty(3, device="cuda")
        runtime.copy_pair({"in": out, "out": copy}, threads=3)
        assert copy.tolist() == [2, 3, 4]


@pytest.mark.parametrize("own_stream", [False, True])
def test_a_jax_array_outlasts_its_kernel_and_no_more(runtime, jnp, own_stream):
    def in_use():
        return next(iter(jnp.zeros(1).devices())).memory_stats()["bytes_in_use"]

    count, stream = 1 << 20, kp.Stream() if own_stream else None
    ones, out = kp.array(np.ones(count, "float32")), kp.zeros(count, "float32")
    (jnp.full(count, 7.0) + 0).block_until_ready()
    before = in_use()
    for value in (2.0, 3.0):
        given = jnp.full(count, value).block_until_ready()
        runtime.slow_set(ints(0), 1, 1, SLOW, threads=1, stream=stream)
        runtime.add(given, ones, out, count, threads=count, stream=stream)
        given.delete()
        jnp.full(count, -5.0).block_until_ready()  # would take its memory
        assert set(out.numpy().tolist()) == {value + 1}
    kp.synchronize()
    gc.collect()
    assert in_use() < before + count


def test_a_jax_array_can_be_donated_after_a_wait(runtime, jnp):
    step = pytest.importorskip("jax").jit(lambda x: x + 1, donate_argnums=0)
    x, out = jnp.zeros(2), kp.zeros(2, "float32")
    for _ in range(4):
        runtime.add(x, out, out, 2, threads=2)
        kp.synchronize()
        x = step(x)
    assert out.tolist() == [6, 6]


def test_arrays_that_do_not_fit_are_refused(runtime, torch, cupy, jnp):
    for given, cause in [
        (torch.ones(4, 4, device="cuda").T, "strided"),
        (cupy.ones(8, "float32")[::2], "strided"),
        (torch.ones(4, device="cuda", dtype=torch.bfloat16), "got a bfloat16"),
        (torch.ones(4), "on cpu:0"),
        (jnp.ones(4), "read-only"),
    ]:
        with pytest.raises(kp.ArgumentError, match=f"argument 1.*{cause}"):
            runtime.scale(given, 2, 4, threads=4)
    with pytest.raises(kp.ArgumentError, match="aligned to 16"):
        runtime.first_of_four(torch.ones(8, device="cuda")[1:5], None, threads=1)


@pytest.mark.parametrize("on", ["its own", "another", "imported"])
def test_a_kernel_inside_a_pytorch_side_stream(runtime, torch, on):
    other = kp.Stream() if on == "another" else None
    with torch.cuda.stream(torch.cuda.Stream()):
        results = torch.zeros(1000, dtype=torch.int32, device="cuda")
        for i in range(1000):
            x = torch.zeros(1, dtype=torch.int32, device="cuda")
            y = torch.zeros_like(x)
            torch.cuda._sleep(200_000)
            x += i
            given = map(kp.from_dlpack, (x, y)) if on == "imported" else (x, y)
            runtime.slow_copy(*given, 1, 200_000, threads=1, stream=other)
            results[i : i + 1] = y + 1
        assert results.tolist() == list(range(1, 1001))


def test_a_kernel_inside_a_cupy_stream(runtime, cupy):
    sleep = cupy.RawKernel(
        'extern "C" __global__ void f() { long long t = clock64(); while (llabs(clock64() - t) < 1e6); }',
        "f",
    )
    for i in range(100):
        with cupy.cuda.Stream(non_blocking=True):
            x, y = cupy.zeros(1, "int32"), cupy.zeros(1, "int32")
            sleep((1,), (1,), ())
            x += i
            runtime.slow_copy(x, y, 1, 1_000_000, threads=1)
            assert (y + 1).tolist() == [i + 1]


def test_a_kernel_inside_a_pytorch_capture(torch):
    lib = kp.load(KERNELS / "runtime.cu")
    x, step = torch.zeros(4, device="cuda"), kp.array([1, 2, 3, 4], "float32")
    latest, dropped = kp.zeros(4, "float32"), [kp.zeros(1, "int8"), kp.Stream()]
    graph, elsewhere = torch.cuda.CUDAGraph(), kp.Stream()
    gc.collect()  # another library's finaliser could ruin the capture
    torch.from_dlpack(ints(0))
    with torch.cuda.graph(graph):
        kp.zeros(1, "int8")
        with pytest.raises(kp.ArgumentError, match="being captured"):
            lib.scale(x, 2, 4, threads=4, stream=elsewhere)
        doubled = x * 2
        lib.add(doubled, step, doubled, 4, threads=4)
        latest.write(doubled, stream=torch.cuda.current_stream())
        x.copy_(doubled - x)
        dropped.clear()
    assert x.tolist() == [0] * 4
    del lib, step
    gc.collect()
    kp.device().trim()
    with torch.cuda.stream(torch.cuda.Stream()):
        for i in range(1, 1001):
            graph.replay()
            assert latest.tolist() == [(2 * i - 1) * k for k in (1, 2, 3, 4)]
        assert x.tolist() == [1000, 2000, 3000, 4000]
    used, deadline = kp.device().memory().used, time.time() + 30
    del graph
    # The driver tells of the graph's end from a thread of its own.
    while kp.device().memory().used == used and time.time() < deadline:
        kp.synchronize()
    assert kp.device().memory().used == used - 16


def test_what_waits_for_the_host_is_refused_in_a_pytorch_capture_which_goes_on(torch):
    lib, stream = kp.load(KERNELS / "host_memory.cu"), kp.Stream()
    x, own = torch.ones(2, device="cuda"), kp.array([1, 2], "float32")
    assert kp.std.sum(own) == 3
    lib.square_and_fetch(own, kp.Host([0, 0]), 2, None)
    graph = torch.cuda.CUDAGraph()
    gc.collect()
    with torch.cuda.graph(graph, stream=torch.cuda.ExternalStream(stream.native)), stream:
        with pytest.raises(kp.ArgumentError, match="a graph takes buffers"):
            lib.square_and_fetch(own, kp.Host([0, 0]), 2, None)
        with pytest.raises(kp.ArgumentError, match="std.sum: .* being captured"):
            kp.std.sum(own)
        x += 1
    graph.replay()
    assert (x.tolist(), own.tolist()) == ([2, 2], [1, 4])


def test_tensors_in_a_graph_and_a_bound_launch(runtime, torch):
    x = torch.ones(2, device="cuda")
    with kp.graph() as graph:
        runtime.add(x, torch.full((2,), 2.0, device="cuda"), x, 2, threads=2)
    double = runtime.scale.bind(x, 2, 2, threads=2)
    others = [torch.zeros(2, device="cuda") for _ in range(9)]
    graph.launch()
    double()
    assert (x + others[0]).tolist() == [6, 6]


def test_buffers_are_exported_with_no_copy_and_in_order(runtime, torch, cupy, jnp):
    consumers = [
        (torch.from_dlpack, torch.Tensor.data_ptr),
        (lambda b: torch.as_tensor(b, device="cuda"), torch.Tensor.data_ptr),
        (cupy.from_dlpack, lambda a: a.data.ptr),
        (cupy.asarray, lambda a: a.data.ptr),
        (jnp.from_dlpack, lambda a: a.unsafe_buffer_pointer()),
    ]
    for value, (take, address_of) in enumerate(consumers * 2, 1):
        buffer = kp.zeros((2, 2), "int32")
        runtime.slow_set(buffer, 4, value, SLOW, threads=1, stream=kp.Stream())
        with cupy.cuda.Stream(non_blocking=True), torch.cuda.stream(torch.cuda.Stream()):
            array = take(buffer)
            assert address_of(array) == buffer.address
            buffer.free()
            assert (array + 0).tolist() == [[value] * 2] * 2


@pytest.mark.parametrize("memory", ["pinned", "managed"])
def test_pinned_and_managed_buffers_are_exported_with_no_copy(runtime, torch, cupy, jnp, memory):
    consumers = [
        (torch.from_dlpack, torch.Tensor.data_ptr),
        (cupy.from_dlpack, lambda a: a.data.ptr),
        (cupy.asarray, lambda a: a.data.ptr),
        (jnp.from_dlpack, lambda a: a.unsafe_buffer_pointer()),
        (np.from_dlpack, lambda a: a.ctypes.data),
    ]
    for value, (take, address_of) in enumerate(consumers, 1):
        buffer = kp.zeros(2, "int32", memory=memory)
        runtime.slow_set(buffer, 2, value, SLOW, threads=1, stream=kp.Stream())
        with cupy.cuda.Stream(non_blocking=True), torch.cuda.stream(torch.cuda.Stream()):
            array = take(buffer)
            assert (address_of(array), (array + 0).tolist()) == (buffer.address, [value] * 2)
    assert torch.from_dlpack(buffer, device="cpu").tolist() == [5, 5]
    assert torch.from_dlpack(buffer, copy=True).data_ptr() != buffer.address


@pytest.mark.parametrize("by", ["DLPack", "the array interface"])
@pytest.mark.parametrize("memory", ["device", "pinned", "managed"])
def test_a_read_of_any_kind_of_memory_waits_for_cupy(runtime, cupy, memory, by):
    buffer = kp.zeros(1, "int32", memory=memory)
    with cupy.cuda.Stream(non_blocking=True):
        array = cupy.from_dlpack(buffer) if by == "DLPack" else cupy.asarray(buffer)
        runtime.slow_set(array, 1, 7, SLOW, threads=1)
    assert buffer.tolist() == [7]


def test_exported_memory_is_reused_without_a_wait(torch):
    kp.device().trim()
    for _ in range(400):
        torch.from_dlpack(kp.empty(2**24, "uint8")).fill_(1)
        torch.cuda.synchronize()
    assert kp.device().memory().reserved < 2**30


def test_a_read_waits_for_another_library_s_writes(torch):
    buffer = ints(1)
    with torch.cuda.stream(torch.cuda.Stream()):
        tensor = torch.from_dlpack(buffer)
        tensor += 1
        torch.cuda._sleep(SLOW)
        tensor += 1
    assert buffer.tolist() == [3]


def test_pytorch_runs_on_a_kernport_stream(runtime, torch):
    stream, x = kp.Stream(), torch.zeros(1, dtype=torch.int32, device="cuda")
    runtime.slow_set(kp.Pointer(x.data_ptr()), 1, 7, SLOW, threads=1, stream=stream)
    with torch.cuda.stream(torch.cuda.ExternalStream(stream.native)):
        assert (x + 1).tolist() == [8]


def test_tensors_get_the_same_checks_once_the_loader_reads_them_itself(runtime, torch):
    x, own = torch.ones(2, 3, device="cuda"), kp.array([1] * 6, "float32")
    for given in (x, x, torch.nn.Parameter(x), torch.nn.Parameter(x)):
        runtime.add(given, own, given, 6, threads=6)
    runtime.scale(x[1], 2, 3, threads=3)
    runtime.scale(x[:0], 2, 0, threads=1)
    for given, cause in [
        (x.T, "strided"),
        (x[:, 0], "strided"),
        (x.double(), "got a float64"),
        (x.int(), "got an int32"),
        (x.cpu(), "on cpu:0"),
        (x.to_sparse(), "cannot be shared"),
    ]:
        with pytest.raises(kp.ArgumentError, match=cause):
            runtime.scale(given, 2, 1, threads=1)
    with pytest.raises(kp.LaunchError, match="2048 threads"):
        runtime.scale(x, 2, 1, grid=1, block=2048)
    with kp.graph() as graph:
        runtime.scale(x, 2, 6, threads=6)
    assert x.tolist() == [[5] * 3, [10] * 3]
    graph.launch()
    assert x.tolist() == [[10] * 3, [20] * 3]


def test_the_process_ends_cleanly_while_a_thread_launches_with_tensors(torch):
    script = f"""{LOAD_RUNTIME}import threading, time, torch
x = torch.zeros(1, dtype=torch.int32, device="cuda")
def launch():
    while True:
        lib.slow_set(x, 1, 1, 100_000, threads=1)
threading.Thread(target=launch, daemon=True).start()
while x.item() == 0:
    time.sleep(0.2)"""
    assert python(script).stderr == ""
