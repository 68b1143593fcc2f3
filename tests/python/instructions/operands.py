"""Rows of operands: every pair of edge values, and then random ones that find hard roundings."""

import functools
import zlib

import numpy as np

from .form import ROWS, bits_of

# The bits of the exponent and of the fraction.
FLOATS = {"f16": (5, 10), "bf16": (8, 7), "f32": (8, 23), "f64": (11, 52)}
COUNTS = [0, 1, 2, 3, 4, 7, 8, 15, 16, 17, 24, 31, 32, 33, 63, 64, 65, 255, 256, 257, 2**31, -1]


def noise(*seed):
    """SplitMix64, because NumPy's generators may change between its versions."""
    x = np.arange(ROWS, dtype=np.uint64) + np.uint64(zlib.crc32(repr(seed).encode()) << 20)
    x *= np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        x = (x ^ x >> np.uint64(shift)) * np.uint64(factor)
    return x ^ x >> np.uint64(31)


def below(limit, *seed):
    return noise(*seed) % np.uint64(limit)


def words(numbers):
    return np.array([number % 2**64 for number in numbers], np.uint64)


def ones(count):
    return (np.uint64(1) << count) - np.uint64(1)


def with_plain_end(numbers, bits, *seed):
    """Make some of the lowest bits all zeros or all ones, which gives ties and exact results."""
    end = ones(below(bits + 1, "end", *seed).clip(0, 63))
    return np.choose(
        below(4, "how", *seed).astype(int), [numbers, numbers | end, *[numbers & ~end] * 2]
    )


def integer_edges(bits):
    powers = sorted({2**n for n in (7, 8, 15, 16, 23, 24, 31, 32, 53, 63) if n < bits})
    near = [power + step for power in powers for step in (-1, 0)]
    return [0, 1, 2, 3, -1, -2, -3, *near, *(-power - 1 for power in powers), -128, 1 - powers[-1]]


def random_integers(bits, *seed):
    numbers = with_plain_end(noise(*seed), 64, *seed) >> np.uint64(64 - bits)
    numbers >>= below(bits, "size", *seed) * below(2, "small", *seed)
    return np.where(below(4, "sign", *seed) == 0, -numbers, numbers)


def float_edges(exponent, fraction):
    unit, bias = 1 << fraction, (1 << exponent - 1) - 1
    one, infinity, sign = bias * unit, (2 * bias + 1) * unit, unit << exponent
    either = [0, 1, unit - 1, unit, one - unit, one, one + unit // 2, infinity - 1, infinity]
    either += [min(one + n * unit, infinity - unit) for n in (15, 31, 63)]
    either += [infinity + unit // 2 + 5, infinity + 3]  # a quiet and a signalling NaN
    positive = [unit + 1, 2 * unit - 1, one - unit - 1, one - 2, one - 1, one + 1, one + unit]
    positive += [one + unit + unit // 4, infinity - 2 * unit, infinity - unit, sign - 1]
    return [*either, *(sign + number for number in either), *positive]


def float_limits(exponent, fraction):
    """Numbers around the limits of the integers and of the other floats."""
    unit, bias = 1 << fraction, (1 << exponent - 1) - 1
    powers = [-149, -133, -126, -24, -14, 7, 8, 15, 16, 23, 31, 32, 52, 63, 64, 126, 128]
    # Each power of two, and the ties just under it in bfloat16, half and float.
    ties = [0, *(unit >> digits for digits in (8, 11, 24) if digits < fraction)]
    near = [(bias + p) * unit - tie for p in powers if -bias < p <= bias + 1 for tie in ties]
    return [sign + x + step for sign in (0, unit << exponent) for x in near for step in (-1, 0, 1)]


def random_floats(exponent, fraction, *seed):
    bias = (1 << exponent - 1) - 1
    # Anywhere; near 1; where integers and halves are; tiny; and where products underflow.
    ranges = [(0, 2 * bias + 1), (bias - 3, 7), (bias - 12, 25), (bias - 27, 94), (0, 4)]
    ranges += [(bias // 2 - 3, 6), (bias - 127, 4) if bias > 127 else (bias - 1, 2)]
    choices = [np.uint64(max(low, 0)) + below(count, low, *seed) for low, count in ranges]
    # The operands of a row are from the same range, but for one row in four.
    which = np.where(below(4, "mixed") == 0, below(len(ranges), *seed), below(len(ranges), "range"))
    power = np.choose(which.astype(int), choices) % np.uint64(2 * bias + 1)
    digits = with_plain_end(noise("digits", *seed), fraction, *seed) & ones(np.uint64(fraction))
    return (below(2, "sign", *seed) << np.uint64(exponent) | power) << np.uint64(fraction) | digits


def column(kind, position):
    """Beside PTX's types, there are these kinds:

    count: a shift or a position, often out of range. lane: 0 to 31. offset: -33 to 33.
    few32, few64: one of a few numbers. run_pred: a predicate that whole warps and blocks share.
    """
    row = np.arange(ROWS, dtype=np.uint64)
    if kind.endswith("x2"):
        return column(kind[:-2], position) | np.roll(column(kind[:-2], position), 777) << np.uint64(
            16
        )
    if kind in ("pred", "lane"):
        return below(2 if kind == "pred" else 32, kind, position)
    if kind == "offset":
        return (below(67, kind) >> below(4, "near")) * words([1, -1])[below(2, "back")]
    if kind in ("run_pred", "few32", "few64"):
        # Some blocks are all alike, some differ in a few threads, and some everywhere.
        differs = below(64, kind) < words([0, 0, 1, 64])[row // 128 % 4]
        choice = np.where(differs, below(4, kind, position), row // 128) % 4
        return choice % 2 if kind == "run_pred" else words([0, 7, 2**32, -1])[choice]
    if kind == "count":
        edges, rest = COUNTS, below(70, kind, position) >> below(2, "small", position)
    elif kind in FLOATS:
        edges, rest = float_edges(*FLOATS[kind]), random_floats(*FLOATS[kind], kind, position)
        if position == 0:
            limits = words(float_limits(*FLOATS[kind]))
            rest[-len(limits) :] = limits
    else:
        edges, rest = integer_edges(bits_of(kind)), random_integers(bits_of(kind), position)
    assert len(edges) <= 40
    index = [row % 40, row // 40 + row % 40, below(40, position), below(40, position)][position]
    chosen = words(edges)[index % 40 % len(edges)]
    return np.where(row < 40 * 40, chosen, rest) & np.uint64(2 ** bits_of(kind) - 1)


@functools.cache
def columns(kinds):
    return np.stack([column(kind, position) for position, kind in enumerate(kinds)])
