"""Launches through the other Python libraries, each in its fastest documented form, and of tensors."""

import tempfile
from pathlib import Path

import cupy
import numpy as np
import torch
import triton
import triton.language as tl
from protocol import N, Work, counting, serve

import kernport as kp

HERE = Path(__file__).parent
SOURCE = (HERE / "accumulate.cu").read_text()


def with_cupy(name: str) -> Work:
    """All that can be is built beforehand: the tuples, and the typed scalars."""
    a, c = cupy.ones(N, "int32"), cupy.zeros(N, "int32")
    step = np.dtype([("n", "i4"), ("times", "i4"), ("low", "f4"), ("high", "f8")], align=True)
    arguments = {
        "accumulate": (a, a, c, np.int32(N)),
        "sixteen": (a, a, a, c, *map(np.int32, range(6)), *map(np.float32, range(6))),
        "by_struct": (c, np.array([(N, 2, 0.5, 1.5)], step)),
    }[name]
    kernel, grid, block = cupy.RawKernel(SOURCE, name), (1,), (N,)

    def launch(count: int) -> None:
        for _ in range(count):
            kernel(grid, block, arguments)

    return counting(launch, c.tolist)


def with_cuda_core() -> Work:
    """It takes raw addresses, and a configuration that is built once."""
    from cuda import core  # noqa: PLC0415 - only this contender needs it

    device = core.Device()
    device.set_current()
    options = core.ProgramOptions(arch=f"sm_{device.arch}")
    kernel = core.Program(SOURCE, "c++", options).compile("cubin").get_kernel("accumulate")
    a, c = cupy.ones(N, "int32"), cupy.zeros(N, "int32")
    stream, config, start = device.default_stream, core.LaunchConfig(grid=1, block=N), core.launch
    at, to, n = a.data.ptr, c.data.ptr, np.int32(N)

    def launch(count: int, _keep: object = a) -> None:
        for _ in range(count):
            start(stream, config, kernel, at, at, to, n)

    return counting(launch, c.tolist)


# Triton gives annotations a meaning of its own.
@triton.jit
def triton_accumulate(a, b, c, n):  # type: ignore[no-untyped-def]  # noqa: ANN001, ANN201
    i = tl.arange(0, 32)
    tl.store(c + i, tl.load(c + i) + tl.load(a + i) + tl.load(b + i), mask=i < n)


def tensors() -> tuple[torch.Tensor, torch.Tensor]:
    a = torch.ones(N, dtype=torch.int32, device="cuda")
    return a, torch.zeros_like(a)


def with_triton() -> Work:
    """The compiled kernel's own launcher skips the JIT's look-up."""
    a, c = tensors()
    kernel = triton_accumulate.warmup(a, a, c, N, grid=(1,), num_warps=1)[1, 1, 1]

    def launch(count: int) -> None:
        for _ in range(count):
            kernel(a, a, c, N)

    return counting(launch, c.tolist)


def with_tvm_ffi(*, own_tensors: bool) -> Work:
    import tvm_ffi.cpp  # noqa: PLC0415 - only these contenders need it

    with tempfile.TemporaryDirectory() as folder:
        sources = [str(HERE / "tvm_ffi_kernels.cu")]
        kernel = tvm_ffi.cpp.load("kernels", sources=sources, build_directory=folder).accumulate
    given = tensors()
    a, c = map(tvm_ffi.from_dlpack, given) if own_tensors else given

    def launch(count: int) -> None:
        for _ in range(count):
            kernel(a, a, c, N)

    return counting(launch, given[1].tolist)


def with_kernport() -> Work:
    kernel = kp.load(HERE / "accumulate.cu").accumulate
    a, c = tensors()

    def launch(count: int) -> None:
        for _ in range(count):
            kernel(a, a, c, N, grid=1, block=N)

    return counting(launch, c.tolist)


if __name__ == "__main__":
    serve(
        {
            "cupy": lambda: with_cupy("accumulate"),
            "cupy-sixteen": lambda: with_cupy("sixteen"),
            "cupy-struct": lambda: with_cupy("by_struct"),
            "cuda.core": with_cuda_core,
            "kernport-torch": with_kernport,
            "triton": with_triton,
            "tvm-ffi": lambda: with_tvm_ffi(own_tensors=True),
            "tvm-ffi-torch": lambda: with_tvm_ffi(own_tensors=False),
        }
    )
