"""Typed arrays in the device's memory."""

from __future__ import annotations

import contextlib
import ctypes
import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from . import _export, _importing, _native
from ._buffer_base import BufferBase
from ._device import as_stream
from ._dtype import DType
from ._errors import ArgumentError
from ._host_array import to_copy_from
from ._interpreter import filled_bytes
from ._native import refusal
from ._owner import expect, pickled_as
from ._values import Value, c_sizes, read_sizes, tagged, untagged

if TYPE_CHECKING:
    from numpy.typing import DTypeLike, NDArray

_BYTES = 0
_FORMATS: dict[str, Any] = {
    "bool": "?",
    "int8": "b",
    "int16": "h",
    "int32": "i",
    "int64": "q",
    "uint8": "B",
    "uint16": "H",
    "uint32": "I",
    "uint64": "Q",
    "float32": "f",
    "float64": "d",
}


def _nest(items: list[Any], shape: tuple[int, ...]) -> Any:  # noqa: ANN401
    for axis in reversed(range(1, len(shape))):
        length = shape[axis]
        items = [items[i * length : (i + 1) * length] for i in range(math.prod(shape[:axis]))]
    return items if shape else items[0]


class Buffer(BufferBase):
    """A row-major array on the device. Make one with array, zeros, empty or frombytes.

    Its memory is freed by free(), at the end of a `with` block, or when it is collected. It
    pickles by value.
    """

    __slots__ = ()

    def _working_on(self, stream: object) -> contextlib.AbstractContextManager[object]:
        """Make a method's `stream` option the current stream."""
        if stream is None:
            return contextlib.nullcontext()
        own = as_stream(stream)
        _native.buffer_check_stream(self._handle, own._handle)
        return own

    def fill(self, value: object, *, stream: object = None) -> None:
        """Queue the setting of every element."""
        with self._working_on(stream):
            _native.buffer_fill(self._handle, tagged([value]))

    def copy_box(
        self,
        source: Buffer,
        shape: int | Sequence[int],
        *,
        to: int | Sequence[int] | None = None,
        start: int | Sequence[int] | None = None,
        stream: object = None,
    ) -> None:
        """Queue a pitched copy: the box of `shape` at `start` in `source` goes to `to` in this."""
        box = read_sizes(shape, "a shape")
        corners = [(0,) * len(box) if c is None else read_sizes(c, "a corner") for c in (to, start)]
        if any(len(corner) != len(box) for corner in corners):
            raise refusal("corners", len(box), corners)
        other = expect(Buffer, source, "copy_box")._handle
        here, there = map(c_sizes, corners)
        with self._working_on(stream):
            _native.buffer_copy_box(self._handle, here, other, there, c_sizes(box), len(box))

    def write(self, data: object, *, stream: object = None) -> None:
        """Replace all its elements, from any data that `array` takes.

        A copy from another Buffer, on any device, is queued. Other data may be changed on return.
        """
        with self._working_on(stream):
            self._write(data)

    def _write(self, data: object) -> None:
        if _importing.is_foreign(data):
            data = Buffer._of(_importing.take(data)[0])
        if isinstance(data, Buffer):
            _native.buffer_check_shape(data._handle, self._handle)
            _native.buffer_copy(self._handle, data._handle)
        else:
            _native.buffer_write_array(self._handle, ctypes.byref(to_copy_from(data)))

    def copy(self, *, stream: object = None) -> Buffer:
        """Queue a copy to a new buffer, on the same device and in the same kind of memory."""
        with self._working_on(stream), self._on_its_device():
            made = Buffer._allocate(self._shape, self._dtype, self.memory, 0)
            made._write(self)
        return made

    def tobytes(self) -> bytes:
        """Wait for queued work, and copy its memory to the host."""
        size = self.nbytes
        return filled_bytes(size, lambda out: _native.buffer_read(self._handle, _BYTES, out, size))

    def tolist(self) -> Any:  # noqa: ANN401
        """Wait for queued work, and return its elements as lists nested by its shape."""
        items: list[Any]
        if self._dtype._built_in and self._dtype.name in _FORMATS:
            items = memoryview(self.tobytes()).cast(_FORMATS[self._dtype.name]).tolist()
        else:
            _native.buffer_read_values(self._handle, ctypes.byref(value := Value()))
            items = untagged(value)
        return _nest(items, self._shape)

    def item(self) -> Any:  # noqa: ANN401
        """Wait for queued work, and return its only element."""
        if self.size != 1:
            raise refusal("item", repr(self))
        return (self.reshape(()) if self._shape else self).tolist()

    def numpy(self, *, copy: bool = True, out: NDArray[Any] | None = None) -> NDArray[Any]:
        """Wait for queued work, and copy it to a new NumPy array, or to `out`.

        With `copy=False`, the array is the buffer's own memory, which the host must be able to
        reach. Call synchronize() before touching it after further work.
        """
        import numpy  # noqa: PLC0415 - optional, and slow to import

        layout = self._dtype.numpy()
        dtype, shape = layout.base, self._shape + layout.shape
        if not copy and self.size and out is None:
            return numpy.asarray(_export.HostBytes(self)).view(dtype).reshape(shape)
        result = numpy.empty(shape, dtype) if out is None else expect(numpy.ndarray, out, "out")
        if (result.dtype, result.shape) != (dtype, shape) or not result.flags.carray:
            raise ArgumentError(
                f"out needs a writable, contiguous {dtype} array of the shape {shape}"
            )
        _native.buffer_read(self._handle, _BYTES, result.ctypes.data, result.nbytes)
        return result

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        result = self.numpy(copy=copy is not False)
        return result if dtype is None else result.astype(dtype, copy=False)

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> object:
        return _export.capsule(self, stream, max_version, dl_device, copy)

    def __dlpack_device__(self) -> tuple[int, int]:
        return _export.dlpack_device(self)

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        return _export.cuda_array_interface(self)

    def free(self) -> None:
        """Free its memory, once the work queued on it is done. Using it is then an error.

        Its views, and the bound launches and graphs that use it, keep the memory until they go.
        """
        self._release()

    def __enter__(self) -> Buffer:
        return self

    def __exit__(self, *_: object) -> None:
        self.free()

    def __reduce__(self) -> tuple[Any, ...]:
        element = self._dtype.name if self._dtype._built_in else self._dtype
        return unpickle_buffer, (self.tobytes(), element, self._shape, self.memory)


@pickled_as("buffer")
def unpickle_buffer(data: bytes, element: str | DType, shape: Sequence[int], memory: str) -> Buffer:
    """Copy bytes to a new buffer on the device in use."""
    made = Buffer._allocate(shape, element, memory, 0)
    made.write(data)
    return made
