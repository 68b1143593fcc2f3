"""The arguments and options of one call, in all their forms, as the loader takes them."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from . import _adoption, _current, _host_arrays, _launch_options
from ._device import device
from ._host_data import dtype_of, view_of
from ._owner import Owner
from ._stream import Stream, as_stream, chosen_stream
from ._values import Scalar, tagged

_OPTIONS = ("threads", "grid", "block", "shared", "cooperative", "cluster")


def _foreign_arrays(values: Iterable[object], depth: int = 0) -> Iterator[object]:
    for value in values:
        if isinstance(value, Mapping) and depth < 64:
            yield from _foreign_arrays(value.values(), depth + 1)
        elif _adoption.is_foreign(value):
            yield value


def _stream_of_arrays(values: Iterable[object]) -> Stream | None:
    """Return the current stream of the first array's library, if the device in use allows it."""
    for array in _foreign_arrays(values):
        if device().kind == "cuda" and (stream := _adoption.library_stream(array)):
            return stream if not _current.innermost() or stream.device == device() else None
    return None


def _with_own_type(value: Any) -> object:  # noqa: ANN401
    """Keep the type of one of NumPy's or ctypes' scalars."""
    view = view_of(value)
    if view is None or view.ndim > 0:
        return value
    dtype = dtype_of(view)
    if not dtype or dtype.startswith("complex"):
        return view.tobytes()
    return Scalar(value.item() if hasattr(value, "item") else value.value, dtype)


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
        self._stream = None if stream is None else as_stream(stream)
        options = {name: named.pop(name) for name in _OPTIONS if name in named}
        self._options = _launch_options.pack(self._stream._handle if self._stream else 0, **options)
        self._arguments, self._named = arguments, named

        self._stream = (
            self._stream or chosen_stream() or _stream_of_arrays([*arguments, *named.values()])
        )
        lasting = lasting or bool(self._stream and self._stream._records)
        self._borrowed_on = None if lasting else self._stream
        self._uploads = _host_arrays.Uploads(lasting=lasting)
        self._kept: list[object] = []
        self._scope = contextlib.ExitStack()

    def __enter__(self) -> Call:
        with contextlib.ExitStack() as scope:
            if self._stream:
                scope.enter_context(self._stream)
            values = tagged(
                [self._prepare(index, value) for index, value in enumerate(self._arguments)],
                {name: self._prepare(name, value) for name, value in self._named.items()},
            )
            self.parts = (self._options, values, len(values))
            self._scope = scope.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._scope.close()

    def write_back(self) -> None:
        """Update the host arrays that the kernel may have written."""
        self._uploads.write_back()

    def _prepare(self, key: int | str, value: object) -> object:
        if isinstance(value, Owner) or type(value) in (int, float):
            return value
        parameter: _host_arrays.Parameter | None = None
        if (parameters := self._kernel["parameters"]) is not None:
            matches = (p for i, p in enumerate(parameters) if key in (i, p["name"]))
            parameter = next(matches, {})
        if parameter and parameter["kind"] in ("integer", "unknown"):
            value, parameter = _with_own_type(value), None
        label = key + 1 if isinstance(key, int) else key
        with _host_arrays.naming(self._kernel["signature"], label):
            return self._uploads.replace(self._share(value), parameter)

    def _share(self, value: object, depth: int = 0) -> object:
        if isinstance(value, Mapping) and depth < 64:
            return {name: self._share(field, depth + 1) for name, field in value.items()}
        if not _adoption.is_foreign(value):
            return value
        buffer, capsule = _adoption.take(value, borrowed_on=self._borrowed_on)
        self._kept += (buffer, capsule)
        return buffer
