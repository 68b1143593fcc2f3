"""A buffer's allocation, layout and views, which its exports need too."""

from __future__ import annotations

import contextlib
import ctypes
import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, TypeVar

from . import _native
from ._collecting import collecting
from ._device import Device, device
from ._dtype import DType, of_code, resolve
from ._errors import ArgumentError
from ._native import refusal
from ._values import BufferOwner, c_sizes, is_integer, read_sizes

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

B = TypeVar("B", bound="BufferBase")
MEMORY_FLAGS = {"device": 0, "pinned": 2, "managed": 4}
READ_ONLY = 16


def flag_of(memory: str) -> int:
    if not isinstance(memory, str) or memory not in MEMORY_FLAGS:
        raise refusal("memory", ", ".join(MEMORY_FLAGS), repr(memory))
    return MEMORY_FLAGS[memory]


class BufferBase(BufferOwner):
    """The part of Buffer that moves no data."""

    __slots__ = ("_dtype", "_shape")

    def __init__(self, handle: int, dtype: DType, shape: Sequence[int]) -> None:
        super().__init__(handle, _native.buffer_release)
        self._dtype = dtype
        self._shape = tuple(shape)

    @classmethod
    def _of(cls: type[B], handle: int) -> B:
        code, shape = ctypes.c_uint32(), ctypes.POINTER(ctypes.c_int64)()
        rank = _native.buffer_layout(handle, ctypes.byref(code), ctypes.byref(shape))
        return cls(handle, of_code(code.value), shape[:rank])

    @classmethod
    def _allocate(
        cls: type[B], shape: int | Sequence[int], dtype: object, memory: str, flags: int
    ) -> B:
        extents, element = read_sizes(shape, "a shape"), resolve(dtype)
        layout, flags = (element._code, c_sizes(extents), len(extents)), flags | flag_of(memory)
        handle = collecting(lambda more: _native.buffer_create(*layout, flags | more))
        return cls(handle, element, extents)

    @property
    def dtype(self) -> str | DType:
        """NumPy's name for the type of its elements, or one of a library's types.

        A name also equals NumPy's and PyTorch's objects for that type.
        """
        return self._dtype._public_form

    @property
    def shape(self) -> tuple[int, ...]:
        """Its size along each axis."""
        return self._shape

    @property
    def ndim(self) -> int:
        """The number of its axes."""
        return len(self._shape)

    @property
    def size(self) -> int:
        """The number of its elements."""
        return math.prod(self._shape)

    @property
    def nbytes(self) -> int:
        """The bytes that its elements take."""
        return self.size * self._dtype.itemsize

    def _place(self) -> tuple[Device, int]:
        flags = _native.buffer_place(self._handle, ctypes.byref(handle := ctypes.c_uint64()))
        return Device(handle.value), flags

    def _on_its_device(self) -> contextlib.AbstractContextManager[object]:
        """Choose its device, unless the current stream is there already."""
        own = self.device
        return contextlib.nullcontext() if own == device() else own

    @property
    def device(self) -> Device:
        """The device that it belongs to."""
        return self._place()[0]

    @property
    def memory(self) -> str:
        """Its kind of memory: "device", "pinned" or "managed"."""
        flags = self._place()[1]
        return next((name for name, flag in MEMORY_FLAGS.items() if flags & flag), "device")

    @property
    def read_only(self) -> bool:
        """Whether it is of another library's array that must not be written."""
        return bool(self._place()[1] & READ_ONLY)

    @property
    def address(self) -> int:
        """Where its first element is. Keep the buffer alive while the address is in use."""
        return int(_native.buffer_address(self._handle))

    def __getitem__(self: B, rows: int | slice) -> B:
        """Return a view of one row, or of a range of rows."""
        parts = (rows.start, rows.stop, rows.step) if isinstance(rows, slice) else ()
        if not self._shape or not (
            is_integer(rows) or (parts and all(p is None or is_integer(p) for p in parts))
        ):
            raise refusal("rows", repr(self), repr(rows))
        try:
            chosen = range(self._shape[0])[rows]
        except IndexError:
            raise IndexError(str(refusal("row", repr(self), rows))) from None
        except ValueError:
            raise ArgumentError("a view cannot have a step of 0") from None
        row = self._shape[1:]
        if isinstance(chosen, int):
            first, shape = chosen, row
        elif chosen.step == 1:
            first, shape = chosen.start, (len(chosen), *row)
        else:
            raise ArgumentError("a view cannot be strided. Use copy_box, or a kernel.")
        offset, code = first * math.prod(row) * self._dtype.itemsize, self._dtype._code
        handle = _native.buffer_view(self._handle, offset, code, c_sizes(shape), len(shape))
        return type(self)(handle, self._dtype, shape)

    def reshape(self: B, *shape: int | Sequence[int]) -> B:
        """Return a view of another shape, in which one size may be -1."""
        sizes = read_sizes(shape[0] if len(shape) == 1 else shape, "a shape")
        return self._of(_native.buffer_reshape(self._handle, c_sizes(sizes), len(sizes)))

    def view(self: B, dtype: DTypeLike | DType) -> B:
        """Return a view that takes its bytes as another dtype, which changes the last axis."""
        return self._of(_native.buffer_retype(self._handle, resolve(dtype)._code))

    def synchronize(self) -> None:
        """Wait for the work that Kernport has queued on it."""
        _native.buffer_synchronize(self._handle)

    def __len__(self) -> int:
        if not self._shape:
            raise TypeError("a buffer with no axes has no length")
        return self._shape[0]

    def __repr__(self) -> str:
        state = "" if self._releases else " freed"
        return f"<kernport.Buffer {self._dtype} {self._shape}{state}>"
