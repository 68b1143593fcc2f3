"""The base of the objects that are called in a program's innermost loop."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

from ._owner import refuse_copy

T = TypeVar("T", bound="Calling")
_Partial = functools.partial[Any] if TYPE_CHECKING else functools.partial


class Calling(_Partial):  # type: ignore[misc,valid-type]
    """Calls a function. A partial does that in half the time of __call__."""

    @classmethod
    def _blank(cls: type[T]) -> T:
        made: T = functools.partial.__new__(cls, int)
        return made

    def _call_through(self, call: Callable[..., Any]) -> None:
        self.__setstate__((call, (), None, vars(self)))

    def __get__(self: T, *_: object) -> T:
        return self  # from Python 3.14, a partial in a class would become a method

    __reduce__ = refuse_copy
