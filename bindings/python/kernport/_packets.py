"""kp_packet, as bytes."""

from __future__ import annotations

import struct

GRID, THREADS, OPTIONS = range(3)

# The first four fields, which never change for one kind of call; then stream, grid and block. The
# codes for long are 64 bits here, and struct converts them faster than those for long long.
FORMAT = "32sLll"


def head(handle: int, count: int = 0, flags: int = GRID, arrays: int = 0) -> bytes:
    """Return the first four fields."""
    return struct.pack("4L", handle, count, arrays, flags)
