"""A kernel, called like a function."""

from __future__ import annotations

import contextlib
import ctypes
import functools
import json
import math
import struct
import weakref
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from . import _native, _torch
from ._bound import BoundLaunch
from ._call import Call
from ._calling import Calling
from ._checking import CheckReport, kinds_text, report_of
from ._collecting import collecting
from ._errors import ArgumentError, Error
from ._introspection import OfInstance, help_of, signature_of
from ._launch_options import extent_of
from ._native import refusal
from ._owner import Owner, pickled_as
from ._search_space import TunerOptions
from ._templates import instance_name
from ._tuner import Tuner
from ._values import Value, c_sizes, read_sizes, untagged

if TYPE_CHECKING:
    from typing_extensions import Unpack

T = TypeVar("T")
_TUNING = struct.Struct("=QQQq4qQ")


def _rule_text(rule: object) -> str:
    return ", ".join(map(str, rule)) if isinstance(rule, (list, tuple)) else str(rule)


class _Form(Owner):
    """A kernel's handle, and the signature that it was found with."""

    __slots__ = ("description",)

    def __init__(self, handle: int) -> None:
        super().__init__(handle, _native.kernel_release)
        self.description: dict[str, Any] = json.loads(_native.kernel_describe(handle))

    def run(self, call: Call) -> object:
        """Launch the kernel, or call the host function."""
        result, parts = Value(), call.parts
        written = call.written_tensors(self._handle)
        if self.description["host"]:
            _native.kernel_call(self._handle, *parts, ctypes.byref(result))
        else:
            _native.kernel_launch(self._handle, *parts)
        value = untagged(result)
        _torch.note_written(written, call.stream)
        return value


class Kernel(Calling):
    """One kernel or host function of a Library, which it keeps loaded.

    Calling it checks the arguments, by position or by name, and queues the kernel. Give `threads`,
    with or without `block`, or else `grid` and `block`: each is one to three sizes. With none,
    arrays of one length that fits a block give `threads`. `shared` is the bytes of dynamic shared
    memory, `cooperative` lets the grid synchronise, `cluster` groups the blocks, and `stream` is a
    Stream or another library's. A host function takes only `stream`, and returns its value.

    It pickles with its library.
    """

    _form: _Form
    _origin: tuple[Owner, str]
    _rules: dict[str, str] | None = None
    _instances: dict[str, Kernel]
    __iter__ = None  # which __getitem__ would otherwise give it
    __signature__ = OfInstance(lambda kernel: signature_of(kernel._description()))
    __doc__ = OfInstance(lambda kernel: help_of(kernel._description(), Kernel.__doc__), __doc__)

    def __new__(cls, handle: int, contents: Owner, name: str) -> Kernel:
        made = super().__new__(cls)
        made._origin = (contents, name)
        made._instances = {}
        made._take(_Form(handle))
        return made

    def _take(self, form: _Form) -> None:
        kernel = weakref.proxy(self)  # with no cycle, a dropped library goes at once

        def general(*arguments: object, **named: Any) -> object:  # noqa: ANN401
            return _torch.untraced(Kernel._make_call)(
                kernel, _Form.run, arguments, named, lasting=False
            )

        vars(general)["form"] = form  # for a call that is under way when the form is replaced
        self._form = form
        self._call_through(general, kernel=0 if form.description["host"] else form._handle)

    def _follow_reload(self, form: _Form) -> bool:
        """Say whether a reload has changed the signature, and take the new one."""
        changed = bool(json.loads(_native.kernel_describe(form._handle))["changed"])
        if changed:
            self._take(_Form(_native.kernel_find_again(form._handle)))
        return changed

    def _description(self) -> dict[str, Any]:
        with contextlib.suppress(Error):  # one that has gone keeps its last
            self._follow_reload(self._form)
        return self._form.description

    def _make_call(
        self,
        action: Callable[[_Form, Call], T],
        arguments: Sequence[object],
        named: dict[str, Any],
        *,
        lasting: bool,
    ) -> T:
        calls: list[Call] = []

        def attempt(_: int) -> T:
            while True:
                form = self._form
                calls[:] = [Call(form.description, arguments, dict(named), lasting=lasting)]
                try:
                    with calls[0] as call:
                        return action(form, call)
                except ArgumentError:
                    if not self._follow_reload(form):
                        raise

        result = collecting(attempt, lambda: bool(calls) and calls[0].arguments.lacked_room())
        calls[0].arguments.write_back()
        return result

    def _bind(
        self,
        function: Callable[..., int],
        arguments: Sequence[object],
        named: dict[str, Any],
        *more: object,
    ) -> BoundLaunch:
        def action(form: _Form, call: Call) -> BoundLaunch:
            written = call.written_tensors(form._handle)
            return BoundLaunch(function(form._handle, *call.parts, *more), written)

        return self._make_call(action, arguments, named, lasting=True)

    def _check(self, kinds: bytes | None, /, *arguments: object, **named: Any) -> CheckReport:  # noqa: ANN401
        def action(form: _Form, call: Call) -> CheckReport:
            return report_of(_native.kernel_check(form._handle, *call.parts, kinds))

        return self._make_call(action, arguments, named, lasting=False)

    @property
    def name(self) -> str:
        """Its C++ name."""
        return str(self._form.description["name"])

    @property
    def signature(self) -> str:
        """Its name and parameters, as C++."""
        return str(self._description()["signature"])

    @property
    def attributes(self) -> dict[str, int]:
        """Its limits and its use of resources, on the device in use.

        The keys are max_threads, best_block, registers, static_shared, max_dynamic_shared,
        local_memory and constant_memory.
        """
        form = self._form
        return dict(json.loads(_native.kernel_attributes(form._handle)))

    def occupancy(self, block: int | Sequence[int], shared: int = 0) -> int:
        """Return how many such blocks one multiprocessor of the device in use runs at once."""
        threads, size = read_sizes([math.prod(read_sizes(block, "block")), shared], "occupancy")
        form = self._form
        return int(_native.kernel_occupancy(form._handle, threads, size))

    def shaped(self, /, **rules: str | int | Sequence[str | int]) -> Kernel:
        """Return a kernel that checks its arrays' extents, and fills in integers and sizes.

        Each rule is for a parameter or a size: `shaped(m="rows, cols", v="cols", threads="rows")`.
        Its calls leave out the integers that the rules give.
        """
        texts = {name: _rule_text(rule) for name, rule in rules.items()}
        pairs = _native.c_texts(text for pair in texts.items() for text in pair)
        form = self._form
        made = Kernel(_native.kernel_shaped(form._handle, pairs, len(texts)), *self._origin)
        made._rules = {**(self._rules or {}), **texts}
        return made

    def __getitem__(self, arguments: object) -> Kernel:
        """Give a template its first arguments, as dtypes, integers or C++: `f["float32", 4]`."""
        name = instance_name(self._origin[1], arguments)
        if name not in self._instances:
            self._instances[name] = unpickle_kernel(self._origin[0], name, self._rules)
        return self._instances[name]

    def instances(self, arguments: Iterable[object]) -> list[Kernel]:
        """Return `self[each]` for each, and build those that are missing in one go."""
        arguments = list(arguments)
        names = _native.c_texts(instance_name(self._origin[1], each) for each in arguments)
        _native.library_instantiate(self._origin[0]._handle, names, len(names))
        return [self[each] for each in arguments]

    def _deduce(self, samples: dict[str, object]) -> Kernel:
        form = self._form
        with Call(form.description, (), samples, lasting=False) as call:
            return Kernel(_native.kernel_deduce(form._handle, *call.parts[1:]), *self._origin)

    def torch_op(
        self,
        name: str,
        *,
        returns: str | Iterable[str] = (),
        gradient: Kernel | None = None,
        zeroed: str | Iterable[str] = (),
    ) -> Callable[..., Any]:
        """Register a shaped kernel as the PyTorch operator "namespace::name", and return that.

        It allocates the pointers in `returns`, with zeros for those in `zeroed`, and takes the
        other arguments. `gradient` is a kernel that takes their names, and dy for a result y, and
        writes dx for an input x.
        """
        from . import _operator, _torch_operator  # noqa: PLC0415

        return _torch_operator.register(name, *_operator.operators(self, returns, gradient, zeroed))

    def jax_op(
        self,
        *,
        returns: str | Iterable[str] = (),
        gradient: Kernel | None = None,
        zeroed: str | Iterable[str] = (),
    ) -> Callable[..., Any]:
        """As `torch_op`, for JAX. The arrays that the kernel changes are further results."""
        from . import _jax_operator, _operator  # noqa: PLC0415

        return _jax_operator.function_for(*_operator.operators(self, returns, gradient, zeroed))

    def bind(self, /, *arguments: object, **named: Any) -> BoundLaunch:  # noqa: ANN401
        """Make the checks of a call once, and return a launch that takes no arguments."""
        return self._bind(_native.kernel_bind, arguments, named)

    def check(self, /, *arguments: object, **named: Any) -> CheckReport:  # noqa: ANN401
        """Look for bugs in one call, and raise a CheckError if it has any.

        It takes what a call does, on any device, and runs on the CPU, on copies: the arguments and
        the library's variables stay as they are.
        """
        return self._check(None, *arguments, **named)

    def checker(self, *kinds: str) -> Callable[..., CheckReport]:
        """Return a function like `check` that looks only for these kinds of bug.

        They are "out-of-bounds", "misaligned", "const-write", "race", "uninitialized" and "sync".
        """
        return functools.partial(self._check, kinds_text(kinds))

    def tune(
        self,
        /,
        *arguments: object,
        blocks: Sequence[int | Sequence[int]] | None = None,
        shared_per_thread: int = 0,
        reference_block: int | Sequence[int] | Literal[False] | None = None,
        **named: Any,  # noqa: ANN401
    ) -> BoundLaunch:
        """Time block sizes on scratch copies of the buffers, and bind the launch with the fastest.

        Give `threads` and no block. `blocks` has the candidates, by default the usual sizes, and
        `shared_per_thread` bytes are added to `shared` for each thread of a block.

        `reference_block` is one that is known to be right, and only candidates that give its result
        can win. With none, all must agree. False is for a result that may depend on the block.
        """
        if blocks is not None and not (isinstance(blocks, (list, tuple, range)) and blocks):
            raise refusal("kind", "blocks", "a list of block sizes", repr(blocks))
        extents = c_sizes([n for block in blocks or () for n in extent_of(block, "a block")])
        (each,) = read_sizes([shared_per_thread], "shared_per_thread")
        any_result = reference_block is False
        reference = extent_of(None if any_result else reference_block, "reference_block")
        candidates = (ctypes.addressof(extents), len(extents) // 4)
        tuning = _TUNING.pack(_TUNING.size, *candidates, each, *reference, any_result)
        return self._bind(_native.kernel_tune, arguments, named, tuning)

    def tuner(self, **space: Unpack[TunerOptions]) -> Tuner:
        """Return what is called like the kernel, and runs the fastest configuration: see Tuner."""
        origin = self._origin
        return Tuner(self, lambda handle: Kernel(handle, *origin), **space)

    def __reduce__(self) -> tuple[Any, ...]:
        return unpickle_kernel, self._origin if self._rules is None else (
            *self._origin,
            self._rules,
        )

    def __repr__(self) -> str:
        return f"<kernport.Kernel {self.signature}>"


@pickled_as("kernel")
def unpickle_kernel(own: Owner, name: str, rules: dict[str, str] | None = None) -> Kernel:
    """Return one of the kernels of a library's contents."""
    found = Kernel(_native.kernel_find(own._handle, _native.c_text(name)), own, name)
    return found if rules is None else found.shaped(**rules)
