"""What PyTorch's and JAX's operators share: a shaped kernel's inputs, results and gradient."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from ._allocation import empty
from ._dtype import of_code
from ._errors import ArgumentError

Kernel = Any  # whose module imports this one
Names = str | Iterable[str]
_OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.floordiv,
    "%": operator.mod,
    "cdiv": lambda a, b: (a + b - 1) // b,
    "min": min,
    "max": max,
}
_INTEGER = {"kind": "int", "spelling": "int"}
_NUMBERS = {"bool": bool, "int": int, "uint": int, "enum": int, "float": float, "bfloat": float}


def _listed(names: Names) -> list[str]:
    return names.replace(",", " ").split() if isinstance(names, str) else list(names)


def _is_array(parameter: Mapping[str, Any]) -> bool:
    return bool(parameter["kind"] == "pointer" or "*" in parameter["spelling"])


def _is_const(parameter: Mapping[str, Any]) -> bool:
    return bool(parameter.get("const", "const" in parameter["spelling"].split("*")[0].split()))


def primal_of(name: str, names: Iterable[str]) -> str | None:
    """Return x for dx, d_x or grad_x, if that is among the names."""
    return next((x for x in names if name in (f"d{x}", f"d_{x}", f"grad_{x}")), None)


class Operator:
    """A kernel as a function from arrays and numbers to new arrays."""

    def __init__(self, kernel: Kernel, returns: Names, zeroed: Names) -> None:
        self.kernel = kernel = kernel.shaped()
        self._rules = kernel._form.description["shaped"]
        parameters = {each["name"]: each for each in self._rules["parameters"]}
        self.results = _listed(returns)
        self.zeroed = set(_listed(zeroed)) & set(self.results)
        arguments = list(parameters)
        # An extent that only results have is an input, though the launch takes it from them.
        parameters |= dict.fromkeys(self._extents_of_results_alone(), _INTEGER)
        self.inputs = [x for x in self._rules["names"] if x in parameters and x not in self.results]
        self.arrays = [name for name in self.inputs if _is_array(parameters[name])]
        self.mutated = [name for name in self.arrays if not _is_const(parameters[name])]
        self.strided = {name for name, rule in self._rules["arrays"].items() if rule["strided"]}
        self.numbers = {
            name: self._number_type(parameters[name])
            for name in self.inputs
            if name not in self.arrays
        }
        self._instances: dict[tuple[object, ...], tuple[Kernel, list[str]]] = {}
        if "" in parameters:
            raise self.refusal("each parameter needs a name")
        for name in self.results:
            if name not in self._rules["arrays"] or _is_const(parameters[name]):
                raise self.refusal(f"{name} must be a pointer that has a shape and is not const")
        self.order = [[*self.inputs, *self.results].index(name) for name in arguments]
        """For each of the kernel's arguments, its place among the inputs and the results."""

    def refusal(self, reason: str) -> ArgumentError:
        """Return the error for this reason."""
        return ArgumentError(f"the operator of {self.kernel.signature}: {reason}")

    def _extents_of_results_alone(self) -> set[str]:
        named: dict[bool, set[str]] = {True: set(), False: set(self._rules["integers"])}
        for name, rule in self._rules["arrays"].items():
            named[name in self.results] |= {x for x in rule["axes"] if isinstance(x, str)}
        return named[True] - named[False]

    def _number_type(self, parameter: Mapping[str, Any]) -> type | None:
        """Return None for a template's parameter, which may be any number."""
        if parameter["kind"] is not None and parameter["kind"] not in _NUMBERS:
            raise self.refusal(f"{parameter['name']} is neither an array nor a number")
        return _NUMBERS.get(parameter["kind"])

    def instance(self, types: tuple[Any, ...]) -> tuple[Kernel, list[str]]:
        """Return the kernel and its results' dtypes, for each input's dtype or type of number."""
        if types not in self._instances:
            samples = {
                name: empty(0, own) if name in self.arrays else own()
                for name, own in zip(self.inputs, types, strict=True)
            }
            kernel = self.kernel._deduce(samples)
            elements = {
                each["name"]: each.get("element")
                for each in kernel._form.description["shaped"]["parameters"]
            }
            for name in self.results:
                if not elements[name] or not of_code(elements[name])._is_number:
                    raise self.refusal(f"{name} must point to numbers")
            self._instances[types] = kernel, [of_code(elements[name]).name for name in self.results]
        return self._instances[types]

    def shapes(self, values: Sequence[Any]) -> list[tuple[Any, ...]]:
        """Return the results' shapes, which may be symbolic. The launch checks the inputs'."""
        given = dict(zip(self.inputs, values, strict=True))
        extents: dict[str, tuple[Any, ...]] = {name: (given[name],) for name in self.numbers}
        for name in self.arrays:
            if rule := self._rules["arrays"].get(name):
                shape = tuple(given[name].shape)
                first = len(shape) - len(rule["axes"]) + 1
                if first < 0 or (first != 1 and not rule["leading"]):
                    raise self.refusal(f"the number of axes is wrong in {name}, which has {shape}")
                own = [shape[:first], *((extent,) for extent in shape[first:])]
                for axis, extent in zip(rule["axes"], own, strict=False):
                    if isinstance(axis, str) and (
                        axis not in extents or len(extent) > len(extents[axis])
                    ):
                        extents[axis] = extent
        return [self._shape_of(self._rules["arrays"][name], extents) for name in self.results]

    def _shape_of(self, rule: dict[str, Any], extents: dict[str, Any]) -> tuple[Any, ...]:
        sizes = tuple(self._value(axis, extents) for axis in rule["axes"])
        if rule["leading"] and isinstance(first := rule["axes"][0], str) and first in extents:
            return (*extents[first], *sizes[1:])
        return sizes

    def _value(self, expression: Any, extents: dict[str, Any]) -> Any:  # noqa: ANN401
        if isinstance(expression, list):
            sign, left, right = expression
            return _OPERATORS[sign](self._value(left, extents), self._value(right, extents))
        if isinstance(expression, int):
            return expression
        if expression in extents:
            return math.prod(extents[expression])
        if expression not in self._rules["integers"]:
            raise self.refusal(f"no input gives {expression}, which a result's shape needs")
        return self._value(self._rules["integers"][expression], extents)

    def gradient(self, kernel: Kernel, zeroed: Names) -> Operator:
        """Return the operator for a kernel that takes this one's names, and gives dx for x."""
        if self.mutated:
            raise self.refusal(f"it changes {self.mutated[0]}, so it cannot have a gradient")
        own = [*self.inputs, *self.results]
        parameters = kernel.shaped()._form.description["shaped"]["parameters"]
        rules: dict[Any, str] = self.kernel._rules or {}
        inherited = {
            each["name"]: rules[source]
            for each in parameters
            if (source := each["name"] if each["name"] in own else primal_of(each["name"], own))
            in self._rules["arrays"].keys() - self.strided
        }
        results = [
            each["name"]
            for each in parameters
            if _is_array(each) and not _is_const(each) and primal_of(each["name"], self.arrays)
        ]
        made = Operator(kernel.shaped(**{**inherited, **(kernel._rules or {})}), results, zeroed)
        for name in made.inputs:
            if name in made.mutated or not (name in own or primal_of(name, self.results)):
                raise made.refusal(
                    f"{name} must be one of {', '.join(own)}, or a result's gradient such as "
                    f"d{own[-1]}, and be const; or an input's gradient"
                )
        if not results:
            raise made.refusal(f"it writes no gradient, such as d{own[0]}")
        return made


def operators(
    kernel: Kernel, returns: Names, gradient: Kernel | None, zeroed: Names
) -> tuple[Operator, Operator | None]:
    """Return a kernel's operator, and its gradient's."""
    zeroed = _listed(zeroed)
    forward = Operator(kernel, returns, zeroed)
    backward = forward.gradient(gradient, zeroed) if gradient is not None else None
    if unknown := set(zeroed) - forward.zeroed - (backward.zeroed if backward else set()):
        raise forward.refusal(f"{min(unknown)} is to be zeroed, and is no result")
    return forward, backward
