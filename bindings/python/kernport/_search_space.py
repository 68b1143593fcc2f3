"""The configurations that a tuner chooses among."""

from __future__ import annotations

import ctypes
import itertools
import numbers
import struct
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, Literal, TypedDict

from . import _native
from ._native import c_text, refusal
from ._templates import argument_text

_SPACE = struct.Struct("=9QdQ")
_EACH_OTHER, _CONFIGURATION, _ARRAYS, _NONE = range(4)


class Configuration(Mapping[str, Any]):
    """A value for each name of a search space: `config["TILE"]`, or `config.TILE` for short."""

    __module__ = "kernport"

    def __init__(self, values: Iterable[tuple[str, object]]) -> None:
        self._values = dict(values)

    def __getitem__(self, name: str) -> Any:  # noqa: ANN401
        return self._values[name]

    def __getattr__(self, name: str) -> Any:  # noqa: ANN401
        if name not in (values := vars(self).get("_values", {})):
            raise AttributeError(f"the configuration has no {name}. It has {', '.join(values)}.")
        return values[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __repr__(self) -> str:
        return repr(self._values)


Choices = Mapping[str, Iterable[object]]
Constraint = Callable[[Configuration], object]
Reference = Mapping[str, object] | Callable[..., Mapping[str, object]] | Literal[False] | None


class TunerOptions(TypedDict, total=False):
    """What Kernel.tuner takes."""

    defines: Choices | None
    template: Choices | None
    blocks: Iterable[int | Sequence[int]] | None
    values: Choices | None
    where: Constraint | Sequence[Constraint]
    reference: Reference
    tolerance: float | None
    progress: bool | None
    remember: bool


def _choices(given: object, option: str) -> list[tuple[str, list[object]]]:
    if given is None:
        return []
    if not isinstance(given, Mapping):
        raise refusal("kind", option, "a dict of lists", repr(given))
    choices = []
    for name, values in given.items():
        is_several = isinstance(values, Iterable) and not isinstance(values, (str, bytes))
        if not (listed := list(values) if is_several else []):
            raise refusal("kind", name, "a list of one or more values", repr(values))
        choices.append((name, listed))
    return choices


def _text(value: object) -> bytes:
    if isinstance(value, (list, tuple)):
        return b"(%b)" % b", ".join(map(_text, value))
    return c_text(str(int(value) if isinstance(value, bool) else value))


class SearchSpace:
    """Every combination of the values that the constraints allow."""

    def __init__(
        self, defines: object, template: object, blocks: object, values: object, where: object
    ) -> None:
        groups = [
            _choices(defines, "defines"),
            _choices(template, "template"),
            _choices(None if blocks is None else {"block": blocks}, "blocks"),
            _choices(values, "values"),
        ]
        self._counts = (len(groups[0]), len(groups[1]))
        self._names = [name for group in groups for name, _ in group]
        constraints: Sequence[Any] = where if isinstance(where, (list, tuple)) else [where]
        if not all(map(callable, constraints)):
            raise refusal("kind", "where", "a function, or a list of them", repr(where))
        combinations = itertools.product(*(listed for group in groups for _, listed in group))
        every = (Configuration(zip(self._names, own, strict=True)) for own in combinations)
        self.configurations = [own for own in every if all(test(own) for test in constraints)]

    def create_tuner(
        self, kernel: int, reference: object, tolerance: object, *, remember: bool
    ) -> int:
        """Return a kp_tuner for a kp_kernel."""
        if tolerance is not None and not (isinstance(tolerance, numbers.Real) and tolerance):
            raise refusal("kind", "tolerance", "a number above 0", repr(tolerance))
        kind, wanted = self._read_reference(reference)
        texts = (
            [c_text(name) for name in self._names],
            [self._text(name, own[name]) for own in self.configurations for name in self._names],
            [self._text(name, wanted[name]) if name in wanted else None for name in self._names],
        )
        arrays = [(ctypes.c_char_p * len(each))(*each) for each in texts]
        names, values, reference_values = map(ctypes.addressof, arrays)
        space = _SPACE.pack(
            *(_SPACE.size, names, len(self._names), *self._counts),
            *(values, len(self.configurations), kind, reference_values),
            *(tolerance or 0, not remember),
        )
        return int(_native.tuner_create(kernel, space))

    def _text(self, name: str, value: object) -> bytes:
        is_argument = 0 <= self._names.index(name) - self._counts[0] < self._counts[1]
        return c_text(argument_text(value)) if is_argument else _text(value)

    def _read_reference(self, reference: object) -> tuple[int, Mapping[str, object]]:
        if reference is None or reference is False:
            return _EACH_OTHER if reference is None else _NONE, {}
        if callable(reference):
            return _ARRAYS, {}
        if isinstance(reference, Mapping) and reference and set(reference) <= set(self._names):
            return _CONFIGURATION, reference
        wanted = f"a function, False, or a dict of {', '.join(self._names)}"
        raise refusal("kind", "reference", wanted, repr(reference)[:200])
