"""The devices that kernels run on, and their streams. Each leads to the other."""

from __future__ import annotations

import ctypes
import functools
import json
import threading
from collections.abc import Callable
from typing import Any, NamedTuple

from . import _current, _native
from ._errors import ArgumentError
from ._foreign_streams import PER_THREAD, native_of
from ._native import refusal
from ._owner import expect
from ._values import EventOwner, StreamOwner, is_integer

_NO_LIMIT = 2**64 - 1


class MemoryUsage(NamedTuple):
    """A device's memory, in bytes."""

    total: int
    free: int
    """What no process has taken."""
    used: int
    """By this process's buffers and textures, other than pinned ones."""
    peak: int
    """The most that `used` has been."""
    reserved: int
    """What the pool holds, in use or not."""
    pinned: int
    limit: int | None


@functools.cache
def _describe(handle: int) -> dict[str, Any]:
    return dict(json.loads(_native.device_describe(handle)))


class _Choosable:
    """What a `with` block puts in use. Two are equal if they have one handle."""

    __slots__ = ()
    _handle: int

    def __exit__(self, *_: object) -> None:
        _current.leave(self)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Choosable) and other._handle == self._handle

    def __hash__(self) -> int:
        return hash(self._handle)


class Device(_Choosable):
    """A GPU, or the CPU. In a `with` block it is the device in use."""

    def __init__(self, handle: int) -> None:
        self._handle = handle

    @property
    def kind(self) -> str:
        """Either "cuda" or "cpu"."""
        return str(_describe(self._handle)["kind"])

    @property
    def index(self) -> int:
        """Its number among the devices of its kind."""
        return int(_describe(self._handle)["index"])

    @property
    def id(self) -> str:
        """Such as "cuda:0"."""
        return str(_describe(self._handle)["id"])

    @property
    def name(self) -> str:
        """What the hardware is called."""
        return str(_describe(self._handle)["name"])

    @property
    def properties(self) -> dict[str, Any]:
        """Its architecture, sizes and limits."""
        return _describe.__wrapped__(self._handle)

    @property
    def default_stream(self) -> Stream:
        """The stream for its work when no other is chosen."""
        return Stream._of(_native.device_default_stream(self._handle), None)

    def synchronize(self) -> None:
        """Wait for all its queued work, and raise if any of that failed."""
        _native.device_synchronize(self._handle)

    def memory(self) -> MemoryUsage:
        """Return its memory's figures."""
        usage = (ctypes.c_uint64 * 8)(64)
        _native.device_memory(self._handle, usage)
        total, free, used, peak, reserved, pinned, limit = usage[1:]
        return MemoryUsage(
            total, free, used, peak, reserved, pinned, None if limit == _NO_LIMIT else limit
        )

    def limit_memory(self, limit: int | None) -> None:
        """Refuse allocations that would take `used` past so many bytes. None lifts the limit."""
        if limit is not None and not (is_integer(limit) and 0 <= limit <= _NO_LIMIT):
            raise refusal("limit", None, repr(limit))
        _native.device_limit_memory(self._handle, _NO_LIMIT if limit is None else int(limit))

    def trim(self) -> None:
        """Wait for queued work, and hand the pool's unused memory back to the system."""
        _native.device_trim(self._handle)

    def can_access(self, peer: Device) -> bool:
        """Tell whether enable_peer would succeed."""
        return bool(_native.device_can_access(self._handle, expect(Device, peer, "peer")._handle))

    def enable_peer(self, peer: Device) -> None:
        """Let its kernels take the buffers of another device."""
        _native.device_enable_peer(self._handle, expect(Device, peer, "peer")._handle)

    def __enter__(self) -> Device:
        _current.enter(_native.device_default_stream(self._handle), self)
        return self

    def __repr__(self) -> str:
        return f"<kernport.Device {self.id}: {self.name}>"


def device(name: str | None = None) -> Device:
    """Return the device of a name such as "cpu" or "cuda:1", or else the device in use.

    That is at first KERNPORT_DEVICE, or the first GPU, or else the CPU.
    """
    return Device(
        _native.device_current() if name is None else _native.device_find(_native.c_text(name))
    )


def devices() -> list[Device]:
    """Return the GPUs, and then the CPU devices that KERNPORT_CPU_DEVICES asks for.

    With no GPU in use, there is at least one CPU device.
    """
    return [Device(_native.device_at(index)) for index in range(_native.device_count())]


def synchronize() -> None:
    """Wait for all the work that is queued on the device in use."""
    device().synchronize()


_MOST_WRAPPED = 32
_wrapped: dict[tuple[int, int], Stream] = {}
wrapped_by_gpu: dict[tuple[int, int], Stream] = {}
"""Those of `_wrapped` whose GPU is told, by its index, for the compiled entry."""


class _PerThread(threading.local):
    """The same for cudaStreamPerThread, which names another stream on each thread."""

    def __init__(self) -> None:
        self.wrapped: dict[tuple[int, int], Stream] = {}


_per_thread = _PerThread()


class Stream(StreamOwner, _Choosable):
    """A queue of work on the device in use, which may run beside that of other Streams.

    In a `with` block it is the thread's current stream. A lower `priority` goes first.
    """

    __slots__ = ("_records",)

    def __init__(self, priority: int = 0) -> None:
        if not is_integer(priority):
            raise refusal("kind", "priority", "an integer", repr(priority))
        handle = _native.stream_create(max(-(2**31), min(int(priority), 2**31 - 1)))
        super().__init__(handle, _native.stream_release)
        self._records = False

    @classmethod
    def _of(
        cls, handle: int, release: Callable[[int], None] | None, *, records: bool = False
    ) -> Stream:
        stream = cls.__new__(cls)
        StreamOwner.__init__(stream, handle, release)
        stream._records = records
        return stream

    @classmethod
    def _around(cls, native: int, on: Device, owner: object) -> Stream:
        handle = _native.lending(
            owner, lambda token: _native.stream_wrap(on._handle, native, token)
        )
        return cls._of(handle, _native.stream_release)

    @classmethod
    def wrap(cls, foreign: object) -> Stream:
        """Take a stream of PyTorch or CuPy, one with `__cuda_stream__`, or a cudaStream_t.

        An object is kept alive. A bare address must stay valid while the Stream is in use.
        """
        if isinstance(foreign, Stream):
            return foreign
        if isinstance(foreign, int) and is_integer(foreign) and 0 <= foreign < 2**64:
            return cls._around(foreign, device(), None)
        if not (found := native_of(foreign)):
            raise ArgumentError(f"needs a stream, or the address of one, got {foreign!r}")
        native, index = found
        on = device() if index is None else device(f"cuda:{index}")
        # An entry keeps its stream alive, so that no other can have its address.
        known = _per_thread.wrapped if native == PER_THREAD else _wrapped
        if not (stream := known.get((native, on._handle))):
            if len(known) >= _MOST_WRAPPED:
                known.clear()
                wrapped_by_gpu.clear()
            stream = known[native, on._handle] = cls._around(native, on, foreign)
        if index is not None and known is _wrapped:
            wrapped_by_gpu[native, index] = stream
        return stream

    @property
    def device(self) -> Device:
        """The device that it belongs to."""
        return Device(_native.stream_device(self._handle))

    @property
    def priority(self) -> int:
        """The priority that it was given, within the device's range."""
        return int(_native.stream_priority(self._handle))

    @property
    def native(self) -> int:
        """Its cudaStream_t, for another library."""
        return int(_native.stream_native(self._handle))

    @property
    def done(self) -> bool:
        """Whether all its queued work is done."""
        return bool(_native.stream_done(self._handle))

    def synchronize(self) -> None:
        """Wait for its queued work, and raise if any of that failed."""
        _native.stream_synchronize(self._handle)

    def wait(self, other: object) -> None:
        """Make its later work wait for an Event, or for the work that another stream has now."""
        if isinstance(other, EventOwner):
            _native.stream_wait_event(self._handle, other._handle)
        else:
            earlier = as_stream(other)
            _native.stream_wait_stream(self._handle, earlier._handle)

    def __cuda_stream__(self) -> tuple[int, int]:
        return 0, self.native

    def __enter__(self) -> Stream:
        _current.enter(self._handle, self)
        return self

    def __repr__(self) -> str:
        return f"<kernport.Stream on {self.device.id}>"


def as_stream(value: object) -> Stream:
    """Take the value of a `stream` option. A bare number there is more likely a mistake."""
    if isinstance(value, Stream) or native_of(value):
        return Stream.wrap(value)
    raise refusal("stream", repr(value))


def chosen_stream() -> Stream | None:
    """Return the stream of the innermost `with`, unless that only chose a device."""
    choice = _current.innermost()
    return choice.owner if choice and isinstance(choice.owner, Stream) else None


def current_stream() -> Stream:
    """Return the stream that this thread's work goes to when a call names none."""
    return chosen_stream() or device().default_stream
