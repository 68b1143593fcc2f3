"""A small launch of each textbook kernel. Most sizes leave the last block partly idle."""

import numpy as np

# The kernel through which a device function runs.
CALLERS = {
    "across_block": "softmax",
    "block_sum": "layer_norm",
    "scan_block": "scan_shuffle",
    "strided_sum": "sum_tree",
    "tree_sum": "sum_tree",
    "warp_sum": "sum_shuffle",
}


def launches(seed):
    """The arguments and options of each kernel, by name."""
    random, zeros = np.random.default_rng(seed), np.zeros

    def reals(*shape, dtype="f"):
        return 1 + random.random(shape, dtype)

    def ints(*shape, dtype="i"):
        return random.integers(1, 256, shape, dtype)

    def launch(*arguments, **options):
        return arguments, options

    def rows(width, shared):
        return launch(ints(2, width), grid=2, block=width, shared=shared)

    def total(**options):
        return launch(ints(1000), zeros(1, "i"), 1000, **{"grid": 3, "block": 64, **options})

    matrices = reals(20, 18), reals(18, 23), zeros((20, 23), "f")
    product = launch(*matrices, 20, 23, 18, threads=(23, 20), block=(16, 16))
    normalised = launch(reals(2, 100), zeros((2, 100), "f"), 100, grid=2, block=64, shared=256)
    sparse = np.arange(0, 201, 40, "i"), ints(200), reals(200, dtype="d"), reals(256, dtype="d")
    images = reals(20, 23), reals(3, 3), zeros((18, 21), "f")
    pair = {"grid": 2, "block": 64}
    return {
        "stencil": launch(reals(200), zeros(200, "f"), 200, grid=2, block=128),
        "convolve": launch(*images, 20, 23, 3, threads=(21, 18), block=(8, 8), shared=400),
        "laplacian": launch(reals(216, dtype="d"), zeros(216), 6, threads=(6, 6, 6)),
        "gravity": launch(reals(128, 4), zeros((128, 3), "f"), 128, **pair, shared=1024),
        "life": launch(ints(32, 32, dtype="B") % 2, 3, grid=1, block=(32, 32)),
        "fft": launch(reals(128, dtype="d"), grid=1, block=64, shared=1024),
        "call_price": launch(reals(100, dtype="d"), zeros(100), 1.5, 0.05, 0.2, 100, **pair),
        "matmul_naive": product,
        "matmul_tiled": product,
        "transpose": launch(ints(40, 45), zeros((45, 40), "i"), 40, 45, grid=(2, 2), block=(32, 8)),
        "sparse_times_vector": launch(*sparse, zeros(5), 5, grid=3, block=64),
        "softmax": normalised,
        "layer_norm": normalised,
        "floyd_warshall": launch(ints(7, 7), 7, grid=1, block=(8, 8)),
        "scan_hillis_steele": rows(64, 512),
        "scan_blelloch": rows(64, 256),
        "scan_shuffle": rows(96, 12),
        "scan_chained": launch(ints(256), zeros(1, "i"), zeros(4, "Q"), grid=4, block=64, shared=8),
        "sort_bitonic": rows(64, 256),
        "sort_odd_even": rows(33, 0),
        "sort_radix": rows(64, 8),
        "keep_positive": launch(ints(100) - 128, zeros(100, "i"), zeros(1, "i"), 100, **pair),
        "sum_tree": total(shared=256),
        "sum_shuffle": total(),
        "sum_tiles": total(),
        "sum_last_block": total(shared=256),
        "sum_grid": total(shared=256, cooperative=True),
        "sum_locked": total(block=8),
        "first_maximum": launch(ints(100, dtype="I"), zeros(1, "Q"), 100, **pair),
        "histogram": launch(ints(1000, dtype="B"), zeros(256, "I"), 1000, grid=3, block=64),
        "count_positive": launch(ints(100) - 128, zeros(1, "i"), 100, **pair),
    }
