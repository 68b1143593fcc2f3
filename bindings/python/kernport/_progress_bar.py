"""The bar that a search draws on stderr."""

from __future__ import annotations

import sys

_WIDTH = 20


class ProgressBar:
    """Use it in a `with` block, which erases it. With `wanted` None, it shows only on a terminal."""

    def __init__(self, name: str, wanted: bool | None) -> None:
        is_terminal = bool(sys.stderr and sys.stderr.isatty())
        self._shows = is_terminal if wanted is None else wanted
        self._name, self._line = name[:24], ""

    def update(self, built: int, tried: int, total: int, note: str) -> None:
        """Draw it, below the note if there is one."""
        if note:
            self._draw("", note + "\n")
        if total:
            bar = "#" * (_WIDTH * (built + tried) // (2 * total))
            self._draw(f"{self._name} [{bar:<{_WIDTH}}] {built} built, {tried}/{total} tried")

    def _draw(self, line: str, above: str = "") -> None:
        if self._shows and (above or line != self._line):
            sys.stderr.write(f"\r{' ' * len(self._line)}\r{above}{line}")
            sys.stderr.flush()
            self._line = line

    def __enter__(self) -> ProgressBar:
        return self

    def __exit__(self, *_: object) -> None:
        self._draw("")
