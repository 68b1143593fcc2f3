"""Copies between the host and the GPU, and allocation."""

from collections.abc import Iterator

from workers import Contender, Group, Worker, compare

SIZES = {
    "64 B": 64,
    "4 KiB": 2**12,
    "256 KiB": 2**18,
    "2 MiB": 2**21,
    "4 MiB": 2**22,
    "64 MiB": 2**26,
}
GIB = 2**30


def groups() -> Iterator[Group]:
    python, ruby, cpp = map(Worker.of, ["memory_worker.py", "memory_worker.rb", "memory_worker.cu"])
    for title, way in (("1 GiB to the GPU", "up"), ("1 GiB from the GPU", "down")):
        cupy = Contender("CuPy", python, f"cupy-{way}")
        own = {"C++": (cpp, f"kernport-{way}-{GIB}"), "NumPy": (python, way)}
        contenders = [Contender("Pinned `cudaMemcpy`", cpp, f"pinned-{way}-{GIB}"), cupy]
        if way == "up":
            own["Ruby String"] = (ruby, way)
        contenders += [
            Contender(f"Kernport, {label}", *who, 1 / 0.65, [cupy], 4) for label, who in own.items()
        ]
        if way == "down":
            fresh = Contender("CuPy to a new array", python, "cupy-new")
            contenders += [
                fresh,
                Contender("Kernport, a new NumPy array", python, "new", 1 / 0.65, [fresh], 4),
                Contender("Kernport, a new Ruby String", ruby, "new", 1 / 0.65, [fresh], 4),
            ]
        yield compare(title, "ms", contenders, rounds=5)

    contenders = []
    for way, words in (("up", "to"), ("down", "from")):
        for label, size in SIZES.items():
            count = min(200, max(1, 2**23 // size))
            native = Contender("", cpp, f"native-{way}-{size}", count=count)
            own_name = f"kernport-{way}-{size}"
            contenders.append(
                Contender(
                    f"{label} {words} the GPU", cpp, own_name, 1.1, against=native, count=count
                )
            )
    yield compare("Kernport in C++, to `cudaMemcpy`", "µs", contenders, rounds=21)


def allocation() -> Iterator[Group]:
    python, ruby, cpp = map(Worker.of, ["memory_worker.py", "memory_worker.rb", "memory_worker.cu"])
    contenders = [
        Contender("`cupy.empty`", python, "cupy-empty"),
        Contender("CuPy's `pool.malloc`, with no array", python, "cupy-pool"),
        Contender("Kernport, Python", python, "allocate", 0.5),
        Contender("Kernport, Ruby", ruby, "allocate", 0.5),
        Contender("Kernport, C++", cpp, "allocate"),
    ]
    yield compare("Allocate and free 4 MiB", "µs", contenders, rounds=51, count=2000, one_core=True)
