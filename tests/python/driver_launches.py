"""How launches reach the driver, by CUPTI's callbacks."""

import collections
import contextlib
import ctypes
import shutil
from pathlib import Path

CUPTI = next(Path(shutil.which("nvcc")).resolve().parents[1].rglob("libcupti.so*"), None)
DRIVER_CALLS = 1  # CUPTI_CB_DOMAIN_DRIVER_API
KINDS = {b"cuGraphLaunch": "graph", b"cuLaunchKernelEx": "plain"}


class Call(ctypes.Structure):
    _fields_ = (("has_returned", ctypes.c_int), ("name", ctypes.c_char_p))


@contextlib.contextmanager
def launches():
    """Count those of each kind."""
    cupti, seen, subscriber = ctypes.CDLL(CUPTI), collections.Counter(), ctypes.c_void_p()

    @ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_int, ctypes.c_uint, ctypes.POINTER(Call))
    def note(_data, _domain, _id, call):
        if call[0].name in KINDS and not call[0].has_returned:
            seen[KINDS[call[0].name]] += 1

    assert cupti.cuptiSubscribe(ctypes.byref(subscriber), note, None) == 0
    assert cupti.cuptiEnableDomain(1, subscriber, DRIVER_CALLS) == 0
    try:
        yield seen
    finally:
        cupti.cuptiEnableDomain(0, subscriber, DRIVER_CALLS)
        cupti.cuptiUnsubscribe(subscriber)
