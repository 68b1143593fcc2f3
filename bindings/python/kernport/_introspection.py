"""A kernel's parameters, for `inspect.signature` and `help`."""

from __future__ import annotations

import inspect
import keyword
from collections.abc import Callable, Mapping
from typing import Any

_LAUNCH_OPTIONS = {
    "threads": None,
    "grid": None,
    "block": None,
    "shared": None,
    "cooperative": False,
    "cluster": None,
}


class _Text(str):
    """An annotation or a default that is shown with no quotes."""

    def __repr__(self) -> str:
        return str(self)


class OfInstance:
    """An attribute that each object works out when it is asked for, and its class has too."""

    def __init__(self, of_instance: Callable[[Any], object], of_class: object = None) -> None:
        self._of_instance, self._of_class = of_instance, of_class

    def __get__(self, instance: object, owner: object = None) -> Any:  # noqa: ANN401
        return self._of_class if instance is None else self._of_instance(instance)


def signature_of(kernel: Mapping[str, Any]) -> inspect.Signature:
    """Return the signature in kp_kernel_describe's JSON. Overloads take any arguments."""
    make = inspect.Parameter
    options = ({} if kernel["host"] else _LAUNCH_OPTIONS) | {"stream": None}
    keywords = [make(name, make.KEYWORD_ONLY, default=value) for name, value in options.items()]
    if (declared := kernel["parameters"]) is None:
        rest, named = make("arguments", make.VAR_POSITIONAL), make("named", make.VAR_KEYWORD)
        return inspect.Signature([rest, *keywords, named])

    def is_keyword_argument(own: Mapping[str, Any]) -> bool:
        return own["by_name"] and own["name"].isidentifier() and not keyword.iskeyword(own["name"])

    taken = {*options, *(own["name"] for own in declared)}
    parameters = []
    by_position = False
    # From the last, since all that come before a positional-only parameter must be so too.
    for number, own in reversed(list(enumerate(declared, 1))):
        name = own["name"]
        if not is_keyword_argument(own):
            by_position = True
            name = name if name.isidentifier() else f"arg{number}"
            while name in taken:
                name += "_"
            taken.add(name)
        kind = make.POSITIONAL_ONLY if by_position else make.POSITIONAL_OR_KEYWORD
        default = _Text("...") if own["optional"] else make.empty
        parameters.append(make(name, kind, default=default, annotation=_Text(own["spelling"])))
    result = _Text(kernel["result"]) if "returns" in kernel else None
    return inspect.Signature([*reversed(parameters), *keywords], return_annotation=result)


def help_of(kernel: Mapping[str, Any], general: str | None) -> str:
    """Return a kernel's docstring: how it is called, and then `general`, its class's."""
    overloads = "" if kernel["parameters"] is not None else f"\n\n{kernel['signature']}"
    usage = inspect.cleandoc(general or "")
    return f"{kernel['name']}{signature_of(kernel)}{overloads}\n\n{usage}"
