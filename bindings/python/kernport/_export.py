"""Buffers as other libraries take them, with no copy."""

from __future__ import annotations

from typing import Any

from . import _capsules, _native
from ._buffer_base import BufferBase
from ._device import Stream, device
from ._errors import ArgumentError
from ._values import is_integer

_UNORDERED, _COPIED, _AS_CUDA = 512, 1024, 2048
_LETTERS = {"bool": "b", "int": "i", "uint": "u", "float": "f", "complex": "c"}


def dlpack_device(buffer: BufferBase) -> tuple[int, int]:
    """Return DLPack's type and number for its device.

    Pinned and managed memory count as the GPU's: PyTorch takes neither of DLPack's types for them,
    and CuPy only one.
    """
    if buffer.device.kind == "cpu":
        return _capsules.CPU, 0
    return _capsules.CUDA, buffer.device.index


def _exact_place(buffer: BufferBase) -> tuple[int, int]:
    """Return DLPack's type and number for where its memory is."""
    if buffer.device.kind == "cpu" or buffer.memory == "device":
        return dlpack_device(buffer)
    return _capsules.CUDA_HOST if buffer.memory == "pinned" else _capsules.CUDA_MANAGED, 0


def _copy_to(buffer: BufferBase, place: tuple[int, int]) -> BufferBase:
    if place == _exact_place(buffer):
        there, memory = buffer.device, buffer.memory
    elif place[0] in (_capsules.CPU, _capsules.CUDA):
        there, memory = device("cpu" if place[0] == _capsules.CPU else f"cuda:{place[1]}"), "device"
    else:
        raise BufferError(f"cannot copy a buffer to DLPack's device {place}")
    with there:
        copy = BufferBase._allocate(buffer.shape, buffer._dtype, memory, 0)
        _native.buffer_copy(copy._handle, buffer._handle)
    return copy


def capsule(
    buffer: BufferBase,
    stream: int | None,
    max_version: tuple[int, int] | None,
    dl_device: tuple[int, int] | None,
    copy: bool | None,
) -> object:
    """Do what the array API standard asks of `__dlpack__`."""
    flags = _capsules.VERSIONED if max_version and max_version[0] >= 1 else 0
    # A consumer on a GPU names its stream. One that names none, as NumPy, may be on the host.
    own = _exact_place(buffer), dlpack_device(buffer)
    place = (dl_device[0], dl_device[1]) if dl_device else own[stream is not None]
    if copy or place not in own:
        if copy is False:
            raise BufferError(f"the buffer is on DLPack's device {own[1]}, not {dl_device}")
        buffer, flags = _copy_to(buffer, place), flags | _COPIED
    if place[0] == _capsules.CUDA:
        flags |= _AS_CUDA

    consumer = None
    if stream == -1:
        flags |= _UNORDERED
    elif stream is not None:
        if place[0] == _capsules.CPU or not is_integer(stream) or not 0 < stream < 2**64:
            raise ArgumentError(f"DLPack allows no stream of {stream!r} for {buffer.device.id}")
        consumer = Stream._around(stream, buffer.device, None)
    elif place[0] == _capsules.CUDA:
        consumer = buffer.device.default_stream
    try:
        _capsules.require_c_api()
        tensor = _native.buffer_to_dlpack(
            buffer._handle, flags, consumer._handle if consumer else 0
        )
    except ArgumentError as error:
        raise BufferError(str(error)) from None
    return _capsules.make(tensor, flags)


def cuda_array_interface(buffer: BufferBase) -> dict[str, Any]:
    """Describe it by version 3. Some consumers ignore a stream, so this waits for its work."""
    shape, element = buffer.shape, buffer._dtype._description
    while "element" in element and element["kind"] in ("array", "enum"):
        if element["kind"] == "array":
            shape += (element["size"] // element["element"]["size"],)
        element = element["element"]
    if buffer.device.kind != "cuda" or element["kind"] not in _LETTERS:
        raise AttributeError(f"{buffer!r} on {buffer.device.id} has no __cuda_array_interface__")
    buffer.synchronize()
    if buffer.memory == "pinned" and buffer.nbytes:
        # Its address alone is taken to be for the host. An export says that kernels may use it.
        capsule(buffer.reshape(-1).view("uint8"), -1, (1, 0), None, None)
    return {
        "version": 3,
        "shape": shape,
        "typestr": f"{'<' if element['size'] > 1 else '|'}{_LETTERS[element['kind']]}{element['size']}",
        "data": (buffer.address, buffer.read_only),
        "strides": None,
        "stream": None,
    }


class HostBytes:
    """Memory that the host can reach, for NumPy. A view of its own keeps it from being freed."""

    def __init__(self, buffer: BufferBase) -> None:
        if _exact_place(buffer)[0] == _capsules.CUDA:
            raise ArgumentError("the host cannot reach a GPU's memory. Copy it, or make it pinned.")
        buffer.synchronize()
        self._view = buffer.reshape(-1)
        self.__array_interface__ = {
            "version": 3,
            "shape": (buffer.nbytes,),
            "typestr": "|u1",
            "data": (buffer.address, buffer.read_only),
        }
