"""Launches through Kernport, in a process that has no other CUDA library."""

import functools
from pathlib import Path

from protocol import N, Work, counting, serve

import kernport as kp

GRAPH_KERNELS = 100


def launching(name: str) -> Work:
    lib = kp.load(Path(__file__).with_name("accumulate.cu"))
    a, c = kp.array([1] * N, "int32"), kp.zeros(N, "int32")
    step = {"n": N, "times": 2, "low": 0.5, "high": 1.5}
    bound = lib.accumulate.bind(a, a, c, N, grid=1, block=N)
    with kp.graph() as graph:
        for _ in range(GRAPH_KERNELS):
            bound()
    # As the peers' kernels are, these are looked up once.
    accumulate, sixteen, by_struct = lib.accumulate, lib.sixteen, lib.by_struct

    def with_four(count: int) -> None:
        for _ in range(count):
            accumulate(a, a, c, N, grid=1, block=N)

    def with_sixteen(count: int) -> None:
        for _ in range(count):
            sixteen(a, a, a, c, 0, 1, 2, 3, 4, 5, 0.0, 1.0, 2.0, 3.0, 4.0, 5.0, grid=1, block=N)

    def with_struct(count: int) -> None:
        for _ in range(count):
            by_struct(c, step, grid=1, block=N)

    def as_bound(count: int) -> None:
        for _ in range(count):
            bound()

    def as_graph(count: int) -> None:
        for _ in range(count // GRAPH_KERNELS):
            graph.launch()
        kp.synchronize()

    loops = dict(
        zip(NAMES, [with_four, with_sixteen, with_struct, as_bound, as_graph], strict=True)
    )
    return counting(loops[name], c.tolist)


NAMES = ["kernport", "sixteen", "struct", "bound", "graph"]

if __name__ == "__main__":
    serve({name: functools.partial(launching, name) for name in NAMES})
