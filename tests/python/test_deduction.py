"""A call deduces a template's arguments. Most sources are inline, which builds far sooner."""

import inspect
import pickle

import ml_dtypes
import numpy as np
import pytest
from support import COMMAND, run, write

import kernport as kp

SOURCE = """
/* template <class T> __global__ void in_a_comment(T* x) {} */
#define BOUNDS(n) \\
  __launch_bounds__(n)
struct Pair { int a; float b; };
template <class T> __global__ void scale(T* x, T by, int n) { if (threadIdx.x < n) x[threadIdx.x] *= by; }
template <typename From, typename To = float, int N = 2>
__global__ void BOUNDS(64) convert(const From* __restrict__ in, To* out, To add) {
  out[threadIdx.x] = To(float(in[threadIdx.x]) * N) + add;  // }
}
template <class V> __global__ void size_of(int* out, V low, V high) { *out = sizeof(V) * 10 + (V(0.5) > 0); }
template <int N, class T> __global__ void add(T* x) { x[threadIdx.x] += N; }
template <class T, int N> __global__ void late(T* x) { x[threadIdx.x] = N; }
template <class T, class... More> __global__ void count(T* x, More... more) { *x = (0 + ... + more); }
template <class T> __global__ void twin(T* x) { *x = 1; }
template <class T> __global__ void twin(T* x, const T* y) { *x = *y + 1; }
template <class T> __global__ void copy(T* to, const T* from) { to[threadIdx.x] = from[threadIdx.x]; }
template <> __global__ void copy<bool>(bool* to, const bool*) { *to = true; }
template <class T> __global__ void broken(T* x) { x->missing = 1; }
__global__ void plain(Pair* pair) { Pair own = *pair; pair->a = own.b; }
namespace a { inline namespace v1 { namespace {
template <class T, bool Flip> static __global__ void sign(T x[]) { *x = Flip ? -1 : 1; }
} } }
"""


@pytest.fixture(scope="module")
def lib():
    return kp.compile(SOURCE)


def test_templates_are_listed(lib):
    names = ["scale", "convert", "size_of", "add", "late", "count", "twin", "copy", "broken"]
    assert lib.info["templates"] == [*names, "a::v1::sign"]
    assert set(lib.kernels) == {*names, "a::v1::sign", "plain", "copy<bool>"}
    assert lib.scale.signature == "template <class T> scale(T* x, T by, int n)"
    assert str(inspect.signature(lib.scale)).startswith("(x: T*, by: T, n: int, *, threads")
    assert str(inspect.signature(lib.scale.shaped(x="n"))).startswith("(x: T*, by: T, *, threads")
    with pytest.raises(kp.NotFoundError, match="Did you mean scale"):
        lib["scael"]


@pytest.mark.parametrize(
    "dtype", [np.float32, np.float64, np.int8, np.uint64, np.float16, ml_dtypes.bfloat16]
)
def test_an_array_decides_and_a_number_follows(lib, dtype):
    x = kp.array(np.array([1, 2, 3], dtype))
    lib.scale(x, 2, 3)
    lib.scale(n=2, by=np.int32(5), x=x)
    assert x.tolist() == [10, 20, 6]


def test_host_arrays_and_the_template_s_defaults(lib):
    out = np.zeros(2, np.float64)
    lib.convert(np.array([1, 2], np.int16), out, 0.25)
    assert out.tolist() == [2.25, 4.25]
    lib.convert(np.array([1, 2], np.int16), listed := [0, 0], 0.5)
    assert listed == [2.5, 4.5]


@pytest.mark.parametrize(
    ("low", "high", "answer"),
    [(1, 2, 40), (2**40, 2**41, 80), (1, 0.5, 81), (np.float32(1), np.float32(2), 41)],
)
def test_numbers_decide_what_nothing_else_does(lib, low, high, answer):
    lib.size_of(out := [0], low, high)
    assert out == [answer]


def test_explicit_arguments(lib):
    x = kp.array([1, 2], "int16")
    lib.add[5](x)
    lib["add<10>"](x)
    lib.add[100][np.int16](x)
    assert x.tolist() == [116, 117]
    lib.late["int16", 7](x)
    assert x.tolist() == [7, 7]
    lib["a::v1::sign"][x.dtype, True](x[:1])
    assert x.tolist() == [-1, 7]
    with pytest.raises(kp.ArgumentError, match="a dtype, an integer or C"):
        lib.add[1.5]


def test_packs_overloads_structs_and_specialisations(lib):
    x, y = kp.zeros(1, "float32"), kp.array([4], "float32")
    lib.count(x, 1, 2.5, True)
    assert x.item() == 4.5
    lib.twin(x)
    assert x.item() == 1
    lib.twin(x, y)
    assert x.item() == 5
    pairs = [kp.array([{"a": a, "b": 0.5}], lib.types["Pair"]) for a in (1, 2)]
    lib.copy(*pairs)
    assert pairs[0].tolist() == [{"a": 2, "b": 0.5}]
    lib.copy(flag := kp.zeros(1, "bool"), flag)
    assert flag.item()


def test_several_instances_are_one_build(cache):
    own = kp.compile(SOURCE)
    kernels = own.late.instances([("float32", 1), ("float16", 2), (np.int8, 3)])
    results = [kp.zeros(1, dtype) for dtype in ("float32", "float16", "int8")]
    for kernel, x in zip(kernels, results, strict=True):
        kernel(x)
    assert [x.item() for x in results] == [1, 2, 3]
    assert len(list(cache.glob("*.image"))) == 2


def test_what_cannot_be_deduced(lib):
    x, y = kp.zeros(1, "float32"), kp.zeros(1, "float64")
    with pytest.raises(
        kp.ArgumentError, match=r"deduce twin from \(float\*, double\*\): the types"
    ):
        lib.twin(x, y)
    with pytest.raises(
        kp.ArgumentError, match=r"(?s)has no dtype.*template <class T> scale\(T\* x"
    ):
        lib.scale([1.0], None, 1)
    with pytest.raises(kp.ArgumentError, match="too many arguments"):
        lib.scale(x, 1, 1, 1)
    with pytest.raises(kp.ArgumentError, match='named "size"'):
        lib.scale(x, 1, size=1)
    with pytest.raises(kp.CompileError, match=r"<source>\(19\)"):
        lib.broken(x)
    with pytest.raises(kp.LaunchError, match="it is a template"):
        _ = lib.scale.attributes


def test_it_is_bound_checked_graphed_and_pickled(lib):
    x = kp.array([1, 2], "float32")
    lib.scale.bind(x, 2, 2)()
    with kp.graph() as graph:
        lib.scale(x, 3, 2)
    graph.launch()
    other = pickle.loads(pickle.dumps(lib))
    other.scale(x, 10, 2)
    assert x.tolist() == [60, 120]
    with pytest.raises(kp.CheckError, match="out-of-bounds"):
        lib.scale.check(x, 2, 3, threads=3)
    with pytest.raises(kp.ArgumentError, match="--instantiate"):
        other.late(x)


def test_a_file_with_an_instance_a_header_a_default_and_a_reload(tmp_path):
    header = """#define KERNEL __global__
        #if 0
        template <class T> KERNEL void put(T* x, Gone value) {{
        #else
        template <class T> KERNEL void put(T x[], T value = {}) {{
        #endif
        *x = value; }}"""
    write(tmp_path / "put.cuh", "\ufeff" + header.format(3))
    text = '#include "put.cuh"\ntemplate __global__ void put<int>(int*, int);'
    own = kp.load(write(tmp_path / "a.cu", text))
    put, x = own.put, kp.zeros(1, "float16")
    put(listed := [0], 5)
    put(x)
    assert (own.kernels, listed, x.item()) == (["put<int>", "put"], [5], 3)
    assert (
        "template <class T> put(T* x, T value);" in run(COMMAND, "inspect", own.info["path"]).stdout
    )
    write(tmp_path / "put.cuh", header.format(4))
    own.reload()
    put(x)
    assert x.item() == 4
