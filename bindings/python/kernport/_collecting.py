"""Garbage may hold a device's memory, so an allocation that fails is tried again."""

from __future__ import annotations

import gc
from collections.abc import Callable
from typing import TypeVar

from ._errors import OutOfMemoryError

T = TypeVar("T")
MAY_COLLECT = 8


def collecting(attempt: Callable[[int], T], may_repeat: Callable[[], bool] = lambda: True) -> T:
    """Give `attempt` KP_BUFFER_MAY_COLLECT; and if it runs out of memory, collect and give it 0."""
    try:
        return attempt(MAY_COLLECT)
    except OutOfMemoryError:
        if not may_repeat():
            raise
    gc.collect()
    return attempt(0)
