"""Call the kernels of an unmodified CUDA source file, on the GPU or on the CPU.

>>> import kernport as kp
>>> lib = kp.load("vadd.cu")
>>> a, c = kp.array([1, 2, 3], "float32"), kp.zeros(3, "float32")
>>> lib.vadd(a, a, c, n=3, threads=3)
>>> c.tolist()
[2.0, 4.0, 6.0]
"""

from ._buffer import Buffer, array, empty, frombytes, zeros
from ._device import Device, Stream, device, synchronize
from ._dtype import DType
from ._errors import (
    ArgumentError,
    CompileError,
    DeviceError,
    Error,
    LaunchError,
    LibraryError,
    NotFoundError,
    OutOfMemoryError,
)
from ._kernel import Kernel
from ._library import Library, load
from ._native import version as _version
from ._values import Pointer

__version__ = _version()

__all__ = [
    "ArgumentError",
    "Buffer",
    "CompileError",
    "DType",
    "Device",
    "DeviceError",
    "Error",
    "Kernel",
    "LaunchError",
    "Library",
    "LibraryError",
    "NotFoundError",
    "OutOfMemoryError",
    "Pointer",
    "Stream",
    "array",
    "device",
    "empty",
    "frombytes",
    "load",
    "synchronize",
    "zeros",
]
