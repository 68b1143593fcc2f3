import itertools
import random
import threading
import time

import numpy as np
import pytest
from support import KERNELS, SLOW, ints

import kernport as kp


def apart():
    """On a GPU, a stream that is not even in order with the default one."""
    if kp.device().kind == "cpu":
        return kp.Stream()
    return kp.Stream.wrap(pytest.importorskip("cupy").cuda.Stream(non_blocking=True))


STREAMS = {"default": lambda: kp.device().default_stream, "own": kp.Stream, "foreign": apart}


@pytest.fixture(params=itertools.product(STREAMS, repeat=2), ids="-".join)
def streams(request, runtime):
    # Loading a kernel's code may wait for the device, which would hide a missing order.
    runtime.slow_copy(ints(0), ints(0), 0, 0, threads=1)
    runtime.slow_set(ints(0), 0, 0, 0, threads=1)
    return [STREAMS[name]() for name in request.param]


def test_a_read_waits_for_the_writer(runtime, streams):
    out = kp.zeros(4, "int32")
    runtime.slow_set(out[2:], 2, 7, SLOW, threads=1, stream=streams[0])
    with streams[1]:
        assert out[1:].tolist() == [0, 7, 7]


@pytest.mark.parametrize("how", ["write", "fill", "copy"])
def test_a_write_waits_for_the_readers(runtime, streams, how):
    source, out, new = ints(1), ints(0), ints(2)
    runtime.slow_copy(source, out, 1, SLOW, threads=1, stream=streams[0])
    with streams[1]:
        source.fill(2) if how == "fill" else source.write(new if how == "copy" else [2])
    assert (out.tolist(), source.tolist()) == ([1], [2])


def test_a_launch_waits_for_a_copy(runtime, streams):
    first, second, out = ints(0), ints(0), ints(0)
    for value in (7, 8):
        with streams[0]:
            runtime.slow_set(first, 1, value, SLOW, threads=1)
            second.write(first)
        runtime.slow_copy(second, out, 1, 0, threads=1, stream=streams[1])
        assert out.tolist() == [value]


@pytest.mark.parametrize("by_event", [False, True])
def test_a_stream_waits_for_another(runtime, streams, by_event):
    first, out = ints(0), ints(0)
    runtime.slow_set(first, 1, 7, SLOW, threads=1, stream=streams[0])
    streams[1].wait(kp.Event().record(streams[0]) if by_event else streams[0])
    runtime.slow_copy(first, out, 1, 0, threads=1, stream=streams[1])
    assert out.tolist() == [7]


def test_a_freed_buffer_is_not_reused_while_a_stream_needs_it(runtime, streams):
    out = ints(0)
    with streams[1]:
        source = ints(1)
        runtime.slow_copy(source, out, 1, SLOW, threads=1, stream=streams[0])
        source.free()
        others = [kp.zeros(1, "int32") for _ in range(20)]
    assert (out.tolist(), others[0].tolist()) == ([1], [0])


def test_pointers_in_memory_and_variables_are_waited_for(streams):
    lib = kp.load(KERNELS / "runtime.cu")
    target, counter = ints(0), lib.globals["counter"]
    table = kp.array([target], lib.types["int32*"])
    lib.slow_set_through(table, 7, SLOW, threads=1, stream=streams[0])
    with streams[1]:
        assert target.tolist() == [7]
    lib.take_number(target, SLOW, threads=1, stream=streams[0])
    with streams[1]:
        assert counter.tolist() == [1]


def test_a_read_waits_for_a_kernel_that_was_given_only_the_address(runtime, streams):
    out = ints(0)
    runtime.slow_set(kp.Pointer(out.address), 1, 7, SLOW, threads=1, stream=streams[0])
    with streams[1]:
        assert out.tolist() == [7]


def test_a_host_function_is_in_order_with_the_current_stream(runtime, streams):
    x = kp.zeros(1, "int32")
    with streams[0]:
        runtime.slow_set(x, 1, 0x3F800000, SLOW, threads=1)
        runtime.double_on_default_stream(x.view("float32"), 1)
        runtime.scale(x.view("float32"), 3, 1, threads=1)
    with streams[1]:
        assert x.view("float32").tolist() == [6]


def test_many_views_on_many_streams(runtime):
    out = kp.zeros(200, "int32")
    streams = [apart() for _ in range(5)]
    for i in range(200):
        runtime.slow_set(out[i : i + 1], 1, i, SLOW // 100, threads=1, stream=streams[i % 5])
    assert out.tolist() == list(range(200))


@pytest.mark.parametrize("seed", range(8))
def test_random_work_on_many_streams_matches_numpy(runtime, seed):
    """Only the launches keep to one stream."""
    chance = random.Random(seed)
    expected = np.zeros((3, 256), "uint32")
    buffers = [kp.array(row) for row in expected]
    streams = [kp.device().default_stream, kp.Stream(), kp.Stream(), apart(), apart()]
    ticks = 300_000 if kp.device().kind == "cuda" else 0
    for step in range(600):
        n = chance.choice([4, 32, 256])
        places = [(row, n * chance.randrange(256 // n)) for row in chance.choices(range(3), k=2)]
        out, source = (buffers[row][at : at + n] for row, at in places)
        host_out, host_source = (expected[row][at : at + n] for row, at in places)
        kind = chance.choices(["launch", "fill", "copy", "write", "read"], [40, 25, 33, 1, 1])[0]
        with streams[seed % 5] if kind == "launch" else chance.choice(streams):
            if kind == "launch":
                runtime.mix(source, source, out, n, ticks, threads=n)
                host_out[:] = host_out * 31 + host_source * 7 + (host_source ^ 5)
            elif kind == "copy":
                out.write(source)
                host_out[:] = host_source
            elif kind == "read":
                assert out.tolist() == host_out.tolist()
            else:
                out.fill(step) if kind == "fill" else out.write([step] * n)
                host_out[:] = step
    assert [buffer.tolist() for buffer in buffers] == expected.tolist()


def test_work_outlives_its_stream_and_library():
    out = ints(0)
    kp.load(KERNELS / "runtime.cu").slow_set(out, 1, 7, SLOW, threads=1, stream=kp.Stream())
    assert out.tolist() == [7]


def test_the_current_stream_is_scoped_to_a_block_and_a_thread():
    default, seen = kp.current_stream(), []
    with kp.Stream() as outer:
        with kp.Stream() as inner:
            thread = threading.Thread(target=lambda: seen.append(kp.current_stream()))
            thread.start()
            thread.join()
            assert kp.current_stream() == inner
        assert kp.current_stream() == outer
    assert [*seen, kp.current_stream()] == [default] * 2 == [kp.device().default_stream] * 2


@pytest.mark.cuda
@pytest.mark.unsanitized("it needs two kernels at once, and the checker runs one")
def test_which_stream_a_call_uses_and_that_streams_overlap(runtime):
    flag, seen, other = kp.zeros(1, "int32", memory="pinned"), ints(0), ints(0)
    gate, named, current = flag.numpy(copy=False), kp.Stream(), kp.Stream()
    runtime.slow_set(other, 1, 0, 0, threads=1)
    with current:
        runtime.wait_for_flag(flag, seen, threads=1, stream=named)
        end = kp.Event().record(named)
        runtime.slow_set(other, 1, 7, 0, threads=1)
        assert other.tolist() == [7]
        assert (current.done, named.done, end.done) == (True, False, False)
    gate[0] = 1
    end.synchronize()
    assert (named.done, end.done, seen.tolist()) == (True, True, [1])


@pytest.mark.cuda
def test_a_stream_of_high_priority_goes_first(runtime):
    low, high = kp.Stream(), kp.Stream(priority=-100)
    assert -100 < high.priority < low.priority == 0
    assert kp.Stream.wrap(high.native).priority == high.priority
    count, seen = ints(0), ints(0)
    runtime.slow_copy(count, seen, 1, 0, threads=1)
    blocks = 200 * kp.device().properties["multiprocessors"]
    runtime.count_slowly(count, SLOW // 10, grid=blocks, block=1024, stream=low)
    runtime.slow_copy(count, seen, 1, 0, grid=1, block=1024, stream=high)
    assert seen.tolist()[0] < count.tolist()[0] // 2


def test_events_time_what_is_between_them(runtime):
    out = ints(0)
    before = time.perf_counter()
    start = kp.Event().record()
    runtime.slow_set(out, 1, 7, SLOW, threads=1)
    seconds = kp.Event().record().seconds_since(start)
    fastest_clock = 4e9
    assert SLOW / fastest_clock < seconds < time.perf_counter() - before


def test_benchmark_gives_the_device_s_time(runtime):
    out, calls = ints(0), []

    def work():
        calls.append(runtime.slow_set(out, 1, 7, SLOW, threads=1))

    before = time.perf_counter()
    seconds = kp.benchmark(work, repeat=3, warmup=2)
    assert len(calls) == 5
    assert SLOW / 4e9 < seconds < (time.perf_counter() - before) / 2


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: kp.Event().record().seconds_since(kp.Event()), "not recorded"),
        (lambda: kp.Stream(priority="high"), "priority"),
        (lambda: kp.Stream().wait(3), "needs a Stream"),
        (lambda: kp.Stream.wrap("x"), "needs a stream"),
        (lambda: kp.benchmark(print, repeat=0), "cannot repeat"),
    ],
)
def test_bad_input(call, cause):
    with pytest.raises(kp.ArgumentError, match=cause):
        call()
