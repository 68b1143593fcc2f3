"""Ordinary launches that go to the driver as a graph of one node. CUPTI tells which do."""

import contextlib
import ctypes
import threading

import pytest
from driver_launches import CUPTI, launches
from support import KERNELS, ROOT, SLOW, ints, python

import kernport as kp

pytestmark = [
    pytest.mark.cuda,
    pytest.mark.unsanitized("a process has one subscriber to the driver's calls"),
]
ENOUGH = 200  # launches, for a graph to move to their stream or thread


@pytest.fixture(autouse=True)
def needs():
    cuda = ctypes.c_int()
    ctypes.CDLL("libcuda.so.1").cuDriverGetVersion(ctypes.byref(cuda))
    if not CUPTI or int(kp.device().properties["architecture"][3:]) < 90 or cuda.value < 13000:
        pytest.skip("needs CUPTI, and a GPU and a driver that have launch graphs unasked")
    with launches():
        pass  # CUPTI's start may wait for the device


@pytest.fixture
def lib():
    """Its graphs are new, and this thread has had the GPU to itself."""
    with kp.load(KERNELS / "runtime.cu") as own, kp.load(KERNELS / "repeated.cu") as loaded:
        for _ in range(ENOUGH):
            own.slow_set(ints(0), 0, 0, 0, threads=1)
        yield loaded


@contextlib.contextmanager
def held_up(runtime, stream):
    """Nothing that is queued on the stream meanwhile can start."""
    flag, seen = kp.zeros(1, "int32", memory="pinned"), ints(0)
    gate = flag.numpy(copy=False)
    runtime.wait_for_flag(flag, seen, threads=1, stream=stream)
    try:
        yield
    finally:
        gate[0] = 1
    assert seen.tolist() == [1]


def add_ones(kernel, sums, count, **options):
    for _ in range(count):
        kernel(sums, 0, {"unused": 0, "value": 1}, threads=1, shared=8, **options)


def new_stream(kind):
    if kind == "foreign":
        return kp.Stream.wrap(pytest.importorskip("cupy").cuda.Stream(non_blocking=True))
    return kp.Stream() if kind == "own" else kp.device().default_stream


@pytest.mark.parametrize("kind", ["default", "own", "foreign"])
@pytest.mark.parametrize("form", ["call", "bound", "inline"])
def test_each_queued_launch_has_its_own_arguments_and_sizes(runtime, lib, kind, form):
    if form == "inline":
        lib = kp.compile((KERNELS / "repeated.cu").read_text().partition("__constant__")[0])
    sums, stream = kp.zeros(300, "float64"), new_stream(kind)
    sizes = [{"grid": 1 + at % 3, "block": 1 + at // 7} for at in range(300)]
    bound = [
        lib.add_at.bind(sums, at, {"unused": 0, "value": at}, shared=8 * size["block"], **size)
        for at, size in enumerate(sizes)
    ]
    with held_up(runtime, stream), stream, launches() as seen:
        for at, size in enumerate(sizes):
            if form == "bound":
                bound[at]()
            else:
                lib.add_at(sums, at, {"unused": 0, "value": at}, shared=8 * size["block"], **size)
    assert seen == {"graph": 300}
    assert sums.tolist() == [at * size["grid"] * size["block"] for at, size in enumerate(sizes)]


@pytest.mark.parametrize("kind", ["own", "foreign"])
def test_a_stream_does_not_wait_for_the_kernel_s_launches_on_another(runtime, lib, kind):
    first, second = new_stream(kind), new_stream(kind)
    waiting, sums = kp.zeros(1, "float64"), kp.zeros(1, "float64")
    lib.add_at.occupancy(1, 0)  # loading it would wait for the device
    with held_up(runtime, first):
        add_ones(lib.add_at, waiting, 3, stream=first)
        with launches() as seen, second:
            add_ones(lib.add_at, sums, ENOUGH)
            assert sums.tolist() == [ENOUGH]
        assert seen == {"plain": ENOUGH}
    assert waiting.tolist() == [3]
    del first, waiting
    with launches() as seen:
        add_ones(lib.add_at, sums, ENOUGH, stream=second)
    assert seen["graph"] > ENOUGH / 2
    assert sums.tolist() == [2 * ENOUGH]


@pytest.mark.usefixtures("lib")
def test_a_graph_has_its_stream_s_priority():
    runtime, low, high = kp.load(KERNELS / "runtime.cu"), kp.Stream(), kp.Stream(priority=-100)
    count, copied = ints(0), ints(0)
    runtime.slow_copy.occupancy(1, 0)
    blocks = 200 * kp.device().properties["multiprocessors"]
    with launches() as seen:
        runtime.count_slowly(count, SLOW // 10, grid=blocks, block=1024, stream=low)
        runtime.slow_copy(count, copied, 1, 0, grid=1, block=1024, stream=high)
    assert seen == {"graph": 2}
    assert copied.tolist()[0] < count.tolist()[0] // 2


def test_a_capture_gets_the_kernel_and_leaves_its_graph_as_it_was(lib, cupy):
    foreign, sums = cupy.cuda.Stream(non_blocking=True), kp.zeros(1, "float64")
    kp.synchronize()
    with launches() as seen, kp.Stream.wrap(foreign):
        add_ones(lib.add_at, sums, 1)
        foreign.begin_capture()
        add_ones(lib.add_at, sums, 10)
        captured = foreign.end_capture()
        add_ones(lib.add_at, sums, 100)
    for _ in range(2):
        captured.launch(foreign)
    foreign.synchronize()
    assert (seen, sums.tolist()) == ({"graph": 101, "plain": 10}, [121])


def many_kernels(count):
    return kp.compile(
        "\n".join(f"__global__ void k{i}(int* x) {{ x[{i}] += {i}; }}" for i in range(count))
    )


@pytest.mark.usefixtures("lib")
def test_graphs_are_made_and_launched_beside_a_capture(cupy):
    captured, working = cupy.cuda.Stream(non_blocking=True), new_stream("foreign")
    x, out = cupy.ones(1), kp.zeros(100, "int32")
    x += 1
    kp.synchronize()
    with many_kernels(100) as many, launches() as seen, captured:
        captured.begin_capture(cupy.cuda.runtime.streamCaptureModeGlobal)
        x += 1
        for i in range(100):
            many[f"k{i}"](out, threads=1, stream=working)
        graph = captured.end_capture()
    graph.launch(captured)
    captured.synchronize()
    assert (seen["graph"], out.tolist(), x.tolist()) == (100, list(range(100)), [3])


@pytest.mark.usefixtures("lib")
def test_only_so_many_kernels_have_one_at_a_time():
    for _ in range(2):
        out = kp.zeros(300, "int32")
        with many_kernels(300) as many, launches() as seen:
            for i in range(300):
                many[f"k{i}"](out, threads=1)
        assert 200 < seen["graph"] <= 256
        assert out.tolist() == list(range(300))


def test_threads_that_take_turns_launch_plainly(lib):
    sums, turn = kp.zeros(2, "float64"), threading.Barrier(2)

    def work(index):
        for _ in range(ENOUGH):
            add_ones(lib.add_at, sums[index:], 1)
            turn.wait()

    threads = [threading.Thread(target=work, args=[index]) for index in range(2)]
    with launches() as seen:
        [thread.start() for thread in threads]
        [thread.join() for thread in threads]
    assert (seen["graph"], sums.tolist()) == (0, [ENOUGH, ENOUGH])
    with launches() as seen:
        add_ones(lib.add_at, sums, ENOUGH)
    assert seen["graph"] > ENOUGH / 2


def test_a_stream_s_cache_policy_and_a_green_context_take_plain_launches(lib):
    driver = pytest.importorskip("cuda.bindings.driver")

    def value(answer):
        assert answer[0] == 0
        return answer[-1]

    sums, stream, policy = kp.zeros(1, "float64"), kp.Stream(), driver.CUstreamAttrValue()
    add_ones(lib.add_at, sums, 1, stream=stream)
    policy.accessPolicyWindow.base_ptr, policy.accessPolicyWindow.num_bytes = sums.address, 8
    attribute = driver.CUlaunchAttributeID.CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW
    value(driver.cuStreamSetAttribute(stream.native, attribute, policy))
    whole = value(
        driver.cuDeviceGetDevResource(0, driver.CUdevResourceType.CU_DEV_RESOURCE_TYPE_SM)
    )
    parts = driver.cuDevSmResourceSplitByCount(1, whole, 0, 8)[1]
    green = value(driver.cuGreenCtxCreate(value(driver.cuDevResourceGenerateDesc(parts, 1)), 0, 1))
    for each in (stream, kp.Stream.wrap(int(value(driver.cuGreenCtxStreamCreate(green, 1, 0))))):
        with launches() as seen:
            add_ones(lib.add_at, sums, ENOUGH, stream=each)
        each.synchronize()
        assert seen == {"plain": ENOUGH}
    assert sums.tolist() == [1 + 2 * ENOUGH]


def test_large_arguments_and_cooperative_launches_are_plain(lib):
    out, sums = ints(0), kp.zeros(1, "float64")
    with launches() as seen:
        lib.last_word(out, {"words": list(range(1000))}, threads=1)
        add_ones(lib.add_at, sums, 1, cooperative=True)
    assert (seen, out.tolist(), sums.tolist()) == ({"plain": 2}, [999], [1])


def test_each_launch_reads_the_constants_of_its_time(lib):
    out, values = kp.zeros(100, "int32"), kp.array(range(100), "int32")
    with launches() as seen:
        for at in range(100):
            lib.globals["setting"].write(values[at : at + 1])
            lib.copy_setting(out, at, threads=1)
    assert (seen, out.tolist()) == ({"graph": 100}, list(range(100)))


def test_a_later_stack_size_holds(lib):
    out = ints(0)
    lib.recurse(out, 2, threads=1)
    assert lib.set_stack_size(32768) == 0
    with launches() as seen:
        lib.recurse(out, 300, grid=200, block=256)
    assert (seen, out.tolist()) == ({"graph": 1}, [300])
    assert lib.set_stack_size(1024) == 0


@pytest.mark.parametrize(
    ("settings", "kind"),
    [
        ({"KERNPORT_LAUNCH_GRAPHS": 0}, "plain"),
        ({"CUDA_LAUNCH_BLOCKING": 0}, "graph"),
        ({"CUDA_LAUNCH_BLOCKING": 1}, "plain"),
        ({"CUDA_INJECTION64_PATH": "libm.so.6"}, "plain"),
        ({"CUDA_INJECTION64_PATH": "libm.so.6", "KERNPORT_LAUNCH_GRAPHS": 1}, "graph"),
    ],
)
def test_the_environment_chooses(settings, kind):
    script = f"""from driver_launches import launches
lib, out = kp.load({str(KERNELS / "repeated.cu")!r}), kp.zeros(1, "int32")
with launches() as seen:
    lib.recurse(out, 2, threads=1)
print(*seen, out.tolist())"""
    assert python(script, cwd=ROOT / "tests/python", **settings).stdout == f"{kind} [2]\n"
