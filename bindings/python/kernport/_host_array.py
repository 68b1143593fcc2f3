"""Lists and arrays of the host, described as a kp_host_array. The loader has the rules for them."""

from __future__ import annotations

import array
import ctypes
import functools
import itertools
import math
import reprlib
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from . import _dtype, _numpy
from ._errors import ArgumentError
from ._interpreter import address_of
from ._values import Tagger, Value

READ_ONLY, _CONVERT, _COPY, NO_ROOM, LENT = 1, 2, 4, 256, 512
_PACKED = 0
_ROWS = frozenset({list, tuple, range})
_LARGEST_VALUE = 32764  # the bytes of all a kernel's parameters


def view_of(data: Any) -> memoryview | None:  # noqa: ANN401
    """Return its memory, if it has the buffer protocol."""
    try:
        return memoryview(data)
    except (TypeError, ValueError, BufferError):
        return None


def is_host_array(value: object) -> bool:
    """Tell whether this is a sequence or an array, and not a scalar."""
    if isinstance(value, (list, tuple, range)) or _numpy.is_array(value):
        return True
    return not _numpy.is_scalar(value) and (view := view_of(value)) is not None and view.ndim > 0


def layout_of(data: Any) -> tuple[tuple[int, ...], _dtype.DType] | None:  # noqa: ANN401
    """Return the shape and the dtype of an array that has one, which lists and bytes do not."""
    if _numpy.is_array(data) or _numpy.is_scalar(data):
        return data.shape, _dtype.of_numpy(data.dtype.newbyteorder("="))
    if isinstance(data, (bytes, bytearray)) or (view := view_of(data)) is None:
        return None
    return view.shape or (), _dtype.of_view(view)


def _pack(rows: Sequence[Any]) -> tuple[array.array[Any], list[int]] | None:
    """Hold the usual lists of numbers exactly, in the widest type, and give their shape."""
    shape, first = [len(rows)], rows
    while first and type(first[0]) in _ROWS:
        first = first[0]
        shape.append(len(first))
        if len(shape) > 64 or math.prod(shape) > 2**32:  # as for a list that contains itself
            return None
    items = rows
    for length in shape[1:]:
        if not set(map(type, items)) <= _ROWS or set(map(len, items)) != {length}:
            return None
        items = list(itertools.chain.from_iterable(items))
    types = set(map(type, items))
    try:
        if types == {int} or types == {float}:
            return array.array("q" if int in types else "d", items), shape
    except OverflowError:
        pass
    return None


@functools.cache
def _description(kind: str, read_only: int) -> bytes:
    words = f"read-only {kind}" if read_only else kind
    return f"{'an' if words[0] in 'aeio' else 'a'} {words}".encode(errors="replace")


class HostArray(ctypes.Structure):
    """A kp_host_array, which keeps the memory that it describes in place."""

    _fields_ = (
        ("struct_size", ctypes.c_uint64),
        ("data", ctypes.c_void_p),
        ("shape", ctypes.c_char_p),
        ("strides", ctypes.c_char_p),
        ("rank", ctypes.c_uint64),
        ("dtype", ctypes.c_uint32),
        ("flags", ctypes.c_uint32),
        ("value", ctypes.POINTER(Value)),
        ("description", ctypes.c_char_p),
        ("owner", ctypes.c_void_p),
        ("elements", ctypes.c_uint64),
        ("changed", ctypes.c_uint64),
    )

    def __init__(self, source: Any, tagger: Tagger, *, packed: bool = False) -> None:  # noqa: ANN401
        """Take a sequence, an array, or with `packed` the bytes of any elements."""
        super().__init__(ctypes.sizeof(HostArray))
        self.source = source
        self.is_understood = True
        if isinstance(source, (list, tuple, range)):
            self._describe_list(source, tagger)
        elif packed or isinstance(source, (bytes, bytearray)):
            view = memoryview(source)
            self._describe_view(view if view.c_contiguous else memoryview(view.tobytes()))
            self._set_layout(_PACKED, (view.nbytes,), None)
        elif _numpy.is_array(source) or _numpy.is_scalar(source):
            self._describe_numpy(source, tagger)
        else:
            view = memoryview(source)
            self._describe_view(view)
            self._set_type(_dtype.of_view(view), view.shape or (), view.strides)
        self.description = _description(type(source).__name__, self.flags & READ_ONLY)

    def _set_layout(self, code: int, shape: Sequence[int], strides: Sequence[int] | None) -> None:
        self.dtype, self.shape, self.rank = code, array.array("q", shape).tobytes(), len(shape)
        if strides:
            self.strides = array.array("q", strides).tobytes()

    def _set_type(
        self, element: _dtype.DType, shape: Sequence[int], strides: Sequence[int] | None
    ) -> None:
        self.is_understood = element._description["kind"] != "unknown"
        self._set_layout(element._code, shape, strides)

    def _describe_list(self, rows: Sequence[Any], tagger: Tagger) -> None:
        self.flags = _CONVERT | _COPY | (0 if isinstance(rows, list) else READ_ONLY)
        if hasattr(rows, "_fields") or not (numbers := _pack(rows)):
            self.value = tagger.tagged([rows], {})
            return
        self._memory: object = numbers[0]
        self.data = numbers[0].buffer_info()[0]
        name = "int64" if numbers[0].typecode == "q" else "float64"
        self._set_type(_dtype.of_name(name), numbers[1], None)

    def _describe_view(self, view: memoryview) -> None:
        self._memory = view
        self.data, self.flags = address_of(view), READ_ONLY if view.readonly else 0

    def _describe_numpy(self, source: Any, tagger: Tagger) -> None:  # noqa: ANN401
        _numpy.refuse_mask(source)
        self._memory = own = sys.modules["numpy"].asarray(source)[...]  # a view prevents resize()
        interface = own.__array_interface__
        self.data, read_only = interface["data"]
        self.flags = READ_ONLY if read_only else 0
        self._set_type(_dtype.of_numpy(own.dtype), own.shape, interface["strides"])
        if not self.is_understood and own.size <= _LARGEST_VALUE:
            self.value = tagger.tagged([source], {})


def to_copy_from(data: Any) -> HostArray:  # noqa: ANN401
    """Describe what a buffer is to be filled from, which may be any iterable."""
    if (is_numpy := _numpy.is_array(data)) and not data.dtype.isnative:
        data = data.astype(data.dtype.newbyteorder("="))
    if is_numpy or is_host_array(data) or _numpy.is_scalar(data) or view_of(data) is not None:
        described = HostArray(data, Tagger())
        if described.is_understood:
            return described
    is_scalar = getattr(data, "ndim", 1) == 0
    if (
        is_scalar
        or isinstance(data, (str, Mapping, set, frozenset))
        or not isinstance(data, Iterable)
    ):
        raise ArgumentError(f"needs a sequence or an array, got {reprlib.repr(data)}")
    return HostArray(list(data), Tagger())
