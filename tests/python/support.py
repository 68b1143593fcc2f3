import os
import subprocess
import sys
from pathlib import Path

import kernport as kp

ROOT = Path(__file__).resolve().parents[2]
KERNELS = ROOT / "tests/kernels"
BUILD = Path(os.environ.get("KERNPORT_LIBRARY", ROOT / "build/lib/libkernport.so")).parents[1]
COMMAND = BUILD / "bin/kernport"


def run(*command, check=True, cwd=None, **environment):
    """Run a program. A variable that is None is unset."""
    merged = {k: str(v) for k, v in {**os.environ, **environment}.items() if v is not None}
    result = subprocess.run(
        list(map(str, command)),
        capture_output=True,
        text=True,
        errors="replace",
        env=merged,
        cwd=cwd,
        timeout=600,
        check=False,
    )
    assert not check or result.returncode == 0, (
        f"{result.stdout}{result.stderr}exit status {result.returncode}"
    )
    return result


def kernport(*arguments, **options):
    return run(COMMAND, *arguments, **options)


def python(script, **options):
    return run(sys.executable, "-c", f"import kernport as kp\n{script}", **options)


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode() if isinstance(text, str) else text)
    return path


def answer_source(expression, before=""):
    return f"{before}\n__global__ void answer(int* out) {{ *out = {expression}; }}\n"


def answer(library, name="answer"):
    """Run a kernel that writes one int."""
    out = kp.zeros(1, "int32")
    library[name](out, threads=1)
    return out.tolist()[0]


def is_asynchronous():
    return kp.device().kind == "cuda" or os.environ.get("KERNPORT_CPU_ASYNC") == "1"


def gpu_architecture():
    return kp.device().properties["architecture"] if kp.device().kind == "cuda" else "sm_90"


def build_here(source, output, *flags):
    """Build a library for the device in use alone."""
    kernport("build", source, "-o", output, "--target", kp.device().kind, *flags)
    return output


SLOW = 40_000_000  # ticks: long enough that the host is well ahead of a kernel on a GPU
LOAD_RUNTIME = f"lib = kp.load({str(KERNELS / 'runtime.cu')!r})\n"
GPU_ONLY = "#ifdef KERNPORT_CPU\n#error GPU only\n#endif\n"


def ints(*values):
    return kp.array(values, "int32")
