"""Runs the benchmarks. docs/performance.md has the method and the figures."""

import argparse
import os
import subprocess
from pathlib import Path

import arrays
import checking
import cpu
import launch
import loading
import memory
import operators
import report
import ruby_kernels
import standard
import tuning
from workers import BUILD

SUITES = {
    "launch": launch.groups,
    "memory": memory.groups,
    "allocation": memory.allocation,
    "arrays": arrays.groups,
    "inline": loading.inline_source,
    "loading": loading.groups,
    "std": standard.groups,
    "ruby": ruby_kernels.groups,
    "tuning": tuning.groups,
    "operators": operators.groups,
    "cpu": cpu.groups,
    "checking": checking.groups,
}
ON_THE_CPU = {"cpu", "checking"}


def name_the_gpu() -> str:
    query = ["nvidia-smi", "--query-gpu=name,driver_version", "--format=csv,noheader"]
    name, driver = subprocess.check_output(query, text=True).splitlines()[0].split(", ")
    return f"{name}, driver {driver}, "


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "suites", nargs="*", help=f"of {', '.join(SUITES)}; default: those of a GPU"
    )
    parser.add_argument(
        "--out", type=Path, default=BUILD / "bench", help="the folder for the results"
    )
    arguments = parser.parse_args()
    chosen = arguments.suites or [name for name in SUITES if name not in ON_THE_CPU]
    if unknown := set(chosen) - set(SUITES):
        parser.error(f"there is no suite named {', '.join(sorted(unknown))}")
    gpu = "" if set(chosen) <= ON_THE_CPU else name_the_gpu()
    machine = f"{gpu}{len(os.sched_getaffinity(0))} cores"
    print(machine, end="\n\n", flush=True)
    results = []
    for group in (group for name in chosen for group in SUITES[name]()):
        results.append(report.summarise(group))
        print(report.table(results[-1]), flush=True)
    report.write({"machine": machine, "groups": results}, arguments.out)


if __name__ == "__main__":
    main()
