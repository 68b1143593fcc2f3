"""The check build, and what a check can do without one."""

import gzip
import pickle
import platform

import pytest
from checked import PUT, error_of, found
from support import BUILD, ROOT, ints, kernport, run, write

import kernport as kp

# An optimiser drops the first store, the idle load and the array.
BUGS = """
__device__ __forceinline__ int at(const int* in, int index) { return in[index]; }
extern "C" __global__ void bugs(int* out, int index) {
  out[1] = 111111;
  out[1] = 0;
  at(out, index);
  int pair[2];
  pair[0] = 222222;
}
"""
FLAGS = ["-G", "-O3", "-Xcicc=-O3"]


@pytest.fixture(autouse=True)
def _on_the_cpu():
    with kp.device("cpu"):
        yield


def keeps_bugs(file):
    code = file.read_bytes()
    return [part in code for part in (b" 111111;", b" 222222;", b"inlined_at")]


@pytest.fixture(scope="module")
def builds(tmp_path_factory):
    folder = tmp_path_factory.mktemp("builds")
    source = write(folder / "bugs.cu", BUGS)
    kernport("build", source, "--target=cpu", "-o", folder / "plain.so")
    kernport("build", source, "--target=cpu", "-o", folder / "check.so", "--check", "--", *FLAGS)
    return folder


def test_nvcc_keeps_the_bugs_whatever_the_users_flags(builds):
    assert keeps_bugs(builds / "plain.so") == [False, False, False]
    assert keeps_bugs(builds / "check.so") == [True, True, True]


def test_nvrtc_keeps_them_and_its_builds_are_cached_apart(monkeypatch):
    def built(**options):
        return ROOT / kp.compile(BUGS, **options).info["path"]

    plain = built()
    monkeypatch.setenv("KERNPORT_CHECK", "race")
    for check in built(), built(flags=["-G"]):
        assert check.suffix == plain.suffix
        assert keeps_bugs(check) == [True, True, True]
    assert keeps_bugs(plain) == [False, False, False]


def test_a_prebuilt_check_build_lacks_nothing(builds):
    kernel = pickle.loads(pickle.dumps(kp.load(builds / "check.so").bugs))
    assert kernel.check(ints(0, 0), 0, threads=1).omitted == []
    assert found(kernel.check, ints(0, 0), 2, threads=1) == ("out-of-bounds", "out", 2, 2)


def test_an_optimised_library_is_checked_and_says_what_it_may_hide(builds, capfd):
    kernel = kp.load(builds / "plain.so").bugs
    for _ in range(2):
        (phrase,) = kernel.check(ints(0, 0), 2, threads=1).omitted
        assert "optimiser has erased" in phrase
    assert capfd.readouterr().err == f"kernport: bugs: note: not checked: {phrase}\n"
    error = error_of(kernel.check, ints(0), 0, threads=1)
    assert (error.findings[0]["line"], error.omitted) == (5, [phrase])
    assert phrase in str(error)


@pytest.mark.parametrize("kind", ["ptx", "fatbin"])
def test_an_image_is_checked_as_far_as_it_tells(tmp_path, kind):
    text = '__device__ int first;\nextern "C" ' + PUT.replace("[index]", "[first + index]")
    image = tmp_path / f"put.{kind}"
    run("nvcc", "-arch=compute_80", f"-{kind}", write(tmp_path / "put.cu", text), "-o", image)
    lib, x = kp.load(image), ints(0, 0, 0)
    lib.globals["first"].view("int32").write([1])
    omitted = " ".join(lib.put.check(x[:2], 0, threads=1).omitted)
    assert all(words in omitted for words in ("optimiser", "const parameters", "line"))
    assert found(lib.put.check, x[:2], 1, threads=1) == ("out-of-bounds", "argument 1", 2, 2)
    declared = lib["put(int* out, int index)"]
    assert found(declared.check, x[:2], 1, threads=1) == ("out-of-bounds", "out", 2, 2)
    assert x.tolist() == [0, 0, 0]


@pytest.mark.skipif(platform.machine() != "x86_64", reason="needs x86-64")
def test_a_version_1_cpu_build_never_passes_silently(monkeypatch, capfd):
    lib = pickle.loads(gzip.decompress((ROOT / "tests/abi/cpu_v1/library.pickle.gz").read_bytes()))
    for kernel, arguments in (lib.neighbours, [0] * 64), (lib.reverse_pair, [1, 2]):
        with pytest.raises(kp.LaunchError, match=r"cannot be checked: .* version 1"):
            kernel.check(arguments)
    monkeypatch.setenv("KERNPORT_CHECK", "1")
    assert lib.reverse_pair(x := ints(1, 2)) == 0
    assert x.tolist() == [7, 6]
    assert "reverse_pair: note: not checked: anything" in capfd.readouterr().err


def test_nor_does_a_stub_by_hand_whose_writes_then_count(tmp_path, monkeypatch, capfd):
    source, library = ROOT / "kernels/examples/by_hand.cu", tmp_path / "by_hand.so"
    run("nvcc", "-shared", "-Xcompiler=-fPIC", "-I", BUILD / "include", source, "-o", library)
    fill = kp.load(library).fill
    with pytest.raises(kp.LaunchError, match=r"cannot be checked: .* hand-written"):
        fill.check([0.0], 1, threads=1)
    monkeypatch.setenv("KERNPORT_CHECK", "1")
    fill(x := kp.empty(1, "float32"), 2, grid=1, block=1)
    assert "fill: note: not checked: anything" in capfd.readouterr().err
    kp.compile("__global__ void use(float* x) { if (*x > 1) *x = 5; }").use(x)
    assert x.tolist() == [5]
