"""One search space of a tiled matmul, tuned by Kernel Tuner and by Kernport."""

from collections.abc import Iterator

from workers import Contender, Group, Worker, compare


def groups() -> Iterator[Group]:
    worker = Worker.of("tuning_worker.py")
    searches = [
        Contender("Kernel Tuner, CuPy, brute force", worker, "kernel-tuner"),
        Contender("Kernport `tuner`", worker, "kernport", 0.5),
    ]
    for search in searches:  # once each, since a second would find its cache warm
        search.times.append(worker.seconds_each(search.name, 1))
    yield Group("Tuning a matmul, with cold caches", "s", searches)

    winners = [
        Contender("Kernel Tuner's best", worker, "kernel-tuner-best"),
        Contender("Kernport's best", worker, "kernport-best", 1.02),
    ]
    yield compare("The winners, in turn", "ms", winners, rounds=31, count=10)
