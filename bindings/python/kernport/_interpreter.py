"""What the binding needs of the interpreter itself. PyPy's ctypes cannot reach Python's C API."""

from __future__ import annotations

import ctypes
from collections.abc import Callable
from ctypes import c_int, c_ssize_t, c_void_p, py_object
from typing import Any

HAS_C_API = hasattr(ctypes, "pythonapi")


def c_function(name: str, result: type[Any] | None, *parameters: type[Any]) -> Any:  # noqa: ANN401
    """Bind a function of Python's C API; None on PyPy.

    It has a prototype of its own, because those of ctypes.pythonapi are shared with other libraries.
    """
    return ctypes.PYFUNCTYPE(result, *parameters)((name, ctypes.pythonapi)) if HAS_C_API else None


class _PyBuffer(ctypes.Structure):
    """Py_buffer."""

    _fields_ = (("buf", c_void_p), ("rest", c_void_p * 9))


_PYBUF_RECORDS_RO = 0x1C
_add_reference = c_function("Py_IncRef", None, py_object)
_get_buffer = c_function("PyObject_GetBuffer", c_int, py_object, c_void_p, c_int)
_release_buffer = c_function("PyBuffer_Release", None, c_void_p)
_unset_bytes = c_function("PyBytes_FromStringAndSize", py_object, c_void_p, c_ssize_t)


def keep_past_exit(value: object) -> None:
    """Keep a module's object while the interpreter ends. PyPy frees none then."""
    if HAS_C_API:
        _add_reference(value)


def address_of(view: memoryview) -> int:
    """Return the address of its first element, which holds while the view lives."""
    if not HAS_C_API:
        return int(view._pypy_raw_address()) if view.nbytes else 0  # type: ignore[attr-defined]
    _get_buffer(view, ctypes.byref(exported := _PyBuffer()), _PYBUF_RECORDS_RO)
    address = exported.buf
    _release_buffer(ctypes.byref(exported))
    return address or 0


def filled_bytes(size: int, fill: Callable[[object], None]) -> bytes:
    """Return the bytes that `fill` has written through the pointer that it is given."""
    if not HAS_C_API:
        fill(memory := ctypes.create_string_buffer(size))
        return memory.raw
    data: bytes = _unset_bytes(None, size)  # the C API lets its maker fill it, with no copy
    fill(data)
    return data
