"""A kernel, called like a function."""

from __future__ import annotations

import ctypes
import json

from . import _fast_call, _launch_options, _native
from ._launch_options import Extent
from ._owner import Owner
from ._values import Result, Value, tagged, untagged


class Kernel(Owner):
    """One kernel or host function of a Library, which it keeps loaded."""

    __slots__ = ("_description",)

    def __init__(self, handle: int) -> None:
        super().__init__(handle, _native.kernel_release)
        self._description = json.loads(_native.kernel_describe(handle))
        if self._description["host"]:
            return
        forms = [parameter["packed"] for parameter in self._description["parameters"]]
        call = _fast_call.generate(handle, forms, Kernel.__call__)
        self.__class__ = type("Kernel", (Kernel,), {"__slots__": (), "__call__": call})

    @property
    def name(self) -> str:
        """Its C++ name."""
        return str(self._description["name"])

    @property
    def signature(self) -> str:
        """Its name and parameters, as C++."""
        return str(self._description["signature"])

    def __call__(
        self,
        /,
        *arguments: object,
        threads: Extent = None,
        grid: Extent = None,
        block: Extent = None,
        shared: int | None = None,
        cooperative: bool = False,
        **named: object,
    ) -> Result:
        """Check the arguments, by position or by name, and queue the kernel.

        Give `threads`, with or without `block`, or else `grid` and `block`: each is one to three
        sizes. `shared` is the bytes of dynamic shared memory, and `cooperative` lets the grid
        synchronise. A host function takes none of these, and returns its value.
        """
        options = _launch_options.pack(threads, grid, block, shared, cooperative)
        values = tagged(arguments, named)
        if not self._description["host"]:
            _native.kernel_launch(self._handle, options, values, len(values))
            return None
        result = Value()
        _native.kernel_call(self._handle, options, values, len(values), ctypes.byref(result))
        return untagged(result)

    def __repr__(self) -> str:
        return f"<kernport.Kernel {self.signature}>"
