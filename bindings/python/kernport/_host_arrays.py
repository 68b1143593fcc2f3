"""Lists and arrays of the host as arguments: uploaded for one call, and written back."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable, Iterator
from typing import Any

from . import _dtype
from ._buffer import Buffer, array, frombytes
from ._errors import ArgumentError
from ._host_data import dtype_of

Parameter = dict[str, Any]


def _merge(target: list[Any], before: list[Any], after: list[Any]) -> None:
    """Write only what the kernel changed, so that the rest is not rounded."""
    for index, (old, new) in enumerate(zip(before, after, strict=True)):
        if isinstance(new, list) and isinstance(target[index], list):
            _merge(target[index], old, new)
        elif repr(old) != repr(new):
            target[index] = new


def _upload_list(data: list[Any], element: _dtype.DType) -> tuple[Buffer, Callable[[], None]]:
    buffer = array(data, element)
    before = buffer.tolist()
    return buffer, lambda: _merge(data, before, buffer.tolist())


def _upload_view(data: Any, element: _dtype.DType | None) -> tuple[Buffer, Callable[[], None]]:  # noqa: ANN401
    view = memoryview(data)
    if not view.c_contiguous:
        raise ArgumentError("needs contiguous memory, got a strided view. Copy it first.")
    if element and isinstance(data, (bytes, bytearray)):
        buffer = frombytes(view, element)
    elif dtype_of(view) or not element:
        buffer = array(data)
    elif getattr(data, "dtype", None) == element.numpy():
        buffer = array(data, element)
    else:
        raise ArgumentError(f"needs {element.name} elements, got an array of another layout")

    def write_back() -> None:
        after = buffer.tobytes()
        if after == view.tobytes():
            return
        if view.readonly:
            raise ArgumentError("the kernel wrote to a copy of a read-only array")
        (data.reshape(-1).view("B").data if hasattr(data, "dtype") else view.cast("B"))[:] = after

    return buffer, write_back


def _is_array(value: Any) -> bool:  # noqa: ANN401
    try:
        return memoryview(value).ndim > 0
    except (TypeError, ValueError):
        return False


class Uploads:
    """The host arrays of one call."""

    def __init__(self) -> None:
        self._uploaded: dict[int, tuple[Buffer, Callable[[], None]]] = {}
        self._written: set[int] = set()

    def replace(self, value: object, parameter: Parameter | None) -> object:
        """Return the buffer that stands for a host array, or any other value as it is.

        Among overloads the parameter is not known, and only an array with a dtype is taken.
        """
        if parameter is not None and "const" not in parameter:
            return value
        element = (
            _dtype.of_code(parameter["element"]) if parameter and parameter["element"] else None
        )
        writes = not (parameter and parameter["const"])
        if isinstance(value, (list, tuple)) and element:
            read_only = isinstance(value, tuple)
            upload = functools.partial(_upload_list, value, element)  # type: ignore[arg-type]
        elif _is_array(value) and (parameter or not isinstance(value, bytes)):
            read_only = memoryview(value).readonly  # type: ignore[arg-type]
            upload = functools.partial(_upload_view, value, element)
        else:
            return value
        if read_only and writes and parameter:
            raise ArgumentError(f"may be written, and got a read-only {type(value).__name__}")
        if id(value) not in self._uploaded:
            self._uploaded[id(value)] = upload()
        if writes:
            self._written.add(id(value))
        return self._uploaded[id(value)][0]

    def write_back(self) -> None:
        """Wait for the kernel, and update the arrays that it may have written."""
        for key in self._written:
            self._uploaded[key][1]()


@contextlib.contextmanager
def naming(signature: str, argument: int | str) -> Iterator[None]:
    """Put the kernel and the argument in front of an ArgumentError."""
    try:
        yield
    except ArgumentError as error:
        raise ArgumentError(f"{signature}: argument {argument}: {error}") from None
