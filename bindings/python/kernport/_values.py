"""Python values as the loader's tagged values. The loader judges whether they fit."""

from __future__ import annotations

import ctypes
import math
import numbers
import reprlib
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from . import _numpy
from ._dtype import resolve
from ._native import c_text, refusal
from ._owner import Owner

_NULL, _BOOL, _INTEGER, _UNSIGNED, _WIDE_INTEGER, _REAL, BUFFER, ADDRESS, _OTHER = range(9)
_TEXT, _STREAM, LIST, RECORD, _COMPLEX, _BYTES, _TEXTURE = range(9, 16)
_HOST = 17
_MAX_NESTING = 64
_C_NUMBERS: tuple[type[Any], ...] = (
    *(ctypes.c_bool, ctypes.c_float, ctypes.c_double),
    *(getattr(ctypes, f"c_{sign}int{bits}") for sign in ("", "u") for bits in (8, 16, 32, 64)),
)


class Pointer:
    """A device address for a pointer parameter. Nothing checks what it points to."""

    __slots__ = ("_address",)

    def __init__(self, address: int) -> None:
        if not is_integer(address) or not 0 <= address < 2**64:
            raise refusal("address", repr(address))
        self._address = int(address)

    @property
    def address(self) -> int:
        """The address, as a number."""
        return self._address

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Pointer) and other.address == self.address

    def __hash__(self) -> int:
        return hash(self.address)

    def __repr__(self) -> str:
        return f"kernport.Pointer({self._address:#x})"


class Scalar:
    """A number with a dtype, for a parameter whose type a code image does not tell."""

    __slots__ = ("_type", "value")

    def __init__(self, value: float, dtype: object) -> None:
        self.value, self._type = value, resolve(dtype)
        if _numpy.is_scalar(value) and not isinstance(value, numbers.Real):
            self.value = value = value.item()  # type: ignore[attr-defined]
        if not (self._type._is_number and isinstance(value, numbers.Real)):
            raise refusal("scalar", repr(value), dtype)

    @property
    def dtype(self) -> str:
        """The name of its dtype."""
        return self._type.name

    def __repr__(self) -> str:
        return f"kernport.Scalar({self.value!r}, {self.dtype!r})"


class Host:
    """An array that a host function gets as the host's memory, where any other is uploaded."""

    __slots__ = ("data",)

    def __init__(self, data: object) -> None:
        self.data = data

    def __repr__(self) -> str:
        return f"kernport.Host({reprlib.repr(self.data)})"


class BufferOwner(Owner):
    """Whatever owns a kp_buffer."""

    __slots__ = ()
    _tag = BUFFER


class EventOwner(Owner):
    """The base of Event, for the modules below it."""

    __slots__ = ()


class StreamOwner(Owner):
    """Whatever owns a kp_stream."""

    __slots__ = ()
    _tag = _STREAM


class TextureOwner(Owner):
    """Whatever owns a kp_texture."""

    __slots__ = ()
    _tag = _TEXTURE


class Value(ctypes.Structure):
    """kp_value."""

    _anonymous_ = ("payload",)


class _Payload(ctypes.Union):
    _fields_ = (
        ("bits", ctypes.c_uint64),
        ("real", ctypes.c_double),
        ("text", ctypes.c_char_p),
        ("items", ctypes.POINTER(Value)),  # with no cast, which on PyPy would not keep them alive
    )


Value._fields_ = (
    ("tag", ctypes.c_uint32),
    ("count", ctypes.c_uint32),
    ("payload", _Payload),
    ("name", ctypes.c_char_p),
)


def is_integer(value: object) -> bool:
    """Tell whether this is one of Python's or NumPy's integers, and not a bool."""
    return type(value) is int or (
        not isinstance(value, bool) and isinstance(value, numbers.Integral)
    )


def read_sizes(sizes: object, what: str) -> tuple[int, ...]:
    """Turn an integer or a sequence of them into a tuple that fits in int64."""
    plain: Any = sizes
    if not isinstance(sizes, (int, tuple, list)) and _numpy.is_array(sizes):
        plain = plain.tolist()
    items = plain if isinstance(plain, (tuple, list)) else (plain,)
    for item in items:
        if not (is_integer(item) and -(2**63) <= item < 2**63):
            raise refusal("sizes", what, reprlib.repr(sizes))
    return tuple(map(int, items))


def c_sizes(sizes: Sequence[int]) -> ctypes.Array[ctypes.c_int64]:
    """Make an array of int64_t."""
    return (ctypes.c_int64 * len(sizes))(*sizes)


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


def fields_of(value: Any) -> Mapping[str, object] | None:  # noqa: ANN401
    """Return the fields of a mapping, a named tuple, a dataclass or a NumPy record."""
    if isinstance(value, Mapping):
        return value
    if isinstance(value, tuple):
        names = getattr(value, "_fields", None)
    elif hasattr(type(value), "__dataclass_fields__"):
        names = [field.name for field in sys.modules["dataclasses"].fields(value)]
    else:
        names = value.dtype.names if _numpy.is_scalar(value) else None
        return {name: value[name] for name in names} if names else None
    return {name: getattr(value, name) for name in names} if names else None


def _fill_simple(out: Value, value: object) -> bool:
    """Fill in a value that has no parts, and say whether this is one."""
    if value is None:
        out.tag = _NULL
    elif type(value).__name__ in ("bool", "bool_"):  # NumPy's too
        out.tag, out.bits = _BOOL, bool(value)
    elif isinstance(value, numbers.Real):
        _fill_number(out, value)
    elif isinstance(value, (BufferOwner, StreamOwner, TextureOwner)):
        out.tag, out.bits = value._tag, value._handle
    elif isinstance(value, _C_NUMBERS):
        _fill_simple(out, value.value)
    elif isinstance(value, Scalar):
        _fill_simple(out, value.value)
        out.count = value._type._code
    elif isinstance(value, Pointer):
        out.tag, out.bits = ADDRESS, value.address
    elif isinstance(value, Host) and isinstance(value.data, BufferOwner):
        out.tag, out.bits = _HOST, value.data._handle
    elif isinstance(value, str):
        out.tag, out.text = _TEXT, c_text(value)
    elif isinstance(value, (bytes, bytearray)):
        out.tag, out.count, out.text = _BYTES, len(value), bytes(value)
    else:
        return False
    return True


class Tagger:
    """Fills in kp_values. `share` gives the buffer for another library's array, or else None."""

    def __init__(self, share: Callable[[object], object] = lambda _: None) -> None:
        self._share = share
        # By id, the items of each object that has some: None until they are all filled in.
        self._seen: dict[int, tuple[object, ctypes.Array[Value] | None]] = {}

    def fill(self, out: Value, value: Any, depth: int = 0) -> None:  # noqa: ANN401
        """Set `out`, which is part of a ctypes object that then keeps what it points to."""
        if _fill_simple(out, value):
            return
        _numpy.refuse_mask(value)
        if (buffer := self._share(value)) is not None:
            _fill_simple(out, buffer)
        elif depth >= _MAX_NESTING:
            raise refusal("nesting", _MAX_NESTING)
        elif _numpy.is_array(value) and value.ndim == 0:
            self.fill(out, value[()], depth + 1)
        elif isinstance(value, numbers.Complex):
            self._fill_items(out, _COMPLEX, value, (value.real, value.imag), depth)
        elif (fields := fields_of(value)) is not None:
            tag = LIST if isinstance(value, tuple) else RECORD
            self._fill_items(out, tag, value, fields, depth)
        elif isinstance(value, (list, tuple, range)) or getattr(value, "ndim", 0) > 0:
            self._fill_items(out, LIST, value, value, depth)
        elif type(value).__module__ == "ml_dtypes" and _numpy.is_scalar(value):
            _fill_simple(out, value.item())
        else:
            text = f"the {type(value).__name__} {reprlib.repr(value)}"
            out.tag, out.text = _OTHER, text.encode(errors="replace")

    def _fill_items(self, out: Value, tag: int, whole: object, parts: Any, depth: int) -> None:  # noqa: ANN401
        if id(whole) not in self._seen:
            self._seen[id(whole)] = (whole, None)
            named = isinstance(parts, Mapping)
            made = self.tagged(() if named else list(parts), parts if named else {}, depth + 1)
            self._seen[id(whole)] = (whole, made)
        if (items := self._seen[id(whole)][1]) is None:
            raise refusal("cycle", type(whole).__name__)
        out.tag, out.count, out.items = tag, len(items), items

    def tagged(
        self, values: Sequence[object], named: Mapping[str, object], depth: int = 0
    ) -> ctypes.Array[Value]:
        """Make the kp_value array for positional values, followed by named ones."""
        array = (Value * (len(values) + len(named)))()
        for index, value in enumerate(values):
            self.fill(array[index], value, depth)
        for index, (name, value) in enumerate(named.items(), len(values)):
            self.fill(array[index], value, depth)
            array[index].name = c_text(name)
        return array


def items_of(value: Value) -> ctypes.Array[Value]:
    """Return the items of a value that the loader has made."""
    return (Value * value.count).from_address(value.bits) if value.count else (Value * 0)()


_READERS: dict[int, Callable[[Value], object]] = {
    _NULL: lambda value: None,
    _BOOL: lambda value: bool(value.bits),
    _INTEGER: lambda value: ctypes.c_int64(value.bits).value,
    _UNSIGNED: lambda value: value.bits,
    _REAL: lambda value: value.real,
    _TEXT: lambda value: value.text.decode(errors="surrogateescape"),
    ADDRESS: lambda value: Pointer(value.bits),
    LIST: lambda value: [untagged(item) for item in items_of(value)],
    RECORD: lambda value: {item.name.decode(): untagged(item) for item in items_of(value)},
    _COMPLEX: lambda value: complex(*(item.real for item in items_of(value))),
    _BYTES: lambda value: ctypes.string_at(value.bits, value.count),
}


def untagged(value: Value) -> Any:  # noqa: ANN401
    """Read a value that the loader has made."""
    return _READERS[value.tag](value)


def tagged(values: Sequence[object]) -> ctypes.Array[Value]:
    """Make the kp_value array for values with no other library's array in them."""
    return Tagger().tagged(values, {})
