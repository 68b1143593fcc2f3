"""Adds two vectors with a CUDA kernel."""

from pathlib import Path

import kernport as kp

lib = kp.load(Path(__file__).resolve().parents[3] / "kernels/examples/vadd.cu")
a = kp.array([1, 2, 3], "float32")
b = kp.array([10, 20, 30], "float32")
c = kp.zeros(3, "float32")
lib.vadd(a, b, c, n=3, threads=3)
print(f"{kp.device().kind}:", *(f"{x:g}" for x in c.tolist()))
