"""From inline source that nothing has cached to its first result, on the GPU."""

import sys

from workers import HERE, Contender, Worker, compare, name_the_gpu


def main() -> None:
    worker = Worker("cuda", sys.executable, HERE / "inline_worker.py")
    name_the_gpu()
    labels = {"cupy": "CuPy RawKernel", "kernport": "Kernport `compile`"}
    compare([Contender(label, worker, name) for name, label in labels.items()], 21, 1, "ms")
