"""What pickles call. They name these functions, so each stays here and takes what it took."""

from __future__ import annotations

from collections.abc import Sequence

from . import _native
from ._allocation import empty
from ._buffer import Buffer
from ._dtype import DType, of_code
from ._kernel import Kernel
from ._library import Contents, Library, OnLoad


def contents(data: bytes, label: str, on_load: OnLoad | None) -> Contents:
    """Load what kp_library_save gave."""
    made = Contents(_native.library_load_data(data, len(data), None, 0), label, on_load)
    made.start()
    return made


def library(own: Contents) -> Library:
    """Return the library of such contents."""
    return Library(own)


def kernel(own: Contents, name: str) -> Kernel:
    """Return one of their kernels."""
    return Library(own)[name]


def dtype(description: str) -> DType:
    """Return the type that kp_dtype_describe described."""
    return of_code(_native.dtype_define(description.encode()))


def buffer(data: bytes, element: str | DType, shape: Sequence[int], memory: str) -> Buffer:
    """Copy bytes to a new buffer on the device in use."""
    made = empty(shape, element, memory=memory)
    made.write(data)
    return made
