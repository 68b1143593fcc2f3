"""The CPU device, beside what one would write for the CPU by hand."""

import subprocess
from collections.abc import Iterator

from workers import BUILD, HERE, LINK, Contender, Group, Worker, compare

# The title, the count and the unit, and then the contenders.
GROUPS = [
    ("saxpy on the CPU", 5, "ms", {"OpenMP": "saxpy-openmp", "Kernport": "saxpy-kernport"}),
    ("Tours on the CPU", 10, "ms", {"OpenMP": "tours-openmp", "Kernport": "tours-kernport"}),
    (
        "A barrier on the CPU",
        2**22,
        "ns",
        {
            "Boost.Context switch": "switch-boost",
            "Kernport, 256 threads": "barrier-256",
            "Kernport, 1,024 threads": "barrier-1024",
        },
    ),
    (
        "Tiled matmul on the CPU",
        1,
        "ms",
        {"OpenCL": "matmul-opencl", "Kernport": "matmul-kernport"},
    ),
]


def groups() -> Iterator[Group]:
    program = BUILD / "cpu_worker"
    flags = ["-O3", "-std=c++20", "-fopenmp", "-lboost_context", "-lOpenCL"]
    subprocess.run(["g++", HERE / "cpu_worker.cpp", "-o", program, *flags, *LINK], check=True)
    worker = Worker(program, device="cpu")
    for title, count, unit, names in GROUPS:
        contenders = [Contender(label, worker, name) for label, name in names.items()]
        yield compare(title, unit, contenders, rounds=21, count=count)
