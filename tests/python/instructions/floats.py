"""The forms that work on floats, doubles, halves and bfloat16."""

from .form import Error, form, forms

ROUND = "{.rn,.rz,.rm,.rp}"
WHOLE = "{.rni,.rzi,.rmi,.rpi}"
RELATIONS = "{eq,ne,lt,le,gt,ge,equ,neu,ltu,leu,gtu,geu,num,nan}"
HALVES = "f16 f16x2"
BFLOATS = "bf16 bf16x2"
INTEGERS = "u8 s8 u16 s16 u32 s32 u64 s64"


def float_arithmetic():
    for kind, flush, saturate in (("f32", "{,.ftz}", "{,.sat}"), ("f64", "", "")):
        yield from forms(f"{{add,sub,mul}}{{,{ROUND[1:]}{flush}{saturate}.T", "T", "T T", kind)
        yield from forms(f"{{fma,mad}}{ROUND}{flush}{saturate}.T", "T", "T T T", kind)
        yield from forms(f"div{ROUND}{flush}.T", "T", "T T", kind)
        yield from forms(f"{{rcp,sqrt}}{ROUND}{flush}.T", "T", "T", kind)
        yield from forms(f"{{abs,neg}}{flush}.T", "T", "T", kind)
        yield from forms(f"{{min,max}}{flush}.T", "T", "T T", kind)
        yield form(f"copysign.{kind}", kind, f"{kind} {kind}")
        yield from forms(
            "{add,mul,div}.rn.T d, a, {0.1,0f40490FDB,0dC004000000000000}", "T", "T", kind
        )
        # The error of a product, which is 0 unless the operation is fused.
        error = "mul.rn.T d, a, b; neg.T d, d; fma.rn.T d, a, b, d"
        yield from forms(error, "T", "T T", kind)
    yield from forms("{min,max}{,.ftz}.NaN.T", "T", "T T", "f32")


def half_arithmetic():
    yield from forms("{add,sub,mul}{,.rn}{,.ftz}{,.sat}.T", "T", "T T", HALVES)
    yield from forms("fma.rn{,.ftz}{,.sat,.relu}.T", "T", "T T T", HALVES)
    yield from forms("fma.rn{,.relu}.T", "T", "T T T", BFLOATS)
    for types, flush in ((HALVES, "{,.ftz}"), (BFLOATS, "")):
        yield from forms(f"{{abs,neg}}{flush}.T", "T", "T", types)
        yield from forms(f"{{min,max}}{flush}{{,.NaN}}.T", "T", "T T", types)


def approximations():
    """The errors are those that PTX states, in places of the result."""
    yield from forms("{rcp,sqrt}.approx{,.ftz}.T", "T", "T", "f32", Error(ulps=1))
    yield from forms("{rsqrt,ex2}.approx{,.ftz}.T", "T", "T", "f32", Error(ulps=2))
    yield from forms("div.{approx,full}{,.ftz}.T", "T", "T T", "f32", Error(ulps=2))
    yield from forms("lg2.approx{,.ftz}.T", "T", "T", "f32", Error(ulps=2, absolute=2**-22))
    yield from forms("{sin,cos}.approx{,.ftz}.T", "T", "T", "f32", Error(absolute=2**-20.5))
    yield form("tanh.approx.f32", "f32", "f32", Error(ulps=2**12))
    yield form("rsqrt.approx.f64", "f64", "f64", Error(ulps=2))
    yield from forms("{rcp,rsqrt}.approx.ftz.T", "T", "T", "f64", Error(ulps=2**32))
    yield from forms("{ex2,tanh}.approx.T", "T", "T", HALVES, Error(ulps=1))


def float_comparisons():
    yield from forms(f"setp.{RELATIONS}{{,.ftz}}.T", "pred", "T T", "f32 f16")
    yield from forms(f"setp.{RELATIONS}.T", "pred", "T T", "f64")
    yield from forms(f"setp.{RELATIONS}{{,.ftz}}.T", "pred pred", "T T", "f16x2")
    yield from forms("setp.{lt,geu}.{and,or,xor}.T", "pred pred", "T T pred", "f32 f64 f16x2")
    yield from forms("set.{lt,neu}{,.ftz}.{u32,s32,f32}.T", "b32", "T T", "f32")
    yield from forms("set.{lt,neu}.{u32,s32,f32}.T", "b32", "T T", "f64")
    yield from forms("set.{lt,neu}.f16.T", "b16", "T T", "f16 f32 f64")
    yield from forms("set.{lt,neu}{,.ftz}.{u16,s16}.T", "b16", "T T", "f16")
    yield from forms("set.{lt,neu}{,.ftz}.{u32,s32}.T", "b32", "T T", HALVES)
    yield from forms(f"set.{RELATIONS}{{,.ftz}}.T.T", "b32", "T T", "f16x2")
    yield from forms("set.le.{and,or,xor}.T.T", "T", "T T pred", "f32 f16 f16x2")
    classes = "{finite,infinite,number,notanumber,normal,subnormal}"
    yield from forms(f"testp.{classes}.T", "pred", "T", "f32 f64")


def flush_if_single(*types):
    return "{,.ftz}" if "f32" in types else ""


def floats_and_integers():
    for real in ("f16", "f32", "f64"):
        flush = flush_if_single(real)
        yield from forms(f"cvt{WHOLE}{flush}.T.{real}", "T", real, INTEGERS)
        yield from forms(f"cvt.rni.sat.T.{real}", "T", real, INTEGERS)
        yield from forms(f"cvt{ROUND}.{real}.T", real, "T", INTEGERS)
        yield from forms(f"cvt.rn{flush}.sat.{real}.T", real, "T", "s8 u32 s64")
    yield from forms("cvt.rzi.{u8,s8,u16,s16,u32,s32}.T d, a", "b64", "T", "f32 f64")


def float_conversions():
    reals = ["f16", "f32", "f64"]
    for to in reals:
        for source in reals:
            narrows = reals.index(to) < reals.index(source)
            rounding = "{," + WHOLE[1:] if to == source else ROUND if narrows else ""
            flush = flush_if_single(to, source)
            yield from forms(f"cvt{rounding}{flush}{{,.sat}}.{to}.{source}", to, source)
    yield from forms("cvt.{rn,rz}{,.relu}{,.satfinite}.T.f32", "T", "f32", "bf16")
    yield from forms("cvt.{rn,rz}{.relu,.satfinite,.relu.satfinite}.T.f32", "T", "f32", "f16")
    yield from forms("cvt.{rn,rz}{,.relu}{,.satfinite}.T.f32", "T", "f32 f32", "f16x2 bf16x2")
    yield from forms("cvt.rna{,.satfinite}.tf32.f32", "b32", "f32")
    yield form("cvt.f32.bf16", "f32", "bf16")


def bfloat_of_sm_90():
    """Code for a later GPU has these where code for 8.0 goes through floats."""
    yield from forms("{add,sub,mul}{,.rn}.T", "T", "T T", BFLOATS)
    yield from forms(f"setp.{RELATIONS}.T", "pred", "T T", "bf16")
    yield from forms("setp.{lt,neu}.T", "pred pred", "T T", "bf16x2")
    yield from forms("set.{lt,neu}.T.T", "T", "T T", "bf16x2")
    yield from forms("set.{lt,neu}.u32.T", "b32", "T T", BFLOATS)
    yield from forms("set.{lt,neu}.bf16.T", "b16", "T T", "f16 f32 f64")
    yield from forms("{ex2.approx.ftz,tanh.approx}.T", "T", "T", BFLOATS, Error(ulps=1))
    yield from forms(f"cvt{WHOLE}.T.bf16", "T", "bf16", "u16 s16 u32 s32 u64 s64 bf16")
    yield from forms(f"cvt{ROUND}.bf16.T", "bf16", "T", "u16 s16 u32 s32 u64 s64 f16 f32 f64")
    yield from forms(f"cvt{ROUND}.f16.bf16", "f16", "bf16")
    yield from forms("cvt.ftz.f32.bf16", "f32", "bf16")
    yield from forms("cvt.rn.ftz.bf16.f32", "bf16", "f32")
    yield form("cvt.f64.bf16", "f64", "bf16")
    yield from forms("cvt.{rn,rz}{,.relu}.tf32.f32", "b32", "f32")


FAMILIES = [
    float_arithmetic,
    half_arithmetic,
    approximations,
    float_comparisons,
    floats_and_integers,
    float_conversions,
    bfloat_of_sm_90,
]
