"""Libraries of several files, and one that is written by hand."""

import pytest
from support import BUILD, GPU_ONLY, ROOT, answer, answer_source, run, write

import kernport as kp

pytestmark = pytest.mark.usefixtures("cache")
BOTH = {"target": "cuda,cpu", "arch": "sm_80"}


def test_cpp_files_and_objects_link_with_relocatable_device_code(tmp_path):
    run(
        "gcc",
        "-c",
        "-fPIC",
        write(tmp_path / "c.c", "int from_c(void) { return 300; }"),
        "-o",
        tmp_path / "c $x.o",
    )
    host = 'extern "C" int from_c(); int from_cu(); extern "C" int total() { return from_c() + from_cu(); }'
    files = [
        write(tmp_path / "a.cu", answer_source("elsewhere()", "__device__ int elsewhere();")),
        write(
            tmp_path / "b.cu",
            "__device__ int elsewhere() { return 5 + blockDim.x; } int from_cu() { return 20; }",
        ),
        write(tmp_path / "host.cpp", host),
        tmp_path / "c $x.o",
    ]
    library = kp.load(files, flags="-rdc=true", **BOTH)
    assert (answer(library), library.total()) == (6, 320)


def test_an_archive_serves_the_sources(tmp_path):
    run(
        "gcc",
        "-c",
        "-fPIC",
        write(tmp_path / "c.c", "int from_c(void) { return 300; }"),
        cwd=tmp_path,
    )
    run("ar", "rc", "libc.a", "c.o", cwd=tmp_path)
    source = write(
        tmp_path / "a.cpp", 'extern "C" { int from_c(); int total() { return from_c() + 1; } }'
    )
    assert kp.load([tmp_path / "libc.a", source], **BOTH).total() == 301


def test_a_function_whose_source_is_gpu_only_is_not_borrowed_by_the_cpu(tmp_path):
    files = [
        write(tmp_path / "a.cpp", 'int far(); extern "C" int near() { return far(); }'),
        write(tmp_path / "b.cu", GPU_ONLY + "int far() { return 1; }"),
    ]
    (near,) = kp.load(files, **BOTH).info["kernels"]
    assert near["unavailable"] == {
        "cpu": "it uses far(), whose source does not compile for the CPU"
    }


def test_an_instance_is_built_on_demand(tmp_path):
    text = "template <int N> __global__ void k(int* out) { *out = N; }"
    source = write(tmp_path / "a.cu", text)
    with kp.load(source) as library:
        kernel = library["k<2 + 3>"]
        assert answer(library, "k<2 + 3>") == 5
        with pytest.raises(kp.CompileError, match="instantiate k<float>"):
            library["k<float>"]
    with pytest.raises(kp.LibraryError, match="closed"):
        kernel(kp.zeros(1, "int32"), threads=1)


def test_two_libraries_may_define_one_struct_differently(tmp_path):
    text = "struct S { T x; }; __global__ void k(S* s) { s->x += 1; }"
    first, second = (
        kp.load(write(tmp_path / "a.cu", text), defines={"T": t}) for t in ("int", "float")
    )
    buffer = kp.zeros(1, first.types["S"])
    first.k(buffer, threads=1)
    with pytest.raises(kp.ArgumentError, match="defines that type differently"):
        second.k(buffer, threads=1)
    assert buffer.tolist() == [{"x": 1}]


def test_the_hand_written_example(tmp_path):
    source = ROOT / "kernels/examples/by_hand.cu"
    run(
        "nvcc",
        "-shared",
        "-Xcompiler",
        "-fPIC",
        "-I",
        BUILD / "include",
        source,
        "-o",
        tmp_path / "lib.so",
    )
    lib = kp.load(tmp_path / "lib.so")
    lib.fill(out := [0] * 6, 2.5, grid=2, block=3)
    assert out == [2.5] * 6

    buffer = kp.zeros(3, "float32")
    with kp.graph(overlap=True) as graph:
        buffer.fill(1)
        lib.fill(buffer, 2, threads=2)
        buffer[:1].fill(3)
    assert buffer.tolist() == [0, 0, 0]
    graph.launch(kp.Stream())
    assert buffer.tolist() == [3, 2, 1]


def test_relocatable_code_has_its_static_kernels_and_their_statics(tmp_path):
    text = """static __global__ void first(int* out) { *out = 1; }
        namespace { __global__ void second(int* out) { static int calls; *out = ++calls; } }"""
    library = kp.load(write(tmp_path / "a.cu", text), flags="-rdc=true")
    assert [answer(library, name) for name in ("first", "second", "second")] == [1, 1, 2]
