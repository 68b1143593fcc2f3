"""A launch that has passed its checks."""

from __future__ import annotations

import json
import struct

from . import _native, _packets
from ._calling import Calling
from ._owner import Owner
from ._stream import as_stream

_pack = struct.Struct(_packets.FORMAT).pack


class BoundLaunch(Calling):
    """What Kernel.bind and Kernel.tune return. It keeps its buffers alive.

    Calling it queues it: on `stream`, or the one that was bound, or else the current one.
    """

    def __new__(cls, handle: int) -> BoundLaunch:
        owner = Owner(handle, _native.bound_release)
        head, launch = _packets.head(handle), _native.try_launch_packed
        usual = _pack(head, 0, 0, 0)

        def call(*, stream: object = None) -> None:
            own = None if stream is None else as_stream(stream)
            packet = usual if own is None else _pack(head, own._handle, 0, 0)
            if status := launch(packet):
                _native.finish_packed(status, packet)

        return cls._around(call, owner, json.loads(_native.bound_describe(handle)))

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
