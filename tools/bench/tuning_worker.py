"""Searches of tuning_matmul.cu, and launches of their winners.

Each search is timed from the source's text and NumPy's arrays to its best configuration. The imports
and the start of CUDA come before. Both winners are then built and launched by Kernport.
"""

import contextlib
import functools
import importlib
import os
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np
from protocol import Work, serve

import kernport as kp

Config = Mapping[str, int]
Results = list[tuple[Config, float | None]]  # with the seconds of those that were timed
Search = Callable[[], Results]

# Before anything starts CUDA, whose own cache serves NVRTC.
caches = tempfile.TemporaryDirectory()
for variable in ("KERNPORT_CACHE_DIR", "CUPY_CACHE_DIR", "CUDA_CACHE_PATH"):
    os.environ[variable] = f"{caches.name}/{variable}"

SOURCE = (Path(sys.argv[1]) / "tuning_matmul.cu").read_text()
SPACE = {"BX": [16, 32], "BY": [8, 16], "TM": [2, 4, 8], "TN": [2, 4, 8], "BK": [8, 16, 32]}
CONFIGURATIONS = 84  # of which 6 have more than 48 KiB of static shared memory
SIZE = 2048 if kp.device().kind == "cuda" else 256
TOLERANCE = 1e-2  # the elements reach about 250

A, B = np.random.default_rng(0).standard_normal((2, SIZE, SIZE), np.float32)
PRODUCT = (A.astype(np.float64) @ B).astype(np.float32)
winners: dict[str, Config] = {}


def is_allowed(config: Config) -> bool:
    return config["TM"] * config["TN"] >= 8 and config["TN"] <= 2 * config["TM"]


def grid(config: Config) -> tuple[int, int]:
    return SIZE // (config["BX"] * config["TN"]), SIZE // (config["BY"] * config["TM"])


def block(config: Config) -> tuple[int, int]:
    return config["BX"], config["BY"]


def by_kernport() -> Search:
    kp.synchronize()

    def search() -> Results:
        library = kp.compile(SOURCE, defines={name: values[0] for name, values in SPACE.items()})
        tuner = library.matmul.tuner(
            defines=SPACE,
            where=is_allowed,
            reference=lambda *_: {"c": PRODUCT},
            tolerance=TOLERANCE / float(np.abs(PRODUCT).max()),
            progress=False,
        )
        report = tuner.tune(A, B, np.zeros_like(A), SIZE, grid=grid, block=block)
        if wrong := [each for each in report.passed_over if each.status in ("wrong", "faulted")]:
            raise SystemExit(f"a candidate has failed: {wrong[0]}")
        return [(each.config, each.seconds) for each in report.candidates]

    return search


def by_kernel_tuner() -> Search:
    kernel_tuner = importlib.import_module("kernel_tuner")
    importlib.import_module("cupy").cuda.Device().synchronize()

    def search() -> Results:
        results, _ = kernel_tuner.tune_kernel(
            "matmul",
            SOURCE,
            (SIZE, SIZE),
            [A, B, np.zeros_like(A), np.int32(SIZE)],
            dict(SPACE),
            block_size_names=["BX", "BY"],
            grid_div_x=["BX", "TN"],
            grid_div_y=["BY", "TM"],
            restrictions=["TM * TN >= 8", "TN <= 2 * TM"],
            answer=[None, None, PRODUCT, None],
            atol=TOLERANCE,
            lang="CUPY",
            compiler_options=["--std=c++17"],
            quiet=True,
        )
        return [
            ({name: own[name] for name in SPACE}, None if "__error__" in own else own["time"] / 1e3)
            for own in results
        ]

    return search


def searching(name: str, set_up: Callable[[], Search]) -> Work:
    with contextlib.redirect_stdout(sys.stderr):
        search = set_up()

    def work(_count: int) -> tuple[float, bool]:
        start = time.perf_counter()
        with contextlib.redirect_stdout(sys.stderr):
            results = search()
        seconds = time.perf_counter() - start
        timed = [(config, own) for config, own in results if own is not None]
        winners[name], least = min(timed, key=lambda pair: pair[1])
        counts = f"{len(timed)} of {len(results)} timed"
        print(f"{name}: {winners[name]} at {least * 1e3:.3f} ms, {counts}", file=sys.stderr)
        return seconds, len(results) == CONFIGURATIONS and all(is_allowed(c) for c, _ in results)

    return work


@functools.cache
def matrices() -> tuple[kp.Buffer, kp.Buffer, kp.Buffer]:
    return kp.array(A), kp.array(B), kp.zeros((SIZE, SIZE), "float32")


def launching(name: str) -> Work:
    config, (a, b, c) = winners[name], matrices()
    matmul = kp.compile(SOURCE, defines=dict(config)).matmul
    launch = matmul.bind(a, b, c, SIZE, grid=grid(config), block=block(config))

    def work(count: int) -> tuple[float, bool]:
        c.fill(0)
        launch()  # so that the timed ones wait behind a kernel, and not for the host
        start = kp.Event().record()
        for _ in range(count):
            launch()
        end = kp.Event().record()
        end.synchronize()
        return end.seconds_since(start), bool(np.abs(c.numpy() - PRODUCT).max() <= TOLERANCE)

    return work


with caches:
    serve(
        {
            "kernel-tuner": lambda: searching("Kernel Tuner", by_kernel_tuner),
            "kernport": lambda: searching("Kernport", by_kernport),
            "kernel-tuner-best": lambda: launching("Kernel Tuner"),
            "kernport-best": lambda: launching("Kernport"),
        }
    )
