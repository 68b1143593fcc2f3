"""What `load` makes of source files and build options."""

import functools
import re

import pytest
from support import answer, answer_source, kernport, python, write

import kernport as kp

pytestmark = pytest.mark.usefixtures("cache")

# Both builds, so that a machine with no GPU checks the GPU's too.
load = functools.partial(kp.load, target="cuda,cpu", arch="sm_80")


def test_a_compile_error_has_the_users_file_and_line(tmp_path):
    header = write(tmp_path / "b.cuh", "\n\n__device__ int f() { return undeclared; }\n")
    source = write(tmp_path / "a.cu", '#include "b.cuh"\n__global__ void k() { missing(); }\n')
    with pytest.raises(kp.CompileError) as raised:
        load(source)
    assert f'{header}(3): error: identifier "undeclared" is undefined' in str(raised.value)
    assert f"{source}(2): error" in str(raised.value)
    assert "kernport-" not in str(raised.value)


def test_every_option_reaches_the_compiler(tmp_path, monkeypatch):
    write(tmp_path / "include/b.cuh", "constexpr int b = 20;")
    text = """#include "b.cuh"
        template <int X, class T> __global__ void scaled(T* out) { *out = X * (N + b + size + FLAG + MORE); }
        static_assert(__cplusplus > 201703L);"""
    monkeypatch.setenv("NVCC_APPEND_FLAGS", "-DMORE=5000")
    library = load(
        write(tmp_path / "a.cu", text),
        defines={"N": 3, "size": "[] { return 400; }()"},
        include_dirs=tmp_path / "include",
        instantiate=["scaled<2, int>"],
        libraries="m",
        flags=["-D", "FLAG=60000", "-std=c++20", "-lineinfo"],
    )
    assert answer(library, "scaled<2,int>") == 2 * 65423


def test_an_unknown_option_is_refused(tmp_path):
    with pytest.raises(kp.ArgumentError, match='"define". The options are defines'):
        load(write(tmp_path / "a.cu", ""), define="N")


def test_a_file_with_no_kernels_loads(tmp_path):
    library = load(write(tmp_path / "a.cu", ""))
    assert library.kernels == []
    with pytest.raises(kp.NotFoundError, match="nor any other"):
        library["k"]


def test_several_sources_make_one_library(tmp_path):
    write(tmp_path / "common.cuh", "static __global__ void common(int* out) { *out = 3; }")
    sources = [
        write(
            tmp_path / f"{name}/k.cu",
            f'#include "../common.cuh"\n__global__ void {name}(int* out) {{ *out = {n}; }}',
        )
        for n, name in enumerate(["first", "second"], 1)
    ]
    library = load(sources)
    assert [answer(library, name) for name in ("first", "second", "common")] == [1, 2, 3]


@pytest.mark.parametrize(
    "name", ["sp ace,é $(touch ran) `touch ran` 'q' \\ #", 'double"quote $(touch ran)']
)
def test_paths_and_defines_stay_text(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    folder = tmp_path / name
    monkeypatch.setenv("KERNPORT_CACHE_DIR", str(folder / "cache"))
    write(folder / "beside.cuh", "constexpr int beside = 100;")
    write(folder / name / "far.cuh", "constexpr int far = 2000;")
    text = answer_source("beside + far + sizeof(TEXT)", '#include "beside.cuh"\n#include <far.cuh>')
    source = write(folder / f"{name}.cu", text)
    literal = "$(touch ran), `touch ran`; 'a' \\\"b\\\""
    options = {"include_dirs": [folder / name], "defines": {"TEXT": f'"{literal}"'}}
    assert answer(load(source, **options)) == 2100 + len(literal.replace("\\", "")) + 1

    write(folder / "beside.cuh", "\nnonsense;")
    with pytest.raises(kp.CompileError, match=re.escape(f"{folder}/beside.cuh(2)")):
        load(source, **options)
    assert not list(tmp_path.rglob("ran"))


def test_a_file_saved_on_windows_builds(tmp_path):
    text = b"\xef\xbb\xbf// caf\xe9\r\n#define N \\\r\n 7\r\n__global__ void answer(int* out) { *out = N + __LINE__; }"
    assert answer(load(write(tmp_path / "a.cu", text))) == 11


@pytest.mark.parametrize("name", ["k.cpp", "K.CU", "k.cuh"])
def test_a_source_may_have_another_suffix(tmp_path, name):
    assert answer(kp.load(write(tmp_path / name, answer_source(5)))) == 5


@pytest.mark.parametrize(
    ("encoding", "wide"), [("UTF-16", "a.cu"), ("UTF-16", "b.cuh"), ("UTF-32", "a.cu")]
)
def test_a_wide_encoding_is_named(tmp_path, encoding, wide):
    for name, text in {"a.cu": '#include "b.cuh"\n', "b.cuh": answer_source(1)}.items():
        write(tmp_path / name, text.encode(encoding if name == wide else "ascii"))
    with pytest.raises(kp.CompileError, match=f"{wide}: it is {encoding}.*Save it as UTF-8"):
        kp.load(tmp_path / "a.cu")


def test_a_long_name_and_a_long_list_of_parameters(tmp_path):
    """Each is past what the demangler takes. nvcc's time grows with the square of the list."""
    name = "k" * 1100
    parameters = ", ".join(f"int a{i}" for i in range(1100))
    text = f"""__global__ void {name}(int* out) {{ *out = 1; }}
        __global__ void many(int* out, {parameters}) {{ *out = a1 + 10 * a1099; }}"""
    library = kp.load(write(tmp_path / "a.cu", text))
    assert set(library.kernels) == {name, "many"}
    assert answer(library, name) == 1
    library.many(out := [0], *range(1100), threads=1)
    assert out == [1 + 10990]


def test_host_code_and_macros_in_the_file_do_no_harm(tmp_path):
    text = """
        #include <cstdio>
        void defined_elsewhere(int*);
        template <int N> __global__ void implicit(int* out) { *out = N; }
        int main() { int* p; cudaMalloc(&p, 4); implicit<5><<<1, 1>>>(p); defined_elsewhere(p); }
        #define float double
        #define launch 1
        __global__ void widened(float* out, float x) { *out = x; }"""
    library = load(write(tmp_path / "a.cu", text))
    assert answer(library, "implicit<5>") == 5
    out = kp.zeros(1, "float64")
    library.widened(out, 0.1, threads=1)
    assert out.tolist() == [0.1]


def test_a_kernel_that_cannot_be_exported_is_listed_and_the_rest_work(tmp_path):
    text = """
        __global__ void callback(void (*f)(int)) {}
        template <class T> __global__ void local(int* out) { *out = sizeof(T); }
        namespace { struct Twin {}; void host() { local<Twin><<<1, 1>>>(nullptr); } }
        void other() { host(); }
        struct Twin {};"""
    library = load(write(tmp_path / "a.cu", answer_source(1, text)))
    assert answer(library) == 1
    (hidden,) = (name for name in library.kernels if name.startswith("local<"))
    with pytest.raises(kp.LaunchError, match="no stub can be compiled"):
        answer(library, hidden)
    with pytest.raises(kp.LaunchError, match="parameter 1 has the type .* cannot pass"):
        library.callback(None, threads=1)


CPU_BRANCHES = """
    int on_the_host() { return 1; }
    QUALIFIERS int which() {
    #ifdef KERNPORT_CPU
      return CPU_VALUE;
    #else
      return 2;
    #endif
    }"""


@pytest.mark.parametrize(
    ("qualifiers", "value", "on_the_cpu"),
    [
        ("__device__", 3, 3),
        ("__device__", "on_the_host()", 2),
        ("__host__ __device__", "on_the_host()", 2),
    ],
)
def test_a_branch_for_the_cpu_is_taken_if_it_is_device_code(
    tmp_path, qualifiers, value, on_the_cpu
):
    source = write(tmp_path / "a.cu", answer_source("which()", CPU_BRANCHES))
    defines = f"-DQUALIFIERS={qualifiers}", f"-DCPU_VALUE={value}"
    notes = kernport("build", source, *defines, "--target", kp.device().kind, cwd=tmp_path).stderr
    expected = on_the_cpu if kp.device().kind == "cpu" else 2
    assert answer(kp.load(tmp_path / "liba.so")) == expected
    assert ("without KERNPORT_CPU" in notes) == (kp.device().kind == "cpu" and expected == 2)


def test_constructors_run_in_order_before_the_first_use_and_destructors_at_the_end(tmp_path):
    text = """
        #include <cstdio>
        #include <string>
        struct Noisy { ~Noisy() { puts("destroyed"); } int value; };
        Noisy late{(int)std::string("abc").size()};
        int order;
        __attribute__((constructor(200))) void second() { order = 10 * order + 2; }
        __attribute__((constructor(150))) void first() { order = 10 * order + 1; }
        __attribute__((destructor)) void last() { puts("last"); }
        extern "C" int state(int more = late.value) { return 10 * order + more; }"""
    script = f"""
with kp.load({str(write(tmp_path / "a.cu", text))!r}) as lib:
    print(lib.state(), flush=True)
kp.synchronize()"""
    value, *ends = python(script).stdout.split()
    assert (value, sorted(ends)) == ("123", ["destroyed", "last"])


def test_a_function_as_a_template_argument(tmp_path):
    text = """
        __device__ int twice(const int* x, int) { return 2 * (*x + 4); }
        template <auto F> __global__ void apply(int* out) { *out = F(out, 0); }
        template __global__ void apply<twice>(int*);"""
    assert answer(load(write(tmp_path / "a.cu", text)), "apply<&twice>") == 8
