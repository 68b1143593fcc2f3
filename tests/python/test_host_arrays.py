"""The host's lists and arrays as arguments: what is uploaded, shared and written back."""

import array
import collections
import ctypes
import dataclasses
import math
import pickle
import signal
import weakref

import numpy as np
import pytest
from support import KERNELS, is_asynchronous

import kernport as kp

Particle = collections.namedtuple("Particle", "m hits at")


@dataclasses.dataclass
class Mutable:
    m: float
    hits: int
    at: list


@dataclasses.dataclass(frozen=True)
class Frozen:
    m: float
    hits: int
    at: tuple


@pytest.fixture(scope="module")
def lib():
    return kp.load(KERNELS / "host_arrays.cu")


def floats(count):
    return memoryview(array.array("f", [0] * count))


def misaligned(count):
    """An array that even the CPU device must copy."""
    return np.zeros(4 * count + 1, "uint8")[1:].view("float32")


KINDS = [floats, misaligned, lambda n: np.zeros(n, "float32"), lambda n: np.zeros(n, "f").data]


@pytest.mark.parametrize("make", KINDS)
def test_views_that_overlap_share_one_upload(lib, make):
    whole, seen = make(4), [0]
    lib.mark_both(whole[:2], whole[:3], threads=1)
    assert list(whole) == [1, 2, 0, 0]
    lib.see_through(whole[1:], whole[3:], 2, seen, threads=1)
    assert (list(whole), seen) == ([1, 2, 0, 7], [7])


def test_an_array_shares_its_upload_with_another_shape_of_it_and_with_its_bytes(lib):
    square = np.zeros((2, 2), "float32")
    lib.mark_both(square, square.ravel(), threads=1)
    assert square.tolist() == [[1, 2], [0, 0]]
    packed = bytearray(8)
    lib.mark_both(packed, np.frombuffer(packed, "float32"), threads=1)
    assert np.frombuffer(packed, "float32").tolist() == [1, 2]
    packed.append(0)  # which a memoryview that had been kept would prevent


def test_a_shared_upload_is_aligned_for_the_widest_type(lib):
    whole = np.arange(6, dtype="float32")
    lib.swap_halves(whole[1:5], whole, threads=1)
    assert whole.tolist() == [-1, 3, 4, 1, 2, 5]


def test_a_list_that_is_given_twice_is_one_array(lib):
    numbers, seen = [0, 0], [0]
    lib.see_through(numbers, numbers, 0, seen, threads=1)
    assert (numbers, seen) == ([7, 0], [7])


def test_records_change_in_place_and_in_their_changed_fields_only(lib):
    at = [0.1, 0.2, 0.3]
    first, second = {"m": 0.1, "hits": 0, "at": at}, Mutable(0.1, 5, [0.1, 0.2, 0.3])
    records = [first, second]
    lib.hit(records, threads=2)
    assert list(map(id, records)) == [id(first), id(second)]
    assert first == {"m": 0.1, "hits": 1, "at": [0.1, 0, 0.3]}
    assert first["at"] is at
    assert second == Mutable(0.1, 6, [0.1, 1, 0.3])


def test_a_record_that_cannot_change_is_replaced_by_one_of_its_kind(lib):
    records = [Particle(0.1, 0, (0.1, 0, 0.3)), Frozen(0.1, 5, (0.1, 1, 0.3))]
    lib.hit(records, threads=2)
    assert records == [Particle(0.1, 1, (0.1, 0, 0.3)), Frozen(0.1, 6, (0.1, 1, 0.3))]
    assert isinstance(records[0], Particle)


def test_numpy_rows_and_records_in_a_list_change_in_place(lib):
    table = np.full((2, 3), 0.1)
    rows = list(table)
    lib.put(rows, 4, 9, threads=1)
    assert table.tolist() == [[0.1, 0.1, 0.1], [0.1, 9, 0.1]]
    assert all(row.base is table for row in rows)
    records = np.zeros(2, [("m", "f8"), ("hits", "i8"), ("at", "f8", 3)])
    lib.hit(list(records), threads=2)
    assert (records["hits"].tolist(), records["at"][:, 1].tolist()) == ([1, 1], [0, 1])


def test_a_row_that_would_round_the_result_is_replaced(lib):
    rows = [np.array([1, 2, 3])]
    lib.lift(rows, threads=1)
    assert rows == [[1, 2, 3.5]]


def test_an_object_that_is_in_several_places_gets_a_copy_for_each(lib):
    rows = [[0] * 2] * 2
    lib.count_up(rows, threads=4)
    assert rows == [[0, 1], [2, 3]]
    records = [{"m": 1, "hits": 0, "at": [0, 0, 0]}] * 3
    lib.hit(records, threads=3)
    assert [(each["hits"], each["at"][1]) for each in records] == [(1, 0), (1, 1), (1, 2)]


def test_a_change_is_one_of_bits(lib):
    numbers = [0.0, math.nan, 1]
    lib.put(numbers, 0, -0.0, threads=1)
    assert repr(numbers) == "[-0.0, nan, 1]"


def test_a_masked_element_is_refused_wherever_it_would_be_dropped(lib):
    masked = np.ma.array([1, 2, 3], "float32", mask=[0, 1, 0])
    for action in (
        lambda: lib.twice(masked, 3),
        lambda: lib.twice([masked], 3),
        lambda: lib.put([0], 0, masked[1]),
        lambda: lib.weigh({"m": 1, "hits": 1, "at": masked}, [0]),
        lambda: kp.array(masked),
        lambda: kp.zeros(3, "float32").write(masked),
        lambda: kp.std.sum(masked),
    ):
        with pytest.raises(kp.ArgumentError, match=r"masked elements.*filled\(value\)"):
            action()
    lib.twice(unmasked := np.ma.array([1, 2, 3], "float32"), 3)
    assert unmasked.tolist() == [2, 4, 6]


def test_a_value_that_contains_itself_is_refused_at_once(lib):
    loop = []
    loop += [loop, loop]
    left = {"m": 1}
    left["at"] = left["hits"] = {"before": left, "after": left}
    for value in (loop, [1.0, loop], left, [left]):
        for action in (lambda v: lib.twice(v, 1), lambda v: lib.weigh(v, [0])):
            with pytest.raises(kp.ArgumentError, match="argument 1: the .* contains itself"):
                action(value)
    for action in (lambda: kp.array(loop, "float32"), lambda: kp.zeros(1, "int32").fill(left)):
        with pytest.raises(kp.ArgumentError, match="contains itself"):
            action()


def test_a_list_that_repeats_itself_past_all_memory_is_refused_at_once(lib):
    doubled = [0.0]
    for _ in range(60):
        doubled = [doubled, doubled]
    with pytest.raises(kp.OutOfMemoryError):
        lib.twice(doubled, 1)


def test_an_array_with_no_axes_is_a_number_or_a_pointer(lib):
    x = np.zeros((), "float32")
    lib.put(x, np.array(0), np.array(2.5))
    assert x == 2.5
    lib.weigh({"m": x, "hits": np.array(2), "at": np.ones(3)}, out := [0])
    assert out == [6]
    with pytest.raises(kp.ArgumentError, match="needs a buffer of float32, got 1"):
        lib.twice(np.float32(1), 1)


def test_an_array_gives_sizes(lib):
    lib.size_of_grid(out := [0, 0], grid=np.array([7, 3]), block=np.array(1))
    assert out == [7, 3]
    assert kp.zeros(np.array([2, 3]), "int8").shape == (2, 3)
    with pytest.raises(kp.ArgumentError, match="grid needs 64-bit integers"):
        lib.size_of_grid(out, grid=np.array([7.5]), block=1)


@pytest.mark.parametrize("kind", [Particle, Mutable, Frozen])
def test_a_named_tuple_or_a_dataclass_is_a_struct(lib, kind):
    lib.weigh(kind(1.5, 4, (0, 0, 1)), out := [0])
    assert out == [7]
    assert kp.array([kind(1, 2, (3, 4, 5))], lib.types["Particle"]).tolist() == [
        {"m": 1, "hits": 2, "at": [3, 4, 5]}
    ]


def test_a_named_tuple_goes_by_its_names_for_a_struct_and_by_its_order_for_a_vector(lib):
    point = collections.namedtuple("Point", "a b c")(0, 0, 1)
    lib.weigh(collections.namedtuple("P", "at hits m")(point, 4, 1.5), out := [0])
    assert out == [7]


def test_a_structured_array_needs_the_structs_layout(lib):
    records = np.zeros(2, [("m", "f4"), ("hits", "i4"), ("at", "f4", 3)])
    lib.hit(records)
    assert records["hits"].tolist() == [1, 1]
    with pytest.raises(kp.ArgumentError, match="has the field m at byte 0, not 4"):
        lib.hit(np.zeros(2, [("hits", "i4"), ("m", "f4"), ("at", "f4", 3)]))


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (np.zeros(3, ">f4"), "no dtype for >f4"),
        (np.zeros(3, object), "no dtype for object"),
        (np.zeros((3, 2), "float32", order="F"), "strided"),
        (bytearray(5), "5 bytes is not a whole number of float32"),
        ([[1, 2], [3]], "ragged"),
    ],
)
def test_an_array_that_is_not_as_the_kernel_would_read_it_is_refused(lib, data, cause):
    with pytest.raises(kp.ArgumentError, match=rf"argument 1 \(x\) .*{cause}"):
        lib.twice(data, 1, threads=1)


def test_a_ctypes_array_and_an_overload(lib):
    out = (ctypes.c_float * 1)()
    lib.pick(np.int32([3]), out)
    assert out[0] == -3


def test_the_standard_kernels_take_host_arrays():
    x, y = np.float32([3, 1, 2]), np.ones(3, "float32")
    assert (kp.std.sum(x), kp.std.take(x, [2, 0]).tolist()) == (6, [2, 3])
    assert kp.std.axpy(2, x, y) is y
    assert y.tolist() == [7, 3, 5]


def test_a_dtype_equals_numpys():
    dtype = kp.zeros(1, "float32").dtype
    assert [dtype == other for other in (np.float32, np.dtype("f4"), "float32")] == [True] * 3
    assert [dtype != other for other in (np.float64, np.dtype(">f4"), None)] == [True] * 3
    assert {"float32": 1}[dtype] == np.ones((), dtype)
    assert type(pickle.loads(pickle.dumps(dtype))) is str


def test_garbage_is_collected_to_make_room_for_an_upload(lib):
    device, size = kp.device(), 2**20
    cycle = [kp.empty(size, "float32")]
    cycle.append(cycle)
    device.limit_memory(device.memory().used + size)
    del cycle
    try:
        lib.put(numbers := misaligned(size), 0, 3, threads=1)
    finally:
        device.limit_memory(None)
    assert numbers[0] == 3


def ticks_for(seconds):
    return int(seconds * (1.7e9 if kp.device().kind == "cuda" else 1e9))


@pytest.mark.parametrize("make", [*KINDS[:3], lambda n: [0] * n])
def test_a_long_kernel_is_written_back_and_its_array_let_go(lib, make):
    lib.put_late(numbers := make(2), ticks_for(0.15), threads=1)
    assert list(numbers) == [5, 0]
    if not isinstance(numbers, list):
        watched = weakref.ref(numbers)
        del numbers
        assert watched() is None


@pytest.mark.unsanitized("the checker's launches return only when they have run")
def test_an_interrupted_call_keeps_its_array_for_as_long_as_the_kernel_uses_it(lib):
    def interrupt(*_):
        raise TimeoutError

    def call():
        numbers = np.zeros(2, "float32")
        signal.setitimer(signal.ITIMER_REAL, 0.1)
        try:
            lib.put_late(numbers, ticks_for(1), threads=1)
        except TimeoutError:
            return weakref.ref(numbers)
        return None

    lib.put_late([0], 0, threads=1)
    previous = signal.signal(signal.SIGALRM, interrupt)
    try:
        watched = call()
    finally:
        signal.signal(signal.SIGALRM, previous)
    assert (watched() is None) == is_asynchronous()  # which has its own copy
    kp.synchronize()
    kp.zeros(1, "int8").free()
    assert watched() is None
