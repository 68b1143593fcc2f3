"""The compiled entry, bindings/python/entry, which takes the usual calls apart in C.

Without it, every call takes the general way through ctypes, with the same results.
"""

from __future__ import annotations

import importlib.machinery
import os
import sys
from collections.abc import Callable
from typing import Any

from . import _native


def _load() -> Any:  # noqa: ANN401
    path = os.path.join(os.path.dirname(_native.PATH), "kernport", "python_entry.abi3.so")
    has_stable_abi = sys.implementation.name == "cpython" and "t" not in sys.abiflags
    is_wanted = os.environ.get("KERNPORT_COMPILED_ENTRY") != "0"
    if not (has_stable_abi and is_wanted and os.path.isabs(path) and os.path.exists(path)):
        return None
    loader = importlib.machinery.ExtensionFileLoader("kernport.python_entry", path)
    return loader.create_module(importlib.machinery.ModuleSpec(loader.name, loader, origin=path))


module = _load()

allocate: Callable[..., Any] = module.allocate if module else lambda *_: None
"""Takes what Buffer._allocate does. Returns a Buffer, or None to leave that to the general way."""
