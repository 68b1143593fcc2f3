"""A kernel as a custom operator of PyTorch."""

from __future__ import annotations

import importlib
from collections.abc import Callable
from typing import Any

from ._device import device
from ._operator import Operator, primal_of
from ._torch_native import NativeKernels

torch = importlib.import_module("torch")
_SCHEMA_TYPES: dict[type | None, str] = {
    bool: "bool",
    int: "SymInt",
    float: "float",
    None: "Scalar",
}
_MOST_PLANS = 256
# An operator lasts as long as its Library.
_libraries: dict[str, Any] = {}
_native_kernels: dict[str, NativeKernels] = {}


def _schema(own: Operator) -> str:
    def declared(index: int, name: str) -> str:
        if name in own.numbers:
            return f"{_SCHEMA_TYPES[own.numbers[name]]} {name}"
        return f"Tensor(a{index}!) {name}" if name in own.mutated else f"Tensor {name}"

    parameters = ", ".join(declared(*each) for each in enumerate(own.inputs))
    results = ", ".join(["Tensor"] * len(own.results))
    return f"({parameters}) -> {results if len(own.results) == 1 else f'({results})'}"


def _type_of(value: object) -> object:
    if isinstance(value, torch.Tensor):
        return str(value.dtype).removeprefix("torch.")
    return {torch.SymInt: int, torch.SymFloat: float, torch.SymBool: bool}.get(
        type(value), type(value)
    )


class _Implementation:
    """Allocates the results and launches, for the operators that NativeKernels leaves."""

    def __init__(self, own: Operator) -> None:
        self._own = own
        self._first = own.inputs.index(own.arrays[0])
        self._dense = [
            own.inputs.index(name)
            for name in own.arrays
            if name not in {*own.strided, *own.mutated}
        ]
        self._is_array = [name in own.arrays for name in own.inputs]
        self._plans: dict[tuple[object, ...], Any] = {}
        self._has_gpus = torch.cuda.device_count() > 1

    def _plan(self, values: tuple[Any, ...]) -> tuple[Any, list[Any]]:
        own = self._own
        kernel, dtypes = own.instance(tuple(map(_type_of, values)))
        makers = [torch.zeros if name in own.zeroed else torch.empty for name in own.results]
        dtypes = [getattr(torch, name) for name in dtypes]
        return kernel, list(zip(makers, own.shapes(values), dtypes, strict=True))

    def fake(self, *values: Any) -> object:  # noqa: ANN401
        place = values[self._first].device
        results = [
            torch.empty(shape, dtype=dtype, device=place)
            for _, shape, dtype in self._plan(values)[1]
        ]
        return results[0] if len(results) == 1 else tuple(results) or None

    def run(self, *values: Any) -> object:  # noqa: ANN401
        key = tuple(
            [
                (value.shape, value.dtype) if is_array else (value, type(value))
                for value, is_array in zip(values, self._is_array)  # noqa: B905
            ]
        )
        if (plan := self._plans.get(key)) is None:
            if len(self._plans) >= _MOST_PLANS:
                self._plans.clear()
            plan = self._plans[key] = self._plan(values)
        kernel, layouts = plan
        place = values[self._first].device
        results = [make(shape, dtype=dtype, device=place) for make, shape, dtype in layouts]
        every = [*values, *results]
        for index in self._dense:
            every[index] = every[index].contiguous()
        arguments = [every[index] for index in self._own.order]
        if place.index is None:
            with device("cpu") as cpu:
                kernel(*arguments)
                cpu.synchronize()
        elif self._has_gpus:
            kernel(*arguments, stream=torch.cuda.current_stream(place))
        else:
            kernel(*arguments)
        return results[0] if len(results) == 1 else tuple(results) or None


def _define(name: str, own: Operator) -> Any:  # noqa: ANN401
    space, _, short = name.partition("::")
    if not (space.isidentifier() and short.isidentifier()):
        raise own.refusal(f'its name must be such as "mine::scale", got {name!r}')
    if not own.arrays or not (own.results or own.mutated):
        raise own.refusal("it needs an array among its inputs, and one that it returns or changes")
    if earlier := _libraries.pop(name, None):
        _native_kernels[name].remove()
        earlier._destroy()
    library = _libraries[name] = torch.library.Library(space, "FRAGMENT")
    native = _native_kernels[name] = NativeKernels(space, short)
    library.define(short + _schema(own), tags=(torch.Tag.pt2_compliant_tag,))
    implementation = _Implementation(own)
    library.impl(short, implementation.run, "CompositeExplicitAutograd")
    native.add_launch(own)
    torch.library.register_fake(name, implementation.fake, lib=library)
    return getattr(getattr(torch.ops, space), short).default


def _refuse_gradient(name: str, own: Operator) -> None:
    def backward(*_: object) -> None:
        raise own.refusal("it has no gradient")

    if not own.mutated and not _native_kernels[name].refuse_gradient():
        torch.library.register_autograd(name, backward, lib=_libraries[name])


def _add_gradient(name: str, own: Operator, gradient: Operator) -> None:
    run_gradient = _define(f"{name}_backward", gradient)
    _refuse_gradient(f"{name}_backward", gradient)
    saved = [each for each in (*own.arrays, *own.results) if each in gradient.inputs]
    taken = {primal_of(each, own.results): each for each in gradient.inputs if each not in saved}
    given = {primal_of(each, own.arrays): each for each in gradient.results}

    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Any) -> None:  # noqa: ANN401
        outputs = output if isinstance(output, tuple) else (output,)
        values = dict(zip([*own.inputs, *own.results], [*inputs, *outputs], strict=True))
        ctx.save_for_backward(*(values[each] for each in saved))
        ctx.numbers = {each: values[each] for each in own.numbers}
        ctx.mark_non_differentiable(*(values[each] for each in own.results if each not in taken))

    def backward(ctx: Any, *grads: Any) -> tuple[Any, ...]:  # noqa: ANN401
        for each, is_needed in zip(own.inputs, ctx.needs_input_grad, strict=True):
            if is_needed and each not in given:
                raise gradient.refusal(f"{each} needs a gradient, and it writes no d{each}")
        values = {**ctx.numbers, **dict(zip(saved, ctx.saved_tensors, strict=True))}
        values.update(
            (taken[y], dy) for y, dy in zip(own.results, grads, strict=True) if y in taken
        )
        output = run_gradient(*(values[each] for each in gradient.inputs))
        outputs = output if isinstance(output, tuple) else (output,)
        found = dict(zip(gradient.results, outputs, strict=True))
        return tuple(found.get(given.get(each, "")) for each in own.inputs)

    torch.library.register_autograd(
        name, backward, setup_context=setup_context, lib=_libraries[name]
    )


def register(name: str, own: Operator, gradient: Operator | None) -> Callable[..., Any]:
    """Define the operator, in the place of an earlier one of that name, and return it."""
    made: Callable[..., Any] = _define(name, own)
    if gradient:
        _add_gradient(name, own, gradient)
    else:
        _refuse_gradient(name, own)
    return made
