"""Runs the benchmarks. docs/performance.md has the method and the figures."""

import argparse

import cpu
import graphs
import inline
import launch

SUITES = {"launch": launch.main, "graphs": graphs.main, "inline": inline.main, "cpu": cpu.main}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", nargs="?", choices=SUITES, help="default: all")
    chosen = parser.parse_args().suite
    for name in [chosen] if chosen else SUITES:
        SUITES[name]()
