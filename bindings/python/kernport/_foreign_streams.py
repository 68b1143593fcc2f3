"""Other libraries' streams."""

from __future__ import annotations

from typing import Any

PER_THREAD = 2  # cudaStreamPerThread


def native_of(foreign: Any) -> tuple[int, int | None] | None:  # noqa: ANN401
    """Return another library's cudaStream_t, and its GPU's index where that is known."""
    if hasattr(foreign, "cuda_stream"):  # PyTorch
        return foreign.cuda_stream, foreign.device.index
    if hasattr(foreign, "ptr") and hasattr(foreign, "wait_event"):  # CuPy
        return foreign.ptr, foreign.device_id if foreign.device_id >= 0 else None
    if hasattr(foreign, "__cuda_stream__"):
        return foreign.__cuda_stream__()[1], None
    return None
