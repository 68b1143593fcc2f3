"""Uses of uninitialised values, and of those that absent lanes give; and missed barriers."""

import pytest
from planted_bugs import cases_of, counting, each_variant, empty, findings_of, library, zeros

import kernport as kp

UNSET = "uninitialized"

case = cases_of("uninitialized")
UNINITIALIZED = [
    case("accumulates", zeros(99, "f"), empty(99, "float32"), grid=3, block=33).finds(UNSET, "out"),
    case("scales_by_zero", zeros(8, "d"), empty(8, "float64"), 0, threads=8).finds(UNSET, "out"),
    case("atomic_total", empty(1), threads=64).finds(UNSET, "total"),
    case("branches", empty(60), zeros(1), grid=3, block=20).finds(
        UNSET, "marks", block=(1, 0, 0), thread=(17, 0, 0), count=1
    ),
    case("indexes", zeros(256, "f"), zeros(64, "f"), threads=64).finds(UNSET, "places"),
    case("prints", threads=1).finds(UNSET, "total"),
    case("short_tile", zeros(63, "f"), zeros(1, "f"), 63, threads=64).finds(UNSET, "partial"),
    case("shared_bins", counting(32) // 2, zeros(32), threads=32, shared=128).finds(UNSET, "bins"),
    case("corner_of_halo", zeros(35, "f"), grid=1, block=(7, 5)).finds(
        UNSET, "tile", thread=(6, 4, 0), count=1
    ),
    case("left_by_another_block", zeros(40), grid=10, block=4).finds(UNSET, "offset", count=4),
    case("left_by_another_block", zeros(40960), grid=40, block=1024).finds(UNSET, "offset"),
    case("unused_warp_sums", zeros(1), threads=256).finds(UNSET, "of_warp"),
    case("local_array", counting(8), zeros(8), threads=8).finds(UNSET, "counts"),
    case("scalar_sum", zeros(5, "f"), zeros(8, "f"), 5, threads=8).finds(UNSET),
    case("scalar_on_one_path", counting(9) - 4, zeros(9), threads=9).finds(UNSET, thread=(4, 0, 0)),
    case("result_not_set", counting(8), zeros(4), 8, threads=4).finds(UNSET),
    case("left_by_another_call", zeros(4), threads=4).finds(UNSET, "table"),
    case("fresh_heap", zeros(4), threads=4).finds(UNSET),
    case("one_byte_of_a_word", zeros(4, "I"), threads=4).finds(UNSET, "bytes"),
    case("part_of_a_vector", zeros(32, "f"), threads=32).finds(UNSET, "points"),
    case("padding", zeros(32), threads=32).finds(UNSET, "records"),
    case("stores_padding", empty(32, "Padded"), threads=32),
    case("bit_fields", zeros(32), threads=32).finds(UNSET, "flags"),
    case("waits_on_an_unset_flag", zeros(1), threads=1).finds(UNSET, "ticket"),
    case("one_bit_field", zeros(32), threads=32),
    case("masks_off_the_rest", zeros(32, "I"), threads=32),
    case("partial_tile", counting(77), empty(77), 77, threads=32),
    case("selects_the_valid", zeros(41, "f"), zeros(64, "f"), 41, threads=64),
]

case = cases_of("sync")
SYNC = [
    case("barrier_in_a_guard", zeros(100, "f"), 100, grid=2, block=64).finds(
        "sync", block=(1, 0, 0)
    ),
    case("barrier_in_a_tree", zeros(128), threads=128).finds("sync"),
    case("warp_goes_past", zeros(64), threads=64).finds("sync"),
    case("barrier_on_each_side", zeros(128), grid=2, block=64).finds("sync"),
    case("uneven_loop", zeros(164, "f"), 100, threads=64).finds("sync"),
    case("uneven_loop", zeros(160, "f"), 96, threads=64).finds("sync"),
    case("skips_a_round", counting(64), zeros(64), threads=64).finds("sync"),
    case("rows_of_a_block", zeros(28), grid=1, block=(7, 4)).finds("sync"),
    case("one_small_block", zeros(40), grid=10, block=4).finds("sync", block=(5, 0, 0)),
    case("barrier_in_a_function", zeros(64), threads=64).finds("sync"),
    case("returns_past_a_barrier", zeros(64), threads=64).finds("sync"),
    case("returns_early", zeros(100), 100, grid=3, block=64),
    case("returns_in_a_loop", zeros(128), threads=128),
    case("blocks_differ", zeros(160), grid=10, block=16),
    case("specialised_warps", zeros(96), threads=96),
    case("warp_against_block", zeros(64), threads=64).finds("sync"),
    case("sums_exited_lanes", counting(20), zeros(1), 20, threads=32).finds("sync"),
    case("short_last_warp", zeros(40), threads=40).finds("sync"),
    case("source_outside_mask", zeros(32), threads=32).finds("sync"),
    case("shuffle_decides", zeros(1), threads=32).finds("sync", thread=(7, 0, 0)),
    case("caller_outside_mask", zeros(32), threads=32).finds("sync"),
    case("masks_disagree", zeros(32), threads=32).finds("sync"),
    case("discards_absent_lanes", counting(20), zeros(1), 20, threads=32),
    case("only_the_first_counts", counting(8), zeros(1), threads=8),
    case("shuffles_on_each_side", zeros(32), threads=32),
]


@each_variant(UNINITIALIZED + SYNC)
def test_kernel(case, switches):
    case.verify(**switches)


def copied_by_a_kernel(lib, x):
    lib.copy(x, copy := kp.zeros(64, "float32"), threads=64)
    return copy


def written_over(_, x):
    (copy := kp.zeros(64, "float32")).write(x)
    return copy


@pytest.mark.cpu
@pytest.mark.parametrize(
    "moved", [lambda _, x: x, lambda _, x: kp.array(x), copied_by_a_kernel, written_over]
)
@pytest.mark.parametrize("filled", [0, 63, 64])
def test_what_is_unwritten_is_followed_across_copies_and_launches(monkeypatch, moved, filled):
    monkeypatch.setenv("KERNPORT_CHECK", "1")
    lib, x = library("uninitialized"), kp.empty(64, "float32")
    lib.fill(x, filled, threads=64)
    findings = findings_of(lib.twice, moved(lib, x), kp.empty(64, "float32"), threads=64)
    expected = [(UNSET, "x", 64 - filled)] if filled < 64 else []
    assert [(f["kind"], f["what"], f["count"]) for f in findings] == expected


@pytest.mark.cpu
@pytest.mark.parametrize(
    "write",
    [
        lambda _, part: part.fill(1),
        lambda _, part: part.write([1] * part.size),
        lambda lib, part: lib.fill(part, part.size, threads=64),
    ],
)
def test_any_write_initialises_its_part(write):
    lib, x, out = library("uninitialized"), kp.empty(64, "float32"), kp.empty(64, "float32")
    write(lib, x[:40])
    assert findings_of(lib.twice.check, x, out, threads=40) == []
    write(lib, x[40:])
    assert findings_of(lib.twice.check, x, out, threads=64) == []
