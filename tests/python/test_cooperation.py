"""Barriers, shared memory, spinning and faults."""

import pytest
from support import KERNELS, answer, python

import kernport as kp

SOURCE = KERNELS / "cooperation.cu"


@pytest.fixture(scope="module")
def lib():
    return kp.load(SOURCE)


def check_rotation(lib, blocks=7):
    numbers = kp.array(range(blocks), "int32")
    lib.rotate_blocks(numbers, 3, grid=blocks, block=32, cooperative=True)
    assert numbers.tolist() == [(i + 3) % blocks for i in range(blocks)]


@pytest.mark.parametrize("blocks", [1, 7, 512])
def test_grid_sync(lib, blocks):
    check_rotation(lib, blocks)


def test_a_cooperative_grid_has_a_limit(lib):
    with pytest.raises(kp.LaunchError, match=r"100000 blocks is more than \d+"):
        lib.rotate_blocks(kp.zeros(100000, "int32"), 1, grid=100000, block=32, cooperative=True)
    check_rotation(lib)


@pytest.mark.parametrize("name", ["take_turns", "take_turns_with_libcudacxx"])
@pytest.mark.parametrize(("grid", "block"), [(1, 100), (20, 3)])
def test_a_thread_that_spins_lets_the_others_run(lib, name, grid, block):
    order = kp.zeros(grid * block, "int32")
    lib[name](kp.zeros(1, "int32"), order, grid=grid, block=block)
    assert order.tolist() == list(reversed(range(grid * block)))


def test_a_barrier_does_not_wait_for_threads_that_have_returned(lib):
    counts = kp.zeros(70, "int32")
    lib.count_survivors(counts, threads=70)
    stayed = [i % 3 != 0 and i // 32 != 1 for i in range(70)]
    assert counts.tolist() == [sum(stayed) * flag for flag in stayed]


def test_static_and_dynamic_shared_memory_past_48_kib(lib):
    values = kp.array(range(15000), "int32")
    lib.reverse_large(values, 15000, grid=1, block=256, shared=56000)
    assert values.tolist() == list(reversed(range(15000)))
    with pytest.raises(kp.LaunchError, match=r"230000 bytes of dynamic and 40\d\d of static"):
        lib.reverse_large(values, 15000, grid=1, block=256, shared=230000)


def test_each_thread_keeps_large_locals_across_a_barrier(lib):
    out = kp.zeros(64, "int32")
    lib.large_locals(out, threads=64)
    assert out.tolist() == list(range(19999, 19999 + 64))


def test_device_branches_are_taken(lib):
    assert answer(lib, "architecture") == 1


def test_printf():
    script = f"kp.load({str(SOURCE)!r}).greets(threads=2); kp.synchronize(); print('after')"
    assert python(script).stdout == "thread 0 of two, 2.5\nthread 1 of two, 2.5\nafter\n"


@pytest.mark.cpu
@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        (
            "asserts",
            {"bad_block": 2, "grid": (1, 4), "block": 8},
            r"\(0, 2, 0\), thread \(5, 0, 0\), at .*cu:9: assertion `blockIdx.* at .*cooperation.cu:9",
        ),
        (
            "traps",
            {"grid": 3, "block": (8, 8)},
            r"\(1, 0, 0\), thread \(3, 2, 0\), at .*cooperation.cu:13: it calls __trap",
        ),
        ("traps_while_another_spins", {"flag": ..., "grid": 2, "block": 4}, r"\(1, 0, 0\).*__trap"),
        (
            "warp_against_block",
            {"threads": 64},
            r"\(0, 0, 0\), thread \(40, 0, 0\), at .*cu:28: it waits for lanes of its warp that never come",
        ),
        ("mismatched_masks", {"threads": 32}, r".*cooperation.cu:31: .*another mask"),
        (
            "lane_outside_mask",
            {"out": ..., "threads": 2},
            r".*thread \(1, 0, 0\), at .*cooperation.cu:32: its own lane is not in the mask",
        ),
        (
            "one_block_leaves",
            {"grid": 4, "block": 8, "cooperative": True},
            r".*cooperation.cu:35: it waits at the grid's barrier for a block that has ended",
        ),
        ("one_block_leaves", {"grid": 2, "block": 8}, r".*launch it with the cooperative option"),
    ],
)
def test_a_fault_is_an_error_and_the_next_launch_works(lib, name, options, message):
    arguments = {
        key: kp.zeros(1, "int32") if value is ... else value for key, value in options.items()
    }
    for _ in range(3):
        with pytest.raises(
            kp.DeviceError, match=f"^{name} faulted on the CPU in block {message}"
        ) as raised:
            lib[name](**arguments)
        assert not raised.value.fatal
        check_rotation(lib)


@pytest.mark.cpu
def test_memory_does_not_grow_with_the_grid():
    script = f"""
import os, resource
os.sched_setaffinity(0, {{min(os.sched_getaffinity(0))}})
lib, counts = kp.load({str(SOURCE)!r}), kp.zeros(8, "int32")
for blocks in (100, 200000):
    lib.count_survivors(counts, grid=blocks, block=8)
    print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
"""
    small, large = map(int, python(script).stdout.split())
    assert large - small < 2048  # KiB
