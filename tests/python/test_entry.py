"""Each usual form of a launch takes the compiled entry, and gives the right result."""

import collections
import dataclasses
import enum
import gc
import inspect
import json
import os
import sys
import weakref

import numpy as np
import pytest
from support import KERNELS, LOAD_RUNTIME, python

import kernport as kp
from kernport import _native

X = [1.0, 2.0, 3.0, 4.0]
Work = collections.namedtuple("Work", "x out factors")
Three = enum.IntEnum("Three", {"THREE": 3})


@dataclasses.dataclass
class Job:
    x: object
    out: object
    factors: tuple


# Each has a factor of 3. The number is that of its threads.
FORMS = {
    "grid and block": (6, lambda lib, x, out: lib["add"](x, out, 3, grid=2, block=3)),
    "method": (5, lambda lib, x, out: lib.add(x, out, 3, threads=5)),
    "2-D": (24, lambda lib, x, out: lib.add(x, out, 3, grid=(1, 2), block=(3, 4))),
    "3-D": (24, lambda lib, x, out: lib.add(x, out, 3, threads=[2, 3, 4], block=(2, 1, 2))),
    "shared": (1, lambda lib, x, out: lib.add(x, out, 3, threads=1, shared=64)),
    "cooperative": (2, lambda lib, x, out: lib.add(x, out, 3, threads=2, cooperative=True)),
    "None": (2, lambda lib, x, out: lib.add(x, out, 3, threads=2, grid=None, stream=None)),
    "stream": (1, lambda lib, x, out: lib.add(x, out, 3, threads=1, stream=kp.Stream())),
    "names": (1, lambda lib, x, out: lib.add(x, times=3, threads=1, out=out)),
    "names in order": (1, lambda lib, x, out: lib.add(x=x, out=out, times=3, threads=1)),
    "names in reverse": (1, lambda lib, x, out: lib.add(threads=1, times=3, out=out, x=x)),
    "made names": (7, lambda lib, x, out: lib.add(x, out, **json.loads('{"times":3,"threads":7}'))),
    "implied size": (4, lambda lib, x, out: lib.add(x, out, 3)),
    "NumPy scalars": (2, lambda lib, x, out: lib.add(x, out, np.int16(3), threads=np.int64(2))),
    "IntEnum": (1, lambda lib, x, out: lib.add(x, out, Three.THREE, threads=1)),
    "mixed": (
        1,
        lambda lib, x, out: lib.mixed(x, out, -0.375, "minus", True, 2**63, None, grid=1, block=1),
    ),
    "NumPy mixed": (
        1,
        lambda lib, x, out: lib.mixed(
            x, out, np.float16(0.75), 1, np.False_, np.uint64(2**63), None, threads=1
        ),
    ),
    "dict": (4, lambda lib, x, out: lib.by_struct({"out": out, "x": x, "factors": [1, 3]})),
    "namedtuple": (4, lambda lib, x, out: lib.by_struct(Work(x, out, (-1, -3)))),
    "dataclass": (4, lambda lib, x, out: lib.by_struct(Job(x, out, (3, 1)))),
    "overload": (1, lambda lib, x, out: lib.overloaded(x, out, 3, threads=1)),
    "overload by names": (4, lambda lib, x, out: lib.overloaded(times=3, out=out, x=x)),
    "instance": (1, lambda lib, x, out: lib["generic<float, 3>"](x, out, threads=1)),
    "deduced": (1, lambda lib, x, out: lib.generic(x, out, threads=1)),
    "shaped": (2, lambda lib, x, out: lib.add.shaped(x="n", out="n", threads="n / 2")(x, out, 3)),
}
STRUCTS = {"dict", "namedtuple", "dataclass"}


def peer(module, make):
    return pytest.param(
        lambda values: make(pytest.importorskip(module), values), marks=pytest.mark.cuda
    )


def own(values):
    return kp.array(values, "float32")


ARRAYS = {
    "buffer": own,
    "view": lambda values: own([0] * 4 + values)[4:],
    "numpy": lambda values: np.array(values, "float32"),
    "tensor": peer("torch", lambda torch, values: torch.tensor(values, device="cuda")),
    "parameter": peer("torch", lambda torch, v: torch.nn.Parameter(torch.tensor(v, device="cuda"))),
    "cupy": peer("cupy", lambda cupy, values: cupy.array([0] * 4 + values, "float32")[4:]),
}
INPUTS = ARRAYS | {"jax": peer("jax.numpy", lambda jnp, values: jnp.array(values, "float32"))}


@pytest.fixture(scope="module")
def lib():
    return kp.load(KERNELS / "forms.cu")


@pytest.fixture
def general_calls(monkeypatch):
    """The launches and allocations that have gone through ctypes."""
    calls = []

    def spy(name):
        function = getattr(_native, name)
        monkeypatch.setattr(_native, name, lambda *given: calls.append(name) or function(*given))

    for name in ("kernel_launch", "bound_launch", "buffer_create"):
        spy(name)
    return calls


def expect_entry(general_calls, form=None):
    """With KERNPORT_COMPILED_ENTRY=0, it is the other route that must have been taken."""
    assert bool(general_calls) == (os.environ.get("KERNPORT_COMPILED_ENTRY") == "0"), form


@pytest.mark.parametrize("mixed", [False, True], ids=["alone", "with-a-buffer"])
@pytest.mark.parametrize("make", INPUTS.values(), ids=INPUTS)
def test_each_form(lib, general_calls, make, mixed, request):
    is_numpy, is_jax = (name in request.node.name for name in ("numpy", "jax"))
    for name, (threads, call) in FORMS.items():
        if is_numpy and name in STRUCTS:
            continue
        x, out = make(X), (own if mixed or is_jax else make)([10.0] * 4)
        general_calls.clear()
        for _ in range(2):
            call(lib, x, out)
            kp.synchronize()  # launches on two streams are not ordered
        assert out.tolist() == [10 + 2 * (3 * each + threads) for each in X], name
        expect_entry(general_calls, name)


def test_numbers_of_many_types_in_turn(lib, general_calls):
    """There are more types than the entry has places for."""
    threes = [enum.IntEnum("Three", {"THREE": 3}).THREE for _ in range(40)]
    threes += [np.int8(3), np.uint32(3), np.float32(3), np.float64(3), np.float16(3)]
    x, out = own(X), own([0] * 4)
    for three in threes * 2:
        lib.mixed(x, out, three, 1, np.False_, 2**61, None, threads=1)
    expect_entry(general_calls)
    assert out.tolist() == [90 * (3 * each + 1) for each in X]


def test_a_bound_launch_and_an_allocation(lib, general_calls):
    out, empty = kp.zeros((1, 4), np.float32), kp.empty(5, "int8")
    launch = lib.add.bind(own(X), out, 3, threads=2)
    launch()
    launch(stream=None)
    launch(stream=kp.Stream())
    expect_entry(general_calls)
    assert out.tolist() == [[3 * (3 * each + 2) for each in X]]
    assert (out.shape, out.dtype, empty.shape, empty.dtype) == ((1, 4), "float32", (5,), "int8")
    for call in (lambda: launch(1), lambda: launch(threads=1), lambda: launch(stream=3)):
        with pytest.raises(TypeError):
            call()


@pytest.mark.cuda
def test_cupy_arrays_of_other_shapes(lib, general_calls, cupy):
    x, out = cupy.array([X], "float32"), cupy.zeros((2, 2), "float32")
    lib.mixed(x, out, 1, 1, False, 2**61, None, threads=1)
    expect_entry(general_calls)
    for given, cause in [
        (x.T, "a shape that ends"),
        (out.T, "contiguous"),
        (x.astype("f8"), "float64"),
    ]:
        with pytest.raises(kp.ArgumentError, match=cause):
            lib.mixed(given, out, 1, 1, False, 2**61, None, threads=1)
    assert out.tolist() == [[2, 3], [4, 5]]


@pytest.mark.cuda
def test_the_streams_of_pytorch_and_cupy(lib, general_calls, torch, cupy):
    x, out = torch.tensor(X, device="cuda"), torch.zeros(4, device="cuda")
    streams = [
        torch.cuda.current_stream(),
        torch.cuda.Stream(),
        cupy.cuda.Stream(),
        cupy.cuda.get_current_stream(),
    ]
    for _ in range(2):
        general_calls.clear()
        for stream in streams:
            lib.add(x, out, 3, stream=stream)
        with torch.cuda.stream(streams[1]):
            streams[1].wait_stream(streams[0])
            lib.add(x, out, 3)
            lib.add(x, out, 3, stream=torch.cuda.current_stream())
        streams[0].wait_stream(streams[1])
    expect_entry(general_calls)
    assert out.tolist() == [12 * (3 * each + 4) for each in X]


@pytest.mark.cuda
def test_a_tensor_is_ordered_with_a_stream_that_is_not_its_own(runtime, torch):
    side, slow = torch.cuda.Stream(), 40_000_000
    x, out = torch.zeros(2, 1, dtype=torch.int32, device="cuda")
    for value in range(1, 4):
        runtime.slow_set(x, 1, value, slow, threads=1)
        runtime.slow_copy(x, out, 1, slow, threads=1, stream=side)
        assert out.tolist() == [value]


@pytest.mark.cuda
def test_a_tensor_of_inference_mode_has_no_version_to_move(lib, torch):
    with torch.inference_mode():
        x, out = torch.tensor(X, device="cuda"), torch.zeros(4, device="cuda")
    lib.add(x, out, 1)
    assert out.tolist() == [each + 4 for each in X]


def test_what_is_too_large_or_unusual_takes_the_general_call(lib, general_calls):
    class Size(int):
        pass

    out = own([0] * 4)
    lib.add(X * 100, out, 1, threads=1)
    lib.add(np.broadcast_to(np.array(X, "float32"), 4), out, 1, threads=1)
    lib.add(own(X), out, Size(1), threads=np.array([1, 1]))
    assert general_calls.count("kernel_launch") == 3
    assert out.tolist() == [3 * (each + 1) for each in X]


@pytest.mark.parametrize(
    "options",
    [
        {"threads": True},
        {"threads": ()},
        {"threads": (1, 1, 1, 1)},
        {"threads": 1.0},
        {"threads": 2**63},
        {"threads": 1, "cooperative": None},
        {"threads": 1, "shared": "8"},
        {"threads": 1, "times\0": 1},
        {"threads": 1, "stream": 0},
        {"threads": [[1]]},
    ],
    ids=str,
)
def test_a_wrong_option_launches_nothing(lib, options):
    out = own([0] * 4)
    lib.add(own(X), out, 0, threads=1)
    with pytest.raises(kp.ArgumentError):
        lib.add(own(X), out, 1, **options)
    assert out.tolist() == [1] * 4


def test_it_keeps_no_reference(lib):
    x, out, array = own(X), own(X), np.array(X, "float32")
    factors = [1, 3]
    watched = (x, out, array, factors)
    job, wrong = Job(x, out, factors), {"x": x, "out": array, "factors": factors}
    counts = []
    for _ in range(3):
        for _ in range(20):
            lib.by_struct(job)
            lib.add(array, array, 0)
            with pytest.raises(kp.ArgumentError):
                lib.by_struct(wrong)
        gc.collect()
        counts.append([sys.getrefcount(each) for each in watched])
    assert counts[1] == counts[2]


@pytest.mark.cuda
@pytest.mark.unsanitized("the checker waits for each kernel")
def test_other_threads_run_while_the_drivers_queue_is_full():
    script = """
import threading
flag, seen = kp.zeros(1, "int32", memory="pinned"), kp.zeros(1, "int32")
gate, copy = flag.numpy(copy=False), kp.zeros(1, "int32")
lib.slow_copy(seen, copy, 1, 0, threads=1)
lib.wait_for_flag(flag, seen, threads=1)
threading.Timer(0.5, gate.fill, [1]).start()
for _ in range(5000):
    lib.slow_copy(seen, copy, 1, 0, threads=1)
print(copy.tolist())
"""
    assert python(LOAD_RUNTIME + script).stdout == "[1]\n"


def test_a_kernel_has_a_signature_and_goes_with_its_last_reference():
    lib = kp.load(KERNELS / "forms.cu")
    kernel, launch = lib.add, lib.add.bind(own(X), own(X), 1)
    assert list(inspect.signature(launch).parameters) == ["stream"]
    assert "threads" in inspect.signature(kernel).parameters
    launch.itself = launch
    watched = [weakref.ref(kernel), weakref.ref(launch)]
    del lib, kernel, launch
    gc.collect()
    assert [each() for each in watched] == [None, None]


def test_a_made_name_is_not_taken_for_one_that_had_its_address(lib):
    x, out = own(X), own([0] * 4)
    for _ in range(300):
        lib.add(x, out, **json.loads('{"times": 3, "threads": 1}'))
        with pytest.raises(kp.ArgumentError, match='named "timed"'):
            lib.add(x, out, **json.loads('{"timed": 3, "threads": 1}'))
    assert out.tolist() == [300 * (3 * each + 1) for each in X]
