"""Stops the daemon threads that are in Kernport's calls before the interpreter ends.

Before 3.14, Python ends such a thread by unwinding its stack when it next asks for the lock. If a
call has taken it into PyTorch or JAX, whose C++ cannot be unwound there, the process aborts.
"""

from __future__ import annotations

import atexit
import sys
import time
from _thread import get_ident
from collections.abc import Callable
from types import FrameType

_PATIENCE = 1.0  # seconds, for a thread to reach stand_still

ending: dict[int, float] = {}
"""For the thread that ends the interpreter, the time at which the others may go on."""


def stand_still(ending: dict[int, float] = ending, thread: Callable[[], int] = get_ident) -> None:
    """Wait here for the end. The defaults serve a finaliser that outlives this module."""
    if ending and thread() not in ending:
        time.sleep(max(0, max(ending.values()) - time.monotonic()))


def _is_under_way(frame: FrameType | None) -> bool:
    """Tell whether a thread is in a call. The compiled entry shows only as JAX's __dlpack__."""
    while frame and frame.f_globals is not globals():
        if frame.f_globals.get("__package__") == __package__:
            return True
        if frame.f_code.co_name == "__dlpack__":
            return True
        frame = frame.f_back
    return False


class _LastAct:
    """Acts when atexit drops it, which is after all handlers: one may still need those threads."""

    def __init__(self, divert: Callable[[], None]) -> None:
        self._divert = divert
        self._is_due = False  # multiprocessing drops the handlers of a forked child unrun

    def __call__(self) -> None:
        self._is_due = True

    def __del__(self) -> None:
        if not self._is_due:
            return
        limit = time.monotonic() + _PATIENCE
        ending[get_ident()] = limit + _PATIENCE
        while len(sys._current_frames()) > 1 and time.monotonic() < limit:
            self._divert()
            time.sleep(0.005)
            if not any(map(_is_under_way, sys._current_frames().values())):
                return


def stop_threads_at_exit(divert: Callable[[], None]) -> None:
    """Have that done. `divert` leads the compiled entry's next calls to stand_still."""
    atexit.register(_LastAct(divert))
