"""The arguments and options of one call, in all their forms, as the loader takes them."""

from __future__ import annotations

import contextlib
import ctypes
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from . import _current, _dtype, _importing, _launch_options, _native, _numpy
from ._arguments import Arguments
from ._buffer import Buffer
from ._device import Stream, as_stream, chosen_stream, device
from ._host_array import view_of
from ._owner import Owner
from ._values import Scalar, fields_of

_OPTIONS = ("threads", "grid", "block", "shared", "cooperative", "cluster")


def _foreign_arrays(values: Iterable[object]) -> Iterator[object]:
    """Find other libraries' arrays, in structs too."""
    pending, seen = list(values)[::-1], set()
    while pending:
        value = pending.pop()
        if isinstance(value, (Owner, int, float)) or id(value) in seen:
            continue
        seen.add(id(value))
        if _importing.is_foreign(value):
            yield value
        elif fields := fields_of(value):
            pending += reversed(list(fields.values()))


def _stream_of_arrays(values: Iterable[object]) -> Stream | None:
    """Return the current stream of the first array's library, if the device in use allows it."""
    for array in _foreign_arrays(values):
        if device().kind == "cuda" and (stream := _importing.library_stream(array)):
            return stream if not _current.innermost() or stream.device == device() else None
    return None


def _with_own_type(value: Any) -> object:  # noqa: ANN401
    """Keep the type of one of NumPy's or ctypes' scalars."""
    if _numpy.is_scalar(value) or (_numpy.is_array(value) and value.ndim == 0):
        _numpy.refuse_mask(value)
        element, number, data = _dtype.of_numpy(value.dtype), value.item(), value.tobytes()
    elif (view := view_of(value)) is not None and view.ndim == 0:
        element, number, data = _dtype.of_view(view), getattr(value, "value", None), view.tobytes()
    else:
        return value
    return Scalar(number, element) if element._is_number else data


class Call:
    """In a `with` block, `parts` is what follows the kernel in a call of kp_kernel_launch.

    A `lasting` call is kept for later, as is one that a graph records.
    """

    def __init__(
        self,
        kernel: dict[str, Any],
        arguments: Sequence[object],
        named: dict[str, Any],
        *,
        lasting: bool,
    ) -> None:
        self._kernel = kernel
        stream = named.pop("stream", None)
        self.stream = None if stream is None else as_stream(stream)
        options = {name: named.pop(name) for name in _OPTIONS if name in named}
        self._options = _launch_options.pack(self.stream._handle if self.stream else 0, **options)
        self._given, self._named = arguments, named

        self.stream = (
            self.stream or chosen_stream() or _stream_of_arrays([*arguments, *named.values()])
        )
        lasting = lasting or bool(self.stream and self.stream._records)
        borrowed_on = None if lasting else self.stream
        capsules = []

        def share(value: object) -> Buffer | None:
            if not _importing.is_foreign(value):
                return None
            is_checked = "shaped" in kernel and any(
                value is each for each in (*arguments, *named.values())
            )
            handle, capsule = _importing.take(value, borrowed_on=borrowed_on, strided=is_checked)
            buffer = Buffer._of(handle)
            capsules.append(capsule)
            return buffer

        self.arguments = Arguments(kernel["signature"], share)
        self._scope = contextlib.ExitStack()

    def __enter__(self) -> Call:
        with contextlib.ExitStack() as scope:
            if self.stream:
                scope.enter_context(self.stream)
            values = scope.enter_context(self.arguments).tagged(
                [self._typed(index, value) for index, value in enumerate(self._given)],
                {name: self._typed(name, value) for name, value in self._named.items()},
            )
            self.parts = (self._options, values, len(values))
            self._scope = scope.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._scope.close()

    def written_tensors(self, kernel: int) -> list[object]:
        """Return PyTorch's tensors that a kp_kernel may write."""
        if not (pairs := list(self.arguments.tensors())):
            return []
        handles = (ctypes.c_uint64 * len(pairs))(*(buffer._handle for _, buffer in pairs))
        written = (ctypes.c_uint8 * len(pairs))()
        _native.kernel_may_write(kernel, *self.parts[1:], handles, len(pairs), written)
        return [tensor for (tensor, _), may in zip(pairs, written, strict=True) if may]

    def _typed(self, key: int | str, value: Any) -> object:  # noqa: ANN401
        """Give a scalar its own type where a code image does not tell the parameter's."""
        if isinstance(value, Owner) or type(value) in (int, float):
            return value
        if self._kernel["deduces"] and _numpy.is_scalar(value) and value.dtype.kind in "biuf":
            return _with_own_type(value)
        for index, parameter in enumerate(self._kernel["parameters"] or ()):
            if key in (index, parameter["name"]) and parameter["kind"] in ("integer", "unknown"):
                return _with_own_type(value)
        return value
