"""Runs the kernels of tests/kernels/bugs, whose common.cuh says how they are marked."""

import dataclasses
import functools
import re
from pathlib import Path

import numpy as np
import pytest
from support import KERNELS

import kernport as kp


@functools.cache
def library(source):
    """On the CPU, KERNPORT_CHECK during the load spares a second build."""
    with pytest.MonkeyPatch.context() as patch:
        if kp.device().kind == "cpu":
            patch.setenv("KERNPORT_CHECK", "1")
        return kp.load(path_of(source), flags=["-rdc=true"] if source == "children" else [])


def path_of(source):
    return KERNELS / f"bugs/{source}.cu"


def findings_of(check, *arguments, **options):
    try:
        check(*arguments, **options)
    except kp.CheckError as error:
        return error.findings
    return []


def zeros(count, dtype="i"):
    return np.zeros(count, dtype)


def counting(count, dtype="i"):
    return np.arange(count, dtype=dtype)


def empty(count, dtype="int32"):
    return lambda lib: [kp.empty(count, lib.types[dtype] if dtype[0].isupper() else dtype)]


def views(dtype, *parts):
    """Several arguments that are ranges of one buffer."""

    def make(_):
        whole = kp.array(counting(max(end for _, end in parts), dtype))
        return [whole[begin:end] for begin, end in parts]

    return make


@dataclasses.dataclass
class Case:
    """A launch. An argument that is a function of the library stands for a list of them."""

    source: str
    name: str
    arguments: tuple
    options: dict
    expected: dict | None = None

    def finds(self, kind, what=None, index=None, length=None, **more):
        """A range stands for any of its numbers, and None for anything."""
        expected = {"kind": kind, "what": what, "index": index, "length": length, **more}
        self.expected = {key: value for key, value in expected.items() if value is not None}
        return self

    def races(self, what, **more):
        return self.finds("race", what, **more)

    @functools.cached_property
    def paragraph(self):
        """The numbered lines of the kernel, and of the functions that go with it."""
        text = path_of(self.source).read_text()
        middle = text.index(f"__global__ void {self.name}(")
        begin = text.rindex("\n\n", 0, middle) + 2
        lines = text[begin:].split("\n\n")[0].splitlines()
        return dict(enumerate(lines, text.count("\n", 0, begin) + 1))

    def marked(self, mark):
        return next((n for n, line in self.paragraph.items() if f"<- {mark}" in line), None)

    def takes(self, parameter):
        text = " ".join(self.paragraph.values())
        return parameter in re.findall(r"bool (\w+)", re.search(rf"{self.name}\(.*?\)", text)[0])

    def findings(self, **switches):
        lib, arguments = library(self.source), []
        for given in self.arguments:
            made = given(lib) if callable(given) else [given]
            arguments += [kp.array(a) if isinstance(a, np.ndarray) else a for a in made]
        return findings_of(lib[self.name].check, *arguments, **switches, **self.options)

    def verify(self, **switches):
        findings = self.findings(**switches)
        if not switches.get("bug"):
            assert findings == []
            return
        assert len(findings) == 1, findings
        (finding,) = findings
        for key, expected in {"kernel": self.name, **self.expected}.items():
            assert finding[key] in (expected if isinstance(expected, range) else [expected]), (
                finding
            )
        assert Path(finding["file"]).name == f"{self.source}.cu", finding
        lines, marks = [finding["line"]], [self.marked("bug")]
        if self.marked("other"):
            lines.append(finding["other"]["line"])
            marks.append(self.marked("other"))
        if finding["kind"] in ("race", "sync"):
            lines, marks = sorted(lines), sorted(marks)
        assert lines == marks, finding


def cases_of(source):
    return lambda name, *arguments, **options: Case(source, name, arguments, options)


def each_variant(cases):
    """Parametrize a test by `case` and `switches`: with and without the bug, in each order."""
    variants = []
    for case in cases:
        assert case.takes("bug") == bool(case.expected), case.name
        for bug in ({"bug": True}, {"bug": False}) if case.expected else ({},):
            for order in ({"mirror": False}, {"mirror": True}) if case.takes("mirror") else ({},):
                switches = bug | order
                name = "-".join([case.name, *(key for key, on in switches.items() if on)])
                variants.append(pytest.param(case, switches, id=name))
    return pytest.mark.parametrize(("case", "switches"), variants)
