"""One form of an instruction, and the kernel that applies it to every row of operands."""

import itertools
import re
from dataclasses import dataclass

ROWS = 4096
BLOCK = 128
INPUTS = "abce"
OUTPUTS = "df"


@dataclass(frozen=True)
class Error:
    """How far an approximate result may be from the GPU's: the sum of these."""

    ulps: float = 0
    absolute: float = 0


@dataclass(frozen=True)
class Form:
    """PTX that reads the registers a, b, c and e, and writes d and f.

    It may also use the scratch registers t and u (32 bits), w (64), and p and q, and 16 bytes of
    its own at global_cell, shared_cell or local_cell. A kind is a PTX type, or one of those that
    operands.py adds.
    """

    text: str
    outputs: tuple[str, ...]
    inputs: tuple[str, ...]
    error: Error | None = None


def form(text, outputs, inputs, error=None):
    """A bare opcode is given its operands in their usual order."""
    outputs, inputs = tuple(outputs.split()), tuple(inputs.split())
    if " " not in text:
        text += " " + ", ".join(["|".join(OUTPUTS[: len(outputs)]), *INPUTS[: len(inputs)]])
    return Form(text, outputs, inputs, error)


def spellings(pattern):
    """Expand choices: `add{,.sat}.s32` is `add.s32` and `add.sat.s32`."""
    parts = re.split(r"\{(\S*?)\}", pattern)
    choices = [part.split(",") if index % 2 else [part] for index, part in enumerate(parts)]
    return ["".join(chosen) for chosen in itertools.product(*choices)]


def forms(pattern, outputs, inputs, types="T", error=None):
    """Every spelling of a pattern, with each of the types in place of T."""
    for kind in types.split():
        for text in spellings(pattern):
            yield form(*(re.sub(r"\bT\b", kind, part) for part in (text, outputs, inputs)), error)


def bits_of(kind):
    """The size of the register that holds it, or of a predicate's word."""
    if kind.endswith("x2") or not (number := re.search(r"\d+$", kind)):
        return 32
    return max(int(number[0]), 16)


def load(name, kind, offset):
    bits = bits_of(kind)
    if kind.endswith("pred"):
        return f".reg .pred {name}; ld.global.u32 t, [row+{offset}]; setp.ne.u32 {name}, t, 0;"
    text = f".reg .b{bits} {name}; ld.global.b{bits} {name}, [row+{offset}];"
    if bits == 16:  # The same number, after a carry that must not show.
        text += f" xor.b16 {name}, {name}, 0x8000; add.u16 {name}, {name}, 0x8000;"
    return text


def store(name, kind, offset):
    if kind == "pred":
        return f"selp.u32 t, 1, 0, {name}; st.global.u32 [row+{offset}], t;"
    return f"st.global.b{bits_of(kind)} [row+{offset}], {name};"


CELLS = {
    "global_cell": ".reg .b64 global_cell; ld.param.u64 w, [cells]; cvta.to.global.u64 w, w;"
    " mad.wide.u32 global_cell, index, 16, w;",
    "shared_cell": f".shared .align 16 .b8 tile[{16 * BLOCK}]; .reg .b64 shared_cell;"
    " mov.u64 w, tile; mov.u32 t, %tid.x; mad.wide.u32 shared_cell, t, 16, w;",
    "local_cell": ".local .align 16 .b8 frame[16]; .reg .b64 local_cell; mov.u64 local_cell, frame;",
}


def kernel(name, one):
    """Inputs and outputs are columns of 64-bit words."""

    def row_of(parameter):
        return (
            f"ld.param.u64 w, [{parameter}]; cvta.to.global.u64 w, w;"
            " mad.wide.u32 row, index, 8, w;"
        )

    def declare(register, kind):
        return f".reg .{kind if kind == 'pred' else f'b{bits_of(kind)}'} {register};"

    lines = [
        f".visible .entry {name}(.param .u64 inputs, .param .u64 outputs, .param .u64 cells) {{",
        ".reg .b32 t, u, index; .reg .b64 w, row; .reg .pred p, q;",
        f"mov.u32 t, %ctaid.x; mov.u32 u, %tid.x; mad.lo.u32 index, t, {BLOCK}, u;",
        *(text for cell, text in CELLS.items() if cell in one.text),
        row_of("inputs"),
        *(load(INPUTS[i], kind, 8 * ROWS * i) for i, kind in enumerate(one.inputs)),
        *(declare(OUTPUTS[i], kind) for i, kind in enumerate(one.outputs)),
        one.text + ";",
        row_of("outputs"),
        *(store(OUTPUTS[i], kind, 8 * ROWS * i) for i, kind in enumerate(one.outputs)),
        "ret;\n}\n",
    ]
    return "\n".join(lines)


def module(all_forms, target):
    """The kernel of each form is named for its index: form0, form1 and so on."""
    kernels = (kernel(f"form{index}", one) for index, one in enumerate(all_forms))
    return f".version 8.2\n.target {target}\n.address_size 64\n" + "".join(kernels)


def target_of(family):
    return "sm_90" if family.endswith("sm_90") else "sm_80"
