"""The base of the objects that are called in a program's innermost loop."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from . import _entry
from ._owner import refuse_copy


class _Caller:
    """What the compiled entry's Caller does with a call that it does not take."""

    def _call_through(self, general: Callable[..., Any], kernel: int = 0, bound: int = 0) -> None:
        """Set what is called. The entry launches the kernel or the bound launch of that handle."""
        self.__wrapped__ = general

    def __call__(self, /, *arguments: object, **named: object) -> Any:  # noqa: ANN401
        return self.__wrapped__(*arguments, **named)


if not TYPE_CHECKING and _entry.module:
    _Caller = _entry.module.Caller


class Calling(_Caller):
    """Calls a function, or launches through the compiled entry."""

    __reduce__ = refuse_copy
