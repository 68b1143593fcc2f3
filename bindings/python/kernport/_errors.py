"""The exceptions. Each is also the built-in that one would catch."""

import json
from typing import Any


class Error(Exception):
    """The base of Kernport's exceptions."""

    fatal: bool = False
    """Whether the process must restart before it can use the GPU again."""


class ArgumentError(Error, TypeError, ValueError):
    """A value does not fit its parameter or its buffer. Nothing was launched or written."""


class NotFoundError(Error, KeyError, AttributeError):
    """The library has nothing of that name."""

    def __str__(self) -> str:
        return Exception.__str__(self)  # KeyError would put it in quotes


class CompileError(Error, RuntimeError):
    """A source file did not build. The message is the compiler's."""


class LibraryError(Error, OSError):
    """A file is missing or cannot be loaded, or the library has been closed."""


class LaunchError(Error, RuntimeError):
    """A launch is past a limit, or the device cannot run the kernel."""


class OutOfMemoryError(Error, MemoryError):
    """The device has no room for a buffer."""


class DeviceError(Error, RuntimeError):
    """The device failed, or a kernel faulted on it."""


class CheckError(DeviceError):
    """A check has found bugs in a kernel. The message reads like a compiler's."""

    findings: list[dict[str, Any]]
    """One for each bug, with kind, kernel, file, line, block, thread, what (the parameter or the
    variable), other (as for the other side of a race), index, length, count and message."""
    omitted: list[str]
    """What could not be checked, each as a phrase."""

    def __init__(self, *arguments: object) -> None:
        super().__init__(*arguments)
        self.findings, self.omitted = [], []


class SystemError(Error, OSError):
    """The operating system refused something else, as when the cache or a disk is full."""


_FATAL = 8
_BY_STATUS: dict[int, type[Error]] = {
    1: ArgumentError,
    2: NotFoundError,
    3: CompileError,
    4: LibraryError,
    5: LaunchError,
    6: OutOfMemoryError,
    7: DeviceError,
    _FATAL: DeviceError,
    12: CheckError,
}
for _kind in (Error, SystemError, *_BY_STATUS.values()):
    _kind.__module__ = "kernport"  # for tracebacks and pickles


def _with_tuples(fields: dict[str, Any]) -> dict[str, Any]:
    return fields | {key: tuple(fields[key]) for key in ("block", "thread") if key in fields}


def error_for(status: int, message: str, check: bytes) -> Error:
    """Make the exception for a kp_status. `check` is what kp_last_check gives."""
    error = _BY_STATUS.get(status, SystemError)(message)
    error.fatal = status == _FATAL
    if isinstance(error, CheckError):
        result = json.loads(check, object_hook=_with_tuples)
        error.findings, error.omitted = result["findings"], result["omitted"]
    return error
