"""The CPU device, beside what one would write for the CPU by hand."""

import os
import subprocess

from workers import BUILD, HERE, LINK, Contender, Worker, compare

# The count and the unit, and then the contenders.
GROUPS = [
    (5, "ms", {"saxpy, OpenMP": "saxpy-openmp", "saxpy, Kernport": "saxpy-kernport"}),
    (10, "ms", {"Tours, OpenMP": "tours-openmp", "Tours, Kernport": "tours-kernport"}),
    (
        2**22,
        "ns",
        {
            "Boost.Context switch": "switch-boost",
            "Barrier, 256 threads": "barrier-256",
            "Barrier, 1,024 threads": "barrier-1024",
        },
    ),
    (
        1,
        "ms",
        {"Tiled matmul, OpenCL": "matmul-opencl", "Tiled matmul, Kernport": "matmul-kernport"},
    ),
]


def main() -> None:
    program = BUILD / "cpu_worker"
    flags = ["-O3", "-std=c++20", "-fopenmp", "-lboost_context", "-lOpenCL"]
    subprocess.run(["g++", HERE / "cpu_worker.cpp", "-o", program, *flags, *LINK], check=True)
    worker = Worker("cpu", program, HERE)
    print(f"{len(os.sched_getaffinity(0))} cores")
    for count, unit, names in GROUPS:
        compare([Contender(label, worker, name) for label, name in names.items()], 21, count, unit)
