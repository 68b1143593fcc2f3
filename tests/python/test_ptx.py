"""The corners of PTX's syntax, and text that is past the limits of its reader."""

import pytest
from support import KERNELS

import kernport as kp

HEAD = ".version 7.8\n.target sm_75\n.address_size 64\n"


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("constants", [30, 6, -3, -4, 15, 20, 31, 1, 7, 9]),
        ("initial_values", [-2, 3, 1, 8, -5, 8, 42, 9, 16]),
        ("statements", [5, 1, 42, 85, 99]),
    ],
)
def test_syntax_means_what_it_does_to_nvidias_assembler(name, words):
    library = kp.load(KERNELS / "syntax.ptx", signatures=f"{name}(int* out)")
    out = kp.zeros(len(words), "int32")
    library[name](out, grid=1, block=1)
    assert out.tolist() == words


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (".global .b32 a = " + "(" * 10**5, "200 levels of nesting"),
        (".global .b8 a[1048576][1048577];", "1099511627776 bytes in a variable"),
        (".global .align 3 .b8 a;", "not a power of two"),
        (".global .b8 a[2] = {1, 2, 3};", "a has too many initial values"),
        (".global .b32 a = 1 / 0;", "divided by zero"),
        (".global .b64 a = 18446744073709551616;", "fits 64 bits"),
        (".entry f() {} .entry f() {}", "defines f twice"),
    ],
    ids=range(7),
)
def test_a_bad_declaration_is_refused_with_its_line(text, cause):
    with pytest.raises(kp.LibraryError, match=cause) as refusal:
        kp.load((HEAD + text).encode())
    assert any(place in str(refusal.value) for place in ("line 4", "lines 4"))


BODIES = {
    "scopes": ("{" * 201 + "}" * 201, "200 levels of nesting"),
    "registers": (".reg .b32 r<4194305>;", "4194304 registers"),
    "frame": (".local .b8 a[4294967297];", "KiB of local memory"),
    "label": ("bra nowhere;", "no label nowhere"),
    "operands": (".reg .b32 r; add.s32 r, r;", "add.s32, at line 4"),
    "calls": (".loc 1 1 0\n" + ".loc 1 1 0, inlined_at 1 1 0\nret;" * 12000, "too large"),
}


@pytest.mark.cpu
@pytest.mark.parametrize("case", BODIES)
def test_a_bad_body_stops_only_its_kernel(case):
    body, cause = BODIES[case]
    good = ".visible .entry good(.param .u64 out) { .reg .b64 p; ld.param.b64 p, [out]; st.b32 [p], 7; }"
    text = f'{HEAD}.visible .entry bad() {{ {body} }}\n{good}\n.file 1 "a.cu"'
    library, out = kp.load(text.encode(), signatures="good(int* out)"), kp.zeros(1, "int32")
    with pytest.raises(kp.LaunchError, match=cause):
        library.bad(threads=1)
    library.good(out, threads=1)
    assert out.tolist() == [7]
