"""Applies many of CUDA's functions to arrays, in one generated source."""

import numpy as np
from support import write

import kernport as kp

HEAD = """
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda/std/complex>
#define KERNEL(name, In, Out, ...) \\
  __global__ void name(const In* as, const In* bs, const In* cs, Out* out) { \\
    const In a = as[blockIdx.x], b = bs[blockIdx.x], c = cs[blockIdx.x]; \\
    out[blockIdx.x] = (__VA_ARGS__); }
#define H __float2half_rn
#define BF __float2bfloat16_rn
"""
C_TYPES = {
    "f": "float",
    "d": "double",
    "i": "int",
    "I": "unsigned",
    "q": "long long",
    "Q": "unsigned long long",
}


def operands(code):
    """Three arrays of awkward and random values."""
    random = np.random.default_rng(6)
    if code in "fd":
        special = [
            0,
            -0.0,
            0.5,
            1,
            -1,
            1.5,
            2.5,
            -2.5,
            65504,
            2.0**31,
            -(2.0**31),
            2.0**32,
            2.0**63,
            1e30,
            np.inf,
            -np.inf,
            np.nan,
        ]
        usual = [
            *random.uniform(-1, 1, 150),
            *random.uniform(-9, 9, 150),
            *(10 ** random.uniform(-6, 11, 60)),
        ]
    else:
        limits = np.iinfo(code)
        special = [
            0,
            1,
            2,
            31,
            32,
            33,
            0x7F80,
            0x807F7F80 // 2,
            limits.min,
            limits.max,
            limits.max - 1,
        ]
        usual = [
            *random.integers(limits.min, limits.max, 200, code),
            *random.integers(0, 70, 60, code),
        ]
    values = np.array([*special, *usual], code)
    return [values, random.permutation(values), random.permutation(values)]


def evaluate(cases, folder):
    """For each (input code, output code, expression in a, b and c), its results."""
    lines = [
        f"KERNEL(k{n}, {C_TYPES[i]}, {C_TYPES[o]}, {text})\n"
        for n, (i, o, text) in enumerate(cases)
    ]
    library = kp.load(write(folder / "intrinsics.cu", HEAD + "".join(lines)))
    inputs = {code: [kp.array(x) for x in operands(code)] for code in C_TYPES}
    results = []
    for n, (i, o, _) in enumerate(cases):
        out = kp.empty(inputs[i][0].shape, np.dtype(o))
        library[f"k{n}"](*inputs[i], out, grid=out.size, block=1)
        results.append(out.numpy())
    return results
