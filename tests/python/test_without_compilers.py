"""A machine with NVRTC and no g++, or with only what was built elsewhere."""

import math
import re
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from support import KERNELS, ROOT, answer, answer_source, gpu_architecture, kernport, python, write

import kernport as kp

HOST_FUNCTION = '#include <string>\n#include "base.h"\nextern "C" int base() { return BASE; }\n'


@pytest.fixture
def lose_compilers(monkeypatch, tmp_path):
    def lose():
        if nvcc := shutil.which("nvcc"):
            monkeypatch.setenv("CUDA_HOME", str(Path(nvcc).resolve().parents[1]))
        monkeypatch.delenv("NVCC_CCBIN", raising=False)
        monkeypatch.setenv("PATH", str(tmp_path / "empty"))

    return lose


@pytest.fixture
def only_nvrtc(cache, lose_compilers):
    lose_compilers()


def test_a_file_of_kernels_with_the_usual_headers_and_flags(only_nvrtc):
    flags = ["-O3", "--expt-relaxed-constexpr", "-Xcompiler", "-fPIC", "-std=c++17"]
    lib = kp.load(KERNELS / "no_host_code.cu", flags=flags)
    assert lib.info["images"]
    single, double = np.finfo("float32"), sys.float_info
    expected = [math.pi, math.e, math.sqrt(2), math.log(2), single.max, single.tiny, single.eps]
    expected += [double.max, double.min, -math.inf, -(2**31), 2**32 - 1, 2.0**63, 1]
    lib.constants(out := np.zeros(len(expected)))
    assert out.tolist() == expected
    lib.roots(np.array([4, 9], "float16"), roots := [0, 0], {"flag": 1, "count": 10})
    assert roots == [12, 13]
    lib.is_real(real := kp.zeros(1, "float32"))
    assert real.tolist() == [1]


@pytest.mark.parametrize("folder", ["plain", "a 'b' $(c) é", 'a "b" \\'])
def test_a_file_as_users_save_it_and_its_changed_header(only_nvrtc, tmp_path, folder):
    text = answer_source("BASE", '#include "base.h"').replace("\n", "\r\n")
    source = write(tmp_path / folder / "k.cu", b"\xef\xbb\xbf" + text.encode())
    for base in (3, 4):
        write(source.with_name("base.h"), f"#define BASE {base}\n")
        assert answer(kp.load(source)) == base


def test_a_header_of_the_user_s_may_have_a_standard_name(only_nvrtc, tmp_path):
    write(tmp_path / "limits.h", "#define INT_MAX 9\n")
    source = write(tmp_path / "k.cu", answer_source("INT_MAX", '#include "limits.h"'))
    assert answer(kp.load(source)) == 9


def test_such_a_header_in_a_folder_leaves_the_standard_one_in_reach(only_nvrtc, tmp_path):
    write(tmp_path / "util/limits.h", "#define MOST 4\n")
    includes = '#include <limits.h>\n#include "util/limits.h"'
    assert (
        answer(kp.load(write(tmp_path / "k.cu", answer_source("CHAR_BIT + MOST", includes)))) == 12
    )


def test_the_checker_names_the_file_s_line(only_nvrtc, tmp_path):
    source = write(
        tmp_path / "k.cu", "#include <cstdio>\n__global__ void f(int* x) {\n  x[4] = 1;\n}"
    )
    with pytest.raises(kp.CheckError, match=r"3 \| x\[4\] = 1;") as caught:
        kp.load(source).f.check(kp.zeros(4, "int32"), threads=1)
    (finding,) = caught.value.findings
    assert (finding["kind"], finding["file"], finding["line"]) == ("out-of-bounds", str(source), 3)


def test_what_needs_the_compilers_says_so(only_nvrtc, tmp_path):
    source = write(tmp_path / "k.cu", "\nint host() { return 1; }\n")
    with pytest.raises(kp.CompileError, match=r"(?s)k\.cu\(2\).*host function.*install g\+\+"):
        kp.load(source)
    with pytest.raises(kp.CompileError, match=r"g\+\+ was not found"):
        kp.load([source, KERNELS / "no_host_code.cu"])
    with pytest.raises(kp.CompileError, match=r"g\+\+ was not found"):
        kp.compile(answer_source("char(-1)"), flags=["-Xcompiler", "-funsigned-char"])
    assert re.search(r"^nvrtc +ok .*which ran", kernport("doctor").stdout, re.M)


@pytest.mark.parametrize("has_nvcc", [True, False])
@pytest.mark.parametrize(
    ("arch", "cause"),
    [
        ("sm_35", r"sm_35: .* starts at sm_\d+\. CUDA 12"),
        ("sm_990", "sm_990, which .* does not know"),
    ],
)
def test_an_architecture_that_the_compiler_lacks(cache, lose_compilers, has_nvcc, arch, cause):
    if not has_nvcc:
        lose_compilers()
    with pytest.raises(kp.CompileError, match=cause):
        kp.compile(answer_source(1), target="cuda", arch=arch)


def test_a_warm_cache_needs_no_compiler_and_still_follows_headers(cache, tmp_path, lose_compilers):
    header = write(tmp_path / "base.h", "#define BASE 7\n")
    source = write(
        tmp_path / "k.cu",
        HOST_FUNCTION + "template <int N> __global__ void answer(int* x) { *x = N; }",
    )
    assert answer(kp.load(source), "answer<5>") == 5
    lose_compilers()
    lib = kp.load(source)
    assert (lib.base(), answer(lib, "answer<5>")) == (7, 5)
    write(header, "#define BASE 8\n")
    with pytest.raises(kp.CompileError, match=r"g\+\+ was not found"):
        kp.load(source)


def test_a_cache_can_be_warmed_for_a_gpu_that_is_not_there(cache, lose_compilers, tmp_path):
    write(tmp_path / "base.h", "#define BASE 7\n")
    source = write(tmp_path / "k.cu", HOST_FUNCTION)
    options = {"target": "cuda", "arch": gpu_architecture()}
    words = [f"--{name}={value}" for name, value in options.items()]
    built = kernport("cache", "build", source, *words, KERNPORT_DEVICE="cpu").stdout.strip()
    lose_compilers()
    lib = kp.load(source, **({} if kp.device().kind == "cuda" else options))
    assert lib.info["path"] == built


USE_EACH_FILE = """
kp.std.preload("int32")
import os
if os.fork():
    exit(os.waitstatus_to_exitcode(os.wait()[1]))
os.environ["KERNPORT_STD"] = "/nowhere"
x, s = kp.array([5, -3, 9], "int32"), kp.std
print(s.sum(x), s.argmax(x), s.sort(x).tolist(), s.topk(x, 1, axis=0)[0].tolist(), s.axpy(2, x, x).tolist(),
      s.astype(x, "float16").tolist(), s.uniform(2, "int32").shape)
"""


def test_the_standard_kernels_ahead_of_time(cache, tmp_path, lose_compilers):
    words = ["--dtype", "int32", "--target", kp.device().kind, "--arch", gpu_architecture()]
    written = kernport("std", "-o", tmp_path / "std", *words).stdout.split()
    assert len(written) == len(list((ROOT / "kernels/std").glob("*.cu")))
    lose_compilers()
    printed = python(USE_EACH_FILE, KERNPORT_STD=tmp_path / "std").stdout
    assert printed == "11 2 [-3, 5, 9] [9] [15, -9, 27] [15.0, -9.0, 27.0] (2,)\n"
    assert not list(cache.glob("*.manifest"))
    lacking = python('kp.std.sum(kp.zeros(1, "int64"))', KERNPORT_STD=tmp_path / "std", check=False)
    assert re.search(r"`kernport std`.* reductions-int64-\w+\.so was looked for", lacking.stderr)


def test_bad_requests_for_the_standard_kernels(tmp_path):
    assert "not int8" in kernport("std", "-o", tmp_path, "--dtype", "int8", check=False).stderr
    missing = python("kp.std.preload()", KERNPORT_STD=tmp_path / "none", check=False)
    assert "none, which is not a folder" in missing.stderr
    with pytest.raises(kp.ArgumentError, match="32- or 64-bit"):
        kp.std.preload("float16")
