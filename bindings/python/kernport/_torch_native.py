"""Has PyTorch's dispatcher call the loader for an operator, with no Python in between."""

from __future__ import annotations

import ctypes
import importlib
import os
import struct
import threading
from types import SimpleNamespace
from typing import Any

from . import _native
from ._dtype import of_code, of_name
from ._errors import Error
from ._operator import Operator

_DEFINITION = struct.Struct("=6Q")
_NUMBER_KINDS = {bool: "b", int: "i", float: "f"}
_KEY = ctypes.POINTER(ctypes.c_int64)
_FIND = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_char_p)
_PLAN = ctypes.CFUNCTYPE(ctypes.c_void_p, _KEY, ctypes.POINTER(ctypes.c_void_p))
# The shim has no kernel that refuses a gradient, and one in Python would double a call's time.
_NO_GRADIENT = "_ZN5torch8autograd30autogradNotImplementedFallbackEv"
_ADD_KERNEL = "_ZNR5torch7Library5_implEPKcONS_11CppFunctionENS_17_RegisterOrVerifyE"

torch = importlib.import_module("torch")
_torch = ctypes.CDLL(torch._C.__file__, os.RTLD_NOLOAD)
_answers: dict[int, object] = {}
_kept: list[object] = []


def _address_of(function: Any) -> int | None:  # noqa: ANN401
    return ctypes.cast(function, ctypes.c_void_p).value


def _answer_for(own: Operator, key: Any) -> list[int]:  # noqa: ANN401
    types: list[object] = []
    values: list[object] = []
    at = 0
    for name in own.inputs:
        if (kind := own.numbers.get(name)) is None:
            types.append(of_code(key[at]).name)
            values.append(SimpleNamespace(shape=key[at + 2 : at + 2 + key[at + 1]]))
            at += 2 + key[at + 1]
        else:
            types.append(kind)
            values.append(key[at] if kind is int else 0)
            at += kind is int
    kernel, dtypes = own.instance(tuple(types))
    answer = [kernel._form._handle]
    for dtype, shape in zip(dtypes, own.shapes(values), strict=True):
        answer += [of_name(dtype)._code, len(shape), *shape]
    return answer


def _boxed_kernel(own: Operator) -> int:
    def plan(key: Any, answer: Any) -> int | None:  # noqa: ANN401
        try:
            numbers = _answer_for(own, key)
            made = _answers[threading.get_ident()] = (ctypes.c_int64 * len(numbers))(*numbers)
        except BaseException as error:  # ctypes would only print it
            text = ctypes.create_string_buffer((str(error) or repr(error)).encode())
            _answers[threading.get_ident()] = text
            return ctypes.addressof(text)
        answer[0] = ctypes.addressof(made)
        return None

    def kind_of(name: str) -> str:
        if name in own.results:
            return "z" if name in own.zeroed else "e"
        return _NUMBER_KINDS.get(
            own.numbers.get(name) or object, "s" if name in own.strided else "t"
        )

    find, planner = _FIND(lambda name: _address_of(getattr(_torch, name.decode(), 0))), _PLAN(plan)
    kinds = ctypes.c_char_p("".join(map(kind_of, [*own.inputs, *own.results])).encode())
    order = (ctypes.c_uint64 * len(own.order))(*own.order)
    _kept.append(planner)
    fields = (*map(_address_of, (find, kinds, order)), len(order), _address_of(planner))
    return int(_native.torch_kernel_create(_DEFINITION.pack(_DEFINITION.size, *fields)))


class NativeKernels:
    """The kernels of one operator that are no Python functions. They last until `remove`."""

    def __init__(self, space: str, name: str) -> None:
        self._space, self._name = space.encode(), name.encode()
        self._libraries: list[ctypes.c_void_p] = []

    def _library(self, key: bytes) -> ctypes.c_void_p:
        made = ctypes.c_void_p()
        _torch.aoti_torch_library_init_impl(self._space, key, b"kernport", 0, ctypes.byref(made))
        self._libraries.append(made)
        return made

    def add_launch(self, own: Operator) -> None:
        """Serve the CPU and CUDA, if the shim can pass all that the operator takes."""
        if own.mutated or None in own.numbers.values() or torch.__version__ < "2.11":
            return
        try:
            boxed = ctypes.c_void_p(_boxed_kernel(own))
        except Error:
            return
        for key in (b"CPU", b"CUDA"):
            _torch.aoti_torch_library_impl(self._library(key), self._name, boxed)

    def refuse_gradient(self) -> bool:
        """Make a backward pass through it an error, and tell whether that could be done."""
        if not all(
            hasattr(_torch, x) for x in (_NO_GRADIENT, _ADD_KERNEL, "aoti_torch_library_impl")
        ):
            return False
        function = (ctypes.c_uint64 * 128)()  # ample room for a CppFunction
        _torch[_NO_GRADIENT](function)
        _torch[_ADD_KERNEL](self._library(b"Autograd"), self._name, function, 0)
        return True

    def remove(self) -> None:
        """Take them out of the dispatcher."""
        while self._libraries:
            _torch.aoti_torch_delete_library_object(self._libraries.pop())
