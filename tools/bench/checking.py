"""The time and memory that checking costs on the CPU device. Run this file for a part of it."""

import argparse
import sys
from collections.abc import Iterator, Sequence

import report
from workers import HERE, Contender, Group, Worker, compare

ROUNDS = 5
SCALES = (1, 10)
TITLES = {
    "saxpy": "saxpy",
    "tours": "Tours",
    "matmul": "Tiled matmul",
    "reduce": "Shuffle reduction",
    "sort": "Thrust's sort",
    "serial": "One thread's loop",
    "stencil": "Stencil",
    "histogram": "Histogram",
    "transpose": "Transpose",
    "grey": "Bytes of an image",
    "tree": "Tree reduction",
    "plain_matmul": "Plain matmul",
    "rotate": "`float3` in place",
    "scatter": "Random scatter",
}


def start(checks: str) -> Worker:
    script = HERE / "checking_worker.py"
    return Worker("env", f"KERNPORT_CHECK={checks}", sys.executable, script, device="cpu")


def time_of(title: str, work: str, rounds: int, *, on_copies: bool) -> Group:
    plain, checked = start("0"), start("1")
    contenders = [
        Contender("Unchecked", plain, f"{work}-launch"),
        Contender("`KERNPORT_CHECK=1`", checked, f"{work}-launch", 10),
    ]
    if on_copies:
        contenders.append(Contender("`kernel.check`", plain, f"{work}-check"))
    group = compare(f"{title}: time", "ms", contenders, rounds=rounds)
    plain.stop()
    checked.stop()
    return group


def memory_of(title: str, work: str) -> Group:
    """Measure once, in a new process, which has kept nothing from a launch of this size."""
    worker = start("1")
    contenders = [
        Contender("Touched", worker, f"{work}-touched"),
        Contender("Peak, `KERNPORT_CHECK=1`", worker, f"{work}-peak", 5),
    ]
    for contender in reversed(contenders):
        contender.times.append(worker.seconds_each(contender.name, 1))
    worker.stop()
    return Group(f"{title}: memory", "MB", contenders)


def groups(
    names: Sequence[str] = tuple(TITLES), scales: Sequence[int] = SCALES, rounds: int = ROUNDS
) -> Iterator[Group]:
    for scale in scales:
        for name in names:
            title, work = (
                TITLES[name] + f", {scale} times the size" * (scale > 1),
                f"{name}-{scale}",
            )
            yield time_of(title, work, rounds, on_copies=scale == 1)
            yield memory_of(title, work)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"of {', '.join(TITLES)}; default: all")
    parser.add_argument("--scales", type=int, nargs="+", choices=SCALES, default=SCALES)
    parser.add_argument("--rounds", type=int, default=ROUNDS)
    chosen = parser.parse_args()
    for group in groups(chosen.names or tuple(TITLES), chosen.scales, chosen.rounds):
        print(report.table(report.summarise(group)), flush=True)
