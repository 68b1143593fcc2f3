"""What a PyTorch tensor needs beyond DLPack: its lazy sign, its device and its version counter."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Callable, Iterable
from typing import Any

from ._errors import ArgumentError
from ._numpy import is_from
from ._values import StreamOwner

_untraced: dict[object, Callable[..., Any]] = {}
recorded: dict[int, list[object]] = {}
"""By the handle of a graph's recorder, the tensors that the graph writes."""


def untraced(function: Callable[..., Any]) -> Callable[..., Any]:
    """Keep torch.compile, which cannot follow ctypes, out of the function and all that it calls."""
    if "torch._dynamo" not in sys.modules:
        return function
    if function not in _untraced:
        _untraced[function] = sys.modules["torch"].compiler.disable(function)
    return _untraced[function]


def is_tensor(value: object) -> bool:
    """Tell whether this is a PyTorch tensor."""
    return is_from(value, "torch", "Tensor")


def exportable(tensor: Any) -> object:  # noqa: ANN401
    """Return the tensor in a form whose __dlpack__ works, and whose memory holds its values."""
    if tensor.is_neg() or tensor.is_conj():
        bit, remedy = ("negative", "neg") if tensor.is_neg() else ("conjugate", "conj")
        raise ArgumentError(
            f"the tensor has the {bit} bit set, so its memory does not hold its values. "
            f"Pass tensor.resolve_{remedy}()."
        )
    return tensor.detach() if tensor.requires_grad else tensor


def on_its_gpu(array: Any) -> contextlib.AbstractContextManager[object]:  # noqa: ANN401
    """Make a tensor's GPU PyTorch's current one, as its __dlpack__ demands."""
    if is_tensor(array) and array.is_cuda:
        scope: contextlib.AbstractContextManager[object] = sys.modules["torch"].cuda.device(
            array.device
        )
        return scope
    return contextlib.nullcontext()


def note_written(tensors: Iterable[object], stream: StreamOwner | None = None) -> None:
    """Increment their versions: now, or whenever the graph runs that `stream` records."""
    if stream and stream._handle in recorded:
        recorded[stream._handle].extend(tensors)
        return
    for tensor in tensors:
        sys.modules["torch"].autograd.graph.increment_version(tensor)
