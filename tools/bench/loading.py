"""From nothing to a kernel that is ready."""

from collections.abc import Iterator

from workers import Contender, Group, Worker, compare


def groups() -> Iterator[Group]:
    worker = Worker.of("loading_worker.py")
    contenders = [
        Contender("Plain `nvcc -shared`", worker, "nvcc"),
        Contender("Kernport, cold", worker, "cold", 1.6),
        Contender("Kernport, cached", worker, "cached", 1 / 200, count=20),
    ]
    yield compare("`load` of a small .cu", "ms", contenders, rounds=5)

    contenders = [
        Contender("CuPy RawKernel", worker, "cupy-inline"),
        Contender("Kernport `compile`", worker, "inline", 2),
    ]
    yield compare("Inline source to its first result", "ms", contenders, rounds=15)

    contenders = [
        Contender("CuPy", worker, "import-cupy"),
        Contender("Kernport, Python", worker, "import-kernport", 0.25),
        Contender("Kernport, Ruby", worker, "require", 0.25),
    ]
    yield compare("Import, in a new process", "ms", contenders, rounds=7)
