"""Each atomic, with every thread contending for one cell."""

import collections
import operator

import numpy as np
import pytest
from support import KERNELS

import kernport as kp

OPERATIONS = {
    "add": operator.add,
    "cas": operator.add,
    "sub": operator.sub,
    "min": np.minimum,
    "max": np.maximum,
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "exch": lambda old, x: x,
    "inc": lambda old, x: np.where(old >= 99, 0, old + 1),
    "dec": lambda old, x: np.where((old == 0) | (old > 99), 99, old - 1),
}


@pytest.mark.parametrize(("memory", "blocks"), [("global", 12), ("shared", 1)])
def test_every_atomic(memory, blocks):
    library = kp.load(KERNELS / "atomics.cu")
    names = [name for name in library.kernels if name.endswith(memory)]
    assert {name.split("_")[0] for name in names} == set(OPERATIONS)
    for name in names:
        operation, dtype, _ = name.split("_")
        random, count = np.random.default_rng(5), blocks * 200
        if dtype.startswith("float"):
            operands = random.integers(-100, 100, count).astype(dtype) / 4
        else:
            operands = random.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, count, dtype)
        cell, olds = kp.array([77], dtype), kp.empty(count, dtype)
        library[name](cell, kp.array(operands), olds, grid=blocks, block=200)

        # In any order, each value that was written was then read once, or is still there.
        written = [77, *OPERATIONS[operation](olds.numpy(), operands).tolist()]
        assert collections.Counter(written) == collections.Counter(olds.tolist() + cell.tolist()), (
            name
        )
