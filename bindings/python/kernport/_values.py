"""Python values as the loader's tagged values. The loader judges whether they fit."""

from __future__ import annotations

import ctypes
import math
import numbers
import reprlib
from collections.abc import Callable, Sequence

from ._errors import ArgumentError
from ._native import c_text
from ._owner import Owner

_NULL, _BOOL, _INTEGER, _UNSIGNED, _WIDE_INTEGER, _REAL, _BUFFER, _ADDRESS, _OTHER, _TEXT = range(
    10
)


class Pointer:
    """A device address for a pointer parameter. Nothing checks what it points to."""

    __slots__ = ("_address",)

    def __init__(self, address: int) -> None:
        if not is_integer(address) or not 0 <= address < 2**64:
            raise ArgumentError(f"an address is an integer from 0 to 2**64 - 1, got {address!r}")
        self._address = int(address)

    @property
    def address(self) -> int:
        """The address, as a number."""
        return self._address

    def __repr__(self) -> str:
        return f"kernport.Pointer({self._address:#x})"


Result = bool | int | float | str | Pointer | None


class BufferOwner(Owner):
    """Whatever owns a kp_buffer."""

    __slots__ = ()


class _Payload(ctypes.Union):
    _fields_ = (("bits", ctypes.c_uint64), ("real", ctypes.c_double), ("text", ctypes.c_char_p))


class Value(ctypes.Structure):
    """kp_value."""

    _anonymous_ = ("payload",)
    _fields_ = (
        ("tag", ctypes.c_uint32),
        ("count", ctypes.c_uint32),
        ("payload", _Payload),
        ("name", ctypes.c_char_p),
    )


def is_integer(value: object) -> bool:
    """Tell whether this is one of Python's or NumPy's integers, and not a bool."""
    return isinstance(value, numbers.Integral) and not isinstance(value, bool)


def read_sizes(sizes: object, what: str) -> tuple[int, ...]:
    """Turn an integer or a sequence of them into a tuple that fits in int64."""
    items = sizes if isinstance(sizes, (tuple, list)) else (sizes,)
    if not all(is_integer(item) and -(2**63) <= item < 2**63 for item in items):
        raise ArgumentError(f"{what} needs 64-bit integers, got {reprlib.repr(sizes)}")
    return tuple(map(int, items))


def _fill_number(out: Value, value: numbers.Real) -> None:
    if isinstance(value, numbers.Integral) and -(2**63) <= int(value) < 2**64:
        out.tag = _INTEGER if int(value) < 2**63 else _UNSIGNED
        out.bits = int(value) % 2**64
        return
    try:
        real = float(value)
    except OverflowError:
        real = math.inf
    wide = isinstance(value, numbers.Integral) or (math.isinf(real) and real != value)
    out.tag = _WIDE_INTEGER if wide else _REAL
    out.real = real


def _fill(out: Value, value: object) -> None:
    if value is None:
        out.tag = _NULL
    elif type(value).__name__ in ("bool", "bool_"):  # NumPy's too
        out.tag, out.bits = _BOOL, bool(value)
    elif isinstance(value, numbers.Real):
        _fill_number(out, value)
    elif isinstance(value, BufferOwner):
        out.tag, out.bits = _BUFFER, value._handle
    elif isinstance(value, Pointer):
        out.tag, out.bits = _ADDRESS, value.address
    elif isinstance(value, str):
        out.tag, out.text = _TEXT, c_text(value)
    else:
        text = f"the {type(value).__name__} {reprlib.repr(value)}"
        out.tag, out.text = _OTHER, text.encode(errors="replace")


def untagged(value: Value) -> Result:
    """Read what a host function returned."""
    readers: dict[int, Callable[[], Result]] = {
        _NULL: lambda: None,
        _BOOL: lambda: bool(value.bits),
        _INTEGER: lambda: ctypes.c_int64(value.bits).value,
        _UNSIGNED: lambda: value.bits,
        _REAL: lambda: value.real,
        _TEXT: lambda: value.text.decode(errors="surrogateescape"),
        _ADDRESS: lambda: Pointer(value.bits),
    }
    return readers[value.tag]()


def tagged(values: Sequence[object], named: dict[str, object] | None = None) -> ctypes.Array[Value]:
    """Make the kp_value array for positional values, followed by named ones."""
    named = named or {}
    array = (Value * (len(values) + len(named)))()
    for index, value in enumerate(values):
        _fill(array[index], value)
    for index, (name, value) in enumerate(named.items(), len(values)):
        _fill(array[index], value)
        array[index].name = c_text(name)
    return array
