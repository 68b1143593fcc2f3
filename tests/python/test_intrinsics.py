"""CUDA's functions against Python's own arithmetic, on either device."""

import math
import statistics
from fractions import Fraction

import numpy as np
import pytest
from intrinsics import evaluate, operands
from support import KERNELS

import kernport as kp

M32, NORMAL = 2**32 - 1, statistics.NormalDist()


def half(x):
    return float(np.float16(x))


def bfloat(x):
    mantissa, exponent = math.frexp(x)
    return math.ldexp(round(mantissa * 256), exponent - 8)


def float_below(exact):
    nearest = np.float32(float(exact))
    return float(
        nearest if Fraction(float(nearest)) <= exact else np.nextafter(nearest, np.float32("-inf"))
    )


def each_byte(operation, a, b):
    return sum(operation(a >> s & 255, b >> s & 255) << s for s in range(0, 32, 8))


# The types in and out, the expression, the reference, and the relative tolerance.
CASES = [
    ("I", "i", "__popc(a)", lambda a, b, c: a.bit_count(), 0),
    ("I", "i", "__clz(a)", lambda a, b, c: 32 - a.bit_length(), 0),
    ("Q", "i", "__ffsll(a)", lambda a, b, c: (a & -a).bit_length(), 0),
    ("I", "I", "__brev(a)", lambda a, b, c: int(f"{a:032b}"[::-1], 2), 0),
    ("i", "i", "__mulhi(a, b)", lambda a, b, c: a * b >> 32, 0),
    ("Q", "Q", "__umul64hi(a, b)", lambda a, b, c: a * b >> 64, 0),
    ("i", "i", "__rhadd(a, b)", lambda a, b, c: (a + b + 1) >> 1, 0),
    ("I", "I", "__funnelshift_r(a, b, c)", lambda a, b, c: (b << 32 | a) >> c % 32 & M32, 0),
    (
        "I",
        "I",
        "__byte_perm(a, b, 0x7140)",
        lambda a, b, c: a & 255 | (b & 255) << 8 | (a >> 8 & 255) << 16 | b >> 24 << 24,
        0,
    ),
    ("I", "I", "__vaddus4(a, b)", lambda a, b, c: each_byte(lambda x, y: min(x + y, 255), a, b), 0),
    ("I", "I", "min((int)a, b)", lambda a, b, c: min(a, b), 0),
    ("q", "q", "max(a, b)", lambda a, b, c: max(a, b), 0),
    ("f", "f", "min(a, b)", lambda a, b, c: min(a, b), 0),
    ("f", "i", "__float2int_rn(a)", lambda a, b, c: round(a), 0),
    ("f", "I", "__float2uint_ru(a)", lambda a, b, c: max(0, math.ceil(a)), 0),
    ("i", "f", "__int2float_rd(a)", lambda a, b, c: float_below(a), 0),
    ("f", "f", "__fmul_rd(a, b)", lambda a, b, c: float_below(Fraction(a) * Fraction(b)), 0),
    (
        "f",
        "f",
        "__fmaf_ru(a, b, c)",
        lambda a, b, c: -float_below(-Fraction(a) * Fraction(b) - Fraction(c)),
        0,
    ),
    ("f", "I", "__float_as_uint(a)", lambda a, b, c: int(np.float32(a).view("I")), 0),
    ("f", "f", "__saturatef(a)", lambda a, b, c: min(1, max(0, a)), 0),
    ("f", "f", "__expf(a)", lambda a, b, c: math.exp(a), 1e-5),
    ("f", "f", "rsqrt(1 + fabs(a))", lambda a, b, c: (1 + abs(a)) ** -0.5, 1e-6),
    ("d", "d", "erfinv(erf(a / 5))", lambda a, b, c: a / 5, 1e-12),
    ("d", "d", "normcdfinv(0.5 + a / 20)", lambda a, b, c: NORMAL.inv_cdf(0.5 + a / 20), 1e-12),
    ("d", "d", "norm3d(a, b, c)", math.hypot, 1e-14),
    ("d", "d", "cyl_bessel_i0(a)", lambda a, b, c: float(np.i0(a)), 1e-13),
    ("d", "d", "abs(cuda::std::complex<double>(a, b))", lambda a, b, c: math.hypot(a, b), 1e-14),
    ("f", "f", "__hfma(H(a), H(b), H(c))", lambda a, b, c: half(half(a) * half(b) + half(c)), 0),
    ("f", "f", "hexp(H(a))", lambda a, b, c: half(math.exp(half(a))), 1e-3),
    (
        "f",
        "f",
        "(__half2(H(a), H(b)) * __half2(H(b), H(c))).y",
        lambda a, b, c: half(half(b) * half(c)),
        0,
    ),
    ("f", "f", "hsqrt(__habs(BF(a)))", lambda a, b, c: bfloat(abs(bfloat(a)) ** 0.5), 0),
    ("f", "f", "BF(a) + BF(b)", lambda a, b, c: bfloat(bfloat(a) + bfloat(b)), 0),
]


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    return evaluate([case[:3] for case in CASES], tmp_path_factory.mktemp("intrinsics"))


@pytest.mark.parametrize("index", range(len(CASES)), ids=[case[2] for case in CASES])
def test_function(results, index):
    code, _, _, reference, tolerance = CASES[index]
    rows = zip(*(x.tolist() for x in operands(code)), results[index].tolist(), strict=True)
    usable = [row for row in rows if code not in "fd" or all(abs(x) < 9 for x in row[:3])]
    assert len(usable) > 100
    for *arguments, actual in usable:
        expected = reference(*arguments)
        assert abs(actual - expected) <= tolerance * abs(expected), arguments


def philox(key, counter):
    """Philox4x32-10, from Salmon and others, "Parallel random numbers: as easy as 1, 2, 3"."""
    (k0, k1), (x0, x1, x2, x3) = key, counter
    for _ in range(10):
        p, q = 0xD2511F53 * x0, 0xCD9E8D57 * x2
        x0, x1, x2, x3 = q >> 32 ^ x1 ^ k0, q & M32, p >> 32 ^ x3 ^ k1, p & M32
        k0, k1 = k0 + 0x9E3779B9 & M32, k1 + 0xBB67AE85 & M32
    return x0


def test_curand():
    states = ["curandStatePhilox4_32_10", "curandStateXORWOW", "curandStateMRG32k3a"]
    library = kp.load(KERNELS / "random.cu", instantiate=[f"draw<{state}>" for state in states])
    bits, uniform, normal = (kp.empty(4096, dtype) for dtype in ("uint32", "float32", "float32"))
    for state in reversed(states):
        library[f"draw<{state}>"](1234, bits, uniform, normal, threads=4096)
        assert abs(uniform.numpy().mean() - 0.5) < 0.02
        assert abs(normal.numpy().std() - 1) < 0.05
    assert bits.tolist() == [philox((1234, 0), (0, 0, i, 0)) for i in range(4096)]
