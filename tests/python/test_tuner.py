"""Kernel.tuner: tuning over defines, template arguments and sizes."""

import contextlib
import gc
import io
import os
import pickle
import sys

import numpy as np
import pytest
from support import COMMAND, ints, is_asynchronous, python, run, write

import kernport as kp

# Each of ROUNDS reads memory again, so it decides the time and not the result. Of the ways to go
# wrong, 1 does not compile, 2 is off by one, 3 has room for 32 threads, and 4 is off by a little.
SOURCE = """
#ifndef ROUNDS
#define ROUNDS 1
#endif
#ifndef WAY
#define WAY 0
#endif
static_assert(WAY != 1, "not this way");
__global__ void __launch_bounds__(WAY == 3 ? 32 : 1024) add(const float* a, float* sum, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float x = 0;
  for (int round = 0; round < ROUNDS; ++round) x = fmaxf(x, ((const volatile float*)a)[i]);
  sum[i] += x + (WAY == 2 && i == 5) + (WAY == 4) / 1024.0f;
}
__global__ void twice(const float* a, float* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = 2 * a[i];
}
__global__ void staged(const float* a, float* out) {
  extern __shared__ float stage[];
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  stage[threadIdx.x] = a[i];
  __syncthreads();
  out[i] = stage[threadIdx.x ^ 1];
}
"""
TEMPLATE = """
#ifndef FIRST
#define FIRST 0
#endif
__constant__ int factor;
__device__ int calls;
template <class T, int EACH, bool UP>
__global__ void scale(T* x) {
  for (int k = FIRST; k < EACH; ++k) x[threadIdx.x * EACH + (UP ? k : EACH - 1 - k)] *= factor;
  if (threadIdx.x == 0) ++calls;
}
"""
N = 128
A = np.arange(N, dtype=np.float32)


@pytest.fixture(scope="module")
def lib():
    return kp.compile(SOURCE)


@pytest.fixture
def a():
    return kp.array(A)


@pytest.fixture
def total():
    return kp.array(np.ones(N, np.float32))


def statuses(report):
    return [each.status for each in report.candidates]


def test_it_launches_the_fastest_once_and_repeats_the_slow_less(lib, a, total):
    tuner = lib.add.tuner(defines={"ROUNDS": [200_000, 1]}, blocks=[32, 64], remember=False)
    report = tuner.tune(a, total, N, threads=N)
    assert total.tolist() == [1] * N
    assert report.best.config.ROUNDS == 1
    assert [each.config for each in report.candidates] == [
        {"ROUNDS": rounds, "block": block} for rounds in (200_000, 1) for block in (32, 64)
    ]
    assert report.candidates[0].runs <= 2 <= report.best.runs
    assert str(report).startswith(f"add: ROUNDS=1, block={report.best.config.block} is the fastest")

    tuner(a, total, N, threads=N)
    assert total.tolist() == (A + 1).tolist()
    bound = tuner.bind(a, total, N, threads=N)
    del tuner
    gc.collect()
    bound()
    assert bound.block == (report.best.config.block, 1, 1)
    assert total.tolist() == (2 * A + 1).tolist()


def test_candidates_that_do_not_work_are_reported_and_passed_over(lib, a, total, capsys):
    tuner = lib.add.tuner(
        defines={"WAY": [1, 2, 3, 0]}, reference={"WAY": 0}, progress=True, remember=False
    )
    report = tuner.tune(a, total, N, threads=N, block=64)
    assert statuses(report) == ["not-built", "wrong", "not-launched", "ok"]
    unbuilt, wrong, too_large = report.passed_over
    assert "not this way" in unbuilt.reason
    assert wrong.reason == "element 5 of sum is 7, not 6"
    assert "32" in too_large.reason
    assert (wrong.seconds, report.best.config) == (None, {"WAY": 0})
    printed = capsys.readouterr().err
    assert "add: WAY=2 gives a wrong result: element 5 of sum is 7, not 6\n" in printed
    assert "add [####################] 4 built, 4/4 tried" in printed
    assert "is the fastest of 1" in printed


@pytest.mark.parametrize("is_terminal", [False, True])
def test_the_bar_is_only_for_a_terminal_unless_asked(lib, a, total, monkeypatch, is_terminal):
    screen = io.StringIO()
    screen.isatty = lambda: is_terminal
    monkeypatch.setattr(sys, "stderr", screen)
    lib.add.tuner(blocks=[32, 64], progress=False, remember=False)(a, total, N, threads=N)
    assert screen.getvalue() == ""
    lib.add.tuner(blocks=[32, 64], remember=False)(a, total, N, threads=N)
    assert ("2/2 tried" in screen.getvalue()) == is_terminal == bool(screen.getvalue())


def test_with_no_reference_all_must_agree(lib, a, total):
    def tune(**more):
        tuner = lib.add.tuner(defines={"WAY": [0, 2]}, remember=False, **more)
        return tuner.tune(a, total, N, threads=N)

    with pytest.raises(kp.ArgumentError, match="give different results.*element 5 of sum"):
        tune()
    assert statuses(tune(reference=False)) == ["ok", "ok"]
    assert statuses(tune(reference={"WAY": 2})) == ["wrong", "ok"]
    assert total.tolist() == [1] * N


@pytest.mark.parametrize("convert", [kp.array, list, lambda x: x.astype(np.float64)])
def test_a_function_gives_the_reference(lib, a, total, convert):
    def reference(x, y, n):
        return {"sum": convert((x.numpy() + y.numpy())[:n])}

    def tune(**more):
        space = {"WAY": [2, 4, 0]}
        tuner = lib.add.tuner(defines=space, reference=reference, remember=False, **more)
        return statuses(tuner.tune(a, total, n=N, threads=N))

    assert tune() == ["wrong", "ok", "ok"]
    assert tune(tolerance=1e-6) == ["wrong", "wrong", "ok"]


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"a": A}, 'names "a", which is not an output. Those are: sum'),
        ({"sum": A[1:]}, "the reference for sum: .*127"),
        ({"sum": 3}, "the reference for sum: it is no buffer or array"),
        ({}, "gives no array"),
        (A, "needs a dict of arrays"),
        ({"sum": A}, "no configuration works:\n  block=32 gives a wrong result: element 0"),
    ],
)
def test_a_reference_that_does_not_fit(lib, a, total, arrays, cause):
    tuner = lib.add.tuner(blocks=[32, 64], reference=lambda *_: arrays, remember=False)
    with pytest.raises(kp.ArgumentError, match=cause):
        tuner(a, total, N, threads=N)
    assert total.tolist() == [1] * N


def test_sizes_are_functions_of_configurations_that_pass_the_constraints(lib, a, total):
    tuner = lib.staged.tuner(
        values={"width": [16, 32, 48, 64], "spare": range(0, 2**21, 2**20)},
        where=[lambda c: N % c.width == 0, lambda c: c["width"] > 16],
        remember=False,
    )
    sizes = {
        "grid": lambda c: N // c.width,
        "block": lambda c: c.width,
        "shared": lambda c: 4 * c.width + c.spare,
    }
    assert [c.width for c in tuner.configurations] == [32, 32, 64, 64]
    assert statuses(tuner.tune(a, total, **sizes)) == ["ok", "not-launched"] * 2
    tuner(a, total, **sizes)
    assert total.tolist() == [i ^ 1 for i in range(N)]
    with pytest.raises(AttributeError, match="has no height. It has width, spare"):
        tuner(a[:64], total[:64], threads=lambda c: c.height)


@pytest.mark.parametrize("reference", [None, lambda *_: {"out": 2 * A}])
def test_one_that_skips_elements_loses_though_the_output_was_right_already(lib, a, reference):
    tuner = lib.twice.tuner(values={"blocks": [1, 4]}, reference=reference, remember=False)
    report = tuner.tune(a, kp.array(2 * A), grid=lambda c: c.blocks, block=32)
    assert statuses(report) == ["wrong", "ok"]


def test_host_arrays_are_written_only_by_the_launch(lib):
    tuner = lib.add.tuner(blocks=[32, 64], remember=False)
    for total in (np.ones(N, np.float32), [1.0] * N):
        tuner(A, total, N, threads=N)
        assert list(total) == (A + 1).tolist()
    both = A.copy()
    tuner(both, both, N, threads=N)
    assert both.tolist() == (2 * A).tolist()


def test_tensors_on_their_own_stream(lib, torch):
    place = kp.device().kind
    a = torch.arange(N, dtype=torch.float32, device=place)
    total = torch.ones(N, device=place)
    tuner = lib.add.tuner(
        defines={"WAY": [2, 0]}, reference=lambda x, y, _: {"sum": x + y}, remember=False
    )
    side = contextlib.nullcontext()
    if place == "cuda":
        torch.cuda.synchronize()
        side = torch.cuda.stream(torch.cuda.Stream())
    with side:
        version = total._version
        assert statuses(tuner.tune(a, total, N, threads=N)) == ["wrong", "ok"]
        assert (total.tolist(), total._version) == ([1] * N, version)
        tuner(a, total, N, threads=N)
        tuner.bind(a, total, N, threads=N)()
        assert total.tolist() == (2 * A + 1).tolist()


def test_template_arguments_with_defines_share_the_library_s_variables():
    name = "scale<int, 1, true>"
    library = kp.compile(TEMPLATE, instantiate=name)
    library.globals["factor"].write([3])
    x = ints(*range(8))
    tuner = library[name].tuner(
        defines={"FIRST": [0, 1]},
        template={"T": ["int", "float"], "EACH": [2, 4], "UP": [False]},
        where=lambda c: c.EACH == 2 or (c.FIRST, c.T) == (0, "int"),
        reference=lambda _: {"x": [3 * i for i in range(8)]},
        remember=False,
    )
    report = tuner.tune(x, threads=lambda c: 8 // c.EACH)
    assert statuses(report) == ["ok", "ok", "not-launched", "wrong", "not-launched"]
    assert library.globals["calls"].tolist() == [0]
    library.globals["factor"].write([5])
    tuner(x, threads=lambda c: 8 // c.EACH)
    assert x.tolist() == [5 * i for i in range(8)]
    assert library.globals["calls"].tolist() == [1]


def test_what_a_winner_is_remembered_for(lib, a, total, cache):
    def is_remembered(*arguments, kernel=lib.add, blocks=(32, 64), threads=64, **more):
        return kernel.tuner(blocks=blocks, **more).tune(*arguments, threads=threads).remembered

    assert not is_remembered(a, total, 7)
    assert is_remembered(kp.array(-A), total, 9)
    assert not is_remembered(a.reshape(2, 64), total, 7)
    assert not is_remembered(a, total, 7, blocks=(32, 128))
    assert not is_remembered(a, total, 7, threads=N)
    assert not is_remembered(a, total, 7, reference=False)
    assert not is_remembered(a, total, 7, remember=False)
    assert not is_remembered(a, total, 7, kernel=kp.compile(SOURCE, defines=["WAY=4"]).add)
    for file in cache.glob("*.winner"):
        file.write_bytes(file.read_bytes()[:-9])
    assert not is_remembered(a, total, 7)
    assert is_remembered(a, total, 7)
    run(COMMAND, "cache", "clear")
    assert not list(cache.glob("*.winner"))


def test_a_tuner_searches_once_for_each_shape(lib, a, total):
    asked = []

    def reference(x, y, _):
        asked.append(x.shape)
        return {"sum": x.numpy() + y.numpy()}

    tuner = lib.add.tuner(blocks=[32, 64], reference=reference, remember=False)
    for n in (N, 64, N, 64):
        tuner(a[:n], total[:n], n, threads=n)
    assert asked == [(N,), (64,)]
    assert total.tolist() == [1 + i * (4 if i < 64 else 2) for i in range(N)]


@pytest.mark.parametrize("reference", [None, {"WAY": 2}])
def test_a_call_with_no_threads_chooses_nothing_for_later_ones(lib, a, total, reference):
    tuner = lib.add.tuner(defines={"WAY": [0, 2]}, reference=reference, remember=False)
    assert str(tuner.tune(a, total, 0, threads=0)).startswith("add: there is no thread to run")
    assert tuner.tune(a, total, 2, threads=2).best.runs > 0


def test_a_file_is_tuned_again_only_when_its_code_changes(tmp_path, cache, a, total):
    header = write(tmp_path / "a b/extra.cuh", "#define WAY 0\n")
    text = f'#ifdef EXTRA\n#include "extra.cuh"\n#endif\n{SOURCE}'
    file = write(tmp_path / "a b/add.cu", text)
    library = kp.load(file)
    tuner = library.add.tuner(defines={"EXTRA": [1]})
    assert not tuner.tune(a, total, N, threads=N).remembered
    assert len(list(cache.glob("*.image"))) == 1  # NVRTC has built the candidate

    script = f"""
tuner = kp.load({str(file)!r}).add.tuner(defines={{"EXTRA": [1]}})
a, total = kp.zeros({N}, "float32"), kp.zeros({N}, "float32")
tuner(a, total, {N}, threads={N})
print(tuner.tune(a, total, {N}, threads={N}).remembered, sum(total.tolist()))
"""
    assert python(script).stdout == "True 0.0\n"
    write(header, "#define WAY 2\n")  # which the library's own build has not read
    assert python(script).stdout == "False 1.0\n"

    library.reload()
    tuner(a, total, N, threads=N)
    assert total.tolist() == [i + 1 + (i == 5) for i in range(N)]
    write(file, text + "\n")
    with pytest.raises(kp.LibraryError, match="add.cu has changed since it was loaded, so reload"):
        tuner(a[:8], total[:8], 8, threads=8)
    library.close()
    with pytest.raises(kp.LibraryError, match="closed"):
        tuner(a, total, N, threads=N)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "nothing to tune"),
        ({"defines": ["WAY=1"]}, "defines needs a dict of lists"),
        ({"defines": {"WAY": "12"}}, "WAY needs a list of one or more values"),
        ({"blocks": []}, "block needs a list of one or more values"),
        ({"defines": {"A=B": [1]}}, "cannot be a name"),
        ({"defines": {"A": [1]}, "template": {"A": [1]}}, "has A twice"),
        ({"blocks": [32], "where": "block > 1"}, "where needs a function"),
        ({"blocks": [32], "where": lambda _: False}, "constraints leave no configuration"),
        ({"blocks": [32], "reference": {"block": 64}}, "block=64, is not among"),
        ({"blocks": [32], "reference": {"sum": A}}, "a function, False, or a dict of block"),
        ({"blocks": [32], "tolerance": -1}, "tolerance needs a fraction"),
        ({"blocks": [32], "tolerance": 0}, "tolerance needs a number above 0"),
        ({"blocks": [32], "progress": "no"}, "progress needs a bool"),
    ],
)
def test_a_search_space_that_makes_no_sense(lib, options, cause):
    with pytest.raises(kp.ArgumentError, match=cause):
        lib.add.tuner(**options)


def test_calls_that_cannot_be_tuned(lib, a, total):
    tuner = lib.add.tuner(blocks=[32, 64], remember=False)
    with pytest.raises(kp.ArgumentError, match=r"^add\(.*argument 1 \(a\) needs float32"):
        tuner(ints(1), total, N, threads=N)
    with pytest.raises(kp.ArgumentError, match="raw or a stored pointer"):
        tuner(a, kp.Pointer(kp.zeros(1, "float32").address), 0, threads=1)
    with pytest.raises(kp.ArgumentError, match="a graph cannot record tuning"), kp.graph():
        tuner(a, total, N, threads=N)
    with pytest.raises(kp.LaunchError, match="no configuration works:\n  block=2048 does not fit"):
        lib.add.tuner(blocks=[2048, 4096])(a, total, N, threads=N)
    with pytest.raises(kp.LaunchError, match="the reference, block=2048, does not work"):
        lib.add.tuner(blocks=[32, 2048], reference={"block": 2048})(a, total, N, threads=N)
    with pytest.raises(kp.ArgumentError, match="on one line"):
        lib.add.tuner(defines={"WAY": ["0\n#error"]})(a, total, N, threads=N)

    built = pickle.loads(pickle.dumps(lib))
    with pytest.raises(kp.ArgumentError, match="needs source"):
        built.add.tuner(defines={"WAY": [0]})
    built.add.tuner(blocks=[32, 64])(a, total, N, threads=N)
    tuner.tune(a, total, N, threads=N)
    with kp.graph() as graph:
        tuner(a, total, N, threads=N)
    graph.launch()
    assert total.tolist() == (2 * A + 1).tolist()


@pytest.mark.cpu
def test_a_candidate_that_faults_on_the_cpu_is_passed_over(lib, a, total):
    tuner = lib.twice.tuner(values={"blocks": [4096, 4]}, remember=False)
    report = tuner.tune(a, total, grid=lambda c: c.blocks, block=32)
    assert statuses(report) == ["faulted", "ok"]


def interrupted(source, wait, work, afterwards="pass"):
    """Press Ctrl-C during `work`, once `wait` has returned. Gives what is then printed."""
    return python(f"""
import os, signal, threading, time
lib = kp.compile({source!r})
a, total = kp.array([1] * 32, "float32"), kp.zeros(32, "float32")
def interrupt():
    global waited
    waited = {wait}
    os.kill(os.getpid(), signal.SIGINT)
threading.Thread(target=interrupt, daemon=True).start()
try:
    {work}
except KeyboardInterrupt:
    lib.add(a, total, 32, threads=32)
    print(total.tolist() == [1] * 32)
    {afterwards}
""").stdout


def test_ctrl_c_stops_the_compilers(tmp_path):
    """The header is a pipe, for which they would wait for ever."""
    os.mkfifo(pipe := tmp_path / "pipe.h")
    printed = interrupted(
        f'#ifdef WAIT\n#include "{pipe}"\n#endif\n{SOURCE}',
        wait=f"os.open({str(pipe)!r}, os.O_WRONLY)",
        work='lib.add.tuner(defines={"WAIT": [1, 2]})(a, total, 32, threads=32)',
        afterwards="import select; p = select.poll(); p.register(waited, 0); print(len(p.poll(9000)))",
    )
    assert printed == "True\n1\n"  # the pipe has lost its last reader


@pytest.mark.cpu
def test_ctrl_c_stops_a_candidate_on_the_cpu():
    if is_asynchronous():
        pytest.skip("a kernel that has been queued goes on")
    printed = interrupted(
        f"#define ROUNDS (n > 32 ? 2000000000 : 1)\n{SOURCE}",
        wait="time.sleep(0.3)",
        work="lib.add.tuner(blocks=[1, 2])(a, total, 33, threads=32)",
    )
    assert printed == "True\n"
