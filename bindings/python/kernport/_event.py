"""Events, and timing with them."""

from __future__ import annotations

from collections.abc import Callable

from . import _native
from ._device import as_stream
from ._native import refusal
from ._owner import expect
from ._values import EventOwner, is_integer


class Event(EventOwner):
    """A mark in a stream's work, which can be waited for and timed."""

    __slots__ = ()

    def __init__(self) -> None:
        super().__init__(_native.event_create(), _native.event_release)

    def record(self, stream: object = None) -> Event:
        """Mark the point that a stream, by default the current one, has reached. Returns itself."""
        own = None if stream is None else as_stream(stream)
        _native.event_record(self._handle, own._handle if own else 0)
        return self

    @property
    def done(self) -> bool:
        """Whether the work before the mark is done."""
        return bool(_native.event_done(self._handle))

    def synchronize(self) -> None:
        """Wait for the work before the mark."""
        _native.event_synchronize(self._handle)

    def seconds_since(self, start: Event) -> float:
        """Wait for both events, and return the device's time between them."""
        return float(_native.event_elapsed(expect(Event, start, "start")._handle, self._handle))

    def __repr__(self) -> str:
        return "<kernport.Event>"


def benchmark(work: Callable[[], object], *, repeat: int = 10, warmup: int = 1) -> float:
    """Return the median of the seconds that the device takes for what `work` queues."""
    if not (is_integer(repeat) and is_integer(warmup) and repeat > 0 and warmup >= 0):
        raise refusal("repeat", repr(repeat), repr(warmup))
    for _ in range(warmup):
        work()
    marks = []
    for _ in range(repeat):
        start = Event().record()
        work()
        marks.append((start, Event().record()))
    return sorted(end.seconds_since(start) for start, end in marks)[repeat // 2]
