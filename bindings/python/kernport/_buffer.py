"""Typed arrays in the device's memory."""

from __future__ import annotations

import ctypes
import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from . import _native
from ._dtype import DType, resolve
from ._errors import ArgumentError
from ._host_data import HostData, memory_of
from ._values import BufferOwner, Value, read_sizes, untagged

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


class Buffer(BufferOwner):
    """A row-major array on the device. Make one with array, zeros, empty or frombytes.

    Its memory is freed by free(), at the end of a `with` block, or when it is collected.
    """

    __slots__ = ("_dtype", "_shape")

    def __init__(self, handle: int, dtype: DType, shape: Sequence[int]) -> None:
        super().__init__(handle, _native.buffer_release)
        self._dtype = dtype
        self._shape = tuple(shape)

    @property
    def dtype(self) -> str | DType:
        """NumPy's name for the type of its elements, or one of a library's types."""
        return self._dtype.name if self._dtype._built_in else self._dtype

    @property
    def shape(self) -> tuple[int, ...]:
        """Its size along each axis."""
        return self._shape

    @property
    def size(self) -> int:
        """The number of its elements."""
        return math.prod(self._shape)

    @property
    def nbytes(self) -> int:
        """The bytes that its elements take."""
        return self.size * self._dtype.itemsize

    def write(self, data: object) -> None:
        """Replace all its elements, from another Buffer or from any data that `array` takes."""
        if isinstance(data, Buffer):
            self._check_shape(data.shape)
            _native.buffer_copy(self._handle, data._handle)
        elif isinstance(data, (bytes, bytearray)):
            self._write_bytes(memoryview(data))
        else:
            host = HostData(data, self._dtype)
            self._check_shape(host.shape)
            host.write_to(self._handle)

    def _check_shape(self, shape: tuple[int, ...]) -> None:
        """Let flat data fill any shape, and any data a flat buffer. The loader checks lengths."""
        if len(shape) > 1 and len(self._shape) > 1 and shape != self._shape:
            raise ArgumentError(f"the buffer has the shape {self._shape}, and the data {shape}")

    def _write_bytes(self, view: memoryview) -> None:
        _native.buffer_write(self._handle, _BYTES, memory_of(view), view.nbytes)

    def _read(self) -> bytearray:
        data = bytearray(self.nbytes)
        _native.buffer_read(self._handle, _BYTES, memory_of(memoryview(data)), len(data))
        return data

    def tobytes(self) -> bytes:
        """Wait for queued work, and copy its memory to the host."""
        return bytes(self._read())

    def tolist(self) -> Any:  # noqa: ANN401
        """Wait for queued work, and return its elements as lists nested by its shape."""
        items: list[Any]
        if self._dtype._built_in and self._dtype.name in _FORMATS:
            items = memoryview(self._read()).cast(_FORMATS[self._dtype.name]).tolist()
        else:
            _native.buffer_read_values(self._handle, ctypes.byref(value := Value()))
            items = untagged(value)
        return _nest(items, self._shape)

    def numpy(self) -> NDArray[Any]:
        """Wait for queued work, and copy it to a new NumPy array."""
        import numpy  # noqa: PLC0415 - optional, and slow to import

        result = numpy.empty(self._shape, self._dtype.numpy())
        _native.buffer_read(self._handle, _BYTES, result.ctypes.data, result.nbytes)
        return result

    def free(self) -> None:
        """Free its memory, once the work queued on it is done. Using it is then an error."""
        self._release()

    def __enter__(self) -> Buffer:
        return self

    def __exit__(self, *_: object) -> None:
        self.free()

    def __len__(self) -> int:
        if not self._shape:
            raise TypeError("a buffer with no axes has no length")
        return self._shape[0]

    def __repr__(self) -> str:
        state = "" if self._releases else " freed"
        return f"<kernport.Buffer {self._dtype} {self._shape}{state}>"


def _allocate(shape: int | Sequence[int], dtype: object, *, zeroed: bool) -> Buffer:
    extents, element = read_sizes(shape, "a shape"), resolve(dtype)
    sizes = (ctypes.c_int64 * len(extents))(*extents)
    return Buffer(_native.buffer_create(element._code, sizes, len(sizes), zeroed), element, extents)


def empty(shape: int | Sequence[int], dtype: DTypeLike | DType) -> Buffer:
    """Allocate a buffer whose elements are not set."""
    return _allocate(shape, dtype, zeroed=False)


def zeros(shape: int | Sequence[int], dtype: DTypeLike | DType) -> Buffer:
    """Allocate a buffer of zeros."""
    return _allocate(shape, dtype, zeroed=True)


def array(data: object, dtype: DTypeLike | DType | None = None) -> Buffer:
    """Copy a sequence, nested or not, a NumPy array or a Buffer to a new buffer.

    An array's dtype is the default. An element that `dtype` cannot hold is an ArgumentError.
    """
    if isinstance(data, Buffer):
        buffer = empty(data.shape, data.dtype if dtype is None else dtype)
        buffer.write(data)
        return buffer
    if isinstance(data, (bytes, bytearray)):
        raise ArgumentError("for raw bytes, use frombytes(data, dtype)")
    host = HostData(data, None if dtype is None else resolve(dtype))
    buffer = empty(host.shape, host.dtype)
    host.write_to(buffer._handle)
    return buffer


def frombytes(data: bytes | bytearray | memoryview, dtype: DTypeLike | DType) -> Buffer:
    """Copy raw bytes to a new buffer of one axis."""
    try:
        view = memoryview(data)
    except TypeError:
        raise ArgumentError(f"needs bytes, got a {type(data).__name__}") from None
    buffer = empty(view.nbytes // resolve(dtype).itemsize, dtype)
    buffer._write_bytes(view)
    return buffer
