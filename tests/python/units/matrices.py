"""A kernel for each form of the matrix instructions, cp.async and mbarrier, with operands.

A block is one warp. It has WORDS words of input and of output, in which register r of lane l is
element 32 * r + l.
"""

import functools
import itertools
from dataclasses import dataclass

import numpy as np

import kernport as kp

from .operands import BITS, FRACTION, floats, module, noise

WORDS = 2048
ORDERS = ["row", "col"]
STRIDE = 144  # bytes from one row of a matrix in memory to the next


@dataclass
class Form:
    name: str
    code: str
    inputs: list  # the type and the count of each run of input registers
    results: int  # how many registers it writes
    wide: bool = False


def run_of(seed, type, registers, block):
    words = 32 * registers * (2 if type == "f64" else 1)
    if type in FRACTION:
        # The later blocks mix styles.
        style = block if block < 12 else int(noise(seed, 1)[0] % 12)
        return floats(seed, words * 32 // BITS[type], type, style).view("uint32")
    if type.startswith("meta"):
        allowed = [4, 14] if type == "meta32" else [4, 8, 9, 12, 13, 14]
        nibbles = np.uint8(allowed)[noise(seed, 8 * words, "uint8") % len(allowed)]
        return (nibbles[::2] | nibbles[1::2] << 4).view("uint32")
    raw = noise(seed, words, "uint32")
    return raw % 2048 + np.uint32(2**31 - 1024) if type == "s32" and block % 2 else raw


@functools.cache
def operands(inputs):
    kinds = {type for type, _ in inputs}
    blocks = 64 if kinds & set(FRACTION) else 2 if kinds == {"bits"} else 16
    data = np.zeros((blocks, WORDS), "uint32")
    for block in range(blocks):
        runs = [run_of((block, i), *run, block) for i, run in enumerate(inputs)]
        data[block, : sum(map(len, runs))] = np.concatenate(runs)
    return data


def registers(letter, first, count):
    return "{" + ", ".join(f"%{letter}{first + i}" for i in range(count)) + "}"


def count_of(type, elements):
    return elements // 32 if type == "f64" else elements * BITS[type] // 1024


def product(name, types, counts, selector=None):
    """`types` and `counts` are those of d, a, b and c."""
    firsts = [0, *itertools.accumulate(counts[1:])]
    parts = [registers("o", 0, counts[0])]
    parts += [registers("i", *run) for run in zip(firsts, counts[1:], strict=False)]
    inputs = list(zip(types[1:], counts[1:], strict=True))
    code = f"{name} {', '.join(parts)}"
    if selector is not None:
        inputs.append((f"meta{BITS[types[1]]}", 1))
        code, name = f"{code}, %i{firsts[-1]}, {selector}", f"{name} {selector}"
    return Form(name, code + ";", inputs, counts[0], types[0] == "f64")


def mma(shape, types, *, before="", after="", orders="row.col", sparse=None, selector=None):
    m, n, k = shape
    sizes = [m * n, m * k // (2 if sparse else 1), k * n, m * n]
    copies = 4 if (shape, types[1]) == ((8, 8, 4), "f16") else 1
    counts = [count_of(type, size * copies) for type, size in zip(types, sizes, strict=True)]
    start = f"mma.{sparse}" if sparse else "mma"
    name = f"{start}.sync.aligned.m{m}n{n}k{k}.{orders}{before}.{'.'.join(types)}{after}"
    return product(name, types, counts, selector)


def integer_types(bits):
    return [("s32", f"{a}{bits}", f"{b}{bits}", "s32") for a in "su" for b in "su"]


def mma_forms():
    for a, b in itertools.product(ORDERS, repeat=2):
        for d, c in [("f16", "f16"), ("f32", "f16"), ("f32", "f32")]:
            yield mma((8, 8, 4), (d, "f16", "f16", c), orders=f"{a}.{b}")
    for type, sum in [("f16", "f16"), ("f16", "f32"), ("bf16", "f32"), ("tf32", "f32")]:
        types, k = (sum, type, type, sum), 128 // BITS[type]
        yield from (mma((16, 8, size), types) for size in (k, 2 * k))
        for size, selectors in [(2 * k, 4), (4 * k, 2)]:
            for selector in range(selectors):
                sparse = "sp::ordered_metadata" if selector % 2 else "sp"
                yield mma((16, 8, size), types, sparse=sparse, selector=selector)
    for mode in ["", ".rn", ".rz", ".rm", ".rp"]:
        yield mma((8, 8, 4), ("f64",) * 4, after=mode)
    for bits, before in itertools.product([8, 4], ["", ".satfinite"]):
        k = 128 // bits
        for types in integer_types(bits):
            for shape in [(8, 8, k), (16, 8, k), (16, 8, 2 * k)]:
                yield mma(shape, types, before=before)
            for size, selector in [(2 * k, 0), (2 * k, 1), (4 * k, 0)]:
                yield mma((16, 8, size), types, before=before, sparse="sp", selector=selector)
    for shape in [(8, 8, 128), (16, 8, 128), (16, 8, 256)]:
        for logic in ["xor", "and"]:
            yield mma(shape, ("s32", "b1", "b1", "s32"), after=f".{logic}.popc")


COMMON_SHAPES = [(16, 16, 16), (32, 8, 16), (8, 32, 16)]
# Each shape, the type of its factors, and the types of its sums.
WMMA = [
    *((shape, "f16", ["f16", "f32"]) for shape in COMMON_SHAPES),
    *((shape, "bf16", ["f32"]) for shape in COMMON_SHAPES),
    *((shape, type, ["s32"]) for shape in COMMON_SHAPES for type in ("s8", "u8")),
    ((16, 16, 8), "tf32", ["f32"]),
    ((8, 8, 4), "f64", ["f64"]),
    ((8, 8, 32), "s4", ["s32"]),
    ((8, 8, 32), "u4", ["s32"]),
    ((8, 8, 128), "b1", ["s32"]),
]


def fragment_size(matrix, shape, type):
    m, n, k = shape
    if matrix in "ab" and type == "f16":
        return 8
    return count_of(type, {"a": m * k, "b": k * n}.get(matrix, m * n))


def wmma_moves(matrix, order, shape, type):
    count, wide = fragment_size(matrix, shape, type), type == "f64"
    # One order takes generic addresses, and the other global ones.
    space = ".global" if order == "row" else ""
    tail = "sync.aligned.{}.m{}n{}k{}{}.{}".format(order, *shape, space, type)
    for stride in [f", {STRIDE * 8 // BITS[type]}", ""]:
        if matrix == "d":
            code = f"wmma.store.d.{tail} [%out], {registers('i', 0, count)}{stride};"
            yield Form(code.split(maxsplit=1)[0] + stride, code, [("bits", 16)], 0, wide)
        else:
            code = f"wmma.load.{matrix}.{tail} {registers('o', 0, count)}, [%in]{stride};"
            yield Form(code.split()[0] + stride, code, [("bits", 64)], count, wide)


def wmma_products(shape, type, sums, orders):
    modes = {"f64": ["", ".rn", ".rz", ".rm", ".rp"], "b1": [".xor.popc", ".and.popc"]}
    middle = "sync.aligned.{}.m{}n{}k{}".format(orders, *shape)
    for d, c, mode in itertools.product(sums, sums, modes.get(type, [""])):
        types = (d, type, type, c)
        counts = [fragment_size(x, shape, t) for x, t in zip("dabc", types, strict=True)]
        listed = f"{d}.{c}" if type == "f16" else ".".join(types)
        name = f"wmma.mma{mode}.{middle}" if type == "b1" else f"wmma.mma.{middle}{mode}"
        yield product(f"{name}.{listed}", types, counts)
        if type[0] in "su":
            yield product(f"{name}.{listed}.satfinite", types, counts)


def wmma_forms():
    for shape, type, sums in WMMA:
        for a, b in itertools.product(ORDERS, repeat=2) if BITS[type] >= 8 else [ORDERS]:
            yield from wmma_moves("a", a, shape, type)
            yield from wmma_moves("b", b, shape, type)
            yield from wmma_products(shape, type, sums, f"{a}.{b}")
        for matrix, order, sum in itertools.product("cd", ORDERS, sums):
            yield from wmma_moves(matrix, order, shape, sum)


def tile_forms():
    # Each lane copies 16 bytes to shared memory, and then names another lane's.
    fill = """mov.u32 %s, tile; mad.lo.u32 %t, %lane, 16, %s;
        st.shared.v4.b32 [%t], {%i0, %i1, %i2, %i3}; bar.sync 0;
        mul.lo.u32 %t, %lane, 13; and.b32 %t, %t, 31; mad.lo.u32 %t, %t, 16, %s;
        cvt.u64.u32 %a, %t; cvta.shared.u64 %a, %a;"""
    for count, turn in itertools.product([1, 2, 4], ["", ".trans"]):
        for space, address in [(".shared", "%t"), ("", "%a")]:
            name = f"ldmatrix.sync.aligned.m8n8.x{count}{turn}{space}.b16"
            code = f"{fill} {name} {registers('o', 0, count)}, [{address}];"
            yield Form(name, code, [("bits", 4)], count)
    name = "movmatrix.sync.aligned.m8n8.trans.b16"
    yield Form(name, f"{name} %o0, %i0;", [("bits", 1)], 1)


def copy_forms():
    start = """mov.u32 %s, tile; mad.lo.u32 %t, %lane, 16, %s; mad.wide.u32 %a, %lane, 16, %in;
        st.shared.v4.b32 [%t], {%i0, %i1, %i2, %i3}; setp.lt.s32 %p, %i0, 0;
        createpolicy.fractional.L2::evict_last.L2::evict_unchanged.b64 %state, 0.5;"""
    end = (
        "cp.async.commit_group; cp.async.wait_group 0; ld.shared.v4.b32 {%o0, %o1, %o2, %o3}, [%t];"
    )
    kinds = [("ca", 4), ("ca", 8), ("ca", 16), ("cg", 16)]
    hints = [("", ""), (".L2::cache_hint.L2::128B", ", %state")]
    for (level, size), (hint, policy) in itertools.product(kinds, hints):
        for count in ["", ", 3", ", %s", ", %p", ", !%p"]:
            name = f"cp.async.{level}.shared.global{hint} [%t], [%a], {size}{count}{policy}"
            code = f"{start} rem.u32 %s, %i1, {size + 1}; {name}; {end}"
            yield Form(name, code, [("bits", 4)], 4)


def barrier_forms():
    """Each lane does one thing several times to its own mbarrier, and notes the phase after each."""
    for space, place in [(".shared", "[%t]"), ("", "[%a]")]:
        start = f"""mov.u32 %s, tile; mad.lo.u32 %t, %lane, 8, %s; cvt.u64.u32 %a, %t;
            cvta.shared.u64 %a, %a; and.b32 %s, %i0, 7; add.u32 %s, %s, 4;
            mbarrier.init{space}.b64 {place}, %s; sub.u32 %s, %s, 3;
            mov.b32 %o1, 0; mov.b32 %o2, 0;
            mbarrier.arrive.noComplete{space}.b64 %state, {place}, %s;
            mbarrier.pending_count.b64 %o0, %state;"""
        note = f"""cp.async.wait_all; nanosleep.u32 2000;
            mbarrier.test_wait{space}.b64 %p, {place}, %state; shl.b32 %o1, %o1, 1;
            @%p or.b32 %o1, %o1, 1; mbarrier.test_wait.parity{space}.b64 %p, {place}, 1;
            shl.b32 %o2, %o2, 1; @%p or.b32 %o2, %o2, 1;"""
        end = (
            f"""mbarrier.arrive{space}.b64 _, {place}; {note} mbarrier.inval{space}.b64 {place};"""
        )
        actions = [
            (f"mbarrier.arrive{space}.b64 _, {place};", 7),
            (f"mbarrier.arrive.release.cta{space}.b64 %state, {place};", 9),
            (f"mbarrier.arrive_drop{space}.b64 _, {place};", 3),
            (f"mbarrier.arrive_drop.noComplete{space}.b64 %state, {place}, 1;", 2),
            (f"cp.async.mbarrier.arrive{space}.b64 {place};", 4),
            (f"cp.async.mbarrier.arrive.noinc{space}.b64 {place};", 7),
        ]
        for action, times in actions:
            code = f"{start} {(action + note) * times} {end}"
            yield Form(action.split()[0], code, [("bits", 1)], 3)


FAMILIES = {
    "mma": mma_forms,
    "wmma": wmma_forms,
    "ldmatrix": tile_forms,
    "copies": copy_forms,
    "mbarrier": barrier_forms,
}


def kernel_text(index, form):
    type, size = ("f64", 8) if form.wide else ("b32", 4)
    count = min(sum(registers for _, registers in form.inputs), 24)
    loads = (f"ld.global.{type} %i{i}, [%a+{32 * size * i}];" for i in range(count))
    stores = (f"st.global.{type} [%b+{32 * size * i}], %o{i};" for i in range(form.results))
    return f"""
.visible .entry form{index}(.param .u64 in, .param .u64 out) {{
  .reg .{type} %i<24>, %o<8>; .reg .b32 %lane, %s, %t; .reg .pred %p;
  .reg .b64 %in, %out, %a, %b, %state;
  .shared .align 16 .b8 tile[512];
  ld.param.u64 %in, [in]; ld.param.u64 %out, [out];
  mov.u32 %t, %ctaid.x; mov.u32 %lane, %tid.x;
  mad.wide.u32 %in, %t, {4 * WORDS}, %in; mad.wide.u32 %out, %t, {4 * WORDS}, %out;
  mad.wide.u32 %a, %lane, {size}, %in; mad.wide.u32 %b, %lane, {size}, %out;
  {" ".join(loads)}
  {form.code}
  {" ".join(stores)}
  ret;
}}"""


def answers(family):
    """The name of each form, and its output on the device in use."""
    forms = {form.name: form for form in FAMILIES[family]()}
    library = kp.load(data=module(kernel_text(*each) for each in enumerate(forms.values())))
    for index, form in enumerate(forms.values()):
        given = operands(tuple(form.inputs))
        output = np.zeros_like(given)
        library[f"form{index}"](given.copy(), output, grid=len(given), block=32)
        yield form.name, output[:, : 32 * form.results * (1 + form.wide) or None]
