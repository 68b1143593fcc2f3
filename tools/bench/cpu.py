"""The CPU device, beside what one would write for the CPU by hand."""

import subprocess
from collections.abc import Iterator
from pathlib import Path

from workers import BASELINE, BUILD, HERE, Contender, Group, Worker, compare, link_flags

ROUNDS = 21
# The title, what it is compared with, the count, and the target for the ratio.
GROUPS = {
    "saxpy": ("saxpy", "OpenMP", 5, 1.2),
    "tours": ("Tours", "OpenMP", 10, 2),
    "matmul": ("Tiled matmul", "OpenCL", 1, 0.33),
    "reduce": ("Shuffle reduction", "OpenMP", 1, None),
    "sort": ("Thrust's sort", "std::sort", 1, 1),
    "serial": ("One thread's loop", "A plain loop", 1, None),
}


def start(build: Path, name: str) -> Worker:
    program = BUILD / name
    flags = ["-O3", "-std=c++20", "-fopenmp", "-lOpenCL", *link_flags(build)]
    subprocess.run(["g++", HERE / "cpu_worker.cpp", "-o", program, *flags], check=True)
    return Worker(program, device="cpu")


def groups() -> Iterator[Group]:
    """With KERNPORT_BASELINE, the build folder of a version 1 CPU device, that takes part too."""
    worker = start(BUILD, "cpu_worker")
    earlier = start(BASELINE, "cpu_baseline") if BASELINE else None
    for name, (title, other, count, at_most) in GROUPS.items():
        own = Contender("Kernport", worker, f"{name}-kernport", at_most)
        contenders = [Contender(other, worker, f"{name}-other"), own]
        if earlier and name != "sort":
            contenders.append(Contender("Version 1 CPU build", earlier, own.name))
            if name == "reduce":
                own.ahead_of, own.by = contenders[-1:], 15
        yield compare(f"{title} on the CPU", "ms", contenders, rounds=ROUNDS, count=count)
