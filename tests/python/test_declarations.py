"""kernport stubs, the direct stubs, and a kernel's parameters, as docs/declarations.md has them."""

import inspect
import pydoc
import re
import shutil
import sys

import pytest
from support import BUILD, KERNELS, ROOT, build_here, gpu_architecture, kernport, run, write

import kernport as kp

HOSTS = ROOT / "tests/declarations"
PAGE = (ROOT / "docs/declarations.md").read_text()
STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Wconversion", "-Werror"]
LOADER = ["-I", BUILD / "include", "-L", BUILD / "lib", "-lkernport", f"-Wl,-rpath,{BUILD}/lib"]
SUFFIXES = {"c": "h", "cpp": "hpp", "python": "pyi", "ruby": "rbs"}
SPREAD = "1 2 3 4 -2 255 7 8 1 10 11.5 1.5 13 14 15 1 -17 1"  # what the hosts give `spread`
NO_GPU = {"34", "35", "100"}  # the statuses for the toolkit's stub, no driver and no device
OPTIONS = (
    "threads=None, grid=None, block=None, shared=None, cooperative=False, cluster=None, stream=None"
)

# The same sizes as in declared.cu, with the fields swapped and the rows of another type.
OTHER_SOURCE = """
struct Params { int bias; float gain; };
__global__ void scale(float* data, Params params, int n) {}
__global__ void rows(const int rows[][3]) {}
"""


def example(language, word):
    (code,) = (c for c in re.findall(rf"```{language}\n(.*?)```", PAGE, re.S) if word in c)
    return code


def declare(library, language, output, *options):
    return write(output, kernport("stubs", library, "--lang", language, *options).stdout)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Has the build of declared.cu and its declarations, also under the page's names."""
    folder = tmp_path_factory.mktemp("declared")
    library = folder / "libdeclared.so"
    kernport("build", KERNELS / "declared.cu", "-o", library, "--arch", gpu_architecture())
    for language, suffix in SUFFIXES.items():
        declare(library, language, folder / f"declared.{suffix}")
    shutil.copy(library, folder / "libscale.so")
    shutil.copy(folder / "declared.pyi", folder / "scale_kernels.pyi")
    return folder


@pytest.fixture(scope="module")
def other(folder):
    return build_here(write(folder / "other.cu", OTHER_SOURCE), folder / "libother.so")


@pytest.fixture(scope="module")
def lib(folder):
    return kp.load(folder / "libdeclared.so")


@pytest.fixture(scope="module")
def direct_host(folder):
    """It has a CUDA runtime of its own, and nothing of Kernport's."""
    host = folder / "direct_host"
    linked = ["-L", folder, "-ldeclared", "-Xlinker", f"-rpath={folder}"]
    run("nvcc", HOSTS / "direct_host.c", "-I", folder, "--no-device-link", *linked, "-o", host)
    return host


def compile_errors(folder, text, language="c"):
    source = write(folder / f"snippet.{language}", text)
    return run("gcc", *STRICT, "-fsyntax-only", source, check=False).stderr


def test_a_c_host_launches_with_the_header_s_structs_and_refuses_other_layouts(folder, other):
    host = folder / "typed_host"
    run("gcc", "-std=c11", *STRICT, HOSTS / "typed_host.c", "-I", folder, *LOADER, "-o", host)
    spread, own, refusal = run(host, folder / "libdeclared.so", other).stdout.splitlines()
    assert (spread, own) == (SPREAD, "fits")
    assert "the library has the field bias at byte 0, not 4" in refusal


def test_a_cpp_plugin_host_checks_layouts_with_no_list_of_its_own(folder, other):
    host = folder / "plugin_host"
    run("g++", "-std=c++20", *STRICT, HOSTS / "plugin_host.cpp", "-I", folder, *LOADER, "-o", host)
    spread, numbers, fields, rows = run(host, folder).stdout.splitlines()
    assert (spread.strip(), numbers) == (SPREAD, "2 5")
    assert re.match("libother.so: .*the library has the field bias at byte 0, not 4", fields)
    assert "the library has int32, not float32" in rows


@pytest.mark.parametrize(("language", "header"), [("c", "h"), ("cpp", "h"), ("cpp", "hpp")])
def test_a_header_holds_the_host_s_own_definition_to_the_library_s(folder, language, header):
    def errors(fields):
        own = f"typedef struct {{ {fields} }} Params;\n#define KERNPORT_HAS_Params\n"
        return compile_errors(folder, own + f'#include "declared.{header}"\n' * 2, language)

    assert errors("float gain; int bias;") == ""
    assert "has bias as int32 at byte 4" in errors("int bias; float gain;")
    assert "has gain as float32 at byte 0" in errors("int gain; int bias;")
    assert "Params takes 8 bytes" in errors("float gain; int bias, more;")


def test_two_headers_must_agree_on_the_types_that_they_share(folder, other):
    declare(other, "c", folder / "other.h")
    declare(folder / "libscale.so", "c", folder / "same.h")
    assert compile_errors(folder, '#include "declared.h"\n#include "same.h"\n') == ""
    errors = compile_errors(folder, '#include "declared.h"\n#include "other.h"\n')
    assert "has bias as int32 at byte 0" in errors


RIGHT_PYTHON = """
import array, dataclasses
@dataclasses.dataclass
class Own:
    gain: float
    bias: int
out = kp.zeros(1, "int32")
lib.scale(array.array("f", [1]), Own(1, 2), 1, grid=(1, 1), block=1, stream=None)
lib.scale.bind(x=x, params={"gain": 1, "bias": 2}, n=2, threads=2)()
lib.pick(out, 1.5, threads=1)
lib["pick(int*, int)"](out, 1, threads=1)
lib["geometry::fill<int, 7>"](out, threads=1)
lib["def"](out, 1, 2, 3, end=4, restrict=5, Mode={"lambda": 6, "end": 7, "restrict": 8}, threads=1)
lib["info"](threads=1)
lib.normalise([0.0], axis=1, threads=1)
lib.doubled({"gain": 1, "bias": 2}, "fast", "label", 0.5)
lib.globals["coefficients"].fill(lib.counted() + 1)
with lib as same:
    assert all(same[name].signature for name in same)
"""
WRONG_PYTHON = {
    'lib.scael(x, {"gain": 1, "bias": 2}, 2)': "attr-defined",
    'lib["scael"]': "call-overload",
    'lib.globals["coeficients"]': "index",
    'lib.scale(x, {"gain": 1, "bias": 2}, 2.5)': "arg-type",
    'lib.scale(1, {"gain": 1, "bias": 2}, 2)': "arg-type",
    'lib.scale("x", {"gain": 1, "bias": 2}, 2)': "arg-type",
    'lib.scale(x, {"gain": x, "bias": 2}, 2)': "arg-type",
    'lib.scale(x, {"gain": 1}, 2)': "arg-type",
    'lib.scale.bind(x, {"gain": 1, "bias": 2})': "call-arg",
    "lib.normalise(x, thread=1)": "call-arg",
    "lib.normalise.tune(x, eps=x)": "arg-type",
    "lib.pick(x, None)": "call-overload",
    'lib.doubled({"gain": 1, "bias": 2}, "fats", "label", 0.5)': "arg-type",
    "lib.counted(threads=1)": "call-arg",
    'lib.counted() + ""': "operator",
}


def test_mypy_accepts_what_runs_and_rejects_each_mistake(folder):
    pytest.importorskip("mypy")
    right = example("python", "cast") + RIGHT_PYTHON
    assert run(sys.executable, "-c", right, cwd=folder).stdout == "[11.0, 21.0]\n"
    write(folder / "use.py", right + "\n".join(WRONG_PYTHON))
    write(
        folder / "mypy.ini",
        "[mypy]\nstrict = True\n[mypy-numpy.*]\nfollow_imports = skip\nfollow_imports_for_stubs = True\n[mypy-kernport.*]\nignore_errors = True\n",
    )
    output = run(sys.executable, "-m", "mypy", "use.py", cwd=folder, check=False).stdout
    found = re.findall(r"^(\S+): error: .*\[(\S+)\]$", output, re.M)
    first = right.count("\n") + 1
    assert found == [
        (f"use.py:{n}", code) for n, code in enumerate(WRONG_PYTHON.values(), first)
    ], output


def test_the_pyi_has_each_member_of_a_library(folder):
    members = (folder / "declared.pyi").read_text().split("class _Members:")[1]
    public = {name for name in vars(kp.Library) if not name.startswith("_")}
    assert set(re.findall(r"def ([a-z]\w*)", members)) == public


def test_rbs_validates_the_signatures_and_tells_right_calls_from_wrong(folder):
    signatures = [ROOT / "bindings/ruby/sig", folder / "declared.rbs"]
    command = (
        'require "rbs/cli"; require "rbs"; RBS::CLI.new(stdout: STDOUT, stderr: STDERR).run(ARGV)'
    )
    listed = run("ruby", "-e", command, "--", *(f"-I{path}" for path in signatures), "validate")
    assert "::DeclaredKernels::Library" in listed.stdout
    verdicts = run("ruby", HOSTS / "calls.rb", *signatures).stdout
    assert re.findall(r": (\w+)", verdicts) == ["fits"] * 5 + ["refused"] * 4, verdicts


def test_a_code_image_is_declared_and_a_file_s_name_stays_text(tmp_path):
    image = write(tmp_path / '3 "a"\n#error \\.ptx', (KERNELS / "control.ptx").read_text())
    told = ["--signature", "guards(unsigned* class_)"]
    for language in ("c", "cpp"):
        header = declare(image, language, tmp_path / "image.h", *told).read_text()
        assert "guards(unsigned* class_) has no direct stub" in header
        assert compile_errors(tmp_path, '#include "image.h"\n', language) == ""
    stub = declare(image, "python", tmp_path / "image.pyi", *told).read_text()
    assert compile(stub, "image.pyi", "exec")
    assert "class_: _Pointer" in stub


def test_a_wrong_language_or_file_is_refused_by_name(folder):
    for arguments, cause in [
        ([folder / "libdeclared.so", "--lang", "rust"], "rust not in {c,cpp,python,ruby}"),
        ([folder / "libdeclared.so"], "--lang is required"),
        ([folder / "missing.so", "--lang", "c"], "missing.so"),
    ]:
        result = kernport("stubs", *arguments, check=False)
        assert (result.returncode != 0, result.stdout) == (True, "")
        assert cause in result.stderr


def test_the_direct_stubs_have_the_documented_names_and_the_header_declares_each(folder):
    symbols = run("nm", "-D", "--defined-only", folder / "libdeclared.so").stdout
    pattern = r"kernport_(?:launch|call)_(\w+)"
    names = set(re.findall(pattern, symbols))
    assert names == set(re.findall(pattern, (folder / "declared.h").read_text()))
    table = PAGE.split("| Kernel | Short name |")[1].split("\n\n")[0]
    documented = set(re.findall(r"\| `(\w+)`", table))
    assert len(documented) == 7
    assert documented <= names
    assert "pick" not in names
    assert {
        "geometry__fill__unsigned_int__minus_4",
        "spread__float64_ptr__Body__Packed__float16__complex64__int2__Row__float__2__bool__int8__Wide",
        "rows__const_float32_3_ptr",
        "walk__const_Node_ptr__const_Body_ptr__float32_ptr_ptr__texture__void_ptr",
    } <= names


def test_with_no_gpu_a_direct_launch_gives_a_status_and_a_host_function_runs(direct_host):
    result = run(direct_host, "statuses", CUDA_VISIBLE_DEVICES="-1")
    plain, with_shared, *rest = result.stdout.splitlines()
    assert {plain, with_shared} <= NO_GPU
    assert rest == ["1", "3.25 344", "999"]
    assert "doubled: the mode is off" in result.stderr


def test_with_no_gpu_ctypes_and_ruby_ffi_get_a_status(folder):
    for command, code in [
        ([sys.executable, "-c"], example("python", "ctypes")),
        (["ruby", "-e"], example("ruby", "ffi_lib")),
    ]:
        script = f"address = 0\n{code}print(status)"
        assert run(*command, script, cwd=folder, CUDA_VISIBLE_DEVICES="-1").stdout.strip() in NO_GPU


@pytest.mark.cuda
def test_c_launches_direct_stubs_on_a_gpu(direct_host):
    assert run(direct_host, "launch").stdout.splitlines() == [
        "5040",
        SPREAD,
        "1",
        "2",
        "7",
        "15000",
    ]


PYTHON_ON_DRIVER = """
import ctypes
cuda = ctypes.CDLL("libcuda.so.1")
context, memory = ctypes.c_void_p(), ctypes.c_uint64()
numbers, size = (ctypes.c_float * 2)(1, 2), ctypes.c_size_t(8)
assert cuda.cuInit(0) == 0
assert cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0) == 0
assert cuda.cuCtxSetCurrent(context) == 0
assert cuda.cuMemAlloc_v2(ctypes.byref(memory), size) == 0
assert cuda.cuMemcpyHtoD_v2(memory, numbers, size) == 0
address = memory.value
EXAMPLE
print(status, cuda.cuMemcpyDtoH_v2(numbers, memory, size), *numbers)
"""
RUBY_ON_DRIVER = """
require "ffi"
module Cuda
  extend FFI::Library
  ffi_lib "libcuda.so.1"
  attach_function :cuInit, [:uint], :int
  attach_function :cuDevicePrimaryCtxRetain, %i[pointer int], :int
  attach_function :cuCtxSetCurrent, [:pointer], :int
  attach_function :cuMemAlloc_v2, %i[pointer size_t], :int
  attach_function :cuMemcpyHtoD_v2, %i[uint64 pointer size_t], :int
  attach_function :cuMemcpyDtoH_v2, %i[pointer uint64 size_t], :int
end
def ok(status) = status.zero? || raise("status #{status}")
out, numbers = Array.new(2) { FFI::MemoryPointer.new(8) }
ok Cuda.cuInit(0)
ok Cuda.cuDevicePrimaryCtxRetain(out, 0)
ok Cuda.cuCtxSetCurrent(out.read_pointer)
ok Cuda.cuMemAlloc_v2(out, 8)
address = out.read_uint64
numbers.write_array_of_float([1.0, 2.0])
ok Cuda.cuMemcpyHtoD_v2(address, numbers, 8)
EXAMPLE
puts [status, Cuda.cuMemcpyDtoH_v2(numbers, address, 8), *numbers.read_array_of_float(2)].join(" ")
"""


@pytest.mark.cuda
def test_ctypes_launches_a_direct_stub_on_a_gpu(folder):
    script = PYTHON_ON_DRIVER.replace("EXAMPLE", example("python", "ctypes"))
    assert run(sys.executable, "-c", script, cwd=folder).stdout == "0 0 11.0 21.0\n"


@pytest.mark.cuda
def test_ruby_ffi_launches_a_direct_stub_on_a_gpu(folder):
    script = RUBY_ON_DRIVER.replace("EXAMPLE", example("ruby", "ffi_lib"))
    assert run("ruby", "-e", script, cwd=folder).stdout == "0 0 11.0 21.0\n"


def test_inspect_signature_has_a_kernel_s_parameters(lib):
    expected = {
        "scale": f"(x: float*, params: Params, n: int, *, {OPTIONS}) -> None",
        "normalise": f"(out: float*, eps: float = ..., axis: int = ..., *, {OPTIONS}) -> None",
        "pick(int*, float)": f"(out: int*, arg2: float, /, *, {OPTIONS}) -> None",
        "pick": f"(*arguments, {OPTIONS}, **named)",
        "def": "(in_: int*, lambda_: int, stream_: int, /, self: int, end: int, restrict: int, "
        f"Mode: Keywords, *, {OPTIONS}) -> None",
        "counted": "(number: int = ..., *, stream=None) -> int",
    }
    assert {name: str(inspect.signature(lib[name])) for name in expected} == expected
    assert lib.counted() == 1  # so nothing above has evaluated its default, ++serial
    assert "handle" in inspect.signature(kp.Kernel).parameters


def test_help_has_a_kernel_s_parameters_and_its_overloads(lib):
    text = pydoc.render_doc(lib.scale, renderer=pydoc.plaintext)
    assert "scale(x: float*, params: Params, n: int, *, threads=None" in text
    assert "Calling it checks the arguments" in text
    assert {"pick(int* out, int)", "pick(int* out, float)"} <= set(lib.pick.__doc__.splitlines())
    assert kp.Kernel.__doc__.startswith("One kernel or host function")


def test_the_signature_follows_a_reload(folder, other, tmp_path):
    library = kp.load(shutil.copy(folder / "libdeclared.so", tmp_path / "lib.so"))
    kernel = library["pick(int*, int)"]
    scale = library.scale
    shutil.copy(other, tmp_path / "lib.so")
    library.reload()
    assert next(iter(inspect.signature(scale).parameters)) == "data"
    assert next(iter(inspect.signature(kernel).parameters)) == "out"  # it has gone


def test_ruby_has_a_kernel_s_parameters(folder):
    code = example("ruby", "parameters")
    more = """
p lib[:normalise].parameters.take(3), lib["pick(int*, int)"].parameters.take(2)
p lib[:counted].parameters, lib[:pick].parameters.values_at(0, -2, -1)
"""
    assert run("ruby", "-e", code + more, cwd=folder).stdout.splitlines() == [
        *re.findall(r"# => (.*)", code),
        "[[:req, :out], [:opt, :eps], [:opt, :axis]]",
        "[[:req, :out], [:req]]",
        "[[:opt, :number], [:key, :stream]]",
        "[[:rest, :arguments], [:key, :stream], [:keyrest, :named]]",
    ]
    block = write(
        folder / "block.rb",
        'require "kernport"\np Kernport.kernel { |out| out[0] = 1 }.parameters.take(2)',
    )
    assert run("ruby", block).stdout == "[[:req, :out], [:key, :threads]]\n"
