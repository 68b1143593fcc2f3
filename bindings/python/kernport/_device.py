"""The device that kernels run on."""

from __future__ import annotations

from . import _native
from ._owner import Owner


class Device:
    """A GPU, or the CPU."""

    def __init__(self, handle: int) -> None:
        self._handle = handle

    @property
    def kind(self) -> str:
        """Either "cuda" or "cpu"."""
        return str(_native.device_kind(self._handle))

    @property
    def name(self) -> str:
        """What the hardware is called."""
        return str(_native.device_name(self._handle))

    def synchronize(self) -> None:
        """Wait for all its queued work, and raise if any of that failed."""
        _native.device_synchronize(self._handle)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Device) and other._handle == self._handle

    def __hash__(self) -> int:
        return hash(self._handle)

    def __repr__(self) -> str:
        return f"<kernport.Device {self.kind}: {self.name}>"


class Stream(Owner):
    """A queue of launches on the device in use, which may run beside those of other Streams.

    It is in order with the default stream, which does every copy.
    """

    __slots__ = ()

    def __init__(self) -> None:
        super().__init__(_native.stream_create(), _native.stream_release)

    def synchronize(self) -> None:
        """Wait for its queued work, and raise if any of that failed."""
        _native.stream_synchronize(self._handle)


def device() -> Device:
    """Return the device in use: KERNPORT_DEVICE, or the first GPU, or else the CPU."""
    return Device(_native.device_current())


def synchronize() -> None:
    """Wait for all the work that is queued on the device in use."""
    device().synchronize()
