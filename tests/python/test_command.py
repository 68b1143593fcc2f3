"""kernport build, inspect, doctor and cache."""

import json
import re

import pytest
from support import BUILD, GPU_ONLY, KERNELS, ROOT, answer, answer_source, kernport, run, write

import kernport as kp


@pytest.fixture(scope="module")
def portable(tmp_path_factory):
    output = tmp_path_factory.mktemp("portable") / "libbasic.so"
    kernport("build", KERNELS / "basic.cu", "-o", output, CUDA_VISIBLE_DEVICES="-1")
    return output


def exports(library):
    return run("nm", "-D", "--defined-only", "--format=just-symbols", library).stdout.split()


def test_with_no_gpu_a_library_holds_the_common_architectures_ptx_and_the_cpu_build(portable):
    info = json.loads(kernport("inspect", portable, "--json").stdout)
    assert info["targets"] == ["cuda", "cpu"]
    assert {"sm_75", "sm_80", "sm_90", "compute_75"} <= set(info["architectures"])
    assert all(kernel["devices"] == ["cuda", "cpu"] for kernel in info["kernels"])
    assert answer(kp.load(portable), "anonymous") == 4


def test_a_library_exports_its_module_and_stubs_alone(portable):
    names = exports(portable)
    stubs = [name for name in names if re.fullmatch(r"kernport_(cuda|cpu)_\d+_\w+", name)]
    direct = [name for name in names if re.fullmatch(r"kernport_(launch|call)_\w+", name)]
    assert set(names) - {*stubs, *direct} == {"kernport_module", "kernport_connect"}
    assert "kernport_launch_vadd" in direct
    assert len(stubs) == 2 * len(kp.load(portable).info["kernels"])
    assert not re.search(
        "kernport|cuda", " ".join(re.findall(r"NEEDED.*", run("readelf", "-d", portable).stdout))
    )


def test_the_loader_exports_what_its_header_declares():
    text = "".join(
        (ROOT / f"abi/kernport{part}.h").read_text() for part in ("", "_operators", "_tuning")
    )
    declared = re.findall(r"^\w[\w* ]* (kp_\w+)\(", text, re.M)
    assert sorted(exports(BUILD / "lib/libkernport.so")) == sorted(declared)


def test_inspect_prints_cpp_and_json(portable):
    text = kernport("inspect", portable).stdout
    assert (
        "__global__ void add<float>(const float* a, const float* b, float* c, size_t n);  // cuda, cpu"
        in text
    )
    kernels = json.loads(kernport("inspect", portable, "--json").stdout)["kernels"]
    (vadd,) = (kernel for kernel in kernels if kernel["name"] == "vadd")
    assert [(p["name"], p["spelling"], p["type"]) for p in vadd["parameters"]] == [
        ("a", "const float*", "const float32*"),
        ("b", "const float*", "const float32*"),
        ("c", "float*", "float32*"),
        ("n", "int", "int32"),
    ]


def test_a_failed_cpu_build_leaves_the_gpu_build(tmp_path):
    source = write(tmp_path / "a.cu", answer_source(1, GPU_ONLY))
    result = kernport("build", source, "--arch", "sm_80", cwd=tmp_path)
    assert (
        f"answer will not run on the CPU: for compute_80, nvcc rejects {source}:2" in result.stderr
    )
    assert "GPU only" in kernport("inspect", tmp_path / "liba.so").stdout
    library = kp.load(tmp_path / "liba.so")
    assert library.info["targets"] == ["cuda"]
    if kp.device().kind == "cuda":
        assert answer(library) == 1
    else:
        with pytest.raises(kp.LaunchError, match="cannot run on the CPU.*GPU only"):
            answer(library)


def test_a_failed_build_keeps_the_old_output(tmp_path):
    output = write(tmp_path / "lib.so", "old")
    result = kernport(
        "build", write(tmp_path / "a.cu", "nonsense"), "-o", output, check=False, TMPDIR=tmp_path
    )
    assert result.returncode == 3
    assert output.read_text() == "old"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.cu", "lib.so"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["missing.cu"], "No such file"),
        (["a.cu", "-o", "a.cu"], "one of the sources"),
        (["a.cu", "-o", "no/folder.so"], "cannot write no/folder.so"),
        (["a.cu", "--arch", "hopper"], "not a GPU architecture"),
        (["a.cu", "--arch", "sm_10"], "sm_10"),
        (["a.cu", "--target", "gpu"], "cuda and cpu"),
        (["a.cu", "-D", "1X"], "cannot define"),
        (["a.cu", "-D", "X=1\nint y;"], "one line"),
        (["a.cu", "--instantiate", "f<int>; int g<int>"], "cannot instantiate"),
        (["a.cu", "-l", "$(id)"], "shell"),
        (["a.cu", "--", "-maxrregcount=`id`"], "shell"),
        (["a.cu", "--frobnicate"], "--frobnicate"),
    ],
)
def test_bad_arguments_are_refused_with_the_cause(tmp_path, arguments, cause):
    source = write(tmp_path / "a.cu", answer_source(1))
    result = kernport("build", *arguments, cwd=tmp_path, check=False)
    assert result.returncode != 0
    assert cause in result.stderr
    assert source.read_text() == answer_source(1)


@pytest.mark.unsanitized("doctor starts a GPU, in a process that the checker is told to leave out")
def test_doctor_reports_each_part(cache):
    report = kernport("doctor").stdout
    for item in ("driver", "gpu", "device", "nvcc", "g++", "cache"):
        assert re.search(rf"^{re.escape(item)} +(ok|missing) ", report, re.M)
    assert str(cache) in report
    assert kp.device().name in report


def test_doctor_gives_a_remedy_for_what_is_missing(tmp_path):
    result = kernport(
        "doctor",
        check=False,
        PATH=tmp_path,
        CUDA_VISIBLE_DEVICES="-1",
        KERNPORT_CACHE_DIR=write(tmp_path / "file", "") / "cache",
    )
    assert result.returncode == 1
    for remedy in (
        "apt-get install g++",
        "apt-get install binutils",
        "nvidia-smi",
        "Set KERNPORT_CACHE_DIR",
    ):
        assert remedy in result.stdout


@pytest.mark.parametrize("streams", ["legacy", "per-thread"])
def test_a_program_gets_the_runtime_of_its_toolkit_s_version(streams):
    flag = f"--nvcc-flag=--default-stream={streams}"
    assert kernport("run", KERNELS / "runtime_versions.cu", flag).stdout == "all agree\n"


def test_doctor_does_not_call_a_compiler_ok_that_cannot_build(tmp_path):
    write(tmp_path / "cmath", "#error this C library does not suit this nvcc\n")
    result = kernport("doctor", check=False, CPATH=tmp_path)
    assert result.returncode == 1
    assert re.search(r"^nvcc +PROBLEM .*does not suit", result.stdout, re.M | re.S)
