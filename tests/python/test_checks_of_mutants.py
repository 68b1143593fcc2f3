"""Each textbook kernel is clean, and each of its mutants gives what mutants/labels.txt says.

The seeds choose the data. KERNPORT_RANDOM_SEEDS=1000:1200 tries those instead.
"""

import os
import re
from pathlib import Path

import numpy as np
import pytest
from mutants.changes import PLAIN_ATOMICS, all_mutants
from mutants.launches import CALLERS, launches
from planted_bugs import findings_of
from support import write

import kernport as kp

pytestmark = pytest.mark.cpu

SEEDS = range(*map(int, os.environ.get("KERNPORT_RANDOM_SEEDS", "0:3").split(":")))
ROWS = (Path(__file__).parent / "mutants/labels.txt").read_text().splitlines()
LABELS = {
    name: rest
    for name, *rest in (map(str.strip, row.split("|")) for row in ROWS if re.match(r"\w", row))
}
ALL = [mutant for mutant in all_mutants() if mutant.name not in CALLERS]
MUTANTS = {m.name: m for m in ALL if LABELS.get(m.name, [""])[0] != "endless"}
USE = "__global__ void use(int* x) { x[threadIdx.x] += 1; }\n"


def kernel_of(name):
    return CALLERS.get(name.split()[0], name.split()[0])


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """One file, with a namespace for each mutant."""
    text = "".join(
        f"namespace {name.replace(' ', '_')}_ {{\n{mutant.text_for(kernel_of(name))}\n}}\n"
        for name, mutant in MUTANTS.items()
    )
    includes = "".join(sorted(set(re.findall(r"#include .*\n", text))))
    return write(tmp_path_factory.mktemp("mutants") / "a.cu", includes + PLAIN_ATOMICS + USE + text)


@pytest.fixture(scope="module")
def lib(source):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("KERNPORT_CHECK", "1")
        yield kp.load(source)


def test_every_mutant_has_a_label():
    assert sorted(LABELS) == sorted(mutant.name for mutant in ALL if mutant.line)


@pytest.mark.parametrize("name", MUTANTS)
def test_mutant(lib, source, name):
    kind, place, other, _ = LABELS.get(name, ["right", "", "", "unchanged"])
    lines = source.read_text().splitlines()

    def is_at(event, texts):
        line = lines[event["line"] - 1]
        return any(
            line == MUTANTS[name].line if t == "=" else t in line for t in texts.split(" or ")
        )

    def is_expected(finding):
        if finding["kind"] != kind or kind != "race":
            return finding["kind"] == kind and is_at(finding, place)
        orders = (finding, finding["other"]), (finding["other"], finding)
        return any(is_at(first, place) and is_at(second, other) for first, second in orders)

    instance = "<int>" if kernel_of(name) == "sum_tree" else ""
    kernel = lib[f"{name.replace(' ', '_')}_::{kernel_of(name)}{instance}"]
    for seed in SEEDS:
        arguments, options = launches(seed)[kernel_of(name)]
        arguments = [kp.array(a) if isinstance(a, np.ndarray) else a for a in arguments]
        findings = findings_of(kernel, *arguments, **options)
        if kind in ("right", "wrong", "copied"):
            assert findings == []
        else:
            assert any(map(is_expected, findings)), [finding["message"] for finding in findings]
        if kind == "copied":
            (use,) = findings_of(lib.use, arguments[1], threads=32)
            assert use["kind"] == "uninitialized"
