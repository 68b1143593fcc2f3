"""The %%cuda cell magic, in a real IPython shell."""

import subprocess

import pytest
from support import write

import kernport as kp

PROGRAM = """#include <cstdio>
#include <cstdlib>
__global__ void add(int* x, int k) { x[threadIdx.x] += k + BASE; }
int main(int, char** argv) {
  int* x;
  cudaMallocManaged(&x, 8);
  x[1] = 100;
  add<<<1, atoi(argv[1])>>>(x, 20);
  cudaDeviceSynchronize();
  printf("%d %s\\n", x[1], argv[2]);
}
"""


@pytest.fixture
def shell(tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    monkeypatch.chdir(tmp_path)
    own = pytest.importorskip("IPython").InteractiveShell()
    own.run_cell("%load_ext kernport").raise_error()
    return own


def test_kernels_become_variables_and_a_new_cell_replaces_them(shell, tmp_path):
    write(tmp_path / "factor.h", "constexpr int factor = 3;")
    for extra, expected in ((1, [4, 7]), (5, [8, 11])):
        shell.run_cell(
            f"""%%cuda -D EXTRA={extra} --nvcc-flag=--use_fast_math
#include "factor.h"
// There is no main() here.
__global__ void scale(int* x) {{ x[threadIdx.x] = x[threadIdx.x] * factor + EXTRA; }}"""
        ).raise_error()
        assert shell.run_cell("scale(x := [1, 2]); x").result == expected


def test_a_named_cell_is_a_library(shell):
    shell.run_cell(
        "%%cuda lib\ntemplate <class T> __global__ void f(T* x) { *x = 2; }"
    ).raise_error()
    shell.user_ns["lib"].f(x := kp.zeros(1, "float64"))
    assert x.tolist() == [2.0]
    assert "f" not in shell.user_ns


def test_a_program_runs_with_its_arguments(shell, capsys, monkeypatch):
    monkeypatch.setenv("KERNPORT_DEVICE", kp.device().kind)  # or a notice may come first
    shell.run_cell(f"%%cuda -D BASE=3 -- 2 'a $HOME b'\n{PROGRAM}").raise_error()
    assert capsys.readouterr().out == "123 a $HOME b\n"


def test_a_checked_program_names_the_cell_s_line(shell, capsys):
    with pytest.raises(subprocess.CalledProcessError):
        shell.run_cell_magic("cuda", "-D BASE=3 --check -- 3 end", PROGRAM)
    assert ":4: error: out-of-bounds" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("line", "cell", "error", "cause"),
    [
        ("", "__global__ void f() { x; }", kp.CompileError, r"<source>\(2\)"),
        ("-O3", "", kp.ArgumentError, "--nvcc-flag"),
        ("--check", "", kp.ArgumentError, "with main"),
        ("a.b", "", kp.ArgumentError, "not a name"),
        ("lib", "int main() {}", kp.ArgumentError, "defines no lib"),
    ],
)
def test_a_refusal_names_its_cause(shell, line, cell, error, cause):
    with pytest.raises(error, match=cause):
        shell.run_cell_magic("cuda", line, cell + "\n")
