"""The forms that use memory or other threads, each in a way whose result has no race."""

from .form import bits_of, form, forms, spellings

ATOMICS = [
    ("{and,or,xor}", "b32 b64"),
    ("add", "u32 s32 u64 f32 f64"),
    ("{inc,dec}", "u32"),
    ("{min,max}", "u32 s32 u64 s64"),
    ("add.noftz", "f16 f16x2"),
]


def ways_to(*spaces):
    """What to do first, the space's modifier and the address: directly, then as a generic one."""
    for space in spaces:
        yield "", f".{space}", f"{space}_cell"
        yield f"cvta.{space}.u64 w, {space}_cell; ", "", "w"


def atomics():
    for first, space, cell in ways_to("global", "shared"):

        def on_cell(operation, kind, outputs, inputs, first=first, space=space, cell=cell):
            plain = f"{space}.b{bits_of(kind)}"
            last = "f" if " " in outputs else "d"
            text = f"{first}st{plain} [{cell}], a; {operation}; ld{plain} {last}, [{cell}]"
            return forms(text, outputs, inputs, kind)

        for operation, types in [*ATOMICS, ("exch", "b32 b64")]:
            for kind in types.split():
                yield from on_cell(f"atom{space}.{operation}.T d, [{cell}], b", kind, "T T", "T T")
                if space and operation != "exch":
                    yield from on_cell(f"red{space}.{operation}.T [{cell}], b", kind, "T", "T T")
        for kind in ("b16", "b32", "b64"):
            yield from on_cell(f"atom{space}.cas.T d, [{cell}], b, c", kind, "T T", "T T T")


def contended_atomics():
    """Eight threads share a cell."""
    for space in ("global", "shared"):
        for operation, types in ATOMICS[:4]:
            for kind in types.split():
                if kind[0] == "f":
                    continue
                cell, value = f"{space}_cell", "5" if "inc" in operation else "b"
                text = (
                    f"st.{space}.T [{cell}], a; and.b32 t, index, 7; mad.wide.s32 w, t, -16, {cell};"
                    f" bar.sync 0; red.{space}.{operation}.T [w], {value}; bar.sync 0;"
                    f" ld.{space}.T d, [w]"
                )
                yield from forms(text, "T", "T T", kind)


def loads_and_stores():
    for first, space, cell in ways_to("global", "shared", "local"):
        fill = f"{first}st{space}.v2.b64 [{cell}], {{ a, b }}"
        read = f"ld{space}.v2.b64 {{ d, f }}, [{cell}]"
        for kind in spellings("{u,s}{8,16,32}"):
            offset = 16 - 3 * int(kind[1:]) // 8
            load = f"ld{space}.{kind} d, [{cell}+{offset}]; ld{space}.{kind} f, [{cell}]"
            yield form(f"{fill}; {load}", "b32 b64", "b64 b64")
            store = f"st{space}.{kind} [{cell}+{offset}], c"
            if kind[0] == "u":
                yield form(f"{fill}; {store}; {read}", "b64 b64", "b64 b64 b64")
        for kind in ("s8", "u16", "b32"):
            for count, to, out_of in (("v2", "d, f", "c, e"), ("v4", "t, d, u, f", "c, e, e, c")):
                load = f"ld{space}.{count}.{kind} {{ {to} }}, [{cell}]"
                yield form(f"{fill}; {load}", "b32 b32", "b64 b64")
                store = f"st{space}.{count}.{kind} [{cell}], {{ {out_of} }}"
                yield form(f"{fill}; {store}; {read}", "b64 b64", "b64 b64 b32 b32")


def moves():
    yield from forms("mov.T", "T", "T", "pred b16 b32 b64 f32 f64")
    yield from forms("mov.T d, {0f40490FDB,0d400921FB54442D18,-1.5}", "T", "T", "f32 f64")
    for whole, half in (("b32", "b16"), ("b64", "b32")):
        yield form(f"mov.{whole} d, {{ a, b }}", whole, f"{half} {half}")
        yield form(f"mov.{whole} {{ d, f }}, a", f"{half} {half}", whole)
        yield form(f"mov.{whole} {{ _, d }}, a", half, whole)
    yield form("mov.b64 d, { a, b, c, e }", "b64", "b16 b16 b16 b16")
    yield form("mov.b64 { _, d, _, f }, a", "b16 b16", "b64")
    yield from forms("mov.u32 d, %{laneid,lanemask_eq,lanemask_lt,lanemask_le}", "u32", "u32")
    yield from forms("mov.u32 d, %{lanemask_gt,lanemask_ge,ntid.x,nctaid.x}", "u32", "u32")


def warps():
    shuffle = "shfl.sync.{up,down,bfly,idx}.b32"
    yield from forms(f"{shuffle} d|f, a, b, c, -1", "b32 pred", "b32 count b32")
    yield from forms(f"{shuffle} d|f, a, {{1,5,16}}, {{0,31,0x181f,0x1000}}, -1", "b32 pred", "b32")
    yield from forms(f"{shuffle} d, a, b, 31, -1", "b32", "b32 lane")
    votes = [
        ("vote.sync.{all,any,uni}.pred d, {a,!a}", "pred", "run_pred", "T"),
        ("vote.sync.ballot.b32 d, {a,!a}", "b32", "run_pred", "T"),
        ("match.any.sync.b32 d, a", "b32", "few32", "T"),
        ("match.any.sync.b64 d, a", "b32", "few64", "T"),
        ("match.all.sync.b32 d|f, a", "b32 pred", "few32", "T"),
        ("match.all.sync.b64 d|f, a", "b32 pred", "few64", "T"),
        ("redux.sync.{add,min,max}.T d, a", "T", "T", "u32 s32"),
        ("redux.sync.{and,or,xor}.T d, a", "T", "T", "b32"),
    ]
    # The threads of a warp also take part in two groups, as b divides them.
    groups = "vote.sync.ballot.b32 u, b, -1; @!b not.b32 u, u"
    for text, outputs, kind, types in votes:
        yield from forms(f"{text}, -1", outputs, kind, types)
        for one in spellings(text):
            yield from forms(f"{groups}; @b {one}, u; @!b {one}, u", outputs, f"{kind} pred", types)
    for barrier in ("bar", "barrier"):
        yield from forms(f"{barrier}.red.popc.u32 d, {{0,3}}, {{a,!a}}", "u32", "run_pred")
        yield from forms(f"{barrier}.red.{{and,or}}.pred d, 1, {{a,!a}}", "pred", "run_pred")
    yield form("shr.u32 t, index, 6; and.b32 t, t, 1; bar.red.popc.u32 d, t, 64, a", "u32", "pred")


FAMILIES = [atomics, contended_atomics, loads_and_stores, moves, warps]
