"""The state of a launch, in which each value is an array over all the threads of the grid."""

import math
from dataclasses import dataclass, field

import numpy as np

WORDS = 4096  # of the input
BIN_ROWS, BINS_IN_ROW = 8, 4
SPACES = ["local", "shared", "global"]
CELLS = 2  # that a thread has in each of those
ROWS = 4  # of the output, which each have a word for each thread


def unsigned(values):
    return np.asarray(values).astype(np.uint64)


class Launch:
    def __init__(self, grid, block, cell, data, p0, p1):
        self.size = math.prod(block)
        self.total = self.size * math.prod(grid)
        self.data = data
        self.gid = np.arange(self.total)
        self.tid = self.gid % self.size
        self.block = self.gid // self.size
        self.lane = self.tid % 32
        self.out = np.zeros(ROWS * self.total, np.uint64)
        self.bins = np.zeros((1, BIN_ROWS, BINS_IN_ROW), np.uint64)
        self.block_bins = self.bins.repeat(math.prod(grid), axis=0)
        self.cells = np.zeros((len(SPACES), self.total, CELLS, cell), np.uint8)

        known = {"GID": self.gid, "TID": self.tid, "LANE": self.lane, "BLOCK": self.block}
        known |= {"SIZE": self.size, "g.p0": p0, "g.p1": p1}
        for index, dimension, linear, shape in (
            ("threadIdx", "blockDim", self.tid, block),
            ("blockIdx", "gridDim", self.block, grid),
        ):
            parts = np.unravel_index(linear, shape, order="F")
            for axis, part, length in zip("xyz", parts, shape, strict=True):
                known |= {f"{index}.{axis}": part, f"{dimension}.{axis}": length}
        self.known = {name: self.spread(value) for name, value in known.items()}

    def spread(self, value):
        return np.full(self.total, value, np.uint64)

    def ballot(self, chosen):
        first = self.lane == 0
        bits = unsigned(chosen) << unsigned(self.lane)
        return np.bitwise_or.reduceat(bits, np.flatnonzero(first))[np.cumsum(first) - 1]

    def count_in_block(self, chosen):
        return unsigned(np.bincount(self.block, chosen))[self.block]

    def from_lane(self, values, lanes):
        """Give any value for a lane that the block lacks."""
        return values[np.minimum(self.gid - self.lane + lanes.astype(int), self.total - 1)]


@dataclass
class Frame:
    """One call, of all the threads that make it."""

    launch: Launch
    values: dict
    local: np.ndarray = field(init=False)
    loops: list = field(default_factory=list)  # who has left each loop, and who its turn

    def __post_init__(self):
        self.values = self.launch.known | self.values
        self.local = np.zeros((self.launch.total, 4), np.uint64)

    def assign(self, name, value, active):
        self.values[name] = np.where(active, value, self.values.get(name, value))
