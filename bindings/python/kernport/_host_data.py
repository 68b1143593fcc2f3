"""Reads the host's data, in any of its forms, for writing to a buffer."""

from __future__ import annotations

import array
import ctypes
import itertools
import reprlib
from collections.abc import Iterable, Mapping
from typing import Any

from . import _native
from ._errors import ArgumentError
from ._values import tagged

_FAMILIES = {"bhilqn": "int", "BHILQN": "uint", "fd": "float"}
_SEQUENCES = (list, tuple, range)


def dtype_of(view: memoryview) -> str | None:
    """Name the dtype of a memoryview's elements, if they are ordinary numbers."""
    code = view.format.lstrip("@=<")
    if code == "?":
        return "bool"
    for codes, family in _FAMILIES.items():
        if len(code) == 1 and code in codes:
            return f"{family}{8 * view.itemsize}"
    return None


def memory_of(view: memoryview) -> object:
    """Give ctypes the elements in row-major order, with no copy where it can take them."""
    if view.c_contiguous and not view.readonly:
        return (ctypes.c_char * view.nbytes).from_buffer(view)
    if isinstance(view.obj, bytes) and view.c_contiguous and view.nbytes == len(view.obj):
        return view.obj
    return view.tobytes()


def _is_row(item: object) -> bool:
    return isinstance(item, _SEQUENCES) or getattr(item, "ndim", 0) > 0


def _flatten(data: object) -> tuple[list[Any], tuple[int, ...]]:
    if isinstance(data, (str, Mapping, set, frozenset)) or not isinstance(data, Iterable):
        raise ArgumentError(f"needs a sequence or an array, got {reprlib.repr(data)}")
    items = list(data)
    shape = [len(items)]
    while items and _is_row(items[0]):
        length = len(items[0])
        if len(shape) == 64 or not all(_is_row(row) and len(row) == length for row in items):
            raise ArgumentError(f"the data is ragged: not every row has a length of {length}")
        shape.append(length)
        items = list(itertools.chain.from_iterable(items))
    return items, tuple(shape)


class HostData:
    """A sequence, nested to any depth, or an object with the buffer protocol."""

    def __init__(self, data: Any) -> None:  # noqa: ANN401
        self._view: memoryview | None
        try:
            self._view = memoryview(data)
        except (TypeError, ValueError):
            self._view = None
        self.dtype = None if self._view is None else dtype_of(self._view)
        """The data's own dtype. A sequence has none."""
        self.shape: tuple[int, ...]
        if self._view is not None and self.dtype:
            self.shape = tuple(self._view.shape or ())
        else:
            self._items, self.shape = _flatten(data)
            self._view = self._pack(self._items)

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
            dtype = _native.dtype_find(str(dtype_of(self._view)).encode())
            _native.buffer_write(buffer, dtype, memory_of(self._view), self._view.nbytes)
