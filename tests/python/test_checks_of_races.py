"""Races, and the idioms that are none."""

import pytest
from planted_bugs import cases_of, counting, each_variant, views, zeros

case = cases_of("races")
BARRIERS = [
    case("reverse", counting(256), grid=2, block=128).races("held"),
    case("reverse", counting(33), grid=1, block=33).races("held"),
    case("reverse", counting(200), grid=50, block=4).races("held"),
    case("broadcast", counting(3, "f"), zeros(300, "f"), grid=3, block=100).races("scale"),
    case("tile_reused", counting(192, "f"), zeros(64, "f"), threads=64).races("tile"),
    case("transposed", counting(49, "d"), grid=1, block=(7, 7)).races("tile"),
    case("tree", counting(1024), zeros(1), grid=1, block=1024, shared=4096).races("partial"),
    case("tree", counting(4), zeros(1), threads=4, shared=16).races("partial"),
    case("scan_in_place", counting(96), threads=96).races("sums"),
    case("called_twice", counting(3, "f"), zeros(64, "f"), threads=64).races("result"),
    case("hidden_reader", zeros(64), threads=64).races("cell"),
    *(case("reader_writes", zeros(1), zeros(96), t, threads=96).races("cell") for t in (0, 40, 95)),
    *(case("reader_writes", zeros(1), zeros(2), t, threads=2).races("cell") for t in (0, 1)),
    case("many_barriers_later", zeros(2), 40000, threads=2).races("cells"),
    case("counting_barriers", zeros(64), threads=64).races("held"),
    case("fence_for_barrier", zeros(64), threads=64).races("held"),
    case("leaves_early", zeros(96), 41, threads=96),
    case("named_barriers", zeros(128), threads=128).races("held"),
    case("producer_arrives", zeros(64), threads=64).races("held"),
    case("on_the_heap", zeros(64), threads=64).races(None),
    case("heap_reused", zeros(4000), grid=40, block=100),
]

WARPS = [
    case("within_a_warp", zeros(64), threads=64).races("held"),
    case("within_a_warp", zeros(60), grid=10, block=6).races("held"),
    case("syncwarp_between_warps", zeros(64), threads=64).races("held"),
    *(case("long_histogram", zeros(1), t, threads=64).races("bins") for t in (0, 63)),
    case("ends_outside_the_mask", zeros(1), zeros(32), threads=32).races("cell"),
    case("half_warps", zeros(32), threads=32).races("held"),
    case("chain_of_masks", zeros(1), threads=32).races("cell"),
    case("shuffle_for_syncwarp", zeros(32), threads=32).races("held"),
    case("volatile_warp_sum", counting(32), zeros(1), threads=32).races("partial"),
]

UPDATES = [
    case("plain_sum", counting(256, "f"), zeros(1, "f"), grid=4, block=64).races("total"),
    case("plain_count", zeros(1), grid=2, block=1).races("count"),
    case("plain_count", zeros(1), grid=5, block=1024).races("count"),
    case("plain_histogram", counting(64) % 63, zeros(64), threads=64).races("bins"),
    case("cleared_by_block_0", zeros(1), grid=4, block=64).races("total"),
    case("reads_a_running_sum", zeros(1), zeros(1), threads=64).races("total"),
    case("last_writer_wins", grid=3, block=40).races("winner"),
    case("same_value", counting(3000), zeros(1, "?"), zeros(3000), grid=30, block=100),
]

BLOCKS = [
    case("barrier_between_blocks", zeros(2048), zeros(2048), grid=2, block=1024).races("x"),
    case("barrier_between_blocks", zeros(16), zeros(16), grid=8, block=2).races("x"),
    case("smooth_in_place", counting(500, "f"), zeros(500, "f"), 500, threads=500).races("x"),
    case("far_apart", zeros(5000 * 64), zeros(1), grid=5000, block=64).races("x", count=1),
    *(
        case("many_readers", zeros(64), zeros(2560), t, grid=40, block=64).races("x")
        for t in (5, 69, 2559)
    ),
    case("forgets_the_block", zeros(128), grid=2, block=64).races("out"),
    case("forgets_the_row", zeros(15, "h"), grid=1, block=(5, 3)).races("out"),
    case("shifted_views", views("i", (0, 64), (1, 65)), threads=64).races(None),
]

WIDTHS = [
    case("neighbouring_bytes", zeros(99, "B"), grid=33, block=3).races("x"),
    case("neighbouring_bytes", zeros(64, "B"), grid=64, block=1).races("x"),
    case("bytes_of_a_word", zeros(64, "I"), threads=64).races("bytes"),
    case("part_of_a_vector", zeros(256, "f"), zeros(64, "f"), threads=64).races("x"),
    case("fields_of_a_struct", zeros(64), threads=64).races("record"),
    case("bit_fields", zeros(32), threads=32).races("bits"),
]

case = cases_of("ordering")
HANDED_OVER = zeros(1), zeros(1), zeros(1)
FLAGS = [
    *(
        case(name, *HANDED_OVER, grid=grid, block=block).races("data")
        for name in ("atomic_flag", "volatile_flag", "write_after_fence", "write_after_flag")
        for grid, block in ((1, 2), (1, 64), (3, 1024))
    ),
    case("block_fence", *HANDED_OVER, grid=2, block=64).races("data"),
    case("wrong_flag", zeros(2), zeros(2), zeros(1), grid=3, block=1).races("data"),
    case("block_to_block", zeros(96), zeros(1), zeros(96), grid=2, block=96).races("data"),
    case("only_one_waits", zeros(96), zeros(1), zeros(96), grid=2, block=96).races("data"),
    case("relay", zeros(1), zeros(20), zeros(1), grid=20, block=1).races("data"),
    case("shared_flag", zeros(1), threads=64).races("data"),
    case("last_block", zeros(4), zeros(1, "I"), zeros(1), grid=4, block=1).races("sums"),
    case("last_block", zeros(3000), zeros(1, "I"), zeros(1), grid=3000, block=64).races("sums"),
    case("own_grid_barrier", zeros(600), zeros(1, "I"), zeros(600), grid=6, block=100).races("x"),
]

LOCKS_AND_ATOMICS = [
    case("lock_without_fence", zeros(1), zeros(1), grid=3, block=40).races("total"),
    case("two_locks", zeros(2), zeros(1), grid=50, block=32).races("total"),
    case("lock_for_each_bucket", zeros(10), zeros(10), 10, grid=4, block=50).races("buckets"),
    case("ticket_lock", *HANDED_OVER, grid=3, block=40),
    case("shared_lock", zeros(128), grid=2, block=64).races("total"),
    case("block_atomics", zeros(4), grid=4, block=64).races("counts"),
    case("mixed_scopes", zeros(1), grid=2, block=32).races("count"),
    case("cas_maximum", counting(4000, "f"), zeros(1, "f"), grid=40, block=100),
    case("cas_product", zeros(1, "d") + 1, grid=30, block=64),
    case("checks_then_stores", counting(128), zeros(1), grid=2, block=64).races("most"),
    case("appends", zeros(1), zeros(300), grid=3, block=100).races("list"),
    case("counter_orders_nothing", zeros(1), zeros(8), zeros(8), grid=8, block=1).races("list"),
    case("claims_a_slot", zeros(256), zeros(256), 256, grid=4, block=50),
]


@each_variant(BARRIERS + WARPS + UPDATES + BLOCKS + WIDTHS + FLAGS + LOCKS_AND_ATOMICS)
def test_kernel(case, switches):
    case.verify(**switches)


@pytest.mark.parametrize("mirror", [False, True])
def test_a_race_names_both_threads(mirror):
    far_apart = cases_of("races")("far_apart", zeros(320), zeros(1), grid=5, block=64)
    (race,) = far_apart.findings(bug=True, mirror=mirror)
    sides = {(side["block"], side["thread"]) for side in (race, race["other"])}
    assert sides == {((0, 0, 0), (0, 0, 0)), ((4, 0, 0), (63, 0, 0))}
