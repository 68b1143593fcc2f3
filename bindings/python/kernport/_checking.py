"""What a check gives when it finds no bug."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass

from ._errors import ArgumentError
from ._native import c_text


@dataclass(frozen=True)
class CheckReport:
    """The result of a check that has found nothing."""

    __module__ = "kernport"

    checks: list[str]
    """The kinds of bug that it looked for."""
    omitted: list[str]
    """What it could not check, each as a phrase."""


def report_of(text: str) -> CheckReport:
    """Read what kp_kernel_check gave."""
    result = json.loads(text)
    return CheckReport(result["checks"], result["omitted"])


def kinds_text(kinds: Sequence[str]) -> bytes:
    """Join kinds as kp_kernel_check takes them. The loader judges their names."""
    if not all(isinstance(kind, str) for kind in kinds):
        raise ArgumentError(f'checker needs kinds such as "race", got {kinds!r}')
    return c_text(",".join(kinds))
