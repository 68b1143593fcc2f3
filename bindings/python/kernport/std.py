"""Standard kernels, for buffers of 32- and 64-bit integers and floats.

Each runs on its first buffer's device, in the order of the current stream. The first use with a
dtype loads it, and may build it. Another library's array may stand for a buffer, and so may a
host array with a dtype. A negative axis counts from the end, and a result along an axis is queued.
"""

from __future__ import annotations

import ctypes
import struct
from collections.abc import Sequence
from typing import TYPE_CHECKING, TypeVar, overload

from . import _native, _torch
from ._adoption import from_dlpack
from ._arguments import Arguments
from ._buffer import Buffer
from ._collecting import collecting
from ._device import chosen_stream
from ._dtype import resolve
from ._importing import is_foreign
from ._values import BUFFER, Value, items_of, untagged

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

__all__ = [
    "argmax",
    "argmin",
    "argsort",
    "astype",
    "axpy",
    "fill",
    "max",
    "min",
    "normal",
    "preload",
    "scan",
    "sort",
    "sum",
    "take",
    "topk",
    "uniform",
]

Array = TypeVar("Array")
_pack_value = struct.Struct("IIQQ").pack


def _share(value: object) -> Buffer | None:
    return from_dlpack(value) if is_foreign(value) else None


def _call(name: bytes, values: object, count: int) -> Value:
    result = Value()
    collecting(lambda flags: _native.std_call(name, values, count, flags, ctypes.byref(result)))
    return result


def _run(name: bytes, *given: object) -> Value:
    if len(given) == 1 and type(x := given[0]) is Buffer:  # beside a quick sum, the rest shows
        return _call(name, _pack_value(BUFFER, 0, x._handle, 0), 1)
    with Arguments(f"std.{name.decode()}", _share) as arguments:
        return _call(name, arguments.tagged(given, {}), len(given))


def _written(x: Array) -> Array:
    if _torch.is_tensor(x):
        _torch.note_written([x], chosen_stream())
    return x


def _buffer(name: bytes, *arguments: object) -> Buffer:
    return Buffer._of(_run(name, *arguments).bits)


def _reduce(name: bytes, x: object, axis: int | None) -> int | Buffer:
    if axis is not None:
        return _buffer(name, x, axis)
    number: int = untagged(_run(name, x))  # or a float, which each caller's own hint allows
    return number


@overload
def sum(x: object, axis: None = None) -> int | float: ...
@overload
def sum(x: object, axis: int) -> Buffer: ...
def sum(x: object, axis: int | None = None) -> int | float | Buffer:
    """Return the sum of all the elements, or the sums along an axis. Integers add in 64 bits."""
    return _reduce(b"sum", x, axis)


@overload
def min(x: object, axis: None = None) -> int | float: ...
@overload
def min(x: object, axis: int) -> Buffer: ...
def min(x: object, axis: int | None = None) -> int | float | Buffer:
    """Return the least element, or the least along an axis. A NaN wins."""
    return _reduce(b"min", x, axis)


@overload
def max(x: object, axis: None = None) -> int | float: ...
@overload
def max(x: object, axis: int) -> Buffer: ...
def max(x: object, axis: int | None = None) -> int | float | Buffer:
    """Return the greatest element, or the greatest along an axis. A NaN wins."""
    return _reduce(b"max", x, axis)


@overload
def argmin(x: object, axis: None = None) -> int: ...
@overload
def argmin(x: object, axis: int) -> Buffer: ...
def argmin(x: object, axis: int | None = None) -> int | Buffer:
    """Return the flat index of the first least element or NaN, or int64 indices along an axis."""
    return _reduce(b"argmin", x, axis)


@overload
def argmax(x: object, axis: None = None) -> int: ...
@overload
def argmax(x: object, axis: int) -> Buffer: ...
def argmax(x: object, axis: int | None = None) -> int | Buffer:
    """Return the flat index of the first greatest element or NaN, or int64 ones along an axis."""
    return _reduce(b"argmax", x, axis)


def astype(x: object, dtype: DTypeLike) -> Buffer:
    """Return x's elements in a new buffer of any dtype of bools or numbers.

    An integer wraps in a narrower one. A float is cut toward zero for an integer, and stops at the
    ends of its range, and NaN is 0.
    """
    return _buffer(b"astype", x, resolve(dtype)._code)


def scan(x: object) -> Buffer:
    """Return the inclusive running sums, in x's dtype. Integers wrap."""
    return _buffer(b"scan", x)


def sort(x: object) -> Buffer:
    """Return the elements in rising order, with NaNs last."""
    return _buffer(b"sort", x)


def argsort(x: object) -> Buffer:
    """Return the int64 indices that sort x. Equal elements keep their order."""
    return _buffer(b"argsort", x)


def topk(x: object, k: int, axis: int | None = None) -> tuple[Buffer, Buffer]:
    """Return the k greatest elements, from the greatest down, and their int64 indices.

    The axis may be left out if x has only one.
    """
    values, indices = items_of(_run(b"topk", x, k, axis))
    return Buffer._of(values.bits), Buffer._of(indices.bits)


def take(x: object, indices: object) -> Buffer:
    """Return the rows of x, of any dtype, at the indices. A negative one counts from the end."""
    return _buffer(b"take", x, indices)


def axpy(a: float, x: object, y: Array) -> Array:
    """Add a * x to y in place, and return y."""
    _run(b"axpy", a, x, y)
    return _written(y)


def fill(x: Array, value: object) -> Array:
    """Set every element of x, of any dtype, and return x."""
    _run(b"fill", x, value)
    return _written(x)


def uniform(
    n: int | Sequence[int], dtype: DTypeLike = "float32", *, seed: int | None = None
) -> Buffer:
    """Return floats from 0 up to 1, or integers of their whole range, of a length or a shape.

    A seed gives the same numbers on every device.
    """
    return _buffer(b"uniform", n, resolve(dtype)._code, seed)


def normal(
    n: int | Sequence[int], dtype: DTypeLike = "float32", *, seed: int | None = None
) -> Buffer:
    """Return floats with a mean of 0 and a deviation of 1, of a length or a shape."""
    return _buffer(b"normal", n, resolve(dtype)._code, seed)


def preload(*dtypes: DTypeLike) -> None:
    """Load all the kernels for these dtypes, or for all, as a server does before it forks."""
    if not dtypes:
        _run(b"preload", None)
    for dtype in dtypes:
        _run(b"preload", resolve(dtype)._code)
