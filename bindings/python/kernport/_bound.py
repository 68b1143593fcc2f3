"""A launch that has passed its checks."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any

from . import _native, _torch
from ._calling import Calling
from ._device import as_stream, chosen_stream
from ._owner import Owner


class BoundLaunch(Calling):
    """What Kernel.bind and Kernel.tune return. It keeps its buffers alive.

    Calling it queues it: on `stream`, or the one that was bound, or else the current one.
    """

    _owner: Owner
    _description: dict[str, Any]
    _tensors: list[object]

    def __new__(cls, handle: int, written_tensors: Sequence[object]) -> BoundLaunch:
        made = super().__new__(cls)
        made._owner = Owner(handle, _native.bound_release)
        made._description = json.loads(_native.bound_describe(handle))
        tensors = made._tensors = list(written_tensors)

        def general(*, stream: object = None) -> None:
            own = None if stream is None else as_stream(stream)
            _native.bound_launch(handle, own._handle if own else 0)

        launch = Calling() if tensors else made
        launch._call_through(general, bound=handle)

        def with_tensors(*, stream: object = None) -> None:
            launch(stream=stream)
            _torch.note_written(tensors, chosen_stream() if stream is None else as_stream(stream))

        if tensors:
            made._call_through(with_tensors)
        return made

    def free(self) -> None:
        """Let go of its buffers, and of its kernel's signature. Calling it is then an error."""
        self._owner._release()
        self._tensors.clear()

    @property
    def grid(self) -> tuple[int, ...]:
        """Its blocks along x, y and z."""
        return tuple(self._description["grid"])

    @property
    def block(self) -> tuple[int, ...]:
        """A block's threads along x, y and z."""
        return tuple(self._description["block"])

    @property
    def shared(self) -> int:
        """Its bytes of dynamic shared memory."""
        return int(self._description["shared"])

    @property
    def timings(self) -> dict[tuple[int, ...], float]:
        """After tuning, the seconds that each block took."""
        return {tuple(each["block"]): each["seconds"] for each in self._description["timings"]}

    def __repr__(self) -> str:
        return f"<kernport.BoundLaunch {self._description['kernel']} {self.grid} {self.block}>"
