"""Textures, which are surfaces too."""

from __future__ import annotations

import ctypes
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from . import _native
from ._adoption import from_dlpack
from ._allocation import array, empty
from ._buffer import Buffer
from ._dtype import DType, resolve
from ._importing import is_foreign
from ._native import refusal
from ._owner import expect
from ._values import TextureOwner, is_integer

if TYPE_CHECKING:
    from numpy.typing import DTypeLike


class _Options(ctypes.Structure):
    _fields_ = (
        ("struct_size", ctypes.c_uint64),
        ("filter", ctypes.c_char_p),
        ("address", ctypes.c_char_p * 3),
        ("channels", ctypes.c_uint32),
        ("flags", ctypes.c_uint32),
    )


def _as_buffer(data: object, dtype: DTypeLike | DType | None) -> Buffer:
    buffer = from_dlpack(data) if is_foreign(data) else data
    if not isinstance(buffer, Buffer):
        return array(data, dtype)
    if dtype is not None and resolve(dtype) is not buffer._dtype:
        raise refusal("texels", resolve(dtype), repr(buffer))
    return buffer


class Texture(TextureOwner):
    """A copy of data with one to three axes, for a cudaTextureObject_t or a cudaSurfaceObject_t.

    `filter` is "nearest" or "linear". `address` is "clamp", "border", "wrap" or "mirror", or one
    of them for each of x, y and z. Coordinates that are `normalized` run from 0 to 1, and 8- and
    16-bit integers that are `scaled` read as floats. With 2 or 4 `channels`, the last axis holds
    them. An `alias` is for tex1Dfetch: it reads a buffer of one axis in place.
    """

    __slots__ = ("_device", "_dtype", "_shape")

    def __init__(
        self,
        data: object,
        dtype: DTypeLike | DType | None = None,
        *,
        filter: str = "nearest",
        address: str | Sequence[str] = "clamp",
        normalized: bool = False,
        scaled: bool = False,
        channels: int = 1,
        alias: bool = False,
    ) -> None:
        modes: Any = [address] * 3 if isinstance(address, str) else address
        if not isinstance(modes, (list, tuple)) or not 1 <= len(modes) <= 3:
            raise refusal("modes", repr(address))
        if not is_integer(channels) or not 0 < channels < 2**32:
            raise refusal("channels", repr(channels))
        options = _Options(
            ctypes.sizeof(_Options),
            _native.c_text(filter),
            tuple(map(_native.c_text, modes)),
            channels,
            bool(normalized) | bool(scaled) << 1 | bool(alias) << 2,
        )
        source = _as_buffer(data, dtype)
        handle = _native.texture_create(source._handle, ctypes.byref(options))
        super().__init__(handle, _native.texture_release)
        self._device, self._dtype, self._shape = source.device, source.dtype, source.shape

    @property
    def dtype(self) -> str | DType:
        """The dtype of its data."""
        return self._dtype

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of its data."""
        return self._shape

    def _fitting(self, buffer: Buffer) -> int:
        _native.buffer_check_shape(buffer._handle, self._handle)
        return buffer._handle

    def write(self, data: object) -> None:
        """Queue the replacement of all its texels."""
        source = _as_buffer(data, self._dtype)
        _native.texture_write(self._handle, self._fitting(source))

    def read(self, into: Buffer | None = None) -> Buffer:
        """Queue a copy of its texels to a buffer, by default a new one, and return that."""
        if into is None:
            with self._device:
                into = empty(self._shape, self._dtype)
        _native.texture_read(self._handle, self._fitting(expect(Buffer, into, "into")))
        return into

    def free(self) -> None:
        """Free its memory, once the work queued on it is done. Using it is then an error."""
        self._release()

    def __enter__(self) -> Texture:
        return self

    def __exit__(self, *_: object) -> None:
        self.free()

    def __repr__(self) -> str:
        return f"<kernport.Texture {self._dtype} {self._shape}>"
