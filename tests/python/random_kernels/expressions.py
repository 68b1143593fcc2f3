"""Unsigned expressions of 32 or 64 bits, most of them linear in the thread's index."""

import operator
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from random_kernels.model import WORDS, unsigned

UNSIGNED = {8: "u8", 16: "u16", 32: "u32", 64: "u64"}
SIGNED = {8: "s8", 16: "s16", 32: "s32", 64: "s64"}
OF_BLOCK = ["BLOCK", "SIZE", "g.p0", "blockIdx.x", "blockIdx.y", "blockIdx.z", "blockDim.x"]
OF_THREAD = [
    "GID",
    "GID",
    "TID",
    "LANE",
    "threadIdx.x",
    "threadIdx.x",
    "threadIdx.y",
    "threadIdx.z",
]
LINEAR = {"+": operator.add, "-": operator.sub}
OTHERS = {"*": operator.mul, "&": operator.and_, "|": operator.or_, "^": operator.xor}
COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
COMPARISONS |= {"==": operator.eq, "!=": operator.ne}


@dataclass
class Expression:
    text: str
    value: Callable  # of a frame

    def __str__(self):
        return self.text


def cut(values, bits):
    return unsigned(values) & np.uint64(2**bits - 1)


def signed(values, bits):
    return (values << np.uint64(64 - bits)).astype(np.int64) >> (64 - bits)


def edge(random, bits):
    """Give a number that is small, or close to where a sum wraps or changes its sign."""
    edges = [0, 0, 0, 2**31, 2**32, 2 ** (bits - 1), 2**bits]
    return (random.choice(edges) + random.randint(-1, 1) * random.randrange(90)) % 2**bits


def constant(number, bits):
    return Expression(f"{UNSIGNED[bits]}({number}ull)", lambda f: f.launch.spread(number))


def named(name):
    return Expression(name, lambda f: f.values[name])


def applied(text, function, bits, *inputs):
    return Expression(text, lambda f: cut(function(*(each.value(f) for each in inputs)), bits))


class Expressions:
    """Makes them from the names that it is given for each width."""

    def __init__(self, random, names):
        self.random = random
        self.names = names

    def number(self, bits, depth=3):
        if depth == 0 or self.random.random() < 0.15:
            return self.leaf(bits)
        kinds = [self.sum] * 4 + [self.scaled, self.converted] * 3
        kinds += [self.combined, self.divided, self.chosen, self.loaded]
        return self.random.choice(kinds)(bits, depth - 1)

    def below(self, limit):
        inner = self.number(32, 2)
        return applied(f"({inner} % {limit}u)", lambda a: a % np.uint64(limit), 32, inner)

    def condition(self, depth=2):
        random = self.random
        if depth > 0 and random.random() < 0.2:
            a, b = self.condition(depth - 1), self.condition(depth - 1)
            mark, function = random.choice([("&&", np.logical_and), ("||", np.logical_or)])
            return Expression(f"({a} {mark} {b})", lambda f: function(a.value(f), b.value(f)))
        bits = random.choice([32, 32, 64])
        a, b = self.number(bits, depth), self.number(bits, random.randrange(2))
        if random.random() < 0.4:
            limit = random.choice([2, 3, 7, 32, 64])
            bits, a, b = 32, self.below(limit), constant(random.randrange(limit), 32)
        mark, function = random.choice(list(COMPARISONS.items()))
        if random.random() < 0.5:
            return Expression(f"({a} {mark} {b})", lambda f: function(a.value(f), b.value(f)))
        return Expression(
            f"({SIGNED[bits]}({a}) {mark} {SIGNED[bits]}({b}))",
            lambda f: function(signed(a.value(f), bits), signed(b.value(f), bits)),
        )

    def leaf(self, bits):
        if self.random.random() < 0.2:
            return constant(edge(self.random, bits), bits)
        if bits == 64 and self.random.random() < 0.4:
            return self.converted(64, 0)
        return named(self.random.choice(self.names[bits]))

    def sum(self, bits, depth, operators=LINEAR):
        mark, function = self.random.choice(list(operators.items()))
        a, b = self.number(bits, depth), self.number(bits, depth)
        return applied(f"({a} {mark} {b})", function, bits, a, b)

    def combined(self, bits, depth):
        return self.sum(bits, depth, OTHERS)

    def scaled(self, bits, depth):
        factors = [2, 3, 4, 2**bits - 1, 2 ** self.random.randrange(bits), edge(self.random, bits)]
        a, b = self.number(bits, depth), constant(self.random.choice(factors), bits)
        return applied(f"({a} * {b})", operator.mul, bits, a, b)

    def converted(self, bits, depth):
        a = self.number(96 - bits, depth)
        through = self.random.choice([32] * 6 + [8, 16])
        types, function = self.random.choice([(UNSIGNED, cut), (SIGNED, signed)])
        text = f"{UNSIGNED[bits]}({types[through]}({a}))"
        return applied(text, lambda x: function(x, through), bits, a)

    def divided(self, bits, depth):
        a, shift = self.number(bits, depth), self.random.choice([1, 2, 5, 6, bits - 1])
        divisor = self.random.choice([2, 3, 32, 100])
        as_signed = f"{UNSIGNED[bits]}({SIGNED[bits]}({a})"
        text, function = self.random.choice(
            [
                (f"({a} >> {shift})", lambda x: x >> np.uint64(shift)),
                (f"({a} / {divisor})", lambda x: x // np.uint64(divisor)),
                (f"{as_signed} >> {shift})", lambda x: signed(x, bits) >> shift),
                (f"{as_signed} % {divisor})", lambda x: np.fmod(signed(x, bits), divisor)),
            ]
        )
        return applied(text, function, bits, a)

    def chosen(self, bits, depth):
        a, b = self.number(bits, depth), self.number(bits, depth)
        if self.random.random() < 0.3:
            return applied(f"min({a}, {b})", np.minimum, bits, a, b)
        test = self.condition(min(depth, 1))
        return applied(f"({test} ? {a} : {b})", np.where, bits, test, a, b)

    def loaded(self, bits, depth):
        index = self.number(self.random.choice([32, 64]), min(depth, 1))
        types, kind = self.random.choice([(UNSIGNED, "u"), (SIGNED, "i")])
        width = self.random.choice([8, 16, 32, 32, 64])

        def value(frame):
            at, elements = index.value(frame), frame.launch.data.view(f"{kind}{width // 8}")
            return cut(np.where(at < WORDS, unsigned(elements[at % np.uint64(WORDS)]), 1), bits)

        return Expression(f"{UNSIGNED[bits]}(load<{types[width]}>(g.data, {index}))", value)
