"""An operator that allocates its result and adds two tensors, made in three ways."""

import functools
import random
import tempfile
import time
from collections.abc import Callable
from typing import Any

import torch
from protocol import N, Work, serve
from torch.utils.cpp_extension import load_inline

import kernport as kp

KERNEL = f"""// {random.random()}, which no cache has seen
__global__ void add(const float* a, const float* b, float* c, int n) {{
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) c[i] = a[i] + b[i];
}}
"""
LAUNCHER = """
#include <c10/cuda/CUDAGuard.h>
#include <c10/cuda/CUDAStream.h>
at::Tensor launch(const at::Tensor& a, const at::Tensor& b) {
  TORCH_CHECK(a.sizes() == b.sizes() && a.is_contiguous() && b.is_contiguous() && b.is_cuda());
  const c10::cuda::CUDAGuard guard(a.device());
  at::Tensor c = at::empty_like(a);
  const int n = a.numel();
  ::add<<<(n + 255) / 256, 256, 0, c10::cuda::getCurrentCUDAStream()>>>(
      a.data_ptr<float>(), b.data_ptr<float>(), c.data_ptr<float>(), n);
  return c;
}
"""
REGISTRATION = """
at::Tensor launch(const at::Tensor& a, const at::Tensor& b);
TORCH_LIBRARY(native, m) { m.def("add(Tensor a, Tensor b) -> Tensor"); }
TORCH_LIBRARY_IMPL(native, CUDA, m) { m.impl("add", launch); }
"""
Operator = Callable[[Any, Any], Any]


@functools.cache
def build(name: str) -> tuple[Operator, float]:
    start = time.perf_counter()
    if name == "kernport":
        kernel = kp.compile(KERNEL).add.shaped(a="n", b="n", c="n", threads="n")
        return kernel.torch_op("own::add", returns="c"), time.perf_counter() - start
    with tempfile.TemporaryDirectory() as folder:
        module = load_inline(
            "inline_add",
            REGISTRATION,
            KERNEL + LAUNCHER,
            functions=["launch"],
            build_directory=folder,
        )
    return module.launch, time.perf_counter() - start


def operator_for(name: str) -> Operator:
    function = build("kernport" if name == "kernport" else "load_inline")[0]
    if name == "custom_op":
        schema = "(Tensor a, Tensor b) -> Tensor"
        define = torch.library.custom_op("wrapped::add", mutates_args=(), schema=schema)
        define(lambda a, b: function(a, b))  # noqa: PLW0108
    space = {"kernport": "own", "custom_op": "wrapped", "library": "native"}[name]
    found: Operator = getattr(torch.ops, space).add.default
    return found


def calling(name: str) -> Work:
    a, b = (torch.rand(N, device="cuda") for _ in range(2))
    operator = operator_for(name)

    def work(count: int) -> tuple[float, bool]:
        start = time.perf_counter()
        for _ in range(count):
            c = operator(a, b)
        return time.perf_counter() - start, torch.equal(c, a + b)

    return work


def building(name: str) -> Work:
    return lambda _: (build(name)[1], True)


if __name__ == "__main__":
    torch.zeros(1, device="cuda")
    calls = {
        name: functools.partial(calling, name) for name in ("kernport", "custom_op", "library")
    }
    builds = {f"build-{x}": functools.partial(building, x) for x in ("kernport", "load_inline")}
    serve(calls | builds)
