import gc

import numpy as np
import pytest
from support import SLOW, ints

import kernport as kp

MIB = 2**20


@pytest.fixture
def limited():
    device = kp.device()
    gc.collect()
    device.limit_memory(device.memory().used + 10 * MIB)
    yield device
    device.limit_memory(None)


@pytest.mark.parametrize(
    "rows", [slice(1, 3), slice(None), slice(-2, None), slice(3, 1), slice(2, 99), 0, -1]
)
def test_a_view_has_numpy_s_rows(rows):
    host = np.arange(12, dtype="int16").reshape(4, 3)
    buffer = kp.array(host)
    assert buffer[rows].shape == host[rows].shape
    assert buffer[rows].tolist() == host[rows].tolist()
    buffer[rows].fill(-1)
    host[rows] = -1
    assert buffer.tolist() == host.tolist()


def test_a_kernel_writes_through_a_view_that_outlives_its_buffer(runtime):
    whole = ints(1, 2, 3, 4)
    middle, grid = whole[1:3], whole.reshape(2, -1)
    whole.free()
    runtime.slow_set(middle, 2, 9, 0, threads=2)
    assert grid.tolist() == [[1, 9], [9, 4]]
    assert grid.view("uint8").tolist() == np.int32([[1, 9], [9, 4]]).view("uint8").tolist()


@pytest.mark.parametrize(
    ("make", "error", "cause"),
    [
        (lambda b: b[::2], kp.ArgumentError, "strided"),
        (lambda b: b[::-1], kp.ArgumentError, "strided"),
        (lambda b: b[3], IndexError, "no row 3"),
        (lambda b: b[0, 1], kp.ArgumentError, "a range of rows"),
        (lambda b: b[0.5:], kp.ArgumentError, "a range of rows"),
        (lambda b: b.reshape(2), kp.ArgumentError, "cannot have the shape"),
        (lambda b: b.reshape(-1, -3), kp.ArgumentError, "negative"),
        (lambda b: b.view("int64"), kp.ArgumentError, "whole number"),
        (lambda b: b.fill(0.5), kp.ArgumentError, "needs an integer"),
        (lambda b: b.copy_box(b, 2, to=2), kp.ArgumentError, "does not fit"),
        (lambda b: b.copy_box(b, 1, start=-1), kp.ArgumentError, "does not fit"),
        (lambda b: b.copy_box(b, (1, 1)), kp.ArgumentError, "does not fit"),
        (lambda b: kp.empty(1, "int8", memory="host"), kp.ArgumentError, "pinned"),
    ],
)
def test_bad_views_and_copies_are_refused(make, error, cause):
    buffer = ints(1, 2, 3)
    with pytest.raises(error, match=cause):
        make(buffer)
    assert buffer.tolist() == [1, 2, 3]


def test_a_misaligned_pointer_is_refused(runtime):
    x, out = kp.array(range(16), "float32"), kp.zeros(1, "float32")
    with pytest.raises(kp.ArgumentError, match="aligned to 16 bytes .* 4 bytes past"):
        runtime.first_of_four(x[1:5], out, threads=1)
    with pytest.raises(kp.ArgumentError, match="aligned to 32 bytes"):
        runtime.first_of_wide(x[4:12].view(runtime.types["Wide"]), out, threads=1)
    with pytest.raises(kp.ArgumentError, match="aligned to 4 bytes"):
        runtime.scale(kp.Pointer(x.address + 2), 2, 1, threads=1)
    runtime.first_of_four(x[4:8], out, threads=1)
    assert out.tolist() == [4]


@pytest.mark.parametrize("memory", ["device", "pinned", "managed"])
@pytest.mark.parametrize(
    ("dtype", "value"),
    [("int8", -3), ("int16", 258), ("float32", 1.5), ("float64", 0.1), ("complex128", 1 + 2j)],
)
def test_fill(memory, dtype, value):
    buffer = kp.zeros(1003, dtype, memory=memory)
    buffer[1:-1].fill(value)
    assert buffer.tolist() == [0, *[value] * 1001, 0]


def test_a_fill_of_structs_and_of_unaligned_bytes(runtime):
    vectors = kp.empty(5, runtime.types["float4"])
    vectors.fill((1, 2, 3, 4))
    assert vectors.tolist() == [[1, 2, 3, 4]] * 5
    raw = kp.zeros(10, "uint8")
    raw[1:9].view("uint32").fill(0x04030201)
    assert raw.tolist() == [0, 1, 2, 3, 4, 1, 2, 3, 4, 0]


@pytest.mark.parametrize("memory", ["pinned", "managed"])
def test_the_host_and_kernels_share_pinned_and_managed_memory(runtime, memory):
    buffer = kp.array([1, 2, 3], "int32", memory=memory)
    host = buffer.numpy(copy=False)
    host[0] = 5
    runtime.slow_copy(buffer, buffer[2:], 1, SLOW, threads=1, stream=kp.Stream())
    buffer.synchronize()
    assert (buffer.memory, host.tolist()) == (memory, [5, 2, 5])
    buffer.free()
    kp.device().trim()
    assert host.tolist() == [5, 2, 5]


@pytest.mark.asynchronous
def test_a_copy_from_pinned_memory_does_not_wait(runtime):
    flag, source = kp.zeros(1, "int32", memory="pinned"), kp.array([4], "int32", memory="pinned")
    gate, seen, out = flag.numpy(copy=False), ints(0), ints(0)
    with kp.Stream() as stream:
        runtime.wait_for_flag(flag, seen, threads=1)
        out.write(source)
        assert not stream.done
    gate[0] = 1
    assert (seen.tolist(), out.tolist()) == ([1], [4])


@pytest.mark.cuda
def test_the_host_cannot_reach_a_gpu_s_own_memory():
    with pytest.raises(kp.ArgumentError, match="cannot reach"):
        ints(0).numpy(copy=False)


@pytest.mark.parametrize("memory", ["device", "pinned"])
@pytest.mark.parametrize("rank", [1, 2, 3])
def test_a_box_is_copied_as_numpy_would(memory, rank):
    source = np.arange(5 * 6 * 7, dtype="int16").reshape((5, 6, 7))[(0,) * (3 - rank)]
    target = np.zeros((4, 5, 9)[-rank:], "int16")
    box, to, start = (2, 3, 4)[-rank:], (1, 2, 5)[-rank:], (3, 1, 2)[-rank:]
    buffer = kp.array(target)
    buffer.copy_box(kp.array(source, memory=memory), box, to=to, start=start)

    def at(corner):
        return tuple(slice(first, first + size) for first, size in zip(corner, box, strict=True))

    target[at(to)] = source[at(start)]
    assert buffer.tolist() == target.tolist()


def test_a_copy_between_overlapping_views():
    host = np.arange(300_000, dtype="int32").reshape(-1, 3)
    buffer = kp.array(host)
    buffer[1:].write(buffer[:-1])
    buffer.copy_box(buffer, (99_999, 2), to=(0, 1), start=(1, 0))
    host[1:] = host[:-1].copy()
    host[:-1, 1:] = host[1:, :2].copy()
    assert np.array_equal(buffer.numpy(), host)


def test_usage_follows_allocations():
    device = kp.device()
    gc.collect()
    before = device.memory()
    with kp.empty(8 * MIB, "uint8"), kp.empty(MIB, "uint8", memory="pinned"):
        during = device.memory()
    after = device.memory()
    assert (during.used - before.used, during.pinned - before.pinned) == (8 * MIB, MIB)
    assert (after.used, after.pinned, after.limit) == (before.used, before.pinned, None)
    assert min(during.reserved, after.peak) >= during.used


@pytest.mark.cuda
def test_the_pool_keeps_memory_until_it_is_trimmed():
    device = kp.device()
    device.trim()
    before = device.memory().reserved
    kp.zeros(512 * MIB, "uint8").free()
    kp.synchronize()
    kept = device.memory().reserved
    kp.zeros(512 * MIB, "uint8").free()
    assert device.memory().reserved == kept >= 512 * MIB
    device.trim()
    assert device.memory().reserved <= before


@pytest.mark.cuda
@pytest.mark.parametrize("freed", ["on a stream", "on a stream that has gone", "after an export"])
def test_trim_gives_back_what_was_freed_elsewhere(freed):
    device, streams = kp.device(), [kp.Stream()]
    device.trim()
    before = device.memory().reserved
    with streams[0], kp.zeros(512 * MIB, "uint8") as buffer:
        if freed == "after an export":
            buffer.__dlpack__()
    if freed == "on a stream that has gone":
        streams.clear()
    device.trim()
    assert device.memory().reserved <= before


def test_the_limit_is_kept(limited):
    held = kp.empty(6 * MIB, "uint8")
    with pytest.raises(kp.OutOfMemoryError, match="the limit is"):
        kp.empty(6 * MIB, "uint8")
    held.free()
    assert kp.zeros(6 * MIB, "uint8")[-1].tolist() == 0


def garbage(size):
    cycle = [kp.empty(size, "uint8")]
    cycle.append(cycle)


@pytest.fixture
def no_automatic_collection():
    gc.disable()
    yield
    gc.enable()


def test_garbage_is_collected_before_memory_runs_out(limited, no_automatic_collection):
    for _ in range(10):
        garbage(6 * MIB)
    assert limited.memory().used <= limited.memory().limit


def test_device_memory_is_pressure_on_the_collector(no_automatic_collection):
    most = 0
    for _ in range(100):
        garbage(64 * MIB)
        most = max(most, kp.device().memory().used)
    assert most < 1024 * MIB


@pytest.mark.parametrize("memory", ["pinned", "managed"])
def test_too_much_pinned_or_managed_memory_is_refused(memory):
    with pytest.raises(kp.OutOfMemoryError, match="out of memory"):
        kp.empty(2**46, "uint8", memory=memory)
    assert kp.zeros(1, "int8", memory=memory).tolist() == [0]


@pytest.mark.cuda
@pytest.mark.parametrize(("dtype", "value"), [("uint8", 7), ("uint16", 0x0102)])
def test_more_than_2_to_the_32_elements_are_filled_and_read(dtype, value):
    with kp.empty(2**32 + 5, dtype) as buffer:
        buffer.fill(value)
        buffer[2**32 + 1 :].write([1, 2, 3, 4])
        host = buffer.numpy()
    assert host[2**32 :].tolist() == [value, 1, 2, 3, 4]
    assert host[: 2**32].min() == host[: 2**32].max() == value
    kp.device().trim()
