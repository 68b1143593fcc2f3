"""Launches through the other Python libraries, each in its fastest documented form, and of their arrays."""

import functools
import importlib
import os
import tempfile
import timeit
from collections.abc import Callable
from pathlib import Path

import cupy
import numpy as np
import torch
import triton
import triton.language as tl
import tvm_ffi.cpp
from forms import STATEMENTS, launching
from launch_worker import with_buffers
from protocol import N, Work, counting, serve

import kernport as kp

HERE = Path(__file__).parent
SOURCE = (HERE / "accumulate.cu").read_text()


def with_cupy(name: str) -> Work:
    """All that can be is built beforehand: the tuples, and the typed scalars."""
    a, c = cupy.ones(N, "int32"), cupy.zeros(N, "int32")
    arguments = {
        "accumulate": (a, a, c, np.int32(N)),
        "sixteen": (a, a, a, c, *map(np.int32, range(6)), *map(np.float32, range(6))),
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


@functools.cache
def tvm_ffi_kernel() -> Callable[..., object]:
    with tempfile.TemporaryDirectory() as folder:
        sources = [str(HERE / "tvm_ffi_kernels.cu")]
        return tvm_ffi.cpp.load("kernels", sources=sources, build_directory=folder).accumulate  # type: ignore[no-any-return]


def with_tvm_ffi(*, own_tensors: bool) -> Work:
    kernel = tvm_ffi_kernel()
    given = tensors()
    a, c = map(tvm_ffi.from_dlpack, given) if own_tensors else given

    def launch(count: int) -> None:
        for _ in range(count):
            kernel(a, a, c, N)

    return counting(launch, given[1].tolist)


def with_tensors(name: str) -> Work:
    a, c = tensors()
    if name == "parameter":
        a, c = (torch.nn.Parameter(each, requires_grad=False) for each in (a, c))
    further: dict[str, Callable[[], dict[str, object]]] = {
        "mixed": lambda: {"b": kp.array([1] * N, "int32")},
        "torch-stream": lambda: {"stream": torch.cuda.current_stream()},
        "side-stream": lambda: {"stream": torch.cuda.Stream()},
    }
    more = further.get(name, dict)()
    form = "stream" if "stream" in more else name
    work = launching(STATEMENTS.get(form, STATEMENTS["plain"]), a, c, **more)
    return inside(torch.cuda.Stream(), work) if name == "torch-block" else work


def inside(stream: torch.cuda.Stream, work: Work) -> Work:
    def on_stream(count: int) -> tuple[float, bool]:
        with torch.cuda.stream(stream):
            return work(count)

    torch.cuda.synchronize()
    return on_stream


def foreign_input(library: str) -> object:
    if library == "numpy":
        return np.ones(N, "int32")
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    return importlib.import_module("jax.numpy").ones(N, "int32").block_until_ready()


def through_cupy(library: str, way: str) -> Work:
    """With `set`, the GPU's array is made beforehand."""
    a, b, c = (cupy.full(N, value, "int32") for value in (0, 1, 0))
    scope = {
        "cupy": cupy,
        "kernel": cupy.RawKernel(SOURCE, "accumulate"),
        "grid": (1,),
        "block": (N,),
    }
    scope |= {"given": foreign_input(library), "a": a, "b": b, "c": c, "n": np.int32(N)}
    first, argument = ("a.set(given); ", "a") if way == "set" else ("", f"cupy.{way}(given)")
    statement = f"{first}kernel(grid, block, ({argument}, b, c, n))"
    return counting(timeit.Timer(statement, globals=scope).timeit, c.tolist)


def through_kernport(library: str) -> Work:
    b, c = kp.array([1] * N, "int32"), kp.zeros(N, "int32")
    return launching(STATEMENTS["plain"], foreign_input(library), c, b=b)


if __name__ == "__main__":
    tensor_forms = [*STATEMENTS, "parameter", "mixed", "torch-stream", "torch-block", "side-stream"]
    inputs = ("jax", "numpy")
    serve(
        {
            "cupy": lambda: with_cupy("accumulate"),
            "cupy-sixteen": lambda: with_cupy("sixteen"),
            "cuda.core": with_cuda_core,
            "triton": with_triton,
            "tvm-ffi": lambda: with_tvm_ffi(own_tensors=True),
            "tvm-ffi-torch": lambda: with_tvm_ffi(own_tensors=False),
            "kernport-cupy": lambda: launching(
                STATEMENTS["plain"], cupy.ones(N, "int32"), cupy.zeros(N, "int32")
            ),
            **{f"own-{name}": functools.partial(with_buffers, name) for name in ("plain", "bound")},
            **{f"torch-{name}": functools.partial(with_tensors, name) for name in tensor_forms},
            **{f"kernport-{name}": functools.partial(through_kernport, name) for name in inputs},
            **{
                f"cupy-{name}-{way}": functools.partial(through_cupy, name, way)
                for name in inputs
                for way in ("asarray", "from_dlpack", "set")
            },
        }
    )
