import array
import copy
import math
import pickle
import struct

import numpy as np
import pytest
from support import python

import kernport as kp

INTEGERS = ["int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"]


@pytest.mark.parametrize("dtype", INTEGERS)
def test_integers_make_the_round_trip(dtype):
    values = [np.iinfo(dtype).min, 0, 1, np.iinfo(dtype).max]
    buffer = kp.array(values, dtype)
    assert buffer.tolist() == values
    assert buffer.tobytes() == np.array(values, dtype).tobytes()
    assert kp.frombytes(buffer.tobytes(), dtype).tolist() == values


def test_special_reals_are_kept():
    inf, minus_inf, nan, zero = kp.array([math.inf, -math.inf, math.nan, -0.0], "float32").tolist()
    assert (inf, minus_inf, math.copysign(1, zero)) == (math.inf, -math.inf, -1)
    assert math.isnan(nan)


@pytest.mark.parametrize(
    ("data", "dtype", "cause"),
    [
        ([1, 256], "uint8", "index 1 needs an integer from 0 to 255 .* got 256"),
        ([-1], "uint64", "got -1"),
        ([2**64], "uint64", "index 0"),
        ([1, 2.5], "int32", "got 2.5"),
        ([1e300], "float32", "got 1e\\+300"),
        ([10**400], "float64", "308 digits"),
        ([1, "2"], "int32", "the text .2."),
        ([1, None], "float32", "got null"),
        ([True], "int32", "got true"),
        (np.array([0.5]), "int32", "got 0.5"),
        (np.array([-129], "int16"), "int8", "got -129"),
        ([[1, 2], [3]], "int32", "ragged"),
        ([1, [2]], "int32", "a sequence of 1 item"),
        ([1], "float", "unknown dtype"),
        ([1], None, "no dtype"),
        (3, "int32", "needs a sequence"),
        ("12", "int32", "needs a sequence"),
        (b"1234", "int32", "frombytes"),
    ],
)
def test_data_that_does_not_fit_is_refused(data, dtype, cause):
    with pytest.raises(kp.ArgumentError, match=cause):
        kp.array(data, dtype)


@pytest.mark.parametrize("shape", [(), (0,), (3,), (2, 3), (2, 0), (0, 2), (2, 3, 4)])
def test_shapes_follow_numpy(shape):
    host = np.arange(math.prod(shape), dtype="int32").reshape(shape)
    buffer = kp.array(host)
    assert (buffer.shape, buffer.dtype, buffer.nbytes) == (shape, "int32", host.nbytes)
    assert buffer.tolist() == host.tolist()
    assert np.array_equal(buffer.numpy(), host)
    assert kp.zeros(shape, np.int32).tolist() == np.zeros(shape, "int32").tolist()


def test_any_layout_of_host_data_is_read_in_row_major_order():
    host = np.arange(12.0).reshape(3, 4)
    frozen = host.copy()
    frozen.flags.writeable = False
    for data in (host.T, host[::-1, ::2], frozen, host.astype(">f8"), list(host), host.tolist()):
        assert kp.array(data, "float32").tolist() == np.array(data).tolist()
    assert kp.array(array.array("h", [1, -2])).tolist() == [1, -2]
    assert kp.array(range(3), "int8").tolist() == [0, 1, 2]
    assert kp.array([1, 2.5, np.float32(3)], "float64").tolist() == [1, 2.5, 3]


def test_write_takes_lists_bytes_and_buffers():
    buffer = kp.zeros((2, 2), "int32")
    buffer.write([1, 2, 3, 4])
    duplicate = kp.array(buffer)
    buffer.write(struct.pack("4i", 5, 6, 7, 8))
    assert (duplicate.tolist(), buffer.tolist()) == ([[1, 2], [3, 4]], [[5, 6], [7, 8]])
    buffer.write(duplicate)
    assert buffer.tolist() == [[1, 2], [3, 4]]


def test_a_refused_write_changes_nothing():
    buffer = kp.array([[1, 2, 3], [4, 5, 6]], "int32")
    for data, cause in [
        ([1, 2], "has 6 elements, and the data has 2"),
        ([9, 9, 9, 9, 9, 0.5], "index 5"),
        ([[1, 2], [3, 4], [5, 6]], "shape"),
        (b"12345", "whole number"),
        (kp.zeros(6, "float32"), "cannot copy float32"),
    ]:
        with pytest.raises(kp.ArgumentError, match=cause):
            buffer.write(data)
    assert buffer.tolist() == [[1, 2, 3], [4, 5, 6]]


@pytest.mark.parametrize("shape", [-1, (2, -2), 2.0, "3", True, 2**63])
def test_bad_shapes_are_refused(shape):
    with pytest.raises(kp.ArgumentError, match="shape"):
        kp.zeros(shape, "int8")


@pytest.mark.parametrize("shape", [2**46, (2**62, 4)])
def test_a_call_after_running_out_of_memory_succeeds(basic, shape):
    with pytest.raises(kp.OutOfMemoryError, match="out of memory"):
        kp.zeros(shape, "float32")
    out = kp.zeros(1, "int32")
    basic.add_two(1, 2, out, threads=1)
    kp.synchronize()
    assert out.tolist() == [3]


@pytest.mark.parametrize("shape", [(), (1,), (1, 1, 1)])
def test_ndim_and_item(shape):
    for value, dtype in [(True, "bool"), (-3, "int8"), (1.5, "float16"), (1 + 2j, "complex64")]:
        buffer = kp.array(np.full(shape, value, dtype))
        assert (buffer.ndim, buffer.item(), type(buffer.item())) == (len(shape), value, type(value))


@pytest.mark.parametrize("shape", [0, 2, (1, 2)])
def test_item_needs_one_element(shape):
    with pytest.raises(kp.ArgumentError, match="only a buffer of one element has an item"):
        kp.zeros(shape, "int32").item()


@pytest.mark.parametrize("memory", ["device", "pinned"])
def test_a_copy_has_its_own_memory(memory):
    original = kp.array([[1, 2], [3, 4], [5, 6]], "int16", memory=memory)
    copies = [original[1:].copy(), original[1:].copy(stream=kp.Stream())]
    original.fill(0)
    for made in copies:
        assert (made.tolist(), made.dtype, made.memory) == ([[3, 4], [5, 6]], "int16", memory)


def test_zeros_like():
    host = np.ones((4, 3), "uint16")
    others = [host.T, host[:0], np.float32(1), array.array("d", [1, 2])]
    for model in (kp.array(host), host, *others):
        np.testing.assert_array_equal(kp.zeros_like(model), np.zeros_like(model), strict=True)
    made = kp.zeros_like(host.astype(">u2"), "float32", memory="pinned")
    assert (made.shape, made.dtype, made.memory) == ((4, 3), "float32", "pinned")
    for untyped in ([1, 2], b"ab", 3, np.array([None]), np.ones(2, "i4,f8")):
        with pytest.raises(kp.ArgumentError, match="needs a buffer, an array of numbers, or"):
            kp.zeros_like(untyped)


def test_copy_and_zeros_like_stay_on_the_buffer_s_device():
    script = """
with kp.device("cpu:1"):
    x = kp.array([3, 1], "int32")
print(x.copy().device.id, x.copy().tolist(), kp.zeros_like(x).device.id)"""
    assert python(script, KERNPORT_CPU_DEVICES=2).stdout == "cpu:1 [3, 1] cpu:1\n"


def test_a_freed_buffer_is_an_error():
    with kp.zeros(3, "int32") as buffer:
        assert repr(buffer) == "<kernport.Buffer int32 (3,)>"
    buffer.free()
    with pytest.raises(kp.ArgumentError, match="freed"):
        buffer.tolist()


@pytest.mark.parametrize("duplicate", [copy.copy, pickle.dumps])
def test_a_handle_is_never_duplicated(duplicate):
    with pytest.raises(TypeError, match="cannot be copied"):
        duplicate(kp.Stream())
