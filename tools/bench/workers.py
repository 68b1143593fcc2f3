"""Times contenders in turn, each in a process of its own language.

A worker reads lines of "<contender> <count>". It does the work `count` times, checks the result,
and answers "<seconds> right" or "<seconds> wrong".
"""

from __future__ import annotations

import os
import random
import subprocess
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
BUILD = ROOT / "build"
BASELINE = (
    Path(os.environ["KERNPORT_BASELINE"]).resolve() if os.getenv("KERNPORT_BASELINE") else None
)
"""The build folder of another version, which then takes part too."""


def link_flags(build: Path) -> list[str]:
    places = ["-I", f"{build}/include", "-L", f"{build}/lib", "-Xlinker", f"-rpath={build}/lib"]
    return [*places, "-lkernport"]


class Worker:
    """A running worker process, which is given this folder as its argument."""

    def __init__(self, *command: str | Path, device: str = "cuda", **settings: str) -> None:
        self.command = command
        environment = {**os.environ, "KERNPORT_DEVICE": device, **settings}
        for name, folder in (("PYTHONPATH", "bindings/python"), ("RUBYLIB", "bindings/ruby/lib")):
            environment[name] = os.pathsep.join(filter(None, [str(ROOT / folder), os.getenv(name)]))
        self.process = subprocess.Popen(
            [*command, HERE],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env=environment,
        )

    @classmethod
    def of(cls, name: str, build: Path = BUILD) -> Worker:
        """Start the Python, Ruby or CUDA file of that name. The last is built against `build`."""
        source = HERE / name
        if source.suffix != ".cu":
            return cls(sys.executable if source.suffix == ".py" else "ruby", source)
        program = BUILD / (source.stem if build == BUILD else f"{source.stem}_baseline")
        flags = ["-O3", "-std=c++20", "-arch=native", "-lcuda", "-lffi", *link_flags(build)]
        subprocess.run(["nvcc", source, "-o", program, *flags], check=True)
        return cls(program)

    def seconds_each(self, contender: str, count: int) -> float:
        assert self.process.stdin
        assert self.process.stdout
        print(contender, count, file=self.process.stdin, flush=True)
        reply = self.process.stdout.readline().split()
        if reply[1:] != ["right"]:
            raise SystemExit(f"{contender} in {self.process.args!r} failed: {reply}")
        return float(reply[0]) / count

    def stop(self) -> None:
        if self.process.returncode is None:
            self.process.communicate()

    def __del__(self) -> None:
        self.stop()


@dataclass(eq=False)
class Contender:
    label: str
    worker: Worker
    name: str
    at_most: float | None = None
    """The target for its ratio."""
    ahead_of: Sequence[Contender] = ()
    by: float = 1
    """The target is also to be at least `by` times as fast as each of `ahead_of`."""
    against: Contender | None = None
    """What its ratio is to, if not the group's first."""
    count: int | None = None
    """In place of the group's."""
    times: list[float] = field(default_factory=list)


@dataclass
class Group:
    title: str
    unit: str
    contenders: Sequence[Contender]


def compare(
    title: str,
    unit: str,
    contenders: Sequence[Contender],
    *,
    rounds: int,
    count: int = 1,
    one_core: bool = False,
) -> Group:
    """Time each contender once a round, in random order. With `one_core`, none has a faster core."""
    runners = list(dict.fromkeys([*contenders, *(c.against for c in contenders if c.against)]))
    workers = list(dict.fromkeys(runner.worker for runner in runners))

    def warm_up(worker: Worker) -> None:
        for runner in runners:
            if runner.worker is worker:
                worker.seconds_each(runner.name, runner.count or count)

    with ThreadPoolExecutor(len(workers)) as pool:
        list(pool.map(warm_up, workers))
    cores = os.sched_getaffinity(0)
    for worker in workers:
        os.sched_setaffinity(worker.process.pid, {max(cores)} if one_core else cores)
    order = random.Random(0)
    for _ in range(rounds):
        for runner in order.sample(runners, len(runners)):
            runner.times.append(runner.worker.seconds_each(runner.name, runner.count or count))
    return Group(title, unit, contenders)
