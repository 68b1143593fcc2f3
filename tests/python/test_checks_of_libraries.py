"""Bugs in kernels that use the toolkit's headers, and in those that kernels launch."""

from planted_bugs import cases_of, counting, each_variant, empty, zeros

OUT = "out-of-bounds"
HANDED_OVER = zeros(1), zeros(1), zeros(1)
MATRICES = zeros(256, "e"), zeros(256, "e"), zeros(256, "f")

case = cases_of("libraries")
HALVES_AND_GROUPS = [
    case("pairs_of_halves", zeros(9, "e"), 9, threads=8).finds(OUT, "x", range(8, 10), 9),
    case("neighbouring_halves", zeros(64, "e"), threads=64).races("x"),
    case("half_atomics", zeros(4, "e"), grid=3, block=40),
    case("tiles_of_a_warp", zeros(64), threads=64).races("held"),
    case("tiles_of_two_warps", zeros(128), threads=128).races("held"),
    case("coalesced", zeros(32), threads=32).races("held"),
    case("group_in_a_guard", zeros(64), threads=64).finds("sync"),
]

# Those that wake late from a barrier must not come after those that have run on to its next phase.
PHASES = [
    *(
        case(name, *[zeros(grid * block)] * 2, grid=grid, block=block, cooperative=True).races("x")
        for name in ("grid_sync", "split_grid_sync")
        for grid, block in ((10, 64), (2, 32), (2, 1024), (16, 256), (64, 128))
    ),
    *(
        case("barrier_phases", zeros(256), rounds, threads=threads).races("held")
        for threads in (2, 64, 256)
        for rounds in (2, 3)
    ),
    *(
        case(name, zeros(768), zeros(768), grid=grid, block=block, cooperative=True).races("held")
        for name, grid, block in (
            ("phases_of_a_tile", 1, 128),
            ("phases_of_a_tile", 3, 256),
            ("phases_in_global_memory", 1, 2),
            ("phases_in_global_memory", 2, 32),
            ("phases_in_global_memory", 6, 128),
            ("phases_of_a_block_barrier", 1, 2),
            ("phases_of_a_block_barrier", 1, 256),
            ("phases_of_a_shared_barrier", 1, 64),
        )
    ),
    case("sync_of_another_tile", zeros(256), threads=256).races("held"),
    case("collectives_of_tiles", zeros(768), grid=3, block=256),
]

ATOMICS = [
    case("release", *HANDED_OVER, grid=1, block=2).races("data"),
    case("release", *HANDED_OVER, grid=3, block=1024).races("data"),
    case("release_fence", *HANDED_OVER, grid=2, block=64).races("data"),
    case("atomic_ref_scope", zeros(3), grid=3, block=32).races("counts"),
    case("atomic_ref_overrun", zeros(5), 5, threads=8).finds(OUT, "counts", 5, 5),
    case("atomic_floats", zeros(1, "f"), zeros(4, "B"), grid=3, block=20),
    case("semaphore", zeros(1), grid=3, block=4).races("total"),
    case("split_barrier", zeros(64), threads=64).races("held"),
]

COPIES = [
    *(
        case(name, counting(320), zeros(64), threads=64).races("staged")
        for name in (
            "copy_not_awaited",
            "copy_of_another_thread",
            "waits_for_the_wrong_stage",
            "group_copy",
            "barrier_copy",
            "block_pipeline",
        )
    ),
    case("copy_overrun", counting(64), zeros(64), threads=64).finds(OUT, "x", 64, 64),
]

TENSOR_CORES = [
    case("matrix_overrun", *MATRICES, threads=32).finds(OUT, "b", range(256, 272), 256),
    case("matrix_not_filled", *MATRICES, threads=32).finds("uninitialized"),
    case("matrix_staged", zeros(64, "f"), threads=64).races("tile"),
]

case = cases_of("children")
CHILDREN = [
    case("child_overruns", zeros(50), 50, threads=1).finds(OUT, None, 50, 50, kernel="fill"),
    case("child_races", counting(64), threads=1).races("held", kernel="rotate"),
    case("child_reads_unwritten", empty(64), threads=64).finds("uninitialized", kernel="increment"),
    case("children_in_order", zeros(64), threads=1),
]


@each_variant(HALVES_AND_GROUPS + PHASES + ATOMICS + COPIES + TENSOR_CORES + CHILDREN)
def test_kernel(case, switches):
    case.verify(**switches)
