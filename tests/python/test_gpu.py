"""What only a GPU can show."""

import json

import pytest
from support import answer, answer_source, kernport, run, write

import kernport as kp

pytestmark = pytest.mark.cuda

HUNGRY = """
__global__ void hungry(float* x) {
  float held[120];
#pragma unroll
  for (int i = 0; i < 120; ++i) held[i] = ((volatile float*)x)[i];
  __syncthreads();
#pragma unroll
  for (int i = 0; i < 120; ++i) ((volatile float*)x)[120 + i] = held[119 - i];
}"""


def test_too_many_registers_names_the_limit_and_threads_adapts(tmp_path, cache):
    library = kp.load(write(tmp_path / "a.cu", HUNGRY))
    x = kp.array([*range(120), *[0] * 120], "float32")
    with pytest.raises(kp.LaunchError, match=r"1024 threads .* more than \d+, .* \d+ registers"):
        library.hungry(x, grid=1, block=1024)
    library.hungry(x, threads=1024)
    assert x.tolist()[120:] == list(reversed(range(120)))


def test_build_targets_the_local_gpu(tmp_path):
    kernport("build", write(tmp_path / "a.cu", answer_source("__CUDA_ARCH_LIST__")), cwd=tmp_path)
    capability = run("nvidia-smi", "--query-gpu=compute_cap", "--format=csv,noheader").stdout
    number = capability.split()[0].replace(".", "")
    info = json.loads(kernport("inspect", tmp_path / "liba.so", "--json").stdout)
    assert info["architectures"] == [f"sm_{number}", f"compute_{number}"]
    assert answer(kp.load(tmp_path / "liba.so")) == 10 * int(number)


def test_a_library_for_a_later_gpu_gives_the_remedy(tmp_path, basic, cache):
    library = kp.load(write(tmp_path / "a.cu", answer_source(1)), arch="sm_121")
    with pytest.raises(
        kp.LibraryError, match=r"built for sm_121 .* Build it again with --arch sm_"
    ):
        answer(library)
    assert answer(basic, "anonymous") == 4
