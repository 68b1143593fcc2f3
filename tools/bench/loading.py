"""From nothing to a kernel that is ready."""

import sys
from collections.abc import Iterator

from workers import HERE, Contender, Group, Worker, compare


def groups() -> Iterator[Group]:
    worker = Worker.of("loading_worker.py")
    contenders = [
        Contender("Plain `nvcc -shared`", worker, "nvcc"),
        Contender("Kernport, cold", worker, "cold", 1.6),
        Contender("Kernport, cached", worker, "cached", 1 / 200, count=20),
    ]
    yield compare("`load` of a small .cu", "ms", contenders, rounds=5)

    contenders = [
        Contender("For the GPU alone", worker, "build-cuda"),
        Contender("For both devices", worker, "build-cuda,cpu", 1.3),
        Contender("For the CPU alone", worker, "build-cpu"),
    ]
    yield compare("`kernport build` of a small .cu", "ms", contenders, rounds=5)

    contenders = [
        Contender("CuPy", worker, "import-cupy"),
        Contender("Kernport, Python", worker, "import-kernport", 0.25),
        Contender("Kernport, Ruby", worker, "require", 0.25),
    ]
    yield compare("Import, in a new process", "ms", contenders, rounds=7)


def inline_source() -> Iterator[Group]:
    worker = Worker.of("loading_worker.py")
    on_gpu = Contender("Kernport `compile`", worker, "inline", 1.2)
    cpu_worker = Worker(sys.executable, HERE / "loading_worker.py", device="cpu")
    contenders = [
        Contender("CuPy RawKernel", worker, "cupy-inline"),
        on_gpu,
        Contender("Four in a row, each", worker, "inline", 1.2, count=4),
        Contender(
            "As a container's first process, with no build server",
            Worker.of("loading_worker.py"),
            "inline-alone",
            1.2,
        ),
        Contender("On the CPU, against the GPU", cpu_worker, "inline", 1.5, against=on_gpu),
    ]
    yield compare("Inline source to its first result", "ms", contenders, rounds=41)

    contenders = [
        Contender("CuPy RawKernel", worker, "first-cupy-inline"),
        Contender("Kernport `compile`", worker, "first-inline", 1.2),
    ]
    yield compare("A process's first inline source", "ms", contenders, rounds=11)
