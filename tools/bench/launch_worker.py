"""Launches through Kernport, in a process that has no other CUDA library."""

import functools
from pathlib import Path

from forms import STATEMENTS, launching
from protocol import N, Work, counting, serve

import kernport as kp

GRAPH_KERNELS = 100
OWN_STATEMENTS = STATEMENTS | {
    "sixteen": "sixteen(a, a, a, c, 0, 1, 2, 3, 4, 5, 0.0, 1.0, 2.0, 3.0, 4.0, 5.0, grid=1, block=N)",
    "bound": "bound()",
}


def with_buffers(name: str) -> Work:
    a, c = kp.array([1] * N, "int32"), kp.zeros(N, "int32")
    bound = kp.load(Path(__file__).with_name("accumulate.cu")).accumulate.bind(
        a, a, c, N, grid=1, block=N
    )
    if name != "graph":
        return launching(OWN_STATEMENTS[name], a, c, bound=bound)
    with kp.graph() as graph:
        for _ in range(GRAPH_KERNELS):
            bound()

    def replay(count: int) -> None:
        for _ in range(count // GRAPH_KERNELS):
            graph.launch()
        kp.synchronize()

    return counting(replay, c.tolist)


if __name__ == "__main__":
    serve({name: functools.partial(with_buffers, name) for name in [*OWN_STATEMENTS, "graph"]})
