"""What a tuner has found."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass, field

from ._search_space import Configuration


@dataclass(frozen=True)
class Candidate:
    """What has become of one configuration."""

    __module__ = "kernport"

    config: Configuration
    status: str
    """"ok", or why it was passed over: "not-built", "not-launched", "faulted" or "wrong"."""
    seconds: float | None
    """Of its fastest run, if it is ok."""
    runs: int
    """How many times it was timed."""
    reason: str | None
    """The whole message, if it was passed over."""


@dataclass(frozen=True)
class TuningReport:
    """The result of a search. It prints as a line for each candidate, fastest first."""

    __module__ = "kernport"

    best: Candidate
    candidates: list[Candidate] = field(repr=False)
    """In the order of the search space."""
    remembered: bool
    """Whether it came from the cache, and nothing was timed."""
    _text: str = field(repr=False)

    @property
    def passed_over(self) -> list[Candidate]:
        """The candidates that could not win."""
        return [each for each in self.candidates if each.status != "ok"]

    def __str__(self) -> str:
        return self._text


def read_report(text: str, configurations: Sequence[Configuration]) -> TuningReport:
    """Read what kp_tuner_report gave."""
    result = json.loads(text)
    pairs = zip(configurations, result["candidates"], strict=True)
    candidates = [Candidate(config, **fields) for config, fields in pairs]
    best = candidates[result["best"]]
    return TuningReport(best, candidates, result["remembered"], result["text"])
