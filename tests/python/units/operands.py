"""Random operands that are the same everywhere."""

import hashlib

import numpy as np

BITS = {
    "f16": 16,
    "bf16": 16,
    "tf32": 32,
    "f32": 32,
    "f64": 64,
    "s32": 32,
    "s8": 8,
    "u8": 8,
    "s4": 4,
    "u4": 4,
    "b1": 1,
}
FRACTION = {"f16": 10, "bf16": 7, "tf32": 23, "f32": 23, "f64": 52}


def noise(seed, count, dtype="uint64"):
    """Random bits that no version of NumPy changes."""
    size = count * np.dtype(dtype).itemsize
    return np.frombuffer(hashlib.shake_128(str(seed).encode()).digest(size), dtype).copy()


def floats(seed, count, type, style):
    """The bits of floats: of ordinary sizes, of any size, tiny or huge; some zero or not finite."""
    bits, fraction = BITS[type], FRACTION[type]
    top = 2 ** (bits - fraction - 1) - 1
    raw, choice = noise(seed, count), noise((seed, 1), count, "uint32").astype("int64")
    bias = top // 2
    spans = [
        (bias - 1, 3),
        (bias - 7, 12),
        (0, top),
        (0, 3),
        (bias // 2 - 7, 9),
        (bias * 3 // 2, 3),
    ]
    low, span = spans[style % 6]
    exponent, part = low + choice % span, raw % 2**fraction
    rare = (choice >> 16) % 256
    if style >= 6:
        zero = rare < (250 if style == 6 else 80)
        exponent, part = np.where(zero, 0, exponent), np.where(zero, 0, part)
    if style == 7:
        exponent, part = np.where(rare > 251, top, exponent), np.where(rare > 252, 0, part)
    whole = raw >> 63 << (bits - 1) | exponent.astype("uint64") << fraction | part
    return whole.astype(f"uint{bits}")


def uniform(seed, shape, low, high):
    unit = noise(seed, int(np.prod(shape)), "uint32").reshape(shape) / 2**32
    return (low + unit * (np.asarray(high) - low)).astype("float32")


def module(kernels):
    return ".version 8.5\n.target sm_80\n.address_size 64\n" + "".join(kernels) + "\n"
