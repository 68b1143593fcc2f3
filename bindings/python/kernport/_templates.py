"""The names of a template's instances, from dtypes and numbers."""

from __future__ import annotations

import operator

from . import _native
from ._dtype import resolve
from ._errors import ArgumentError, NotFoundError


def argument_text(argument: object) -> str:
    """Return a dtype, an integer or text as C++."""
    if isinstance(argument, bool):
        return str(argument).lower()
    if hasattr(argument, "__index__") and not isinstance(argument, type):
        return str(operator.index(argument))
    try:
        return str(_native.dtype_cpp_name(resolve(argument)._code))
    except (ArgumentError, NotFoundError):
        if isinstance(argument, str):
            return argument
        raise _native.refusal(
            "kind", "a template's argument", "a dtype, an integer or C++ text", repr(argument)
        ) from None


def instance_name(name: str, arguments: object) -> str:
    """Add one argument, or a tuple of them, to those that the name has."""
    texts = map(argument_text, arguments if isinstance(arguments, tuple) else (arguments,))
    return f"{name[:-1] + ', ' if name.endswith('>') else name + '<'}{', '.join(texts)}>"
