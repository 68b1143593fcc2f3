"""Generates each kernel's function, which packs the usual arguments with one struct.pack.

Anything else goes to the general call, and the loader checks both alike. A name from the library
goes into the generated source only as a literal.
"""

from __future__ import annotations

import functools
import struct
from collections.abc import Callable, Sequence
from typing import Any

from . import _exchange, _launch_options, _native, _packets
from ._buffer import Buffer
from ._device import Stream
from ._errors import ArgumentError

_MISSING = object()
_NAMED_OPTIONS = frozenset({"shared", "cooperative", "cluster"})

# For each packed form: the test of `@`, and the struct code.
_FORMS = {
    "integer": ("type(@) is int", "l"),
    "unsigned": ("type(@) is int", "L"),
    "real": ("(type(@) is float or type(@) is int)", "d"),
    "bool": ("type(@) is bool", "l"),
}

_PACKING = """
                    if named:
                        packet = pack({heads}2, on, 0, 0, {slots}) + pack_options(0, threads, grid, block, **named)
                    elif threads is None and type(grid) is int and type(block) is int:
                        packet = pack({heads}0, on, grid, block, {slots})
                    elif grid is None and block is None and type(threads) is int:
                        packet = pack({heads}1, on, threads, 0, {slots})
                    else:
                        packet = pack({heads}2, on, 0, 0, {slots}) + pack_options(0, threads, grid, block)
"""

_NOTING = """
                        if type(@) is not Buffer:
                            write_noters[type(@)](@)"""

_TEMPLATE = """
def make(own0, own1, own2, mixed0, mixed1, mixed2, pack, by_name, general):
    def call({parameters} *rest, threads=None, grid=None, block=None, stream=None, **named):
        if ordered := named and by_name(named, {arguments}):
            {arguments} named, as_given = ordered
        if {number_tests} not rest and (stream is None or type(stream) is Stream) and (not named or named.keys() <= options):
            on = 0 if stream is None else stream._handle
            if {own_tests} True:
                try:{own_packing}
                except unpackable:
                    pass
                else:
                    status = launch(packet)
                    if not status or finish(status, packet):
                        return None
            elif {mixed_tests} True:
                try:{mixed_packing}
                    status = launch_holding_gil(packet)
                except Exception:  # such as that of a tensor with no memory
                    pass
                else:
                    if not status:{noting}
                        return None
                    if status != would_block:
                        fail(status)
        # A reload may have moved the names.
        given, named = as_given if ordered else (({arguments}), named)
        given = [argument for argument in given if argument is not missing]
        return general(*given, *rest, threads=threads, grid=grid, block=block, stream=stream, **named)
    return call
"""


def _finish(status: int, packet: bytes) -> bool:
    """Say whether it has launched. The general call explains a refusal, or follows a reload."""
    try:
        _native.finish_packed(status, packet)
    except ArgumentError:
        return False
    return True


_SCOPE: dict[str, Any] = {
    "Buffer": Buffer,
    "Stream": Stream,
    "exchanged": _exchange.types,
    "fail": _native.fail,
    "finish": _finish,
    "launch": _native.try_launch_packed,
    "launch_holding_gil": _native.try_launch_holding_gil,
    "missing": _MISSING,
    "options": _NAMED_OPTIONS,
    "pack_options": _launch_options.pack,
    "would_block": _native.WOULD_BLOCK,
    "write_noters": _exchange.write_noters,
    "unpackable": (struct.error, OverflowError),
}


class _Slots:
    """The tests and the expressions that take a call's arguments apart."""

    def __init__(self) -> None:
        self.tests: list[str] = []
        self.buffers: list[str] = []
        self.values: list[str] = []
        self.codes = ""

    def add(self, name: str, form: object) -> None:
        if isinstance(form, (dict, list)):
            kinds = "is dict" if isinstance(form, dict) else "in (tuple, list)"
            self.tests.append(f"type({name}) {kinds} and len({name}) == {len(form)}")
            for index, key in enumerate(form):
                part = f"{name}_{index}"
                getter = f".get({key!a})" if isinstance(form, dict) else f"[{index}]"
                self.tests.append(f"({part} := {name}{getter}) is not None")
                self.add(part, form[key] if isinstance(form, dict) else key)
            return
        self.values.append(name)
        if form == "buffer":
            self.buffers.append(name)
            self.codes += "L"
        else:
            test, code = _FORMS[str(form)]
            self.tests.append(test.replace("@", name))
            self.codes += code

    def packing(self, heads: str, buffer: str) -> str:
        slots = (buffer.replace("@", v) if v in self.buffers else v for v in self.values)
        return _PACKING.rstrip().format(heads=heads, slots=", ".join(slots))


def _all(tests: Sequence[str]) -> str:
    return "".join(f"{test} and " for test in tests)


@functools.lru_cache(maxsize=256)
def _maker(source: str) -> Callable[..., Callable[..., Any]]:
    made: dict[str, Any] = {}
    exec(compile(source, "<kernport launch>", "exec"), _SCOPE, made)
    return made["make"]  # type: ignore[no-any-return]


def _by_name(
    names: Sequence[str | None], named: dict[str, object], *given: object
) -> Sequence[object]:
    """If the names fill just the gaps: all the arguments, the other keywords, and the call as it was."""
    rest = dict(named)
    filled = [
        rest.pop(name or "=", _MISSING) if a is _MISSING else a
        for name, a in zip(names, given, strict=True)
    ]
    complete = all(argument is not _MISSING for argument in filled)
    return (*filled, rest, (given, named)) if complete and rest.keys() <= _NAMED_OPTIONS else ()


def generate(
    handle: int, kernel: dict[str, Any], general: Callable[..., Any]
) -> Callable[..., Any]:
    """Make the function for a kernel with this description."""
    parameters = kernel["parameters"]
    if any(parameter["packed"] is None for parameter in parameters):
        return general
    slots, count = _Slots(), len(parameters)
    for index, parameter in enumerate(parameters):
        slots.add(f"a{index}", parameter["packed"])
    source = _TEMPLATE.format(
        parameters="".join(f"a{i}=missing, " for i in range(count)) + "/," * (count > 0),
        arguments="".join(f"a{i}, " for i in range(count)),
        number_tests=_all(slots.tests),
        own_tests=_all([f"type({b}) is Buffer" for b in slots.buffers]),
        mixed_tests=_all(
            [
                f"(type({b}) is Buffer or type({b}) in exchanged and not exchanged[type({b})]({b}))"
                for b in slots.buffers
            ]
        ),
        noting="".join(_NOTING.replace("@", slots.values[i]) for i in kernel["written_slots"]),
        own_packing=slots.packing("own", "@._handle"),
        mixed_packing=slots.packing("mixed", "@._handle if type(@) is Buffer else id(@)"),
    )
    heads = [
        _packets.head(handle, len(slots.values), flags, arrays)
        for arrays in (0, _exchange.SOURCE)
        for flags in (_packets.GRID, _packets.THREADS, _packets.OPTIONS)
    ]
    names = [parameter["name"] for parameter in parameters]
    usable = [n if names.count(n) == 1 and n not in _NAMED_OPTIONS else None for n in names]
    pack = struct.Struct(_packets.FORMAT + slots.codes).pack
    return _maker(source)(*heads, pack, functools.partial(_by_name, usable), general)
