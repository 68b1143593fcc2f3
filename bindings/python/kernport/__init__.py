"""Call the kernels of an unmodified CUDA source file, on the GPU or on the CPU.

>>> import kernport as kp
>>> lib = kp.load("vadd.cu")
>>> a, c = kp.array([1, 2, 3], "float32"), kp.zeros(3, "float32")
>>> lib.vadd(a, a, c, n=3, threads=3)
>>> c.tolist()
[2.0, 4.0, 6.0]
"""

from . import std
from ._adoption import adopt, from_dlpack
from ._allocation import array, empty, frombytes, zeros, zeros_like
from ._bound import BoundLaunch
from ._buffer import Buffer
from ._checking import CheckReport
from ._device import Device, MemoryUsage, Stream, current_stream, device, devices, synchronize
from ._dtype import DType
from ._errors import (
    ArgumentError,
    CheckError,
    CompileError,
    DeviceError,
    Error,
    LaunchError,
    LibraryError,
    NotFoundError,
    OutOfMemoryError,
    SystemError,
)
from ._event import Event, benchmark
from ._exiting import stop_threads_at_exit as _stop_threads_at_exit
from ._graph import Graph, graph
from ._kernel import Kernel
from ._library import Library
from ._loading import compile, load
from ._native import version as _version
from ._recipes import forget_recipes as _forget_recipes
from ._recipes import set_up_entry as _set_up_entry
from ._search_space import Configuration
from ._texture import Texture
from ._tuner import Tuner
from ._tuning_report import Candidate, TuningReport
from ._values import Host, Pointer, Scalar

__version__ = _version()
_set_up_entry()
_stop_threads_at_exit(_forget_recipes)


def load_ipython_extension(shell: object) -> None:
    """Add the %%cuda cell magic. `%load_ext kernport` calls this."""
    from ._notebook import add_magic  # noqa: PLC0415

    add_magic(shell)


__all__ = [
    "ArgumentError",
    "BoundLaunch",
    "Buffer",
    "Candidate",
    "CheckError",
    "CheckReport",
    "CompileError",
    "Configuration",
    "DType",
    "Device",
    "DeviceError",
    "Error",
    "Event",
    "Graph",
    "Host",
    "Kernel",
    "LaunchError",
    "Library",
    "LibraryError",
    "MemoryUsage",
    "NotFoundError",
    "OutOfMemoryError",
    "Pointer",
    "Scalar",
    "Stream",
    "SystemError",
    "Texture",
    "Tuner",
    "TuningReport",
    "adopt",
    "array",
    "benchmark",
    "compile",
    "current_stream",
    "device",
    "devices",
    "empty",
    "from_dlpack",
    "frombytes",
    "graph",
    "load",
    "std",
    "synchronize",
    "zeros",
    "zeros_like",
]
