"""What the tests of a check's routes share."""

import pytest
from support import KERNELS

import kernport as kp

SOURCE = KERNELS / "checked.cu"
KINDS = ["out-of-bounds", "misaligned", "const-write", "race", "uninitialized", "sync"]
PUT = "__global__ void put(int* out, int index) { out[index] = 7; }"


def error_of(call, *arguments, **named):
    with pytest.raises(kp.CheckError) as caught:
        call(*arguments, **named)
    return caught.value


def found(call, *arguments, **named):
    """The kind, what, index and length of the call's one finding."""
    (finding,) = error_of(call, *arguments, **named).findings
    return tuple(finding[key] for key in ("kind", "what", "index", "length"))


def line_with(text):
    return next(n for n, line in enumerate(SOURCE.read_text().splitlines(), 1) if text in line)


def unwritten(probe, buffer):
    """The elements that count as unwritten. `probe` launches branch_on, or checks it."""
    flat, indices = buffer.reshape(buffer.size), []
    for index in range(buffer.size):
        try:
            probe(flat, index, [0], threads=1)
        except kp.CheckError as error:
            assert [finding["kind"] for finding in error.findings] == ["uninitialized"]  # noqa: PT017
            indices.append(index)
    return indices
