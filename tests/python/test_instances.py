"""Instances of templates: their names, their file's variables, and the version of its headers."""

import gc
import pickle

import pytest
from support import answer, answer_source, write

import kernport as kp

STATE = """
__device__ int total;
__constant__ int step = 1;
static __device__ int next() { static int calls; return calls++; }
__device__ int& tally() { static int only_for_instances; return only_for_instances; }
__global__ void plain(int* out) { *out = next(); total += step; }
template <class T, int V = 4> __global__ void f(int* out) { *out = next(); total += V * step; }
template <int N> __global__ void g(int* out, int* other) { *out = tally() += N; if (other) *other += 1; }
__device__ int look_up(int at) { static const int table[] = {5, 7}; return table[at]; }
template <int N> __global__ void h(int* out) { *out = look_up(N + threadIdx.x); }
"""


@pytest.fixture(scope="module", params=["file", "inline"])
def load(request, tmp_path_factory):
    if request.param == "inline":
        return lambda: kp.compile(STATE, instantiate=["f<float>"])
    source = write(tmp_path_factory.mktemp("state") / "a.cu", STATE)
    return lambda: kp.load(source, instantiate=["f<float>"])


def test_an_instance_is_found_by_the_name_that_it_was_asked_for(load):
    lib = load()
    assert lib["f<float>"].name == "f<float, 4>"
    assert pickle.loads(pickle.dumps(lib))["f< float >"].name == "f<float, 4>"


def test_an_instance_shares_the_files_variables(load):
    lib = load()
    total = lib.globals["total"]
    lib.globals["step"].write([10])
    names = ["plain", "f<int>", "plain", "f<int>", "f<float>"]
    assert [answer(lib, name) for name in names] == [0, 1, 2, 3, 4]
    assert total.tolist() == [10 + 40 + 10 + 40 + 40]

    out = kp.zeros(1, "int32")
    with kp.graph() as graph:
        lib.plain(out, threads=1)
        lib["f<int>"](out, threads=1)
    graph.launch(kp.Stream())
    assert out.tolist() == [6]
    lib["f<int>"].bind(out, threads=1)()
    assert (out.tolist(), total.tolist()) == ([7], [230])

    copy = pickle.loads(pickle.dumps(lib))
    assert [answer(copy, name) for name in names] == [0, 1, 2, 3, 4]


def test_an_instance_shares_a_static_inside_a_block(tmp_path):
    text = """
    __device__ int next(int* out) { if (out) { int step = 1; static int n; return n += step; } return 0; }
    __global__ void plain(int* out) { *out = next(out); }
    template <int N> __global__ void f(int* out) { *out = next(out); }
    """
    lib = kp.load(write(tmp_path / "a.cu", text))
    assert [answer(lib, name) for name in ("plain", "f<1>", "plain")] == [1, 2, 3]


def test_instances_share_what_only_they_use(load):
    lib = load()
    out, total = kp.zeros(1, "int32"), lib.globals["total"]
    for name in ("g<1>", "g<20>", "g<1>"):
        lib[name](out, total, threads=1)
    assert (out.tolist(), total.tolist()) == ([22], [3])


def test_an_instance_that_uses_no_variable_is_launched_as_any_kernel(load):
    lib = load()
    lib["h<1>"](out := kp.zeros(1, "int32"), threads=1)
    assert out.tolist() == [7]
    if kp.device().kind == "cuda":
        torch = pytest.importorskip("torch")
        tensor = torch.zeros(1, dtype=torch.int32, device="cuda")
        lib["f<int>"](out, threads=1)
        gc.collect()  # compute-sanitizer ends a capture in which an earlier test's library unloads
        kp.synchronize()
        with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
            lib["h<1>"](tensor, threads=1)
            with pytest.raises(
                kp.LaunchError, match="cannot be captured. Name it with the instantiate"
            ):
                lib["f<int>"](tensor, threads=1)
        graph.replay()
        assert tensor.tolist() == [7]


def test_the_template_may_be_in_any_source(tmp_path):
    second = (
        "__device__ int base = 5; template <int N> __global__ void k(int* out) { *out = base + N; }"
    )
    lib = kp.load([write(tmp_path / "a.cpp", "int first;"), write(tmp_path / "b.cu", second)])
    lib.globals["base"].write([30])
    assert answer(lib, "k<2>") == 32


def test_a_later_build_reads_the_headers_that_the_first_did(tmp_path, monkeypatch):
    template = (
        "#include <value.cuh>\ntemplate <int N> __global__ void k(int* out) { *out = N * VALUE; }"
    )
    source = write(tmp_path / "a.cu", answer_source("VALUE", template))
    header = write(tmp_path / "one/include/value.cuh", "#define VALUE 1")
    write(tmp_path / "two/include/value.cuh", "#define VALUE 2")
    monkeypatch.chdir(tmp_path / "one")
    lib = kp.load(source, flags=["-Ifirst", "-Iinclude"])
    monkeypatch.chdir(tmp_path / "two")

    write(header, "#define VALUE 3")
    with pytest.raises(
        kp.LibraryError, match="value.cuh has changed since it was loaded, so reload it for k<10>"
    ):
        lib["k<10>"]
    if kp.device().kind == "cuda":
        with kp.device("cpu"), pytest.raises(kp.LibraryError, match="reload it for cpu"):
            answer(lib)
    write(header, "#define VALUE 1")
    assert (answer(lib), answer(lib, "k<10>")) == (1, 10)

    write(tmp_path / "one/first/value.cuh", "#define VALUE 4")
    with pytest.raises(kp.LibraryError, match="first/value.cuh has changed"):
        lib["k<20>"]
