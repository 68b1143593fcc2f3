"""Statements that go through arrays in even steps, for which the CPU device has shortcuts."""

import numpy as np

from random_kernels.expressions import UNSIGNED, Expression, applied, constant, named
from random_kernels.memory import Access, dtype_of, mix_in, some_space
from random_kernels.model import WORDS, unsigned
from random_kernels.statements import sequence


def stream_kinds(place):
    return [sum_row, fuse, fuse] * 2 + [combine] * 8 * (place.cell >= 4)


def combine(place):
    """Store what one operation makes of two cells, which the CPU device may do in place."""
    space, bits = some_space(place), min(64, place.cell * 8)
    zero, one, own = constant(0, 32), constant(1, 32), named("TID")
    a, b, to = (
        Access(UNSIGNED[bits], 1, space, own, place.random.choice([zero, one]), zero)
        for _ in range(3)
    )
    other = place.random.choice([b.value, place.make.number(bits, 1)])
    mark, function = place.random.choice([("^", np.bitwise_xor), ("|", np.bitwise_or)])
    value = applied(f"({a.value} {mark} {other})", function, bits, a.value, other)
    return sequence([b.write(place.make.number(64, 1)), to.write(value), a.read(place)])


def regular_index(place, strides):
    """Give an index that steps evenly from a thread to the next."""
    by = named(place.random.choice(["TID", "TID", "threadIdx.x", "threadIdx.y", "LANE"]))
    stride, start = place.random.choice(strides), place.make_for_block.below(16)
    text = f"({by} * {stride} + {start})"
    return applied(text, lambda x, first: x * np.uint64(stride) + first, 32, by, start)


def sum_row(place):
    """Go through a row of the thread's own, a byte or two at a time."""
    element, length = place.random.choice(["u8", "s8", "u16", "s16"]), place.random.randrange(2, 20)
    start = regular_index(place, [1, 4, 8, 15])

    def summed(frame):
        row, at = frame.launch.data.view(dtype_of(element)), start.value(frame).astype(int)
        return sum(unsigned(row[at + i]) * np.uint64(i + 1) for i in range(length))

    return mix_in(place, Expression(f"sum_row(({element}*)g.data + {start}, {length})", summed))


def fuse(place):
    """The floats that follow the input are small whole numbers, so nothing is rounded."""
    a, b = (regular_index(place, [0, 1, 1, 1, 2]) for _ in range(2))
    addend = place.make.below(64)

    def fused(frame):
        reals = frame.launch.data[WORDS:].view(np.float32)
        return unsigned(reals[a.value(frame)] * reals[b.value(frame)] + addend.value(frame))

    return mix_in(place, Expression(f"u32(fmaf(REALS[{a}], REALS[{b}], {addend}))", fused))
