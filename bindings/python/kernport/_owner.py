"""The ownership of a loader's handle."""

from __future__ import annotations

from collections.abc import Callable
from typing import NoReturn


class Owner:
    """Releases its handle once: when told to, or when it is collected."""

    __slots__ = ("__weakref__", "_handle", "_releases")

    def __init__(self, handle: int, release: Callable[[int], None]) -> None:
        # The handle stays after its release, so that the loader can say that it is stale.
        self._handle = handle
        self._releases = [release]

    def _release(self) -> None:
        try:
            release = self._releases.pop()  # atomic, so only one thread gets it
        except (IndexError, AttributeError):
            return
        release(self._handle)

    def __del__(self) -> None:
        self._release()

    def __reduce__(self) -> NoReturn:
        raise TypeError(f"a kernport.{type(self).__name__} cannot be copied or pickled")
