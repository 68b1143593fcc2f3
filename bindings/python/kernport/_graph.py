"""Work that is recorded once and replayed."""

from __future__ import annotations

import contextlib
import ctypes
from collections.abc import Callable
from typing import TypeVar

from . import _native, _torch
from ._device import Stream, as_stream
from ._errors import ArgumentError
from ._native import refusal
from ._owner import Owner

Function = TypeVar("Function", bound=Callable[[], object])


class Graph(Owner):
    """Records the launches, fills, copies and host steps of a `with` block. Make one with graph.

    It keeps their buffers alive.
    """

    __slots__ = ("_host_steps", "_recorder", "_tensors")

    def __init__(self, *, overlap: bool = False) -> None:
        recorder = ctypes.c_uint64()
        super().__init__(
            _native.graph_create(bool(overlap), ctypes.byref(recorder)), _native.graph_release
        )
        self._recorder = Stream._of(recorder.value, _native.stream_release, records=True)
        self._host_steps: list[Callable[[], object]] = []
        self._tensors: list[object] = []  # PyTorch's, which it writes

    def __enter__(self) -> Graph:
        if not self._recorder._releases:
            raise ArgumentError("the graph's recording has ended")
        self._recorder.__enter__()
        _torch.recorded[self._recorder._handle] = self._tensors
        return self

    def __exit__(self, error: object, *_: object) -> None:
        _torch.recorded.pop(self._recorder._handle, None)
        self._recorder.__exit__()
        self._recorder._release()
        if error is None:
            _native.graph_finish(self._handle)

    def host(self, function: Function) -> Function:
        """Record a call of `function`, on the launching thread, once the steps before it are done."""
        if not callable(function):
            raise refusal("kind", "a host step", "a function", repr(function))
        name = getattr(function, "__name__", "host step")
        _native.graph_add_host_step(self._handle, _native.c_text(name), None, None)
        self._host_steps.append(function)
        return function

    def launch(self, stream: object = None) -> None:
        """Queue its steps. This waits only as far as the last host step."""
        own = None if stream is None else as_stream(stream)
        on = 0 if own is None else own._handle
        _native.graph_launch(self._handle, 0, on)
        if self._tensors:
            _torch.note_written(self._tensors)
        for part, function in enumerate(self._host_steps, 1):
            with own or contextlib.nullcontext():
                function()
            _native.graph_launch(self._handle, part, on)

    def to_dot(self) -> str:
        """Return its steps and their order, as Graphviz source."""
        return str(_native.graph_to_dot(self._handle))

    def free(self) -> None:
        """Let go of its buffers, once its queued work is done. Using it is then an error."""
        self._release()
        self._tensors.clear()

    def __repr__(self) -> str:
        return "<kernport.Graph>"


def graph(*, overlap: bool = False) -> Graph:
    """Start a graph on the device in use: `with graph() as g:`, and then `g.launch()`.

    With `overlap`, steps are ordered by their data alone, and the others run side by side.
    """
    return Graph(overlap=overlap)
