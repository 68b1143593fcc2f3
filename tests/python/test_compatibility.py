"""What was built against version 1 keeps working. Nothing in tests/abi/v1 is ever edited."""

import re

from support import BUILD, ROOT, run, write

FROZEN = ROOT / "tests/abi/v1"
INCLUDES = (
    "#include <stddef.h>\n#include <kernport/kernport.h>\n#include <kernport/kernport_module.h>\n"
)


def compiles_with_todays_headers(folder, lines):
    source = write(folder / "check.c", INCLUDES + "\n".join(lines))
    return run(
        "gcc", "-fsyntax-only", "-Werror", "-I", BUILD / "include", source, check=False
    ).stderr


def test_every_symbol_is_still_exported():
    exported = run(
        "nm", "-D", "--defined-only", "--format=just-symbols", BUILD / "lib/libkernport.so"
    )
    assert set((FROZEN / "symbols.txt").read_text().split()) - set(exported.stdout.split()) == set()


def test_every_function_keeps_its_type(tmp_path):
    header = (FROZEN / "kernport/kernport.h").read_text()
    declarations = re.findall(r"^\w[\w* ]* kp_\w+\(.*?\);", header, re.S | re.M)
    assert len(declarations) == len((FROZEN / "symbols.txt").read_text().split())
    assert compiles_with_todays_headers(tmp_path, declarations) == ""


def test_every_layout_and_constant_holds(tmp_path):
    rows = [line.split() for line in (FROZEN / "layouts.txt").read_text().splitlines()]
    may_grow = {name.split(".")[0] for _, name, *_ in rows if name.endswith(".struct_size")}
    claims = []
    for kind, name, number, *size in rows:
        if kind == "sizeof":
            claims.append(f"sizeof({name}) {'>=' if name in may_grow else '=='} {number}")
        elif kind == "field":
            struct, field = name.split(".")
            claims.append(f"offsetof({struct}, {field}) == {number}")
            claims.append(f"sizeof((({struct}*)0)->{field}) == {size[0]}")
        else:
            claims.append(f"{name} == {number}")
    lines = [f'_Static_assert({claim}, "{claim}");' for claim in claims]
    assert compiles_with_todays_headers(tmp_path, lines) == ""


def test_a_client_and_a_library_of_version_1_run(tmp_path):
    library, client, lib = tmp_path / "library.so", tmp_path / "client", BUILD / "lib"
    run(
        "nvcc", "-shared", "-Xcompiler", "-fPIC", "-I", FROZEN, FROZEN / "library.cu", "-o", library
    )
    run(
        "gcc",
        "-I",
        FROZEN,
        FROZEN / "client.c",
        "-L",
        lib,
        "-lkernport",
        f"-Wl,-rpath,{lib}",
        "-o",
        client,
    )
    *numbers, failure = run(client, library).stdout.splitlines()
    assert numbers == ["0.5 2.5 4.5", "1 11 21", "3"]
    assert "it is odd" in failure
