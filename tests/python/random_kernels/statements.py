"""Statements. The model of one takes the threads that reach it, and gives those that pass it."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from random_kernels.expressions import OF_BLOCK, OF_THREAD, Expressions, cut

VARIABLES = {32: ["a", "b", "c", "d"], 64: ["v", "w"]}


@dataclass
class Statement:
    text: str
    run: Callable  # of a frame and its active threads

    def __str__(self):
        return self.text


def plain(text, effect):
    def run(frame, active):
        effect(frame, active)
        return active

    return Statement(text, run)


def assignment(name, text, value):
    return plain(text, lambda f, active: f.assign(name, value(f, active), active))


def sequence(parts):
    def run(frame, active):
        for part in parts:
            if active.any():
                active = part.run(frame, active)
        return active

    return Statement("{\n" + "\n".join(map(str, parts)) + "\n}", run)


def branch(text, test, then, otherwise):
    def run(frame, active):
        holds = test.value(frame)
        return then.run(frame, active & holds) | otherwise.run(frame, active & ~holds)

    return Statement(f"if ({text}) {then} else {otherwise}", run)


@dataclass(frozen=True)
class Place:
    """Where a statement is, which decides what it may do."""

    random: object
    cell: int  # the bytes of each cell that a thread owns
    kinds: tuple  # each gives what may make a statement at a place
    leave: Statement | None  # returns
    whole_block: bool  # whether all the block's threads that have not ended come here
    mask: str | None  # the lanes that do, if that is known
    in_loop: bool = False  # of which each thread may take its own number of turns
    counters: tuple = ()
    block_counters: tuple = ()
    depth: int = 0

    @property
    def make(self):
        narrow = [*OF_BLOCK[:4], *OF_THREAD, *VARIABLES[32] * 3, *self.counters * 2]
        return Expressions(self.random, {32: narrow, 64: ["g.p1", *VARIABLES[64] * 2]})

    @property
    def make_for_block(self):
        return Expressions(self.random, {32: [*OF_BLOCK, *self.block_counters], 64: ["g.p1"]})

    def target(self):
        bits = self.random.choice([32, 32, 64])
        return self.random.choice(VARIABLES[bits]), bits

    def inside(self, **changes):
        return replace(self, depth=self.depth + 1, **changes)

    def diverged(self, **changes):
        return self.inside(whole_block=False, mask=None, **changes)

    def block(self, most=3):
        return sequence([self.statement() for _ in range(self.random.randint(most // 2, most))])

    def statement(self):
        kinds = [assign] * 5 + [kind for allowed in self.kinds for kind in allowed(self)]
        return self.random.choice(kinds)(self)


def assign(place):
    name, bits = place.target()
    value = place.make.number(bits, place.random.randrange(4))
    if place.random.random() < 0.5:
        return assignment(name, f"{name} = {value};", lambda f, _: value.value(f))
    text = f"{name} += {value};"
    return assignment(name, text, lambda f, _: cut(f.values[name] + value.value(f), bits))
