"""The loader's C interface, kernport.h, through ctypes."""

from __future__ import annotations

import ctypes
import os
from collections.abc import Callable
from ctypes import c_char_p, c_uint32, c_uint64, c_void_p
from typing import Any, NoReturn

from ._errors import ArgumentError, error_for


def _open() -> ctypes.CDLL:
    checkout = os.path.join(os.path.dirname(os.path.realpath(__file__)), "..", "..", "..")
    built = os.path.normpath(os.path.join(checkout, "build", "lib", "libkernport.so"))
    path = os.environ.get("KERNPORT_LIBRARY") or (
        built if os.path.exists(built) else "libkernport.so"
    )
    try:
        return ctypes.CDLL(path)
    except OSError as error:
        raise ImportError(
            f"cannot load Kernport's loader: {error}. Build it with tools/dev build, "
            "or set KERNPORT_LIBRARY to the path of libkernport.so."
        ) from None


_loader = _open()
_loader.kp_last_error.restype = c_char_p
_loader.kp_version.restype = c_char_p


def version() -> str:
    """Return the loader's version."""
    return os.fsdecode(_loader.kp_version())


def fail(status: int) -> NoReturn:
    """Raise the error of the call that has just failed in this thread."""
    raise error_for(status, _loader.kp_last_error().decode(errors="replace"))


def c_text(text: str | bytes | os.PathLike[str] | os.PathLike[bytes]) -> bytes:
    """Encode text for C, which would silently end it at a NUL."""
    if not isinstance(text, (str, bytes, os.PathLike)):
        raise ArgumentError(f"needs text, got {text!r}")
    encoded = os.fsencode(text)
    if b"\0" in encoded:
        raise ArgumentError(f"{text!r} has a NUL character in it")
    return encoded


def _action(name: str, *parameters: type[Any]) -> Callable[..., None]:
    function = _loader[name]
    function.argtypes = parameters

    def call(*arguments: object) -> None:
        if status := function(*arguments):
            fail(status)

    return call


def _query(name: str, result: type[Any], *parameters: type[Any]) -> Callable[..., Any]:
    """Bind a function whose last parameter is its output."""
    action = _action(name, *parameters, c_void_p)

    def call(*arguments: object) -> object:
        out = result()
        action(*arguments, ctypes.byref(out))
        return out.value.decode(errors="replace") if result is c_char_p else out.value

    return call


_Handle = c_uint64

device_current = _query("kp_device_current", _Handle)
device_kind = _query("kp_device_kind", c_char_p, _Handle)
device_name = _query("kp_device_name", c_char_p, _Handle)
device_synchronize = _action("kp_device_synchronize", _Handle)
stream_create = _query("kp_stream_create", _Handle)
stream_release = _action("kp_stream_release", _Handle)
stream_synchronize = _action("kp_stream_synchronize", _Handle)
dtype_find = _query("kp_dtype_find", c_uint32, c_char_p)
dtype_describe = _query("kp_dtype_describe", c_char_p, c_uint32)
buffer_create = _query("kp_buffer_create", _Handle, c_uint32, c_void_p, c_uint64, c_uint32)
buffer_release = _action("kp_buffer_release", _Handle)
buffer_write = _action("kp_buffer_write", _Handle, c_uint32, c_void_p, c_uint64)
buffer_write_values = _action("kp_buffer_write_values", _Handle, c_void_p, c_uint64)
buffer_read = _action("kp_buffer_read", _Handle, c_uint32, c_void_p, c_uint64)
buffer_read_values = _action("kp_buffer_read_values", _Handle, c_void_p)
buffer_layout = _query("kp_buffer_layout", c_uint64, _Handle, c_void_p, c_void_p)
library_dtype = _query("kp_library_dtype", c_uint32, _Handle, c_char_p)
library_global = _query("kp_library_global", _Handle, _Handle, c_char_p)
buffer_copy = _action("kp_buffer_copy", _Handle, _Handle)
library_load = _query("kp_library_load", _Handle, c_void_p, c_uint64, c_void_p, c_uint64)
library_close = _action("kp_library_close", _Handle)
library_release = _action("kp_library_release", _Handle)
library_describe = _query("kp_library_describe", c_char_p, _Handle)
library_kernel_names = _query("kp_library_kernel_names", c_char_p, _Handle)
kernel_find = _query("kp_kernel_find", _Handle, _Handle, c_char_p)
kernel_release = _action("kp_kernel_release", _Handle)
kernel_describe = _query("kp_kernel_describe", c_char_p, _Handle)
kernel_launch = _action("kp_kernel_launch", _Handle, c_void_p, c_void_p, c_uint64)
kernel_call = _action("kp_kernel_call", _Handle, c_void_p, c_void_p, c_uint64, c_void_p)

# Takes bytes and returns the status. With no argtypes, ctypes does the least work.
launch_packed: Callable[[bytes], int] = _loader.kp_kernel_launch_packed
