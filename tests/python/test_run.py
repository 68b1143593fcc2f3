"""kernport run."""

import signal
import subprocess

import pytest
from support import COMMAND, KERNELS, kernport, write

import kernport as kp

# With -rdc, a constructor can launch kernels only once the last CUDA source has registered its own.
PROGRAM = [
    KERNELS / "program/scale.cu",
    KERNELS / "program/main.cu",
    KERNELS / "program/host.cpp",
    "-DFACTOR=3",
    "--nvcc-flag=-rdc=true",
    "--nvcc-flag=-fopenmp",
]


def program(*arguments, **options):
    return kernport("run", *PROGRAM, "--", *arguments, **{"check": False, **options})


def started(*arguments):
    command = [COMMAND, "run", *PROGRAM, "--", *arguments]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def test_kernels_run_from_a_constructor_from_threads_and_from_openmp():
    result = program("sums")
    total = 3 * sum(range(100))
    assert (result.returncode, result.stdout.split()) == (0, [str(total)] * 6), result.stderr


def test_a_program_has_its_own_arguments_folder_and_environment(tmp_path):
    words = ["show", "a b", "", "--", "-I", "$(x)"]
    lines = program(*words, cwd=tmp_path, LC_ALL="POSIX", TMPDIR=None).stdout.splitlines()
    built_for = kp.device().kind
    assert lines == [*words, str(tmp_path), "POSIX", "-", built_for]


def test_a_program_can_start_itself_again():
    assert program("again", "show", "twice").stdout.startswith("show\ntwice\n")


def test_it_reads_its_input_and_exits_from_a_thread_with_its_own_status():
    with started("exit") as process:
        assert process.communicate("14\n", timeout=300)[0] == "42\n"
    assert process.returncode == 42


def test_ctrl_c_ends_an_endless_kernel():
    with started("spin") as process:
        try:
            assert process.stdout.readline() == "ready\n"
            process.send_signal(signal.SIGINT)
            assert process.wait(30) == -signal.SIGINT
        finally:
            process.kill()


@pytest.mark.cpu
def test_a_fault_that_the_program_ignores_is_printed_and_fails_it():
    lines = (KERNELS / "program/main.cu").read_text().splitlines()
    line = 1 + next(number for number, text in enumerate(lines) if "// faults" in text)
    result = program("ignore")
    assert result.returncode == 1
    for part in ("stray", "block (1, 0, 0)", "thread (2, 0, 0)", f"main.cu:{line}"):
        assert part in result.stderr


@pytest.mark.unsanitized("the kernel faults on purpose")
def test_a_fault_that_the_program_handles_leaves_its_status_alone():
    result = program("handle")
    assert (result.returncode, result.stdout) == (0, "cudaErrorIllegalAddress\n")


@pytest.mark.cpu
def test_an_unsupported_function_fails_by_name_when_it_is_called():
    result = program("unsupported")
    assert result.stdout == "cudaErrorNotSupported\n"
    assert "cudaImportExternalMemory" in result.stderr
    assert program("sums").stderr.count("cudaImportExternalMemory") == 0


@pytest.mark.cpu
def test_a_program_for_a_later_gpu_runs_the_kernels_that_do_not_need_one(tmp_path):
    source = write(
        tmp_path / "a.cu",
        """#include <cstdio>
        __global__ void later(unsigned* out) { *out = __clusterSizeInBlocks() + __clusterIdx().x; }
        __global__ void elects() { asm volatile("{ .reg .pred p; elect.sync _|p, ~0; }"); }
        __global__ void plain() { printf("plain\\n"); }
        int main() {
          plain<<<1, 1>>>();
          elects<<<1, 32>>>();
          return cudaGetLastError() == cudaErrorNoKernelImageForDevice ? 7 : 0;
        }""",
    )
    result = kernport("run", source, "--arch", "sm_90", check=False)
    assert (result.returncode, result.stdout) == (7, "plain\n"), result.stderr
    assert "elects cannot run on the CPU: it uses the instruction elect.sync" in result.stderr


def test_a_second_run_is_cached_until_a_header_changes(tmp_path, cache):
    folder = tmp_path / 'it\'s $(a) "folder"'
    source = write(
        folder / "a b.c",
        '#include <stdlib.h>\n#include "n.h"\nint main(void) { return getenv("LC_ALL") ? 1 : N; }',
    )

    def status_and_build():
        status = kernport("run", source, check=False, LC_ALL=None).returncode
        (built,) = cache.glob("*.program")
        return status, built.stat().st_mtime_ns

    write(folder / "n.h", "#define N 7\n")
    first = status_and_build()
    assert first[0] == 7
    assert status_and_build() == first
    write(folder / "n.h", "#define N 8\n")
    assert status_and_build()[0] == 8
    kernport("cache", "clear")
    assert list(cache.iterdir()) == []


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("int main(void) {\n  return missing;\n}", [], "a.c:2"),
        ("int f(void) { return 0; }", [], "there is no main function"),
        ("int cuInit(int); int main(void) { return cuInit(0); }", [], "it uses cuInit"),
        ("int cufftDestroy(int); int main(void) { return cufftDestroy(0); }", [], "GPU-only"),
        ("", ["--target", "cuda"], "which --target leaves out"),
        ("", ["-O3"], "--nvcc-flag=FLAG"),
    ],
)
def test_what_cannot_run_is_refused_with_the_cause(tmp_path, text, options, message):
    source = write(tmp_path / "a.c", text)
    result = kernport("run", source, *options, check=False, KERNPORT_DEVICE="cpu")
    assert result.returncode != 0
    assert message in result.stderr
