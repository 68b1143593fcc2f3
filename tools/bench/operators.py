"""A kernel as a PyTorch operator, beside the same one through load_inline."""

from collections.abc import Iterator

from workers import Contender, Group, Worker, compare


def groups() -> Iterator[Group]:
    worker = Worker.of("operators_worker.py")
    wrapped = Contender("`load_inline`, with `custom_op`", worker, "custom_op")
    native = Contender("`load_inline`, with `TORCH_LIBRARY`", worker, "library")
    own = Contender("Kernport", worker, "kernport", ahead_of=[wrapped, native])
    contenders = [wrapped, native, own]
    yield compare("An operator's call", "µs", contenders, rounds=40, count=300, one_core=True)
    builds = [
        Contender("`load_inline`", worker, "build-load_inline"),
        Contender("Kernport", worker, "build-kernport"),
    ]
    yield compare("Its build, once", "ms", builds, rounds=2)
