"""The forms that work on integers, bits and predicates."""

from .form import form, forms, spellings

SIGNED = "s16 s32 s64"
NUMBERS = f"u16 u32 u64 {SIGNED}"
WORDS = "u32 s32 u64 s64"
BITS = "b16 b32 b64"


def integer_arithmetic():
    yield from forms("{add,sub,mul.lo,mul.hi,div,rem,min,max}.T", "T", "T T", NUMBERS)
    yield from forms("{mad.lo,mad.hi,sad}.T", "T", "T T T", NUMBERS)
    yield from forms("{abs,neg}.T", "T", "T", SIGNED)
    yield from forms("{add,sub}.sat.T", "T", "T T", "s32")
    yield from forms("{mad,mad24}.hi.sat.T", "T", "T T T", "s32")
    yield from forms("mul24.{lo,hi}.T", "T", "T T", "u32 s32")
    yield from forms("mad24.{lo,hi}.T", "T", "T T T", "u32 s32")
    for types, wide in (("u16 s16", "b32"), ("u32 s32", "b64")):
        yield from forms("mul.wide.T", wide, "T T", types)
        yield from forms("mad.wide.T", wide, f"T T {wide}", types)
        yield from forms("mul.wide.T d, a, {4,-12}", wide, "T", types)
    yield from forms("{dp4a,dp2a.lo,dp2a.hi}.{u32,s32}.{u32,s32}", "b32", "b32 b32 b32")
    yield from forms("{add,sub,mul.lo,mul.hi,div,rem,min}.T d, a, {10,-7}", "T", "T", NUMBERS)
    yield from forms("sub.T d, 5, a", "T", "T", NUMBERS)


def carries():
    """c sets the flag, and f reads it."""
    for operation in spellings("{add,sub,mad.lo,mad.hi}"):
        name, dot, part = operation.partition(".")
        operands, kinds = ("a, b, e", "T T lane T") if part else ("a, b", "T T lane")
        before, after = "add.cc.u32 t, c, -16", "addc.u32 f, 0, 0"
        for opcode in (f"{operation}.cc", f"{name}c{dot}{part}", f"{name}c{dot}{part}.cc"):
            yield from forms(f"{before}; {opcode}.T d, {operands}; {after}", "T u32", kinds, WORDS)
    yield from forms("{add,sub}.cc.T d, a, b; {addc,subc}.T f, c, e", "T T", "T T T T", "u32 u64")
    yield form("add.cc.u32 a, a, b; addc.cc.u32 d, a, a; addc.u32 f, a, 0", "u32 u32", "u32 u32")


def indexes():
    """Chains that the CPU device keeps as `base + scale * vector`, and that overflow."""
    for start in ("a", "index"):
        for chain in spellings(f"mad.lo.s32 t, {start}, {{1,-3,0x100001}}, {{-2000,0x7ffffc00}}"):
            yield from forms(chain + "; cvt.T.{u32,s32} d, t", "T", "s32", "s64")
            yield from forms(chain + "; mad.wide.T d, t, 12, b", "b64", "T b64", "u32 s32")
            yield from forms(chain + "; setp.{lt,ge}.T d, t, 77", "pred", "T", "u32 s32")
            yield form(chain + "; not.b32 u, t; sub.s32 d, u, index", "s32", "s32")


def bit_operations():
    yield from forms("{and,or,xor}.T", "T", "T T", f"pred {BITS}")
    yield from forms("not.T", "T", "T", f"pred {BITS}")
    yield from forms("cnot.T", "T", "T", BITS)
    yield from forms("shl.T", "T", "T count", BITS)
    yield from forms("shr.T", "T", "T count", f"{BITS} {NUMBERS}")
    yield from forms("shl.T d, a, {0,3,15,16,31,32,63,64,300}", "T", "T", BITS)
    yield from forms("shr.T d, a, {5,40}", "T", "T", NUMBERS)
    yield from forms("shf.{l,r}.{wrap,clamp}.b32", "b32", "b32 b32 count")
    yield from forms("{popc,clz}.T", "u32", "T", "b32 b64")
    yield from forms("brev.T", "T", "T", "b32 b64")
    yield from forms("bfind{,.shiftamt}.T", "u32", "T", WORDS)
    yield from forms("bfe.T", "T", "T count count", WORDS)
    yield from forms("bfe.T d, a, {0,5,28}, {0,9}", "T", "T", WORDS)
    yield from forms("bfi.T", "T", "T T count count", "b32 b64")
    yield from forms("bmsk.{wrap,clamp}.b32", "b32", "count count")
    yield from forms("szext.{wrap,clamp}.T", "T", "T count", "u32 s32")
    yield form("fns.b32", "b32", "b32 lane offset")
    yield from forms("prmt.b32{,.f4e,.b4e,.rc8,.ecl,.ecr,.rc16}", "b32", "b32 b32 b32")
    three = "b32 b32 b32"
    yield from forms("lop3.b32 d, a, b, c, {0,1,2,4,8,16,32,64,128,0x96,0xea,255}", "b32", three)
    yield from forms("lop3.{and,or}.b32 d|f, a, b, c, 0x80, e", "b32 pred", f"{three} pred")
    yield form("lop3.or.b32 _|d, a, b, c, 0x80, !e", "pred", f"{three} pred")


def integer_comparisons():
    yield from forms("setp.{eq,ne,lt,le,gt,ge}.T", "pred", "T T", NUMBERS)
    yield from forms("setp.{lo,ls,hi,hs}.T", "pred", "T T", "u16 u32 u64")
    yield from forms("setp.{eq,ne}.T", "pred", "T T", BITS)
    yield from forms("setp.{eq,lt,gt}.T d, a, -1", "pred", "T", NUMBERS)
    yield from forms("setp.{eq,le}.T", "pred pred", "T T", "s32 u64")
    yield from forms("setp.lt.{and,or,xor}.T d|f, a, b, {c,!c}", "pred pred", "T T pred", "s32")
    yield form("mov.pred d, c; setp.lt.xor.s32 d|f, a, b, d", "pred pred", "s32 s32 pred")
    yield form("setp.lt.s32 _|d, a, b", "pred", "s32 s32")
    yield from forms("set.{eq,gt}.{u32,s32,f32}.T", "b32", "T T", NUMBERS)
    yield from forms("set.le.f16.T", "b16", "T T", NUMBERS)
    yield from forms("set.lt.{and,or,xor}.u32.T", "b32", "T T pred", "s32")
    every = f"{BITS} {NUMBERS} f32 f64"
    yield from forms("selp.T", "T", "T T pred", every)
    yield from forms("slct.T.s32", "T", "T T s32", every)
    yield from forms("slct{,.ftz}.T.f32", "T", "T T f32", every)


def range_of(kind):
    bits = int(kind[1:])
    return (-(2 ** (bits - 1)), 2 ** (bits - 1)) if kind[0] == "s" else (0, 2**bits)


def integer_conversions():
    every = f"u8 s8 {NUMBERS}".split()
    for to in every:
        for source in every:
            (low, high), (least, most) = range_of(to), range_of(source)
            for saturation in ("", ".sat") if least < low or most > high else ("",):
                yield form(f"cvt{saturation}.{to}.{source}", to, source)
    # Registers that are wider than the types.
    for to in ("u8", "s8", "u16", "s16", "u32", "s32"):
        yield from forms(f"cvt.{to}.{{s8,u16,s32,u64}} d, a", "b64", "b64")
        yield from forms(f"cvt.{to}.{{u8,s16,u32}} d, a", "b32", "b32")
    yield from forms("cvt.s64.{s8,u8,s16,u16,s32,u32} d, a", "b64", "b64")
    yield from forms("cvt.pack.sat.{u16,s16}.s32", "b32", "s32 s32")
    yield from forms("cvt.pack.sat.{u8,s8,u4,s4,u2,s2}.s32.b32", "b32", "s32 s32 b32")


FAMILIES = [
    integer_arithmetic,
    carries,
    indexes,
    bit_operations,
    integer_comparisons,
    integer_conversions,
]
