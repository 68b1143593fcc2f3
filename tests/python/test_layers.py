"""The layers of docs/architecture.md depend one way, and so do Python's modules."""

import ast
import graphlib
import re

import pytest
from support import ROOT, write

TOPS = ["common", "loader", "tools/kernport"]
PACKAGE = ROOT / "bindings/python/kernport"


def layers_in(root):
    """Each layer's folder, with its top folder, its parts and the layers that it names."""
    layers = {}
    for top in TOPS:
        text = (root / top / "CMakeLists.txt").read_text()
        for name, rest in re.findall(r"^kernport_layer\((\S+)([^)]*)\)", text, re.M):
            lists = dict(re.findall(r"(USES|PARTS)((?:\s+[a-z]\S*)+)", rest))
            layers[name] = top, lists.get("PARTS", "").split(), lists.get("USES", "").split()
    return layers


def wrong_includes(root):
    layers = layers_in(root)
    reach = {}
    for name in graphlib.TopologicalSorter({n: own[2] for n, own in layers.items()}).static_order():
        reach[name] = {name}.union(*(reach[used] for used in layers[name][2]))
    owner = {name: name for name in layers}
    owner |= {f"{name}/{part}": name for name, own in layers.items() for part in own[1]}
    owner["."] = "commands"  # main.cpp
    return [
        f"{file.relative_to(root)} includes {folder}"
        for top in TOPS
        for file in (root / top).rglob("*.[ch]pp")
        for folder in re.findall(r'^#include "(.*)/', file.read_text(), re.M)
        if owner.get(folder) not in reach[owner[str(file.parent.relative_to(root / top))]]
    ]


def imports_of(file):
    """Those inside functions, and those for type checkers, count too."""
    for node in ast.walk(ast.parse(file.read_text())):
        if isinstance(node, ast.ImportFrom) and node.level == 1:
            yield from [node.module] if node.module else (alias.name for alias in node.names)


def order_of_modules(package):
    graph = {file.stem: set(imports_of(file)) for file in package.glob("*.py")}
    return list(graphlib.TopologicalSorter(graph).static_order())


def test_no_include_goes_against_the_layers():
    assert wrong_includes(ROOT) == []


def test_only_the_c_functions_know_the_back_ends_and_the_command_knows_no_loader():
    layers = layers_in(ROOT)
    for name, (top, _, uses) in layers.items():
        assert {layers[used][0] for used in uses} <= {top, "common"}
        if name != "api" and not name.startswith("backends/"):
            assert not [used for used in uses if used.startswith("backends/")]


def test_an_include_against_the_layers_is_found(tmp_path):
    for top in TOPS:
        write(tmp_path / top / "CMakeLists.txt", (ROOT / top / "CMakeLists.txt").read_text())
    write(tmp_path / "loader/memory/a.cpp", '#include "launch/b.hpp"\n#include "support/c.hpp"\n')
    assert wrong_includes(tmp_path) == ["loader/memory/a.cpp includes launch"]


def test_python_s_modules_have_no_cycle():
    order = order_of_modules(PACKAGE)
    assert order.index("_native") < order.index("_buffer") < order.index("__init__")


def test_a_cycle_through_a_function_is_found(tmp_path):
    write(tmp_path / "a.py", "from .b import f")
    write(tmp_path / "b.py", "def f():\n    from . import a")
    with pytest.raises(graphlib.CycleError):
        order_of_modules(tmp_path)


def test_python_and_ruby_share_no_message():
    ruby = "".join(file.read_text() for file in (ROOT / "bindings/ruby/lib").rglob("*.rb"))
    ruby = re.sub(r"(?m)^\s*#.*", "", ruby)
    shared = {
        part.value
        for file in PACKAGE.glob("*.py")
        for node in ast.walk(ast.parse(file.read_text()))
        if isinstance(node, ast.Raise)
        for part in ast.walk(node)
        if isinstance(part, ast.Constant)
        and len(str(part.value).split()) > 3
        and str(part.value).strip() in ruby
    }
    assert shared == {"cannot load Kernport's loader: "}  # which that loader cannot say
