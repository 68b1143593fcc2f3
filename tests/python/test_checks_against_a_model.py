"""Seeded tables of accesses and barriers, judged by a model that compares every two accesses.

The model has a vector clock for each thread. A table is correct but for its last step, which has
one bug. KERNPORT_RANDOM_SEEDS=1000:1200 tries other seeds.
"""

import dataclasses
import os
import random

import numpy as np
import pytest
from planted_bugs import findings_of, library

import kernport as kp

SEEDS = range(*map(int, os.environ.get("KERNPORT_RANDOM_SEEDS", "0:150").split(":")))
BYTES = 4096  # of global memory, and of each block's shared memory
SHAPES = [(1, 2), (1, 64), (1, 100), (1, 160), (2, 64), (3, 33), (4, 32), (9, 6), (40, 1), (2, 96)]
ACTIONS = {
    "read": 8,
    "write": 6,
    "atomic": 2,
    "block_barrier": 1,
    "warp_barrier": 2,
    "hand_over": 1,
}


@dataclasses.dataclass
class Access:
    """One step's accesses. Each array has an element for each thread that takes part."""

    number: int
    action: str
    size: int
    threads: np.ndarray
    starts: np.ndarray
    """Addresses in one space: global memory, and then each block's shared memory."""


class Model:
    def __init__(self, grid, block, cleared):
        self.block = block
        self.blocks, self.threads = np.divmod(np.arange(grid * block), block)
        # Thread i comes after the steps of thread j whose numbers are below heard[i, j].
        self.heard = np.zeros((grid * block, grid * block), int)
        self.written = np.full((grid + 1) * BYTES, cleared)
        self.steps, self.accesses = [], []

    def taking_part(self, step):
        b, t = self.blocks, self.threads
        in_blocks = (step["first_block"] <= b) & (b <= step["last_block"])
        return np.flatnonzero(in_blocks & (step["first_thread"] <= t) & (t <= step["last_thread"]))

    def bugs_of(self, step):
        """The kinds that the step would add, with None for one that is open to argument."""
        if step["action"] not in ("read", "write", "atomic"):
            return set(), None
        ids = self.taking_part(step)
        b, t, size = self.blocks[ids], self.threads[ids], step["size"]
        starts = size * (
            step["base"] + b * step["block_stride"] + (t ^ step["flip"]) * step["stride"]
        )
        inside = (starts >= 0) & (starts < BYTES)
        starts += step["in_shared"] * (b + 1) * BYTES
        new = Access(len(self.steps), step["action"], size, ids[inside], starts[inside])
        bugs = set() if inside.all() else {"out-of-bounds"}
        for old in [*self.accesses, new]:
            bugs |= self.races(old, new)
        if new.action != "write" and not self.written[new.starts[:, None] + range(size)].all():
            bugs.add("uninitialized" if new.action == "read" else None)
        return bugs, new

    def races(self, old, new):
        if old.action == new.action != "write":
            return set()
        gaps = new.starts[:, None] - old.starts
        rows, columns = np.nonzero((-new.size < gaps) & (gaps < old.size))
        later, earlier = new.threads[rows], old.threads[columns]
        unordered = (later != earlier) & (self.heard[later, earlier] <= old.number)
        differ = (later - earlier + 37 * (new.number - old.number)) % 256 != 0
        if (unordered & (differ | (old.action != new.action))).any():
            return {"race"}
        return {None} if unordered.any() else set()

    def tell(self, speakers, listeners):
        self.heard[speakers, speakers] = len(self.steps)
        self.heard[listeners] = np.maximum(self.heard[listeners], self.heard[speakers].max(0))

    def add(self, step, access):
        ids = self.taking_part(step)
        if access:
            self.accesses.append(access)
            self.written[access.starts[:, None] + range(access.size)] |= access.action == "write"
        elif step["action"] == "hand_over":
            self.tell([step["base"]], ids)
        else:
            groups = self.blocks[ids] * self.block + self.threads[ids] // step["size"]
            for group in set(groups):
                self.tell(ids[groups == group], ids[groups == group])
        self.steps.append(step)


def random_step(dice, grid, block, sizes):
    def part(count):
        one, other = dice.randrange(count), dice.randrange(count)
        return dice.choice([(0, count - 1), (one, one), sorted([one, other])])

    (action,) = dice.choices(list(ACTIONS), ACTIONS.values())
    size, blocks, threads = 4 if action == "atomic" else dice.choice(sizes), part(grid), part(block)
    stride = dice.choice([1, 1, 1, 1, 0, 2, 3, 8, -1])
    base = dice.choice([0, 0, 0, 0, 1, 32, block]) + (block - 1) * (stride < 0)
    if action == "block_barrier":
        size, threads = block, (0, block - 1)
    elif action == "warp_barrier":
        size = dice.choice([2, 8, 32, 32])
        threads = threads[0] // size * size, threads[1] | size - 1
    elif action == "hand_over":
        base = dice.randrange(grid * block)
    elif dice.random() < 0.02:
        base = BYTES // size - threads[1]
    return {
        "action": action,
        "in_shared": dice.randrange(2),
        "size": size,
        **dict(zip(("first_block", "last_block"), blocks, strict=True)),
        **dict(zip(("first_thread", "last_thread"), threads, strict=True)),
        "base": base,
        "block_stride": dice.choice([block, block, 0]),
        "stride": stride,
        "flip": dice.choice([0, 0, 0, 1, 4, 31, 32]),
    }


@pytest.mark.parametrize("seed", SEEDS)
def test_the_checker_agrees_with_the_model(seed):
    dice = random.Random(seed)
    (grid, block), cleared = dice.choice(SHAPES), dice.random() < 0.7
    sizes = dice.choice([[4], [4], [1], [2], [8], [1, 2, 4, 8]])
    model, length = Model(grid, block, cleared), dice.randrange(2, 30)
    while True:
        bugs, access = model.bugs_of(step := random_step(dice, grid, block, sizes))
        if len(model.steps) < length and not bugs:
            model.add(step, access)
        elif len(model.steps) == length and len(bugs) == 1 and None not in bugs:
            break

    lib = library("scripted")
    steps = kp.array([*model.steps, step], lib.types["Step"])
    memory = (kp.zeros if cleared else kp.empty)(3 * BYTES, "uint8")[BYTES : 2 * BYTES]
    rest = memory, kp.zeros(length + 1, "int32"), kp.zeros(grid * block, "uint32"), cleared
    for count, expected in (length, set()), (length + 1, bugs):
        findings = findings_of(lib.scripted.check, steps, count, *rest, grid=grid, block=block)
        assert {finding["kind"] for finding in findings} == expected, (findings, steps.tolist())
