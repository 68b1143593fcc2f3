"""Inline source. What NVRTC builds can be listed without a GPU."""

import shutil
from pathlib import Path

import pytest
from support import KERNELS, answer, answer_source, gpu_architecture, ints, kernport, python, write

import kernport as kp

GPU = {"target": "cuda", "arch": gpu_architecture()}
TYPES = """
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuComplex.h>
enum Color { red, green };
enum class Level : unsigned char { low, high = 200 };
enum class Step { back = -1, on };
struct Base { int id; };
struct __align__(16) Body : Base { float3 at; Level level; Body* next; half masses[2]; };
union Either { int i; float f; };
struct Bits { int a : 3; };
typedef struct { double re; } Plain;
__constant__ Body first;
__device__ Step steps[2];
const __device__ int hidden = 1;
static __global__ void all(Body b, const Body* p, Color c, Either e, Bits f, Plain g, float4* v, __nv_bfloat16 h,
                    cuDoubleComplex z, cudaTextureObject_t t, float (*rows)[3], size_t n, double* out) {
  *out = b.at.y + int(b.level) + p->id + c + e.i + f.a + g.re + v->x + float(h) + z.y + first.id + int(steps[0]) + hidden;
}
"""
CPU_BRANCH = "#ifdef KERNPORT_CPU\n#define N 8\n#else\n#define N 7\n#endif"


def by_nvrtc(library):
    return bool(library.info["images"])


def interface(library):
    """All that a caller can tell. One dtype number means one layout."""
    keys = ("name", "type", "size", "element", "const", "alignment")
    kernels = {
        (kernel["name"], *(tuple(map(each.get, keys)) for each in kernel["parameters"]))
        for kernel in library.info["kernels"]
    }
    return kernels, library.info["types"], set(library.globals)


@pytest.mark.parametrize(
    "text",
    [
        TYPES,
        *((KERNELS / name).read_text() for name in ("textbook/orders.cu", "textbook/fields.cu")),
    ],
    ids=["types", "orders", "fields"],
)
def test_nvrtc_gives_the_signatures_that_nvcc_does(tmp_path, text):
    inline = kp.compile(text, **GPU)
    assert by_nvrtc(inline)
    assert interface(inline) == interface(kp.load(write(tmp_path / "a.cu", text), **GPU))
    assert interface(inline) == interface(kp.compile(text, target="cpu"))


@pytest.mark.parametrize(
    ("text", "signature"),
    [
        (answer_source("M_PI", "#include <cmath>"), "answer(int* out)"),
        ('extern "C" __host__ int answer() { return 1; }', "answer()"),
        (
            "namespace n { struct P { int x; }; } __global__ void answer(n::P* p) {}",
            "answer(n::P* p)",
        ),
        ("struct P { int x[99]; }; __global__ void answer(P, int* out) {}", "answer(P, int* out)"),
    ],
)
def test_nvcc_takes_over_where_nvrtc_would_give_less(text, signature):
    assert kp.compile(text, **GPU).answer.signature == signature


def test_a_program_is_three_lines():
    lib = kp.compile(
        "__global__ void twice(const int* x, float* y) { y[threadIdx.x] = 2 * x[threadIdx.x]; }"
    )
    lib.twice([1, 2, 3], result := [0] * 3)
    assert result == [2, 4, 6]
    assert by_nvrtc(lib)


def test_the_types_of_a_device_function_do_not_call_for_nvcc():
    lib = kp.compile("""namespace n { struct P { int x; }; }
        __device__ int get(n::P p) { return p.x; }
        __global__ void answer(int* out) { *out = get({7}); }""")
    assert (answer(lib), by_nvrtc(lib)) == (7, True)


def test_templates_are_built_on_demand():
    lib = kp.compile("template <class T, int N> __global__ void add(T* x) { x[threadIdx.x] += N; }")
    x = ints(1, 2)
    lib["add<int, 10>"](x)
    lib["add<int,-1>"](x)
    assert x.tolist() == [10, 11]
    with pytest.raises(kp.CompileError, match="missing"):
        lib["add<missing, 1>"]


def test_structs_variables_and_cuda_s_headers_run():
    lib = kp.compile(TYPES)
    body = {"id": 1, "at": (0, 2, 0), "level": "high", "next": None, "masses": (0, 0)}
    lib.globals["first"].write([body])
    lib.globals["steps"].write(["back", "on"])
    out = [0]
    opaque = (4).to_bytes(4, "little"), (3).to_bytes(4, "little")
    lib.all(
        body,
        [body],
        "green",
        *opaque,
        {"re": 0.5},
        [(8, 0, 0, 0)],
        16,
        32j,
        kp.Pointer(0),
        None,
        0,
        out,
        threads=1,
    )
    assert out == [2 + 200 + 1 + 1 + 4 + 3 + 0.5 + 8 + 16 + 32 + 1 - 1 + 1]

    lib = kp.compile("""#include <cub/block/block_reduce.cuh>
        __global__ void total(int* x) { int sum = cub::BlockReduce<int, 4>().Sum(x[threadIdx.x]); if (!threadIdx.x) *x = sum; }""")
    lib.total(x := [1, 2, 3, 4])
    assert (x[0], lib.kernels, by_nvrtc(lib)) == (10, ["total"], True)


@pytest.mark.cuda
def test_the_cpu_gets_a_build_of_its_own():
    lib = kp.compile(answer_source("N", CPU_BRANCH))
    with kp.device("cpu"):
        assert answer(lib) == 8
    assert answer(lib) == 7


@pytest.mark.cpu
def test_the_cpu_s_macro_is_defined_and_a_fault_has_its_line():
    assert answer(kp.compile(answer_source("N", CPU_BRANCH))) == 8
    with pytest.raises(kp.DeviceError, match="at <source>:2"):
        answer(kp.compile(answer_source("out[1]")))


def test_an_error_has_the_source_s_own_line():
    with pytest.raises(kp.CompileError, match=r'<source>\(2\): error: identifier "N"'):
        kp.compile(answer_source("N"))
    lib = kp.compile(answer_source("N + T + size"), defines={"N": 1, "T": 2, "size": 4})
    assert (answer(lib), by_nvrtc(lib)) == (7, True)
    with pytest.raises(kp.ArgumentError, match="Files go to load"):
        kp.compile(KERNELS / "basic.cu")


def test_nvrtc_needs_no_other_compiler(cache, tmp_path):
    nvcc = write(tmp_path / "bin/nvcc", "#!/bin/sh\nexit 1\n")
    nvcc.chmod(0o755)
    home = Path(shutil.which("nvcc")).resolve().parents[1]
    script = f"print(kp.compile({answer_source('N')!r}, defines='N=1', **{GPU}).kernels)"
    assert python(script, PATH=nvcc.parent, CUDA_HOME=home).stdout == "['answer']\n"
    assert len(list(cache.glob("*.image"))) == 1


@pytest.mark.parametrize("include", ['#include "a.h"', '#define H "a.h"\n#include H'])
def test_the_cache_follows_headers(cache, tmp_path, include):
    def build():
        lib = kp.compile(
            f"{include}\n__global__ void f(T x) {{}}",
            include_dirs=[tmp_path / "1", tmp_path / "2"],
            **GPU,
        )
        return lib.f.signature, [
            file.stat().st_mtime_ns
            for file in sorted([*cache.glob("*.so"), *cache.glob("*.image")])
        ]

    write(tmp_path / "2/a.h", '#include "sub/b.h"')
    write(tmp_path / "2/sub/b.h", "#define T int")
    first = build()
    assert first[0] == "f(int x)"
    assert build() == first
    write(tmp_path / "2/sub/b.h", "#define T float")
    assert build()[0] == "f(float x)"
    write(tmp_path / "1/a.h", "#define T char")
    assert build()[0] == "f(char x)"


def test_a_damaged_entry_is_built_again(cache):
    path = kp.compile(answer_source(1), **GPU).info["path"]
    write(cache / path, "junk")
    assert kp.compile(answer_source(1), **GPU).kernels == ["answer"]
    kernport("cache", "clear")
    assert not list(cache.iterdir())


def test_a_size_is_implied_only_up_to_one_block():
    lib = kp.compile("__global__ void __launch_bounds__(8) f(float3* x) { x[threadIdx.x].z = 1; }")
    for shape in (24, (8, 3)):
        lib.f(x := kp.zeros(shape, "float32"))
        assert x.numpy().ravel().tolist() == [0, 0, 1] * 8
    with pytest.raises(kp.ArgumentError, match="9, is more than the 8 threads.*Give threads:"):
        lib.f(kp.zeros(27, "float32"))
