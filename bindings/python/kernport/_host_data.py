"""Reads the host's data, in any of its forms, for writing to a buffer."""

from __future__ import annotations

import array
import ctypes
import itertools
import reprlib
from collections.abc import Iterable, Mapping
from typing import Any

from . import _native
from ._dtype import DType, resolve
from ._errors import ArgumentError
from ._values import tagged

_FAMILIES = {"bhilqn": "int", "BHILQN": "uint", "efd": "float"}
_SEQUENCES = (list, tuple, range)


def dtype_of(view: memoryview) -> str | None:
    """Name the dtype of a memoryview's elements, if they are ordinary numbers."""
    code = view.format.lstrip("@=<")
    if named := {"?": "bool", "Zf": "complex64", "Zd": "complex128"}.get(code):
        return named
    for codes, family in _FAMILIES.items():
        if len(code) == 1 and code in codes:
            return f"{family}{8 * view.itemsize}"
    return None


def view_of(data: Any) -> memoryview | None:  # noqa: ANN401
    """Return its memory, if it has the buffer protocol."""
    try:
        return memoryview(data)
    except (TypeError, ValueError, BufferError):
        return None


def memory_of(view: memoryview) -> object:
    """Give ctypes the elements in row-major order, with no copy where it can take them."""
    if view.c_contiguous and view.nbytes and not view.readonly:
        return ctypes.byref(ctypes.c_char.from_buffer(view))
    whole: Any = view.obj
    if view.c_contiguous and view.nbytes == memoryview(whole).nbytes:
        if isinstance(whole, bytes):
            return whole
        if hasattr(whole, "ctypes") and whole.flags.c_contiguous:  # a read-only NumPy array
            return whole.ctypes
    return view.tobytes()


def _is_row(item: object) -> bool:
    return isinstance(item, _SEQUENCES) or getattr(item, "ndim", 0) > 0


def _depth(item: Any) -> int:  # noqa: ANN401
    depth = 0
    while depth <= 64 and _is_row(item):
        depth, item = depth + 1, item[0] if len(item) else None
    return depth


def _flatten(data: object, element_depth: int) -> tuple[list[Any], tuple[int, ...]]:
    if isinstance(data, (str, Mapping, set, frozenset)) or not isinstance(data, Iterable):
        raise ArgumentError(f"needs a sequence or an array, got {reprlib.repr(data)}")
    items = list(data)
    shape = [len(items)]
    while items and _depth(items[0]) > element_depth:
        length = len(items[0])
        if len(shape) == 64 or not all(_is_row(row) and len(row) == length for row in items):
            raise ArgumentError(f"the data is ragged: not every row has a length of {length}")
        shape.append(length)
        items = list(itertools.chain.from_iterable(items))
    return items, tuple(shape)


class HostData:
    """A sequence, nested to any depth, or an object with the buffer protocol."""

    def __init__(self, data: Any, wanted: DType | None) -> None:  # noqa: ANN401
        self._view = view_of(data)
        name = None if self._view is None else dtype_of(self._view)
        own = resolve(name) if name else None
        if not own and wanted and getattr(getattr(data, "dtype", None), "names", None):
            own = wanted if data.dtype == wanted.numpy() else None
        if not (dtype := wanted or own):
            raise ArgumentError('the data has no dtype of its own. Give one, such as "float32".')
        self.dtype: DType = dtype
        self.shape: tuple[int, ...]
        if (
            self._view is not None
            and own
            and (own is dtype or (own._is_number and dtype._is_number))
        ):
            self._given, self.shape = own, tuple(self._view.shape or ())
        else:
            self._items, self.shape = _flatten(data, dtype._depth)
            self._view = self._pack(self._items)
            self._given = dtype if self._view is None else resolve(dtype_of(self._view))

    @staticmethod
    def _pack(items: list[Any]) -> memoryview | None:
        """Hold the usual lists exactly, in the widest type. The loader narrows them."""
        types = set(map(type, items))
        try:
            if types == {int}:
                return memoryview(array.array("q", items))
        except OverflowError:
            return None
        return memoryview(array.array("d", items)) if types == {float} else None

    def write_to(self, buffer: int) -> None:
        """Replace the elements of a kp_buffer."""
        if self._view is None:
            _native.buffer_write_values(buffer, tagged(self._items), len(self._items))
        else:
            _native.buffer_write(
                buffer, self._given._code, memory_of(self._view), self._view.nbytes
            )
