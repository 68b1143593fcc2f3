"""kp_launch_options, as bytes."""

from __future__ import annotations

import struct
from collections.abc import Sequence

from ._native import refusal
from ._values import read_sizes

Extent = int | Sequence[int] | None

_OPTIONS = struct.Struct("=Q4q4q4qqQQ4q")
SIZE = _OPTIONS.size
_AS_FOUND = 2


def extent_of(extent: Extent, name: str) -> tuple[int, ...]:
    """Return the fields of a kp_extent."""
    if extent is None:
        return (0, 0, 0, 0)
    sizes = read_sizes(extent, name)
    if not sizes:
        raise refusal("no sizes", name)
    return (len(sizes), *sizes, 0, 0)[:4]


def pack(
    stream: int,
    threads: Extent = None,
    grid: Extent = None,
    block: Extent = None,
    shared: int | None = None,
    *,
    cooperative: bool = False,
    cluster: Extent = None,
) -> bytes:
    """Pack any options. The loader judges them."""
    (shared_bytes,) = read_sizes([0 if shared is None else shared], "shared")
    sizes = (*extent_of(threads, "threads"), *extent_of(grid, "grid"), *extent_of(block, "block"))
    if not isinstance(cooperative, bool):
        raise refusal("kind", "cooperative", "a bool", repr(cooperative))
    return _OPTIONS.pack(
        SIZE, *sizes, shared_bytes, stream, cooperative | _AS_FOUND, *extent_of(cluster, "cluster")
    )
