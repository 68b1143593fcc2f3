"""A kernel, called like a function."""

from __future__ import annotations

import ctypes
import json
from typing import Any

from . import _fast_call, _host_arrays, _launch_options, _native
from ._device import Stream
from ._launch_options import Extent
from ._owner import Owner
from ._values import Value, tagged, untagged


class Kernel(Owner):
    """One kernel or host function of a Library, which it keeps loaded."""

    __slots__ = ("_description",)

    def __init__(self, handle: int) -> None:
        super().__init__(handle, _native.kernel_release)
        self._description = json.loads(_native.kernel_describe(handle))
        if self._description["host"] or self._description["parameters"] is None:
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
        stream: Stream | None = None,
        **named: object,
    ) -> Any:  # noqa: ANN401
        """Check the arguments, by position or by name, and queue the kernel.

        Give `threads`, with or without `block`, or else `grid` and `block`: each is one to three
        sizes. `shared` is the bytes of dynamic shared memory, and `cooperative` lets the grid
        synchronise. A host function takes none of these, and returns its value.
        """
        options = _launch_options.pack(
            threads, grid, block, shared, cooperative=cooperative, stream=stream
        )
        uploads = _host_arrays.Uploads()
        values = tagged(
            [self._prepare(uploads, index, value) for index, value in enumerate(arguments)],
            {name: self._prepare(uploads, name, value) for name, value in named.items()},
        )
        result = Value()
        if self._description["host"]:
            _native.kernel_call(self._handle, options, values, len(values), ctypes.byref(result))
        else:
            _native.kernel_launch(self._handle, options, values, len(values))
        returned = untagged(result)
        uploads.write_back()
        return returned

    def _prepare(self, uploads: _host_arrays.Uploads, key: int | str, value: object) -> object:
        if isinstance(value, (Owner, int, float)):
            return value
        parameter: _host_arrays.Parameter | None = None
        if (parameters := self._description["parameters"]) is not None:
            matches = (p for i, p in enumerate(parameters) if key in (i, p["name"]))
            parameter = next(matches, {})
        with _host_arrays.naming(self.signature, key + 1 if isinstance(key, int) else key):
            return uploads.replace(value, parameter)

    def __repr__(self) -> str:
        return f"<kernport.Kernel {self.signature}>"
