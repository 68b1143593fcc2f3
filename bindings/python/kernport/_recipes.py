"""Tells the compiled entry how to read each type of value that is not built in."""

from __future__ import annotations

import ctypes
import enum
import os
import struct
import sys
import types
from typing import Any

from . import _capsules, _device, _dtype, _entry, _native, _numpy, _values
from ._buffer import Buffer
from ._exiting import stand_still
from ._numpy import is_from

# The kinds of entry.h, which says what follows each in a recipe.
_GENERAL, _INTEGER, _REAL, _BOOL, _BITS, _FIELDS = range(6)
_NUMPY_ARRAY, _TORCH_TENSOR, _CUPY_ARRAY, _JAX_ARRAY, _FOREIGN_STREAM = range(6, 11)
_MOST_RECIPES = 256
_DLPACK_CODES = {"i": 0, "u": 1, "f": 2, "c": 5, "b": 6}
_SCALAR_KINDS = {"i": _INTEGER, "u": _INTEGER, "f": _REAL, "b": _BOOL}

# Python's own ways to these take as long as all the rest of a launch's checks.
_TORCH_FUNCTIONS = (
    "_ZN2at6native6is_negERKNS_6TensorE",
    "_ZN2at6native7is_conjERKNS_6TensorE",
    "_ZN2at6native12is_inferenceERKNS_6TensorE",
    "_ZN5torch8autograd4impl12bump_versionERKN2at6TensorE",
)

Recipe = tuple[object, ...]
_recipes: dict[type, Recipe] = {}
_number_types: dict[object, tuple[int, int, int]] = {}


def _list_number_types() -> None:
    for letter in "?bhilqBHILQefdFD":
        own = sys.modules["numpy"].dtype(letter)
        code = _dtype.of_name(own.name)._code
        _number_types.setdefault(own, (code, _DLPACK_CODES[own.kind], 8 * own.itemsize))


def _torch_functions(tensor: Any) -> bytes | None:  # noqa: ANN401
    """Return a TorchFunctions, if this PyTorch has them all, and its at::Tensor where expected."""
    capsule = getattr(type(tensor), "__dlpack_c_exchange_api__", None)
    exchange = _capsules.pointer_in(capsule, b"dlpack_exchange_api")
    inner = ctypes.c_void_p.from_address(id(tensor) + object.__basicsize__).value
    if not exchange or inner != tensor._cdata:
        return None
    major, view = struct.unpack("I36xP", ctypes.string_at(exchange, 48))
    torch = ctypes.CDLL(sys.modules["torch"]._C.__file__, os.RTLD_NOLOAD)
    found = [
        ctypes.cast(getattr(torch, name, 0), ctypes.c_void_p).value for name in _TORCH_FUNCTIONS
    ]
    return struct.pack("5P", exchange, *found) if major == 1 and view and all(found) else None


def _cupy_parts(cupy: Any) -> tuple[object, ...] | None:  # noqa: ANN401
    """Return what arrays.c lists as CupyPart, if this CuPy has it all."""
    of_array = ("dtype", "_c_contiguous", "ndim", "size", "shape", "data")
    found = [getattr(cupy.ndarray, name, None) for name in of_array]
    found += [getattr(cupy.cuda.MemoryPointer, name, None) for name in ("ptr", "device_id")]
    is_whole = all(isinstance(each, types.GetSetDescriptorType) for each in found)
    return (cupy.cuda.get_current_stream, *found) if is_whole else None


def _for_peer(value: Any) -> Recipe | None:  # noqa: ANN401
    """Take the exact classes only, since a subclass may have a __dlpack__ of its own."""
    kind = type(value)
    numpy, torch, cupy = map(sys.modules.get, ("numpy", "torch", "cupy"))
    if numpy and kind is numpy.ndarray:
        _list_number_types()
        return _NUMPY_ARRAY, None
    if torch and kind in (torch.Tensor, torch.nn.Parameter):
        return (_TORCH_TENSOR, functions) if (functions := _torch_functions(value)) else None
    if cupy and kind is cupy.ndarray:
        _list_number_types()
        return (_CUPY_ARRAY, parts) if (parts := _cupy_parts(cupy)) else None
    if is_from(value, "jax", "Array"):
        return _JAX_ARRAY, {"stream": 1}
    if is_from(value, "torch.cuda", "Stream"):
        return _FOREIGN_STREAM, sys.intern("cuda_stream"), sys.intern("device_index")
    if is_from(value, "cupy.cuda", "Stream") or is_from(value, "cupy.cuda", "ExternalStream"):
        return _FOREIGN_STREAM, sys.intern("ptr"), sys.intern("device_id")
    return None


def _recipe_for(value: Any) -> Recipe | None:  # noqa: ANN401
    if isinstance(value, (_values.BufferOwner, _values.TextureOwner)):
        return _BITS, value._tag, "_handle"
    if type(value) is _values.Pointer:
        return _BITS, _values.ADDRESS, "_address"
    if isinstance(value, enum.IntEnum):
        return _INTEGER, 0
    if _numpy.is_scalar(value):
        _list_number_types()
        kind = _SCALAR_KINDS.get(value.dtype.kind)
        return (
            (kind, _number_types[value.dtype][0]) if kind and value.dtype in _number_types else None
        )
    if isinstance(value, tuple) and hasattr(type(value), "_fields"):
        return _FIELDS, _values.LIST, tuple(value._fields)  # type: ignore[attr-defined]
    # A dataclass that is also a mapping or an array counts as that.
    if hasattr(type(value), "__dataclass_fields__") and not any(
        hasattr(type(value), name) for name in ("__len__", "__dlpack__", "__cuda_array_interface__")
    ):
        return (
            (_FIELDS, _values.RECORD, tuple(fields))
            if (fields := _values.fields_of(value))
            else None
        )
    return _for_peer(value)


def _learn(value: object) -> Recipe:
    stand_still()
    if len(_recipes) >= _MOST_RECIPES:
        _recipes.clear()
    recipe = _recipes[type(value)] = _recipe_for(value) or (_GENERAL,)
    return recipe


def forget_recipes() -> None:
    """Have the entry ask again for each type."""
    _recipes.clear()


def set_up_entry() -> None:
    """Give the compiled entry, if there is one, what it needs of the binding."""
    if _entry.module:
        Buffer.__del__ = _entry.module.set_up(
            buffer_type=Buffer,
            stream_type=_device.Stream,
            recipes=_recipes,
            learn=_learn,
            number_types=_number_types,
            foreign_streams=_device.wrapped_by_gpu,
            resolve=_dtype.resolve,
            lent=_native.lent,
            take_back=_native.take_back,
            resume=_native.resume,
            fail=_native.fail,
        )
