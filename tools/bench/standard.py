"""The standard kernels, and a worked example's."""

from collections.abc import Iterator

from workers import Contender, Group, Worker, compare


def groups() -> Iterator[Group]:
    python, ruby, cpp = map(Worker.of, ["std_worker.py", "std_worker.rb", "std_worker.cu"])
    for name, count in (("sum", 50), ("scan", 20), ("sort", 4)):
        cupy = Contender("CuPy", python, f"cupy-{name}")
        contenders = [
            Contender("CUB, in C++", cpp, f"cub-{name}"),
            Contender("Kernport, C++", cpp, name, 1.05, [cupy]),
            Contender("Kernport, Python", python, name, 1.05, [cupy]),
            cupy,
        ]
        if name == "sum":
            contenders.insert(1, Contender("CUB, into pinned memory", cpp, "cub-pinned-sum"))
        yield compare(f"`{name}` of 2^28 floats", "ms", contenders, rounds=15, count=count)

    contenders = [Contender("`cudaMemcpy`", cpp, "copy"), Contender("`axpy`", cpp, "axpy", 1 / 0.9)]
    yield compare("2^28 floats, for each GiB that is moved", "ms", contenders, rounds=15, count=20)

    contenders = [
        Contender("One C++ core", cpp, "tours"),
        Contender("Kernport, Ruby", ruby, "tours", 1 / 100, count=20),
        Contender("Kernport, Ruby, with both transfers", ruby, "transfers"),
    ]
    yield compare("Scoring 10^6 tours of 64 cities", "ms", contenders, rounds=11)
