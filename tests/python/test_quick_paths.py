"""The short ways of launches, copies and allocations give what the general ways do."""

import gc
import threading

import numpy as np
import pytest
from support import SLOW, ints

import kernport as kp

MIXED = {"tag": -3, "at": (1, 2.5), "on": True, "weight": 0.25, "big": 2**63}
SPREAD = [-3, 1, 2.5, 1, 0.25, 2**63, -7]


def test_a_struct_arrives_by_position_and_by_name(runtime):
    for call in [
        lambda out: runtime.spread(MIXED, -7, out, threads=1),
        lambda out: runtime.spread(MIXED, -7, out, grid=1, block=1),
        lambda out: runtime.spread(MIXED, out=out, last=-7, threads=(1, 1), shared=8),
        lambda out: runtime.spread(dict(reversed(MIXED.items())), -7, out=out, threads=1),
    ]:
        call(out := kp.zeros(7, "float64"))
        assert out.tolist() == SPREAD


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"tag": 128}, r"at \.tag needs an integer from -128"),
        ({"tag": True}, r"at \.tag"),
        ({"at": (1, 1e39)}, r"at \.at\[1\]"),
        ({"at": (1, 2, 3)}, "a sequence of 2"),
        ({"weight": 10**400}, r"at \.weight"),
        ({"big": -1}, r"at \.big"),
        ({"extra": 1}, "not a field"),
    ],
)
def test_a_kernel_that_has_run_refuses_what_it_did_before(runtime, change, cause):
    runtime.spread(MIXED, -7, out := kp.zeros(7, "float64"), threads=1)
    with pytest.raises(kp.ArgumentError, match=cause):
        runtime.spread(MIXED | change, 1, out, threads=1)
    with pytest.raises(kp.ArgumentError, match="given twice"):
        runtime.spread(MIXED, 1, out, last=1, threads=1)
    assert out.tolist() == SPREAD


def test_a_kernel_that_has_run_checks_its_buffers(runtime):
    x, out, freed = kp.zeros(8, "float32"), kp.zeros(1, "float32"), kp.zeros(4, "float32")
    freed.free()
    frozen = kp.adopt(x.address, 8, "float32", owner=x, read_only=True)
    runtime.scale(x, 2, 8, threads=8)
    runtime.first_of_four(x, out, threads=1)
    for given, cause in [(ints(1), "int32"), (freed, "freed"), (frozen, "read-only")]:
        with pytest.raises(kp.ArgumentError, match=cause):
            runtime.scale(given, 2, 1, threads=1)
    with pytest.raises(kp.ArgumentError, match="aligned to 16"):
        runtime.first_of_four(x[1:5], out, threads=1)


def test_buffers_are_freed_while_other_threads_launch_with_them(runtime):
    shared, done, wrong = [ints(7)], threading.Event(), []
    gc.collect()
    used = kp.device().memory().used

    def launch():
        out, stream = ints(7), kp.Stream()
        while not done.is_set():
            try:
                runtime.slow_copy(shared[0], out, 1, 0, threads=1, stream=stream)
            except kp.ArgumentError as error:
                wrong.extend([] if "freed" in str(error) else [error])
            wrong.extend(set(out.tolist()) - {7})

    threads = [threading.Thread(target=launch) for _ in range(3)]
    for thread in threads:
        thread.start()
    for _ in range(1000):
        old, shared[0] = shared[0], ints(7)
        old.free()
        ints(-1).free()  # which may get the same memory
    done.set()
    for thread in threads:
        thread.join()
    kp.synchronize()
    assert (wrong, kp.device().memory().used) == ([], used)


@pytest.mark.parametrize("size", [2**22 - 1, 2**22, 5 * 2**20 + 3, 2**27 + 1])
def test_large_copies_are_whole_and_in_order(runtime, size):
    data = np.random.default_rng(size).integers(0, 256, size + 2, "uint8")
    whole, stream = kp.zeros(size + 8, "uint8"), kp.Stream()
    runtime.slow_set(whole[4:8].view("int32"), 1, -1, SLOW, threads=1, stream=stream)
    whole[1 : size + 1].write(data[1:-1])
    assert whole.tobytes() == b"\0" + data[1:-1].tobytes() + bytes(7)
    runtime.slow_set(whole[4:8].view("int32"), 1, -1, SLOW, threads=1, stream=stream)
    expected = data.copy()
    expected[4:8] = 255
    whole[1 : size + 1].numpy(out=data[1:-1])
    assert np.array_equal(data, expected)


def test_threads_copy_side_by_side():
    def copy(value):
        data = np.full(2**22, value, "int32")
        results[value] = all(np.array_equal(kp.array(data).numpy(), data) for _ in range(5))

    results = [False] * 4
    threads = [threading.Thread(target=copy, args=(value,)) for value in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert all(results)


def test_the_data_of_a_write_may_be_changed_at_once(runtime):
    x, out = kp.zeros(2**18, "int32"), kp.zeros(2**18, "int32")
    for data in (
        np.empty(2**18, "int32"),
        kp.empty(2**18, "int32", memory="pinned").numpy(copy=False),
    ):
        for value in range(20):
            data[:] = value
            x.write(data)
            data[:] = -1
            runtime.slow_copy(x, out, 2**18, 0, threads=2**18, stream=kp.Stream())
            assert set(np.unique(out.numpy())) == {value}


def test_a_read_only_array_is_written_and_out_must_fit():
    data = np.arange(6.0).reshape(2, 3)
    data.flags.writeable = False
    assert kp.array(data).tolist() == data.tolist()
    assert kp.array(data.T).tolist() == data.T.tolist()
    for out in (data, np.empty(6), np.empty((2, 3), "float32"), np.empty((3, 2)).T, [0] * 6):
        with pytest.raises(kp.ArgumentError, match="out needs"):
            kp.array(data).numpy(out=out)


@pytest.mark.asynchronous
def test_a_freed_block_is_reused_in_order_and_goes_with_a_trim(runtime):
    kp.device().trim()
    reserved, kept = kp.device().memory().reserved, ints(0)
    with kp.zeros(2**24, "int32") as first:
        runtime.slow_set(first, 1, 5, SLOW, threads=1)
    with kp.zeros(2**24, "int32") as second:
        runtime.slow_copy(second, kept, 1, 0, threads=1, stream=kp.Stream())
    assert kept.tolist() == [0]
    for size in range(1, 100):
        kp.empty(2**23 + size, "uint8")
    kept.free()
    kp.device().trim()
    assert kp.device().memory().reserved <= reserved


@pytest.mark.parametrize("length", [1, 1024, 1025])
def test_an_uploaded_array_may_be_changed_at_once(runtime, length):
    """More of them wait behind a slow kernel than there are slots for small uploads."""
    out, stream = kp.zeros((150, length), "int32"), kp.Stream()
    pinned = kp.empty(length, "int32", memory="pinned").numpy(copy=False)
    runtime.slow_set(out, 1, -1, SLOW, threads=1)
    for row in range(len(out)):
        data = pinned if row % 2 else np.empty(length, "int32")
        data[:] = row
        runtime.slow_copy(
            data, out[row], length, 0, threads=length, stream=None if row % 3 else stream
        )
        data[:] = -1
    assert np.array_equal(out.numpy(), np.arange(150).repeat(length).reshape(150, length))
