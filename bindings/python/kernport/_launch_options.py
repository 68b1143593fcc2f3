"""kp_launch_options, as bytes."""

from __future__ import annotations

import struct
from collections.abc import Sequence

from ._device import Stream
from ._errors import ArgumentError
from ._values import read_sizes

Extent = int | Sequence[int] | None

_OPTIONS = struct.Struct("=Q4q4q4qqQQ")
SIZE = _OPTIONS.size

# The same struct for the usual launches, with zeros in the fields that they leave out.
THREADS_FORMAT = "Qqq16x32x32x24x"
GRID_FORMAT = "Q32xqq16xqq16x24x"


def _extent(extent: Extent, name: str) -> tuple[int, ...]:
    if extent is None:
        return (0, 0, 0, 0)
    sizes = read_sizes(extent, name)
    if not sizes:
        raise ArgumentError(f"{name} is empty")
    return (len(sizes), *sizes, 0, 0)[:4]


def pack(
    threads: Extent,
    grid: Extent,
    block: Extent,
    shared: int | None,
    *,
    cooperative: bool = False,
    stream: Stream | None = None,
) -> bytes:
    """Pack any options. The loader judges them."""
    (shared_bytes,) = read_sizes([0 if shared is None else shared], "shared")
    extents = (*_extent(threads, "threads"), *_extent(grid, "grid"), *_extent(block, "block"))
    if not isinstance(cooperative, bool):
        raise ArgumentError(f"cooperative needs a bool, got {cooperative!r}")
    if stream is not None and not isinstance(stream, Stream):
        raise ArgumentError(
            f"stream needs a Stream, got {stream!r}. A parameter of that name goes by position."
        )
    return _OPTIONS.pack(SIZE, *extents, shared_bytes, stream._handle if stream else 0, cooperative)
