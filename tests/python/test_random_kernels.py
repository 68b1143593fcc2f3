"""Seeded kernels that diverge, loop, call and share data give what a NumPy model of them gives.

KERNPORT_RANDOM_SEEDS=1000:1200 tries those seeds instead.
"""

import os

import numpy as np
import pytest
from random_kernels.kernels import DATA, PRELUDE, Kernel
from support import run, write

import kernport as kp

SEEDS = range(*map(int, os.environ.get("KERNPORT_RANDOM_SEEDS", "0:32").split(":")))
SIGNATURE = (
    "(const void* data, uint64_t* out, uint64_t* bins, char* cells, uint32_t p0, uint64_t p1)"
)


@pytest.fixture(scope="module")
def libraries(tmp_path_factory):
    folder = tmp_path_factory.mktemp("random")
    source = write(folder / "a.cu", PRELUDE + "".join(str(Kernel(seed)) for seed in SEEDS))
    ways = {"optimised": [], "debug": ["-G"]}
    for way, flags in ways.items():
        run("nvcc", "--ptx", "-w", *flags, source, "-o", folder / f"{way}.ptx")
    signatures = [Kernel(seed).name + SIGNATURE for seed in SEEDS]
    return {way: kp.load(folder / f"{way}.ptx", signatures=signatures) for way in ways}


@pytest.mark.parametrize("seed", SEEDS)
def test_a_kernel_agrees_with_its_model(libraries, seed):
    kernel, data = Kernel(seed), kp.array(DATA)
    for sizes, numbers, model in kernel.launches(4):
        for way, library in libraries.items():
            out, bins = kp.zeros(model.out.size, "uint64"), kp.zeros(model.bins.size, "uint64")
            cells = kp.zeros(model.cells[0].size, "int8")
            library[kernel.name](data, out, bins, cells, *numbers, **sizes)
            launch = f"{way}, with {numbers} and {sizes}"
            np.testing.assert_array_equal(out.numpy(), model.out, launch)
            np.testing.assert_array_equal(bins.numpy(), model.bins.ravel(), launch)
