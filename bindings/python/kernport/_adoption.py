"""Other libraries' memory as Buffers, with no copy."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from . import _importing
from ._buffer import Buffer
from ._device import as_stream
from ._dtype import DType, resolve
from ._values import Pointer, read_sizes

if TYPE_CHECKING:
    from numpy.typing import DTypeLike


def adopt(
    address: int | Pointer,
    shape: int | Sequence[int],
    dtype: DTypeLike | DType,
    *,
    owner: object = None,
    stream: object = None,
    read_only: bool = False,
) -> Buffer:
    """Make a buffer of memory on the device in use that something else has allocated.

    `owner` is kept alive until the buffer has gone and its work is done. Every use of the buffer
    is ordered, both ways, with `stream`.
    """
    handle = _importing.adopt(
        (address if isinstance(address, Pointer) else Pointer(address)).address,
        read_sizes(shape, "a shape"),
        None,
        resolve(dtype),
        owner=owner,
        stream=None if stream is None else as_stream(stream),
        read_only=read_only,
    )
    return Buffer._of(handle)


def from_dlpack(array: object) -> Buffer:
    """Make a buffer of the memory of an array with DLPack or the CUDA array interface.

    Its uses are ordered, both ways, with the stream that is now current in PyTorch or CuPy.
    """
    if isinstance(array, Buffer):
        return array.reshape(array.shape)
    return Buffer._of(_importing.take(array)[0])
