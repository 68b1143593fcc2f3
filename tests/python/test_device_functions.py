"""printf, assert, malloc and launches in a kernel."""

import ctypes

import numpy as np
import pytest
from support import KERNELS, gpu_architecture, ints, python, run, write

import kernport as kp

INVALID_VALUE, NO_MEMORY, INVALID_CONFIGURATION, INVALID_DEVICE = 1, 2, 9, 101


@pytest.fixture(scope="module")
def lib():
    return kp.load(KERNELS / "device_functions.cu", target=kp.device().kind)


@pytest.fixture(scope="module")
def nested():
    return kp.load(KERNELS / "nested.cu", target=kp.device().kind, flags="-rdc=true")


def printed(capfd):
    kp.synchronize()
    ctypes.CDLL(None).fflush(None)
    return capfd.readouterr().out.splitlines()


def test_printf_formats_as_c_does_and_counts_its_arguments(lib, capfd):
    counts = kp.zeros(4, "int32")
    lib.prints_fields(counts, None, threads=1)
    assert printed(capfd) == [
        "plain 100%",
        "-1 2 4294967293 ff 0XFF 10 a",
        "-1250999896491 1 1250999896491 1250999896491 123456789ab 4464",
        "1 +001.500 2.500000e+00 1E-10 0x1p+0 2",
        "a|    b|c    |de|(null)|local|s",
        "(nil) 0x123456789ab   42|42  |",
    ]
    assert counts.tolist() == [0, 7, 6, -1]


def test_the_lines_of_many_threads_stay_whole(lib, capfd):
    lib.prints_places(grid=40, block=50)
    expected = [f"block {block}, thread {thread}" for block in range(40) for thread in range(50)]
    assert sorted(printed(capfd)) == sorted(expected)


@pytest.mark.unsanitized("its kernel fails")
def test_a_failed_assertion_is_printed_for_each_thread(lib):
    script = f"""
lib = kp.load({str(KERNELS / "device_functions.cu")!r}, target=kp.device().kind)
try:
    lib.asserts(3, grid=2, block=5)
    kp.synchronize()
except kp.DeviceError as error:
    print(error)
"""
    result = python(script, KERNPORT_DEVICE=kp.device().kind)
    assert "assert" in result.stdout
    assert [line.split(".cu:")[1].split(": ", 1)[1] for line in result.stderr.splitlines()] == [
        f"void asserts(int): block: [1,0,0], thread: [{x},0,0] "
        "Assertion `blockIdx.x == 0 || threadIdx.x < limit` failed."
        for x in (3, 4)
    ]


def test_what_one_kernel_allocates_another_uses_and_frees(lib):
    heads, sums = kp.zeros(1000, "uint64"), kp.zeros(1000, "int32")
    for _ in range(25):  # more than the heap holds, if nothing were freed
        lib.builds_lists(heads, grid=10, block=100)
        lib.sums_and_frees_lists(heads, sums, grid=10, block=100)
    assert sums.tolist() == [25 * sum(range(own % 50 + 1)) for own in range(1000)]


@pytest.mark.unsanitized("it runs out of heap")
@pytest.mark.parametrize(
    ("size", "alignment", "succeeds"),
    [(0, 0, 1), (4 << 20, 0, 1), (9 << 20, 0, 0), (2**63, 0, 0), (10, 256, 1), (10, 24, 0)],
)
def test_malloc_has_8_mib(lib, size, alignment, succeeds):
    out = kp.zeros(1, "uint64")
    lib.allocates(out, size, alignment, threads=1)
    (address,) = out.tolist()
    assert (address != 0, address % (alignment or 16)) == (succeeds, 0)


def test_warps_hand_rows_over_through_barriers(lib):
    rows = np.arange(50 * 96, dtype="int32").reshape(50, 96) ** 2
    sums = kp.zeros(96, "int32")
    lib.sums_rows(rows, len(rows), sums, grid=1, block=128)
    assert sums.tolist() == rows.sum(0).tolist()


def test_children_follow_streams_and_tail_launches_come_last(nested):
    log = kp.zeros(10, "int32")
    nested.orders(log, threads=1)
    assert log.tolist() == [9, *range(1, 10)]


def test_a_kernel_launches_itself(nested):
    out = kp.zeros(777, "float64")
    nested.counts(out, {"unused": 0, "first": 0.5, "count": 777}, grid=1, block=2, shared=16)
    assert out.tolist() == [i + 0.5 for i in range(777)]


def test_a_long_chain_of_launches(nested):
    count, length = ints(0), 50_000 if kp.device().kind == "cpu" else 500
    nested.chain(count, length, threads=1)
    assert count.tolist() == [length]


@pytest.mark.parametrize(
    "form", ["source", "sources", pytest.param("cubin", marks=pytest.mark.cuda)]
)
def test_the_work_after_a_launch_or_a_graph_waits_for_the_children(nested, form, tmp_path):
    if form == "sources":
        caller = "__device__ void start(int*, int);\n__global__ void outer(int* count, int left) { start(count, left); }"
        callee = f'#include "{KERNELS}/nested.cu"\n__device__ void start(int* count, int left) {{ chain<<<1, 1>>>(count, left); }}'
        sources = [write(tmp_path / "caller.cu", caller), write(tmp_path / "callee.cu", callee)]
        chain = kp.load(sources, target=kp.device().kind, flags="-rdc=true").outer
    elif form == "cubin":
        flags = ["-rdc=true", "-dlink", "-cubin", f"-arch={gpu_architecture()}"]
        run("nvcc", *flags, KERNELS / "nested.cu", "-o", tmp_path / "a.cubin")
        chain = kp.load(tmp_path / "a.cubin").chain
    else:
        chain = nested.chain
    count = ints(0)
    with kp.graph() as graph:
        chain(count, 300, threads=1)
    graph.launch()
    assert count.tolist() == [300]
    chain(count, 200, threads=1)
    assert count.tolist() == [500]


@pytest.mark.unsanitized("its launches fail")
def test_a_launch_with_bad_sizes_sets_its_thread_s_error(nested):
    log, errors = kp.zeros(200, "int32"), kp.zeros((4, 3), "int32")
    nested.launches_sizes(log, ints(0, 2, 1, 1), ints(1, 64, 65, 0), errors, grid=1, block=4)
    bad = [INVALID_CONFIGURATION, INVALID_CONFIGURATION, 0]
    assert errors.tolist() == [bad, [0, 0, 0], bad, bad]
    assert log.tolist()[0] == 128


def test_a_kernel_copies_and_fills(nested):
    cube = np.arange(64, dtype="uint8").reshape(4, 4, 4)
    actual = kp.array(cube)
    # On a GPU, CUDA 13.0 was seen to fill with zeros whatever value a kernel gives.
    value = 100 if kp.device().kind == "cpu" else 0
    nested.copies_and_fills(actual, value, threads=1)
    cube[0, 0, :3] = cube[3, 3, :3]
    cube[3, 3, :2] = value
    cube[0, 1:3, :2] = cube[3, ::2, :2]
    cube[3, :2, 1:3] = value
    cube[2:, 1:, 2:] = cube[:2, :3, :2]
    cube[:2, :2, 3] = value
    assert actual.tolist() == cube.tolist()


@pytest.mark.unsanitized("its calls fail")
def test_a_kernel_asks_about_the_device(nested):
    answers, text = kp.zeros(8, "int32"), kp.zeros(32, "int8")
    nested.asks(answers, text, threads=1)
    _, warp, threads, blocks, *results = answers.tolist()
    assert (warp, threads, results) == (32, 64, [INVALID_DEVICE, NO_MEMORY, 1, INVALID_VALUE])
    assert 16 <= blocks <= 32
    assert bytes(text.tolist()).rstrip(b"\0") == b"cudaErrorInvalidValue"


@pytest.mark.cpu
@pytest.mark.parametrize(
    ("name", "arguments", "cause"),
    [
        ("prints_text_at", [8], "reads 1 byte"),
        ("frees_twice", [np.zeros(1, "uint64")], "already free"),
        ("has_a_bad_child", [], r"has_a_bad_child .* its child note, block \(0, 0, 0\)"),
        ("fills_at", [8], "writes 4 bytes"),
    ],
)
def test_a_misuse_is_an_error_and_the_next_launch_works(lib, nested, name, arguments, cause):
    with pytest.raises(kp.DeviceError, match=cause):
        (lib if name in lib.kernels else nested)[name](*arguments, threads=1)
    count = ints(0)
    nested.chain(count, 3, threads=1)
    assert count.tolist() == [3]
