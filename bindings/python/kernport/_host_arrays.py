"""Lists and arrays of the host as arguments: uploaded for one call, and written back.

On the CPU device, a NumPy array is used where it is.
"""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable, Iterator
from typing import Any

from . import _dtype
from ._adoption import adopt
from ._allocation import array, frombytes
from ._buffer import Buffer
from ._device import device
from ._errors import ArgumentError
from ._host_data import HostData, dtype_of, view_of
from ._values import Host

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


def _upload_view(
    data: Any,  # noqa: ANN401
    element: _dtype.DType | None,
    alignment: int,
) -> tuple[Buffer, Callable[[], None]]:
    view = memoryview(data)
    if not view.c_contiguous:
        raise ArgumentError("needs contiguous memory, got a strided view. Copy it first.")
    if element and isinstance(data, (bytes, bytearray)):
        buffer = frombytes(view, element)
    else:
        if dtype_of(view) or not element:
            element = None
        elif getattr(data, "dtype", None) != element.numpy():
            raise ArgumentError(f"needs {element.name} elements, got an array of another layout")
        address = data.__array_interface__["data"][0] if hasattr(data, "__array_interface__") else 0
        if address and address % alignment == 0 and device().kind == "cpu":
            host = HostData(data, element)
            own = adopt(address, host.shape, host.dtype, owner=data, read_only=view.readonly)
            return own, lambda: None
        buffer = array(data, element)

    def write_back() -> None:
        after = buffer.tobytes()
        if after == view.tobytes():
            return
        if view.readonly:
            raise ArgumentError("the kernel wrote to a copy of a read-only array")
        (data.reshape(-1).view("B").data if hasattr(data, "dtype") else view.cast("B"))[:] = after

    return buffer, write_back


def _is_array(value: object) -> bool:
    return (view := view_of(value)) is not None and view.ndim > 0


class Uploads:
    """The host arrays of one call."""

    def __init__(self, *, lasting: bool) -> None:
        self._lasting = lasting
        self._uploaded: dict[int, tuple[Buffer, Callable[[], None]]] = {}
        self._written: set[int] = set()
        self._for_host: dict[int, bool] = {}

    def replace(self, value: object, parameter: Parameter | None) -> object:
        """Return the buffer that stands for a host array, or any other value as it is.

        Among overloads, and where a code image does not tell its type, the parameter is not known,
        and only an array with a dtype is taken.
        """
        if not isinstance(value, Host):
            return self._upload(value, parameter, for_host=False)
        with device("cpu"):
            buffer = self._upload(value.data, parameter, for_host=True)
        if not isinstance(buffer, Buffer):
            raise ArgumentError(f"Host needs a pointer, and an array that fits it, got {value!r}")
        return Host(buffer)

    def _upload(self, value: object, parameter: Parameter | None, *, for_host: bool) -> object:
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
            upload = functools.partial(
                _upload_view, value, element, parameter["alignment"] if parameter else 16
            )
        else:
            return value
        if self._lasting:
            raise ArgumentError(
                f"a bound launch or a graph takes buffers, got a host {type(value).__name__}"
            )
        if read_only and writes and parameter:
            raise ArgumentError(f"may be written, and got a read-only {type(value).__name__}")
        if self._for_host.setdefault(id(value), for_host) != for_host:
            raise ArgumentError("one array is given both with Host and without. Pass a copy.")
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
