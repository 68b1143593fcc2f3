"""A Python worker's side of the protocol that workers.py describes."""

import sys
import time
from collections.abc import Callable, Mapping

N = 32  # the elements, and the threads, of each timed launch

Work = Callable[[int], tuple[float, bool]]


def serve(contenders: Mapping[str, Callable[[], Work]]) -> None:
    """Answer requests. Each contender is set up at its first."""
    ready: dict[str, Work] = {}
    for line in sys.stdin:
        name, count = line.split()
        if name not in ready:
            ready[name] = contenders[name]()
        seconds, right = ready[name](int(count))
        print(seconds, "right" if right else "wrong", flush=True)


def counting(launch: Callable[[int], object], read: Callable[[], list[int]]) -> Work:
    """Time `launch(count)`, whose kernels each add 2 to all that `read` gives."""

    def work(count: int) -> tuple[float, bool]:
        before = read()
        start = time.perf_counter()
        launch(count)
        seconds = time.perf_counter() - start
        return seconds, read() == [x + 2 * count for x in before]

    return work
