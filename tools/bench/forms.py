"""The forms of a launch from Python, whatever its arrays are."""

import timeit
from pathlib import Path
from typing import Any

import numpy as np
from protocol import N, Work, counting

import kernport as kp

STATEMENTS = {
    "plain": "accumulate(a, b, c, N, grid=1, block=N)",
    "method": "lib.accumulate(a, b, c, N, grid=1, block=N)",
    "2-D": "accumulate(a, b, c, N, grid=(1, 1), block=(N, 1))",
    "3-D": "accumulate(a, b, c, N, grid=(1, 1, 1), block=(N, 1, 1))",
    "threads": "accumulate(a, b, c, N, threads=N)",
    "shared": "accumulate(a, b, c, N, grid=1, block=N, shared=64)",
    "stream": "accumulate(a, b, c, N, grid=1, block=N, stream=stream)",
    "names": "accumulate(a=a, b=b, c=c, n=N, grid=1, block=N)",
    "reversed": "accumulate(n=N, c=c, b=b, a=a, grid=1, block=N)",
    "implied": "accumulate(a, b, c, N)",
    "scalars": "accumulate(a, b, c, n, grid=1, block=n)",
    "struct": "by_struct(c, step, grid=1, block=N)",
    "overload": "overloaded(a, b, c, N, grid=1, block=N)",
    "instance": "generic(a, b, c, N, grid=1, block=N)",
    "deduced": "deduced(a, b, c, N, grid=1, block=N)",
    "shaped": "shaped(a, b, c)",
    "both": "both(a, b, c)",
    "renumbered": "accumulate(a, b, c, N, grid=1, block=N); accumulate(a, b, c, 99, grid=1, block=N)",
    "alternating": "accumulate(a, b, c, N, grid=1, block=N); generic(a, b, c, N, grid=1, block=N)",
    "resized": "accumulate(a, b, c, N, grid=1, block=N); accumulate(a, b, c, N, grid=2, block=N)",
}


def launching(statement: str, a: object, c: Any, **more: object) -> Work:  # noqa: ANN401
    """Time a statement. As the peers' kernels are, these are looked up once."""
    lib = kp.load(Path(__file__).with_name("accumulate.cu"))
    names = {name: lib[name] for name in ("accumulate", "sixteen", "by_struct", "overloaded")}
    step = {"n": N, "times": 2, "low": 0.5, "high": 1.5}
    values = {"lib": lib, "a": a, "b": a, "c": c, "N": N, "n": np.int32(N), "step": step}
    rules: dict[str, str | int] = {"a": "n", "b": "n", "c": "n", "grid": 1, "block": "n"}
    names |= {"deduced": lib.deduced, "both": lib.deduced.shaped(**rules)}
    names |= {"shaped": lib.accumulate.shaped(**rules)}
    scope = names | values | {"generic": lib["generic<int>"]} | more
    if "stream" in statement and "stream" not in scope:
        scope["stream"] = kp.Stream()  # only then, as each makes the default stream slower
    timer, each = timeit.Timer(statement, globals=scope), len(statement.split(";"))
    return counting(lambda count: timer.timeit(count // each), c.tolist)
