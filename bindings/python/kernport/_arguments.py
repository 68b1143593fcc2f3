"""The arguments of one call as kp_values, with the arrays among them."""

from __future__ import annotations

import ctypes
from collections.abc import Callable, Mapping, Sequence

from . import _native, _torch
from ._buffer import Buffer
from ._errors import ArgumentError
from ._host_array import LENT, NO_ROOM, HostArray, is_host_array
from ._native import refusal
from ._owner import Owner
from ._values import Host, Tagger, Value
from ._write_back import write_back

_ARRAY, _ARRAY_ON_HOST = 18, 19


class Arguments:
    """Use it in a `with` block around the call.

    `share` gives the buffer for another library's array, or else None. `name` is for messages.
    """

    def __init__(self, name: str, share: Callable[[object], Buffer | None]) -> None:
        self._name, self._share = name, share
        self._tagger = Tagger(self._shared)
        self._arrays: dict[int, HostArray] = {}
        self._buffers: list[tuple[object, Buffer]] = []

    def __enter__(self) -> Arguments:
        return self

    def __exit__(self, *_: object) -> None:
        for array in self._arrays.values():
            if not array.flags & LENT:
                _native.end_loan(array.owner)
        del self._tagger  # which refers back to this

    def tagged(self, values: Sequence[object], named: Mapping[str, object]) -> ctypes.Array[Value]:
        """Make the kp_value array for positional values, followed by named ones."""
        array = (Value * (len(values) + len(named)))()
        for index, (key, value) in enumerate([*enumerate(values, 1), *named.items()]):
            try:
                self._fill(array[index], value)
            except ArgumentError as error:
                raise ArgumentError(f"{self._name}: argument {key}: {error}") from None
            if isinstance(key, str):
                array[index].name = _native.c_text(key)
        return array

    def _fill(self, out: Value, value: object) -> None:
        data = value.data if isinstance(value, Host) else value
        if isinstance(data, Owner) or type(value) in (int, float):
            self._tagger.fill(out, value)
        elif data is value and (buffer := self._shared(value)) is not None:
            self._tagger.fill(out, buffer)
        elif is_host_array(data):
            if (array := self._arrays.get(id(data))) is None:
                array = HostArray(data, self._tagger)
                array.owner = _native.begin_loan(array)
                self._arrays[id(data)] = array
            out.tag = _ARRAY if data is value else _ARRAY_ON_HOST
            out.bits = ctypes.addressof(array)
        elif data is value:
            self._tagger.fill(out, value)
        else:
            raise refusal("host", repr(value))

    def _shared(self, value: object) -> Buffer | None:
        if (buffer := self._share(value)) is not None:
            self._buffers.append((value, buffer))
        return buffer

    def tensors(self) -> list[tuple[object, Buffer]]:
        """Return PyTorch's tensors among them, each with its buffer."""
        return [pair for pair in self._buffers if _torch.is_tensor(pair[0])]

    def lacked_room(self) -> bool:
        """Tell whether the call failed before it ran, for lack of memory for an upload."""
        return any(array.flags & NO_ROOM for array in self._arrays.values())

    def write_back(self) -> None:
        """Update the lists that the call has changed. The loader has updated the other arrays."""
        for array in self._arrays.values():
            if array.elements:
                with Buffer._of(array.elements) as after, Buffer._of(array.changed) as changed:
                    write_back(array.source, after.tolist(), changed.tobytes())
