"""Builds, loads and imports, with caches that start empty."""

import ctypes
import functools
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from types import ModuleType

import cupy
from protocol import Work, serve
from workers import BUILD, Worker

import kernport as kp

SOURCE = (
    'extern "C" __global__ void add(int* x, int n) {{ if (threadIdx.x < n) x[threadIdx.x] += {}; }}'
)
TIME_IMPORT = "import time; t = time.perf_counter(); import {0}; print(time.perf_counter() - t, {0}.__version__)"
TIME_REQUIRE = "t = Time.now; require 'kernport'; puts [Time.now - t, Kernport::VERSION]"


def run_add(library: kp.Library) -> list[int]:
    x = kp.zeros(4, "int32")
    library.add(x, 4, threads=4)
    return list(x.tolist())


def run_in_cupy(source: str) -> list[int]:
    x = cupy.zeros(4, "int32")
    cupy.RawKernel(source, "add")((1,), (4,), (x, cupy.int32(4)))
    return list(x.tolist())


def run_in_kernport(source: str) -> list[int]:
    return run_add(kp.compile(source))


def inline(library: ModuleType) -> Work:
    run = run_in_cupy if library is cupy else run_in_kernport
    library.zeros(4, "int32").tolist()

    def work(count: int) -> tuple[float, bool]:
        numbers, start = random.sample(range(2**31), count), time.perf_counter()
        results = [run(SOURCE.format(number)) for number in numbers]
        return time.perf_counter() - start, results == [[number] * 4 for number in numbers]

    return work


def inline_alone() -> Work:
    """A process that adopts orphans gets no build server."""
    set_child_subreaper = 36
    ctypes.CDLL(None).prctl(set_child_subreaper, 1, 0, 0, 0)
    return inline(kp)


def in_new_process(contender: str) -> Work:
    """Its library has started the GPU, and compiled nothing."""

    def work(count: int) -> tuple[float, bool]:
        worker = Worker.of(Path(__file__).name)
        return worker.seconds_each(contender, count) * count, True

    return work


def from_file(folder: Path, how: str) -> Work:
    source, plain = folder / "add.cu", folder / "plain.so"
    kept = random.randrange(2**31)

    def work(count: int) -> tuple[float, bool]:
        number = kept if how == "cached" else random.randrange(2**31)
        source.write_text(SOURCE.format(number))
        if how == "cached":
            kp.load(source)
        start = time.perf_counter()
        if how == "nvcc":
            # With a named architecture, as Kernport has; native would start the driver.
            arch = kp.device().properties["architecture"]
            subprocess.run(
                ["nvcc", "-shared", "-Xcompiler", "-fPIC", f"-arch={arch}", source, "-o", plain],
                check=True,
            )
        loaded = [kp.load(source) for _ in range(0 if how == "nvcc" else count)]
        seconds = time.perf_counter() - start
        return seconds, run_add(loaded[-1] if loaded else kp.load(plain)) == [number] * 4

    return work


def building(folder: Path, targets: str) -> Work:
    source, library = folder / "built.cu", folder / "built.so"
    command = [str(BUILD / "bin/kernport"), "build", str(source), "-o", str(library)]

    def runs_on(device: str, number: int) -> bool:
        with kp.device(device), kp.load(library) as loaded:
            return run_add(loaded) == [number] * 4

    def work(_count: int) -> tuple[float, bool]:
        number = random.randrange(2**31)
        source.write_text(SOURCE.format(number))
        start = time.perf_counter()
        subprocess.run([*command, "--target", targets], check=True, stdout=subprocess.DEVNULL)
        seconds = time.perf_counter() - start
        return seconds, all(runs_on(device, number) for device in targets.split(","))

    return work


def importing(*command: str) -> Work:
    def work(_count: int) -> tuple[float, bool]:
        seconds, version = subprocess.check_output(command, text=True).split()
        return float(seconds), version[0].isdigit()

    return work


def main(folder: Path) -> None:
    os.environ.update(KERNPORT_CACHE_DIR=str(folder / "cache"), CUPY_CACHE_DIR=str(folder / "cupy"))
    # Both libraries are imported from compiled byte code, as installed ones are.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    serve(
        {
            **{
                how: functools.partial(from_file, folder, how) for how in ("nvcc", "cold", "cached")
            },
            **{
                f"build-{targets}": functools.partial(building, folder, targets)
                for targets in ("cuda", "cuda,cpu", "cpu")
            },
            "inline": lambda: inline(kp),
            "inline-alone": inline_alone,
            "cupy-inline": lambda: inline(cupy),
            "first-inline": lambda: in_new_process("inline"),
            "first-cupy-inline": lambda: in_new_process("cupy-inline"),
            "import-cupy": lambda: importing(sys.executable, "-c", TIME_IMPORT.format("cupy")),
            "import-kernport": lambda: importing(
                sys.executable, "-c", TIME_IMPORT.format("kernport")
            ),
            "require": lambda: importing("ruby", "-e", TIME_REQUIRE),
        }
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
