"""New buffers."""

from __future__ import annotations

import ctypes
import functools
import reprlib
from collections.abc import Sequence
from typing import TYPE_CHECKING

from . import _entry, _native
from ._adoption import from_dlpack
from ._buffer import Buffer
from ._buffer_base import flag_of
from ._collecting import collecting
from ._dtype import DType, resolve
from ._errors import ArgumentError
from ._host_array import HostArray, layout_of, to_copy_from
from ._importing import is_foreign
from ._values import Tagger

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

_ZEROED = 1


def _copy_of(source: HostArray, dtype: object, memory: str) -> Buffer:
    code, flags = 0 if dtype is None else resolve(dtype)._code, flag_of(memory)
    create = functools.partial(_native.buffer_create_from, ctypes.byref(source), code)
    return Buffer._of(collecting(lambda more: create(flags | more)))


def empty(
    shape: int | Sequence[int], dtype: DTypeLike | DType, *, memory: str = "device"
) -> Buffer:
    """Allocate a buffer whose elements are not set. `memory` may be "pinned" or "managed"."""
    made: Buffer | None = _entry.allocate(shape, dtype, memory, 0)
    return Buffer._allocate(shape, dtype, memory, 0) if made is None else made


def zeros(
    shape: int | Sequence[int], dtype: DTypeLike | DType, *, memory: str = "device"
) -> Buffer:
    """Allocate a buffer of zeros."""
    made: Buffer | None = _entry.allocate(shape, dtype, memory, _ZEROED)
    return Buffer._allocate(shape, dtype, memory, _ZEROED) if made is None else made


def zeros_like(
    model: object, dtype: DTypeLike | DType | None = None, *, memory: str = "device"
) -> Buffer:
    """Allocate zeros of the shape of a buffer or an array, and by default of its dtype.

    They are on a buffer's own device, and for a host array on the device in use.
    """
    if is_foreign(model):
        model = from_dlpack(model)
    if isinstance(model, Buffer):
        with model._on_its_device():
            return zeros(model.shape, model.dtype if dtype is None else dtype, memory=memory)
    layout = layout_of(model)
    if layout is None or (dtype is None and not layout[1]._built_in):
        raise _native.refusal("like", reprlib.repr(model))
    shape, own = layout
    return zeros(shape, own if dtype is None else dtype, memory=memory)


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
    return _copy_of(to_copy_from(data), dtype, memory)


def frombytes(
    data: bytes | bytearray | memoryview, dtype: DTypeLike | DType, *, memory: str = "device"
) -> Buffer:
    """Copy raw bytes to a new buffer of one axis."""
    try:
        view = memoryview(data)
    except TypeError:
        raise ArgumentError(f"needs bytes, got a {type(data).__name__}") from None
    return _copy_of(HostArray(view, Tagger(), packed=True), resolve(dtype), memory)
