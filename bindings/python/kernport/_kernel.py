"""A kernel, called like a function."""

from __future__ import annotations

import ctypes
import functools
import json
import math
import struct
from collections.abc import Callable, Sequence
from typing import Any

from . import _fast_call, _native
from ._bound import BoundLaunch
from ._call import Call
from ._calling import Calling
from ._errors import ArgumentError
from ._launch_options import extent_of
from ._owner import Owner
from ._values import Value, c_sizes, read_sizes, untagged


def _call_in_full(
    owner: Owner,
    description: dict[str, Any],
    /,
    *arguments: object,
    **named: Any,  # noqa: ANN401
) -> Any:  # noqa: ANN401
    with Call(description, arguments, named, lasting=False) as call:
        result = Value()
        if description["host"]:
            _native.kernel_call(owner._handle, *call.parts, ctypes.byref(result))
        else:
            _native.kernel_launch(owner._handle, *call.parts)
        returned = untagged(result)
        call.write_back()
    return returned


class Kernel(Calling):
    """One kernel or host function of a Library, which it keeps loaded.

    Calling it checks the arguments, by position or by name, and queues the kernel. Give `threads`,
    with or without `block`, or else `grid` and `block`: each is one to three sizes. With none,
    arrays of one length that fits a block give `threads`. `shared` is the bytes of dynamic shared
    memory, `cooperative` lets the grid synchronise, `cluster` groups the blocks, and `stream` is a
    Stream or another library's. A host function takes only `stream`, and returns its value.
    """

    def __new__(cls, handle: int) -> Kernel:
        owner = Owner(handle, _native.kernel_release)
        description = json.loads(_native.kernel_describe(handle))
        call: Callable[..., Any] = functools.partial(_call_in_full, owner, description)
        if not description["host"] and description["parameters"] is not None:
            call = _fast_call.generate(handle, description["parameters"], call)
        return cls._around(call, owner, description)

    @property
    def name(self) -> str:
        """Its C++ name."""
        return str(self._description["name"])

    @property
    def signature(self) -> str:
        """Its name and parameters, as C++."""
        return str(self._description["signature"])

    @property
    def attributes(self) -> dict[str, int]:
        """Its limits and its use of resources, on the device in use.

        The keys are max_threads, best_block, registers, static_shared, max_dynamic_shared,
        local_memory and constant_memory.
        """
        return dict(json.loads(_native.kernel_attributes(self._handle)))

    def occupancy(self, block: int | Sequence[int], shared: int = 0) -> int:
        """Return how many such blocks one multiprocessor of the device in use runs at once."""
        threads, size = read_sizes([math.prod(read_sizes(block, "block")), shared], "occupancy")
        return int(_native.kernel_occupancy(self._handle, threads, size))

    def bind(self, /, *arguments: object, **named: Any) -> BoundLaunch:  # noqa: ANN401
        """Make the checks of a call once, and return a launch that takes no arguments."""
        with Call(self._description, arguments, named, lasting=True) as call:
            return BoundLaunch(_native.kernel_bind(self._handle, *call.parts))

    def tune(
        self,
        /,
        *arguments: object,
        blocks: Sequence[int | Sequence[int]] | None = None,
        shared_per_thread: int = 0,
        **named: Any,  # noqa: ANN401
    ) -> BoundLaunch:
        """Time block sizes on scratch copies of the buffers, and bind the launch with the fastest.

        Give `threads` and no block. `blocks` has the candidates, by default the usual sizes, and
        `shared_per_thread` bytes are added to `shared` for each thread of a block.
        """
        if blocks is not None and not (isinstance(blocks, (list, tuple, range)) and blocks):
            raise ArgumentError(f"blocks needs a list of block sizes, got {blocks!r}")
        extents = c_sizes([n for block in blocks or () for n in extent_of(block, "a block")])
        (each,) = read_sizes([shared_per_thread], "shared_per_thread")
        tuning = struct.pack("=QQQq", 32, ctypes.addressof(extents), len(extents) // 4, each)
        with Call(self._description, arguments, named, lasting=True) as call:
            return BoundLaunch(_native.kernel_tune(self._handle, *call.parts, tuning))

    def __repr__(self) -> str:
        return f"<kernport.Kernel {self.signature}>"
