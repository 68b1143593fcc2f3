"""CUDA's intrinsics and maths functions on the CPU device, with the GPU as its reference."""

import pickle
from pathlib import Path

import numpy as np
import pytest
from intrinsics import evaluate, operands
from support import python

MODES = ("rn", "rz", "ru", "rd")
WORDS = {"int": "i", "uint": "I", "ll": "q", "ull": "Q"}


def calls(code, out, arguments, names):
    return [(code, out, f"{name}({arguments})") for name in names.split()]


def exact_cases():
    cases = [
        *calls("I", "I", "a", "__popc __clz __ffs __brev"),
        *calls("Q", "Q", "a", "__popcll __clzll __ffsll __brevll"),
        *calls("i", "i", "a, b", "__mul24 __mulhi __hadd __rhadd min max"),
        *calls("I", "I", "a, b", "__umul24 __umulhi __uhadd __urhadd umin umax"),
        *calls("q", "q", "a, b", "__mul64hi llmin llmax"),
        *calls("Q", "Q", "a, b", "__umul64hi ullmin ullmax"),
        *calls("i", "i", "a, b, c", "__sad __dp4a __dp2a_lo __dp2a_hi"),
        *calls("I", "I", "a, b, c", "__usad __dp4a __dp2a_lo __dp2a_hi __byte_perm"),
        *calls(
            "I", "I", "a, b, c", "__funnelshift_l __funnelshift_lc __funnelshift_r __funnelshift_rc"
        ),
        ("I", "I", "__fns(a, b % 32, (int)(c % 9) - 4)"),
        *calls("f", "f", "a, b", "min max"),
        *calls("f", "f", "a", "__saturatef __frsqrt_rn"),
        ("d", "d", "__hiloint2double(__double2hiint(a), __double2loint(b))"),
    ]
    simd = [
        "add",
        "sub",
        "addss",
        "subss",
        "addus",
        "subus",
        "haddu",
        "cmpeq",
        "cmpne",
        "seteq",
        "setne",
    ]
    orders = [kind + order for kind in ("cmp", "set") for order in ("ge", "gt", "le", "lt")]
    simd += [
        name + sign for name in ("avg", "absdiff", "max", "min", "sad", *orders) for sign in "su"
    ]
    for parts in "24":
        cases += [("I", "I", f"__v{name}{parts}(a, b)") for name in simd]
        cases += [("I", "I", f"__v{name}{parts}(a)") for name in ("neg", "negss", "abs", "absss")]
    for m in MODES:
        for c, real, fma in (("f", "float", "__fmaf"), ("d", "double", "__fma")):
            cases += calls(c, c, "a, b", f"__{c}add_{m} __{c}sub_{m} __{c}mul_{m} __{c}div_{m}")
            cases += calls(c, c, "a", f"__{c}rcp_{m} __{c}sqrt_{m}") + calls(
                c, c, "a, b, c", f"{fma}_{m}"
            )
            cases += [(c, code, f"__{real}2{word}_{m}(a)") for word, code in WORDS.items()]
            cases += [
                (code, c, f"__{word}2{real}_{m}(a)")
                for word, code in WORDS.items()
                if c == "f" or "ll" in word
            ]
        cases += calls("d", "f", "a", f"__double2float_{m}")
        for name, make in (("half", "H"), ("bfloat16", "BF")):
            for word, code in {**WORDS, "short": "i", "ushort": "I"}.items():
                cases += [
                    ("f", code, f"__{name}2{word}_{m}({make}(a))"),
                    (code, "f", f"__{word}2{name}_{m}(a)"),
                ]
    for h in ("H", "BF"):
        cases += calls("f", "f", f"{h}(a)", "htrunc hceil hfloor hrint")
        cases += calls("f", "f", f"{h}(a), {h}(b), {h}(c)", "__hfma __hfma_sat __hfma_relu")
    return [(case, 0, 0) for case in cases]


def approximate_cases():
    """Each with a relative and an absolute tolerance, for operands between -9 and 9."""
    unary = "rsqrt rcbrt exp10 sinpi cospi erfinv erfcinv erfcx normcdf normcdfinv cyl_bessel_i0 cyl_bessel_i1 j0 j1 y0 y1 tgamma"
    cases = []
    for code, f, tolerance in (("f", "f", 2e-6), ("d", "", 1e-13)):
        for arguments, names in (
            ("a", unary),
            ("a, b", "rhypot fdivide"),
            ("a, b, c", "norm3d rnorm3d"),
            ("a, b, c, a", "norm4d rnorm4d"),
        ):
            cases += [
                ((code, code, f"{name}{f}({arguments})"), tolerance, tolerance)
                for name in names.split()
            ]
    fast = calls("f", "f", "a", "__sinf __cosf __tanhf __expf __exp10f __logf __log2f __log10f")
    fast += calls("f", "f", "fabsf(a), b", "__powf __fdividef") + calls("f", "f", "a / 8", "__tanf")
    cases += [(case, 1e-4, 1e-5) for case in fast]
    for h, tolerance in (("H", 2**-9), ("BF", 2**-6)):
        names = "hsqrt hrsqrt hrcp hlog hlog2 hlog10 hexp hexp2 hexp10 hcos hsin htanh htanh_approx"
        cases += [(case, tolerance, 1e-7) for case in calls("f", "f", f"{h}(a)", names)]
    return cases


CASES = exact_cases() + approximate_cases()


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    return evaluate([case for case, *_ in CASES], tmp_path_factory.mktemp("intrinsics"))


def test_every_function_runs(results):
    assert all(len(np.unique(result)) > 1 for result in results)


@pytest.mark.cuda
def test_the_cpu_gives_what_the_gpu_gives(results, tmp_path):
    cases = [case for case, *_ in CASES]
    script = f"""
import pathlib, pickle, sys
sys.path.insert(0, {str(Path(__file__).parent)!r})
from intrinsics import evaluate
folder = pathlib.Path({str(tmp_path)!r})
(folder / "cpu").write_bytes(pickle.dumps(evaluate({cases!r}, folder)))
"""
    python(script, KERNPORT_DEVICE="cpu")
    differences = []
    both = zip(CASES, pickle.loads((tmp_path / "cpu").read_bytes()), results, strict=True)
    for ((code, out, text), relative, absolute), cpu, gpu in both:
        wrong = (
            ~np.isclose(cpu, gpu, relative, absolute, equal_nan=True) if out in "fd" else cpu != gpu
        )
        if relative:
            wrong &= (np.abs(operands(code)) < 9).all(0)
        for i in np.flatnonzero(wrong)[:1]:
            differences.append(
                f"{text} of {[x[i].item() for x in operands(code)]}: CPU {cpu[i]}, GPU {gpu[i]}"
            )
    assert not differences, "\n".join(differences)
