"""A kernel as a function of JAX, through XLA's foreign function interface."""

from __future__ import annotations

import functools
import importlib
import inspect
from collections.abc import Callable, Sequence
from typing import Any

from . import _native
from ._operator import Operator, primal_of

jax = importlib.import_module("jax")
numpy = importlib.import_module("numpy")
_TARGET = "kernport"
# Compiled code knows a kernel by its handle, and may outlast the function.
_kept: list[Operator] = []


@functools.cache
def _register() -> None:
    for platform, handler in _native.xla_handlers.items():
        jax.ffi.register_ffi_target(_TARGET, jax.ffi.pycapsule(handler), platform=platform)


def _number(own: Operator, name: str, value: Any) -> bool | int | float:  # noqa: ANN401
    if isinstance(value, jax.core.Tracer):
        raise own.refusal(f"{name} goes by value, so it must be static under jit")
    number = value.item() if hasattr(value, "item") else value
    if not isinstance(number, (bool, int, float)):
        raise own.refusal(f"{name} needs a number, got {value!r}")
    return number


def _attribute(number: bool | float) -> object:
    if isinstance(number, int) and not isinstance(number, bool):
        return numpy.int64(number) if number < 2**63 else numpy.uint64(number)
    return number if isinstance(number, bool) else numpy.float64(number)


def _run(own: Operator, numbers: dict[str, Any], arrays: Sequence[Any]) -> list[Any]:
    """Return the results, and then the new values of the arrays that it changes."""
    given = {**numbers, **dict(zip(own.arrays, arrays, strict=True))}
    kernel, dtypes = own.instance(
        tuple(type(given[x]) if x in own.numbers else given[x].dtype.name for x in own.inputs)
    )
    shapes = own.shapes([given[name] for name in own.inputs])
    outputs = dict(zip(own.results, map(jax.ShapeDtypeStruct, shapes, dtypes), strict=True))
    for name, result in outputs.items():
        if jax.dtypes.canonicalize_dtype(result.dtype) != result.dtype:
            raise own.refusal(f"{name} is of {result.dtype}, which needs jax_enable_x64")
    # What the kernel finds in an output is an operand that shares its memory.
    starts = {name: jax.numpy.zeros_like(outputs[name]) for name in outputs if name in own.zeroed}
    starts.update((name, given[name]) for name in own.mutated)
    outputs.update((x, jax.ShapeDtypeStruct(given[x].shape, given[x].dtype)) for x in own.mutated)
    inputs = [name for name in own.arrays if name not in own.mutated]
    call = jax.ffi.ffi_call(
        _TARGET,
        list(outputs.values()),
        vmap_method="sequential",
        input_output_aliases={
            index: list(outputs).index(name) for index, name in enumerate(starts, len(inputs))
        },
    )
    return list(
        call(
            *(given[name] for name in inputs),
            *starts.values(),
            kernel=numpy.uint64(kernel._form._handle),
            inputs=" ".join(inputs),
            outputs=" ".join(outputs),
            **{f"_{name}": _attribute(numbers[name]) for name in own.numbers},
        )
    )


def _with_gradient(
    own: Operator, gradient: Operator, numbers: dict[str, Any]
) -> Callable[..., list[Any]]:
    taken = {primal_of(x, own.results): x for x in gradient.inputs if x not in own.inputs}
    given = {primal_of(x, own.arrays): x for x in gradient.results}

    def forward(*primals: Any) -> tuple[list[Any], dict[str, Any]]:  # noqa: ANN401
        for name, primal in zip(own.arrays, primals, strict=True):
            if primal.perturbed and name not in given:
                raise gradient.refusal(f"{name} needs a gradient, and it writes no d{name}")
        arrays = [primal.value for primal in primals]
        results = _run(own, numbers, arrays)
        return results, dict(zip([*own.arrays, *own.results], [*arrays, *results], strict=True))

    def backward(saved: dict[str, Any], grads: Sequence[Any]) -> tuple[Any, ...]:
        values = dict(saved)
        for name, grad in zip(own.results, grads, strict=True):
            is_zero = isinstance(grad, jax.custom_derivatives.SymbolicZero)
            if name in taken:
                values[taken[name]] = jax.numpy.zeros_like(saved[name]) if is_zero else grad
            elif not is_zero:
                raise gradient.refusal(f"{name} has a gradient, and it takes no d{name}")
        own_numbers = {name: numbers[name] for name in gradient.numbers}
        results = _run(gradient, own_numbers, [values[name] for name in gradient.arrays])
        found = dict(zip(gradient.results, results, strict=True))
        return tuple(
            found[given[x]].astype(saved[x].dtype) if x in given else None for x in own.arrays
        )

    function = jax.custom_vjp(lambda *arrays: _run(own, numbers, arrays))
    function.defvjp(forward, backward, symbolic_zeros=True)
    return function  # type: ignore[no-any-return]


def function_for(own: Operator, gradient: Operator | None) -> Callable[..., Any]:
    """Return a function of the operator's inputs, by position or by name."""
    _register()
    _kept.extend(each for each in (own, gradient) if each)
    kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
    signature = inspect.Signature([inspect.Parameter(name, kind) for name in own.inputs])

    def function(*arguments: object, **named: object) -> object:
        given = signature.bind(*arguments, **named).arguments
        numbers = {name: _number(own, name, given[name]) for name in own.numbers}
        arrays = [jax.numpy.asarray(given[name]) for name in own.arrays]
        results = (
            _with_gradient(own, gradient, numbers)(*arrays)
            if gradient
            else _run(own, numbers, arrays)
        )
        return results[0] if len(results) == 1 else tuple(results)

    vars(function)["__signature__"] = signature
    return function
