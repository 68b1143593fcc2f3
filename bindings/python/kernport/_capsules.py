"""The capsules that DLPack tensors travel in."""

from __future__ import annotations

import ctypes
from ctypes import PYFUNCTYPE, c_char_p, c_int, c_void_p, py_object

from . import _native
from ._errors import ArgumentError

CPU, CUDA, CUDA_HOST, CUDA_MANAGED = 1, 2, 3, 13
VERSIONED = 256

# Prototypes of their own, because those of ctypes.pythonapi are shared with other libraries.
_new = PYFUNCTYPE(py_object, c_void_p, c_char_p, c_void_p)(("PyCapsule_New", ctypes.pythonapi))
_is_valid = PYFUNCTYPE(c_int, py_object, c_char_p)(("PyCapsule_IsValid", ctypes.pythonapi))
_pointer = PYFUNCTYPE(c_void_p, py_object, c_char_p)(("PyCapsule_GetPointer", ctypes.pythonapi))
_rename = PYFUNCTYPE(c_int, py_object, c_char_p)(("PyCapsule_SetName", ctypes.pythonapi))

_NAMES = {0: b"dltensor", VERSIONED: b"dltensor_versioned"}
_USED_NAMES = {flag: b"used_" + name for flag, name in _NAMES.items()}
# A capsule points to its name, and may outlive this module.
_native.immortal((*_NAMES.values(), *_USED_NAMES.values()))


def make(tensor: int, flags: int) -> object:
    """Make a capsule, which calls the tensor's deleter unless a consumer takes it."""
    return _new(tensor, _NAMES[flags & VERSIONED], _native.capsule_destructor)


def pointer_in(capsule: object, name: bytes) -> int | None:
    """Return what it holds, if it is a capsule of that name."""
    return _pointer(capsule, name) if _is_valid(capsule, name) else None


def contents(capsule: object) -> tuple[int, int]:
    """Return its tensor, and the flag for that one's layout."""
    for flag, name in _NAMES.items():
        if tensor := pointer_in(capsule, name):
            return tensor, flag
    raise ArgumentError(f"needs an array with DLPack, or a capsule that is unused, got {capsule!r}")


def mark_used(capsule: object, flags: int) -> None:
    """Take over the calling of its tensor's deleter."""
    _rename(capsule, _USED_NAMES[flags & VERSIONED])
