"""A kernel that runs in the fastest of its configurations."""

from __future__ import annotations

import ctypes
import reprlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Protocol, TypeVar

from . import _launch_options, _native
from ._bound import BoundLaunch
from ._call import _OPTIONS, Call
from ._native import refusal
from ._owner import Owner, expect, refuse_copy
from ._progress_bar import ProgressBar
from ._search_space import Choices, Configuration, Constraint, Reference, SearchSpace
from ._tuning_report import TuningReport, read_report

T = TypeVar("T")


class _Kernel(Protocol):
    """What a tuner needs of a Kernel, whose module imports this one."""

    @property
    def _form(self) -> Owner: ...
    @property
    def name(self) -> str: ...
    def __call__(self, /, *arguments: object, **named: object) -> object: ...
    def bind(self, /, *arguments: object, **named: object) -> BoundLaunch: ...
    def _make_call(
        self,
        action: Callable[[Any, Call], T],
        arguments: Sequence[object],
        named: dict[str, Any],
        *,
        lasting: bool,
    ) -> T: ...


class _Progress(ctypes.Structure):
    _fields_ = (
        *(
            (name, ctypes.c_uint64)
            for name in ("struct_size", "total", "built", "tried", "needs_arrays", "winner")
        ),
        ("note", ctypes.c_char_p),
    )


class Tuner:
    """What Kernel.tuner returns. It is called like the kernel, and runs the fastest configuration.

    A launch option such as `grid`, `block` or `shared` may be a function of the Configuration.
    The first call with new shapes or dtypes builds the candidates side by side, and runs them on
    scratch copies. The winner is remembered in the cache, unless `remember` is False.

    `defines` has the values to try for each macro, and `template` for the leading template
    arguments, in order. `blocks` are tried under the name "block", and `values` are further names
    for the functions. `where` takes a function of a Configuration, or several, that it must pass.

    `reference` is a dict with a configuration that is known to be right; or a function of the
    call's arguments that returns the right arrays by their parameters' names. With none, all
    candidates must agree, and with False nothing is compared. Reals may differ by `tolerance` times
    the largest magnitude. `progress` draws a bar on stderr; by default, only on a terminal.
    """

    __module__ = "kernport"
    __reduce__ = refuse_copy

    def __init__(
        self,
        kernel: _Kernel,
        kernel_of: Callable[[int], _Kernel],
        /,
        *,
        defines: Choices | None = None,
        template: Choices | None = None,
        blocks: Iterable[int | Sequence[int]] | None = None,
        values: Choices | None = None,
        where: Constraint | Sequence[Constraint] = (),
        reference: Reference = None,
        tolerance: float | None = None,
        progress: bool | None = None,
        remember: bool = True,
    ) -> None:
        self._kernel, self._kernel_of = kernel, kernel_of
        self._reference, self._has_blocks = reference, blocks is not None
        self._progress = None if progress is None else expect(bool, progress, "progress")
        self._space = SearchSpace(defines, template, blocks, values, where)
        handle = self._space.create_tuner(
            kernel._form._handle, reference, tolerance, remember=expect(bool, remember, "remember")
        )
        self._owner = Owner(handle, _native.tuner_release)
        self._winners: dict[int, tuple[_Kernel, TuningReport]] = {}

    @property
    def configurations(self) -> list[Configuration]:
        """Those that the constraints allow."""
        return list(self._space.configurations)

    def __call__(self, /, *arguments: object, **named: Any) -> None:  # noqa: ANN401
        """Launch the winner for these arguments, after a search if none is known."""
        kernel, report = self._winner(arguments, named)
        kernel(*arguments, **named | self._options(named, report.best.config))

    def bind(self, /, *arguments: object, **named: Any) -> BoundLaunch:  # noqa: ANN401
        """Return the winner's launch, which takes no arguments and makes no look-up."""
        kernel, report = self._winner(arguments, named)
        return kernel.bind(*arguments, **named | self._options(named, report.best.config))

    def tune(self, /, *arguments: object, **named: Any) -> TuningReport:  # noqa: ANN401
        """Find the winner as a call does, and launch nothing."""
        return self._winner(arguments, named)[1]

    def _options(self, named: Mapping[str, Any], config: Configuration) -> dict[str, Any]:
        options = {"block": config["block"]} if self._has_blocks else {}
        for name in _OPTIONS:
            if (given := named.get(name)) is not None:
                options[name] = given(config) if callable(given) else given
        return options

    def _winner(
        self, arguments: Sequence[object], named: Mapping[str, Any]
    ) -> tuple[_Kernel, TuningReport]:
        tuner = self._owner._handle

        def find(_: object, call: Call) -> int:
            known: int = _native.tuner_find(tuner, 0, *call.parts[1:])
            return known or self._search(call, arguments, named)

        others = {name: value for name, value in named.items() if name not in _OPTIONS}
        number = self._kernel._make_call(find, arguments, others, lasting=False)
        if (winner := self._winners.get(number)) is None:
            report = read_report(_native.tuner_report(tuner, number), self._space.configurations)
            handle = _native.tuner_winner(tuner, number, ctypes.byref(ctypes.c_uint64()))
            winner = self._winners[number] = (self._kernel_of(handle), report)
        return winner

    def _search(self, call: Call, arguments: Sequence[object], named: Mapping[str, Any]) -> int:
        self._winners = {}  # a reload may have replaced some
        options = b"".join(
            _launch_options.pack(0, **self._options(named, config))
            for config in self._space.configurations
        )
        now = _Progress(ctypes.sizeof(_Progress))
        handle = _native.search_start(self._owner._handle, options, *call.parts[1:])
        try:
            with ProgressBar(self._kernel.name, self._progress) as bar:
                while not now.winner:
                    if now.needs_arrays:
                        self._give_arrays(handle, arguments, named)
                    _native.search_step(handle, ctypes.byref(now))
                    bar.update(now.built, now.tried, now.total, now.note.decode(errors="replace"))
        finally:
            _native.search_release(handle)
        return int(now.winner)

    def _give_arrays(
        self, search: int, arguments: Sequence[object], named: Mapping[str, Any]
    ) -> None:
        assert callable(self._reference)
        by_name = {key: value for key, value in named.items() if key not in (*_OPTIONS, "stream")}
        arrays = self._reference(*arguments, **by_name)
        if not isinstance(arrays, Mapping) or not all(isinstance(key, str) for key in arrays):
            wanted = "a dict of arrays by their parameters' names"
            raise refusal("kind", "the reference's result", wanted, reprlib.repr(arrays))

        def give(_: object, call: Call) -> None:
            _native.search_expect(search, *call.parts[1:])

        self._kernel._make_call(give, (), dict(arrays), lasting=False)

    def __repr__(self) -> str:
        count = len(self._space.configurations)
        return f"<kernport.Tuner {self._kernel.name}, {count} configurations>"
