"""Tests of the core again, under NVIDIA's checker of memory."""

import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import BUILD, ROOT, run

pytestmark = pytest.mark.cuda

# A test that faults on purpose, or does its work in further processes, cannot be listed here.
PYTHON = """atomics binding buffers cases cooperation devices dlpack gpu graphs handles
    host_code host_memory images intrinsics launch_tools memory quick_paths reload results streams textbook
    textures types warps"""
RUBY = "buffer cases compile host_memory library memory quick_paths reload stream types"
# The checker runs one kernel at a time, and a child of its process cannot use the GPU. Under it,
# the Python frames of some launches are never freed, and nor are their buffers.
LEFT_OUT = ["streams_overlap", "printf", "freed_while_other_threads"]
PYTEST = [sys.executable, "-m", "pytest", "-k", " and ".join(f"not {name}" for name in LEFT_OUT)]
COMMANDS = {
    "cpp": [BUILD / "tests/cpp_tests"],
    "c": [BUILD / "examples/vadd_c", ROOT / "kernels/examples/vadd.cu"],
    "demo": ["ruby", ROOT / "bindings/ruby/examples/tours.rb"],
    **{f"{name}.py": [*PYTEST, ROOT / f"tests/python/test_{name}.py"] for name in PYTHON.split()},
    **{f"{name}.rb": ["ruby", ROOT / f"tests/ruby/{name}_test.rb"] for name in RUBY.split()},
}


@pytest.fixture(scope="module")
def results():
    # Many tests have the driver refuse something, which is no fault of memory.
    flags = "--error-exitcode 1 --target-processes application-only --report-api-errors no --launch-timeout 0"
    with ThreadPoolExecutor(8) as pool:
        yield {
            name: pool.submit(run, "compute-sanitizer", *flags.split(), *command)
            for name, command in COMMANDS.items()
        }


@pytest.mark.parametrize("name", COMMANDS)
def test_it_passes_and_is_clean(results, name):
    assert "ERROR SUMMARY: 0 errors" in results[name].result().stdout
