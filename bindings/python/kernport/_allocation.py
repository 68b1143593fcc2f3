"""New buffers."""

from __future__ import annotations

import ctypes
import gc
import struct
from collections.abc import Sequence
from typing import TYPE_CHECKING

from . import _native
from ._adoption import from_dlpack, is_foreign
from ._buffer import MEMORY_FLAGS, Buffer
from ._dtype import DType, of_name, resolve
from ._errors import ArgumentError
from ._host_data import HostData
from ._values import read_sizes

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

_ZEROED, MAY_COLLECT = 1, 8
_OUT_OF_MEMORY = 6
_pack_length = struct.Struct("l").pack
_Handle = ctypes.c_uint64 * 1


def _allocate(shape: int | Sequence[int], dtype: object, memory: str, flags: int) -> Buffer:
    if type(shape) is int and 0 <= shape < 2**63:
        extents: tuple[int, ...] = (shape,)
        packed = _pack_length(shape)
    else:
        extents = read_sizes(shape, "a shape")
        packed = struct.pack(f"{len(extents)}l", *extents)
    element, rank = of_name(dtype) if type(dtype) is str else resolve(dtype), len(extents)
    if memory != "device":
        if not isinstance(memory, str) or memory not in MEMORY_FLAGS:
            raise ArgumentError(f"memory is one of {', '.join(MEMORY_FLAGS)}, got {memory!r}")
        flags |= MEMORY_FLAGS[memory]
    made = _Handle()
    status = _native.try_create_buffer(element._code, packed, rank, flags | MAY_COLLECT, made)
    if not status:
        return Buffer(made[0], element, extents)
    if status != _OUT_OF_MEMORY:
        _native.fail(status)
    gc.collect()
    return Buffer(_native.buffer_create(element._code, packed, rank, flags), element, extents)


def empty(
    shape: int | Sequence[int], dtype: DTypeLike | DType, *, memory: str = "device"
) -> Buffer:
    """Allocate a buffer whose elements are not set. `memory` may be "pinned" or "managed"."""
    return _allocate(shape, dtype, memory, 0)


def zeros(
    shape: int | Sequence[int], dtype: DTypeLike | DType, *, memory: str = "device"
) -> Buffer:
    """Allocate a buffer of zeros."""
    return _allocate(shape, dtype, memory, _ZEROED)


def array(
    data: object, dtype: DTypeLike | DType | None = None, *, memory: str = "device"
) -> Buffer:
    """Copy a sequence, nested or not, an array or a Buffer on any device to a new buffer.

    An array's dtype is the default. An element that `dtype` cannot hold is an ArgumentError.
    """
    if is_foreign(data):
        data = from_dlpack(data)
    if isinstance(data, Buffer):
        buffer = empty(data.shape, data.dtype if dtype is None else dtype, memory=memory)
        buffer.write(data)
        return buffer
    if isinstance(data, (bytes, bytearray)):
        raise ArgumentError("for raw bytes, use frombytes(data, dtype)")
    host = HostData(data, None if dtype is None else resolve(dtype))
    buffer = empty(host.shape, host.dtype, memory=memory)
    host.write_to(buffer._handle)
    return buffer


def frombytes(
    data: bytes | bytearray | memoryview, dtype: DTypeLike | DType, *, memory: str = "device"
) -> Buffer:
    """Copy raw bytes to a new buffer of one axis."""
    try:
        view = memoryview(data)
    except TypeError:
        raise ArgumentError(f"needs bytes, got a {type(data).__name__}") from None
    buffer = empty(view.nbytes // resolve(dtype).itemsize, dtype, memory=memory)
    buffer._write_bytes(view)
    return buffer
