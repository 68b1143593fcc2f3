"""Finds every place where a textbook kernel can be changed, and writes the changed kernels."""

import collections
import dataclasses
import re

from support import KERNELS

FILES = ("fields", "matrices", "orders", "reductions")
PLAIN_ATOMICS = """
#define UPDATE(place, value) ({ auto* p = place; const auto old = *p; *p = value; old; })
#define plainAdd(place, value) UPDATE(place, old + (value))
#define plainMax(place, value) UPDATE(place, max(old, value))
#define plainInc(place, last) UPDATE(place, old >= (last) ? 0 : old + 1)
#define plainExch(place, value) (*(place) = (value))
#pragma nv_diag_suppress 177, 549, 550
"""


def rules(shared_names):
    """Each change's name, what it replaces in a line, and with what."""
    return [
        ("barrier", r"(__syncthreads|__threadfence|grid\.sync)\(\)", "void()"),
        ("bound", r" < ", " <= "),
        ("bound", r" >= ", " > "),
        ("atomic", r"atomic(?=Add|Max|Inc|Exch)", "plain"),
        ("start", r" = (0|false|true|-INFINITY|make_float3\(0, 0, 0\))(?=[,;])", ""),
        ("store", rf"\b({'|'.join(shared_names)})(\[[^]]*\])* = [^;]*", ""),
    ]


def is_skipped(change, line):
    """A loop that spins keeps its atomic, and a start is that of a variable outside a `for`."""
    if change == "atomic":
        return "while (" in line
    return change == "start" and not re.match(r" *(\w+ )+\w+ = ", line)


@dataclasses.dataclass
class Paragraph:
    text: str

    @property
    def function(self):
        heads = re.findall(r"^__(?:global|device)__ .*?(\w+)\((?!\d).*[,{]$", self.text, re.M)
        return heads[0] if heads else None


@dataclasses.dataclass
class Mutant:
    name: str
    """Such as "matmul_tiled barrier 2", for the second barrier in that function."""
    paragraphs: list
    line: str = ""

    def text_for(self, kernel):
        """The changed file, without its other kernels."""
        kept = [p for p in self.paragraphs if "__global__" not in p.text or p.function == kernel]
        return "\n\n".join(p.text for p in kept)


def changes_in(paragraph, shared_names):
    lines = paragraph.text.splitlines()
    for number, line in enumerate(lines):
        found = [
            (match.start(), change, line[: match.start()] + new + line[match.end() :])
            for change, pattern, new in rules(shared_names)
            for match in re.finditer(pattern, line)
            if not is_skipped(change, line)
        ]
        for _, change, changed in sorted(found):
            yield change, changed, "\n".join([*lines[:number], changed, *lines[number + 1 :]])


def mutants_of(file):
    """Each function unchanged, under its bare name, and then with each change."""
    text = (KERNELS / f"textbook/{file}.cu").read_text()
    declared = " ".join(re.findall(r"__shared__ (.*;)", text))
    shared_names = set(re.findall(r"(\w+)(?=\[|,|;)", declared))
    paragraphs = [Paragraph(part) for part in text.split("\n\n")]
    for paragraph in filter(lambda p: p.function, paragraphs):
        yield Mutant(paragraph.function, paragraphs)
        counts = collections.Counter()
        for change, line, changed in changes_in(paragraph, shared_names):
            counts[change] += 1
            parts = [Paragraph(changed) if p is paragraph else p for p in paragraphs]
            yield Mutant(f"{paragraph.function} {change} {counts[change]}", parts, line)


def all_mutants():
    return [mutant for file in FILES for mutant in mutants_of(file)]
