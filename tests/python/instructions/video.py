"""The forms of the video instructions."""

from .form import forms

SIGNS = "{u32.u32.u32,s32.s32.s32,u32.s32.u32,s32.u32.s32,s32.u32.u32,u32.s32.s32}"
PAIRS = "{u32.u32,s32.s32,u32.s32}"
RELATIONS = "{eq,ne,lt,le,gt,ge}"
SCALAR_OPERANDS = [
    " d, a, b",
    " d, a.b1, b.h1",
    ".add d, a.h0, b.b3, c",
    ".min d, a, b, c",
    ".max d, a.b2, b, c",
    " d.b1, a.b0, b.b2, c",
    " d.h1, a, b.h0, c",
    " d.h0, a.h1, b, c",
]


def of_three_words(*patterns):
    for pattern in patterns:
        yield from forms(pattern, "b32", "b32 b32 b32")


def scalar_video():
    for operands in SCALAR_OPERANDS:
        yield from of_three_words(
            f"{{vadd,vsub,vabsdiff,vmin,vmax}}.{SIGNS}{{,.sat}}{operands}",
            f"vset.{PAIRS}.{{lt,ne}}{operands}",
        )
        shift = f"{{vshl,vshr}}.{PAIRS}.u32{{,.sat}}.{{clamp,wrap}}{operands}"
        yield from forms(shift, "b32", "b32 count b32")
    yield from of_three_words(f"vset.{PAIRS}.{RELATIONS} d, a.b0, b.b0")
    signs = "{u32.u32.u32,s32.s32.s32,s32.u32.s32}"
    for operands in ("a, b, c", "a.h1, b.b2, c", "-a, b, c", "a.h0, b.h0, -c", "-a.b1, -b, c"):
        yield from of_three_words(f"vmad.{signs}{{,.sat}}{{,.shr7,.shr15}} d, {operands}")
    yield from of_three_words(f"vmad.{signs}.po{{,.sat}}{{,.shr7}} d, a.h0, b, c")


def simd_video():
    for parts, selected in (("2", "d.h1, a.h21, b.h03, c"), ("4", "d.b310, a.b7250, b.b1463, c")):
        for operands in ("d, a, b, c", selected):
            yield from of_three_words(
                f"{{vadd,vsub,vavrg,vabsdiff,vmin,vmax}}{parts}.{SIGNS}{{,.sat,.add}} {operands}",
                f"vset{parts}.{PAIRS}.{RELATIONS}{{,.add}} {operands}",
            )


FAMILIES = [scalar_video, simd_video]
