"""The ownership of a loader's handle."""

from __future__ import annotations

import reprlib
from collections.abc import Callable
from typing import Any, TypeVar

from ._native import refusal

T = TypeVar("T")
F = TypeVar("F", bound=Callable[..., object])


def expect(kind: type[T], value: object, what: str) -> T:
    """Return the value, if it is of that kind."""
    if isinstance(value, kind):
        return value
    raise refusal("kind", what, f"a {kind.__name__}", reprlib.repr(value))


def pickled_as(name: str) -> Callable[[F], F]:
    """Have pickles call a function by that name in _pickling, which lists them."""

    def rename(function: F) -> F:
        function.__module__, function.__qualname__ = f"{__package__}._pickling", name
        return function

    return rename


def refuse_copy(value: object) -> tuple[Any, ...]:
    """Serve as the __reduce__ of what cannot be copied."""
    raise TypeError(f"a kernport.{type(value).__name__} cannot be copied or pickled")


class Owner:
    """Releases its handle once: when told to, or when it is collected."""

    __slots__ = ("__weakref__", "_handle", "_releases")

    def __init__(self, handle: int, release: Callable[[int], None] | None) -> None:
        # The handle stays after its release, so that the loader can say that it is stale.
        self._handle = handle
        self._releases = [release] if release else []

    def _release(self) -> None:
        try:
            release = self._releases.pop()  # atomic, so only one thread gets it
        except (IndexError, AttributeError):
            return
        release(self._handle)

    __del__ = _release
    __reduce__ = refuse_copy
