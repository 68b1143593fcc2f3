"""Accesses that are out of bounds or misaligned, and writes through const pointers."""

import numpy as np
from planted_bugs import cases_of, counting, each_variant, views, zeros

import kernport as kp

case = cases_of("bounds")
OUT = "out-of-bounds"
TWO_INTS = views("i", (0, 16), (16, 32))


def rows(lib):
    return [kp.array([kp.zeros(20, "float32") for _ in range(3)], lib.types["float32*"])]


def images(lib):
    parts = views("f", (0, 12), (12, 24))(lib)
    return [{"width": 4, "height": 3, "pixels": part} for part in parts]


def scaling(_):
    return [{"from": kp.zeros(8, "float32"), "to": kp.zeros(8, "float32")}]


def particles(lib):
    return [kp.zeros(10, lib.types["Particle"])]


def pointers(lib):
    return [kp.zeros(2, lib.types["const int32*"])]


GLOBAL = [
    case("unguarded", zeros(100, "f"), 100, grid=2, block=64).finds(OUT, "x", range(100, 128), 100),
    case("unguarded", zeros(20, "f"), 20, grid=7, block=3).finds(
        OUT, "x", 20, 20, block=(6, 0, 0), thread=(2, 0, 0)
    ),
    case("unguarded", zeros(99999, "f"), 99999, grid=100, block=1000).finds(OUT, "x", 99999, 99999),
    case("unguarded", zeros(0, "f"), 0, threads=1).finds(OUT, "x", 0, 0),
    case("unguarded_sum", *[zeros(63, "f")] * 3, 63, threads=64).finds(OUT, None, 63, 63),
    case("difference", *[zeros(50, "f")] * 2, 50, threads=64).finds(OUT, "x", -1, 50, count=1),
    case("grid_stride", zeros(1000, "d"), 1000, grid=3, block=33).finds(OUT, "x", 1000, 1000),
    case("wrong_pitch", zeros(35, "h"), zeros(35), 5, 7, grid=(2, 3), block=(3, 3)).finds(
        OUT, "image", range(35, 47), 35, count=10
    ),
    case("volume", zeros(125, "f"), 5, grid=(1, 1, 3), block=(5, 5, 2)).finds(
        OUT, "cells", range(125, 150), 125, block=(0, 0, 2), count=25
    ),
    case("grey", zeros(33, "B"), zeros(11, "B"), 11, threads=32).finds(OUT, "rgb", 33, 33),
    case("vector_tail", zeros(10, "f"), zeros(3, "f"), 10, threads=8).finds(
        OUT, "x", range(8, 12), 10
    ),
    case("next_particle", particles, zeros(10, "d"), 10, threads=32).finds(
        OUT, "particles", 10, 10
    ),
    case("gather", zeros(9, "f"), np.int32([3, 1 << 30, 0]), zeros(3, "f"), 9, threads=3).finds(
        OUT, "table", 1 << 30, 9, thread=(1, 0, 0)
    ),
    case("count_bytes", np.int8([97, -23, 98]), zeros(256), threads=3).finds(
        OUT, "counts", -23, 256
    ),
    case("unsigned_wraps", zeros(8), zeros(8), threads=8).finds(OUT, "x", 2**32 - 1, 8),
    case("optional_bias", None, zeros(8, "f"), threads=8).finds(OUT, "bias"),
    case("discarded_read", *[zeros(31, "f")] * 2, 31, threads=32).finds(OUT, "x", 31, 31),
    case("copies_bytes", zeros(9), zeros(8), 8, threads=1).finds(OUT, "to", 8, 8),
    case("device_variable", threads=16).finds(OUT, "totals", 10, 10),
    case("constant_variable", zeros(4, "f"), threads=4).finds(OUT, "weights", 5, 5),
    case("heap_overrun", zeros(6), 5, grid=2, block=3).finds(OUT, None, 5, 5),
    case("heap_after_free", zeros(4), threads=4).finds(OUT),
]

VIEWS = [
    case("into_next_view", TWO_INTS, 16, threads=32).finds(OUT, "first", 16, 16),
    case("into_previous_view", TWO_INTS, zeros(16), threads=16).finds(OUT, "second", -1, 16),
    case("overlapping_views", views("i", (0, 32), (4, 12)), zeros(32), threads=32).finds(
        OUT, "part", 8, 8
    ),
    case("overlapping_views", views("i", (0, 32), (0, 8)), zeros(32), threads=32).finds(
        OUT, "part", 8, 8
    ),
    case("chosen_view", TWO_INTS, zeros(32), 16, threads=32).finds(OUT, "even", 16, 16),
    case("swapped_views", views("i", (0, 1), (1, 2)), 1, threads=1).finds(OUT, "a", 1, 1),
    case("in_a_function", views("f", (0, 8), (8, 16)), zeros(8, "f"), threads=8).finds(
        OUT, "a", 8, 8
    ),
    case("in_recursion", views("i", (0, 20), (20, 23)), 20, threads=3).finds(OUT, "tree", 20, 20),
    case("pointer_table", rows, 20, grid=3, block=32).finds(OUT, None, 20, 20, block=(1, 0, 0)),
    case("local_pointer_table", TWO_INTS, zeros(16), 16, threads=16).finds(OUT, "a", 16, 16),
    case("shared_pointer", TWO_INTS, zeros(16), threads=16).finds(OUT, "a", 16, 16),
    case("from_the_end", TWO_INTS, zeros(1), 16, threads=1).finds(OUT, "b", -1, 16),
    case("keeps_an_end", TWO_INTS, pointers, zeros(8), 16, threads=8),
    case("pointer_sums", TWO_INTS, zeros(16), 16, threads=16),
    case("in_a_struct", images, grid=1, block=(4, 4)).finds(OUT, "image.pixels", range(12, 16), 12),
]

SHARED_AND_LOCAL = [
    case("shared_into_next", zeros(32), threads=32).finds(OUT, "keys", 32, 32),
    case("shared_halo", *[zeros(64, "f")] * 2, threads=64).finds(OUT, "window", -1, 64),
    case("shared_tile", zeros(72, "d"), grid=1, block=(9, 9)).finds(OUT, "tile", range(72, 81), 72),
    case("shared_in_a_function", zeros(50), threads=50).finds(OUT, "small", 5, 5),
    case("dynamic_too_small", zeros(25, "f"), 25, threads=32, shared=100).finds(
        OUT, "staged", 25, 25
    ),
    case("dynamic_forgotten", zeros(64), threads=64).finds(OUT, "rest", range(64), 0),
    case("dynamic_in_parts", zeros(5, "d"), 5, threads=5, shared=65).finds(OUT, "sums"),
    case("local_into_next", zeros(40), 8, threads=40).finds(OUT, "first", 8, 8, count=40),
    case("local_unrolled", zeros(4, "f"), threads=4).finds(OUT, "taps", 4, 4),
    case("local_in_a_function", zeros(8, "b"), threads=8).finds(OUT, None, 3, 3, count=1),
]

MISUSED = [
    case("vector_at_odd_row", counting(64, "f"), zeros(8, "f"), threads=8).finds("misaligned", "x"),
    case("stores_a_vector", zeros(64, "f"), threads=8).finds("misaligned", "out"),
    case("stores_a_struct", zeros(64, "f"), threads=8),
    case("packed_header", zeros(16, "B"), threads=1).finds("misaligned", "bytes"),
    case("doubles_after_ints", zeros(5), 5, threads=5, shared=64).finds("misaligned", "parts"),
    case("wide_atomic", zeros(4, "I"), threads=8).finds("misaligned", "words"),
    case("casts_const_away", *[zeros(8, "f")] * 2, threads=8).finds("const-write", "in", count=8),
    case("const_atomic", zeros(1), zeros(1), threads=8).finds("const-write", "limits"),
    case("const_field", scaling, threads=8).finds("const-write", "job.from"),
    case("in_place", views("f", (0, 8), (0, 8)), threads=8),
    case("const_table", rows, grid=3, block=20),
]


@each_variant(GLOBAL + VIEWS + SHARED_AND_LOCAL + MISUSED)
def test_kernel(case, switches):
    case.verify(**switches)
