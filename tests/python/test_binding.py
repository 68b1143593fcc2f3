"""What is particular to Python."""

import ctypes
import fractions
import gc
import math
import os

import numpy as np
import pytest
from support import BUILD, KERNELS, answer, python, run

import kernport as kp


@pytest.mark.parametrize(
    ("dtype", "value", "expected"),
    [
        ("int32", np.int64(7), 7),
        ("uint64", np.uint64(2**64 - 1), 2**64 - 1),
        ("float32", np.float32(0.5), 0.5),
        ("float32", math.inf, math.inf),
        ("float64", fractions.Fraction(1, 4), 0.25),
        ("bool", np.True_, True),
    ],
)
def test_other_numbers_are_converted(basic, dtype, value, expected):
    out = kp.zeros(1, dtype)
    basic[f"echo_{dtype}"](out, value, threads=np.int32(1))
    assert out.tolist() == [expected]


@pytest.mark.parametrize("value", [np.float32(1), 1j, np.array([1]), object(), b"1"])
def test_other_values_are_refused(basic, value):
    with pytest.raises(kp.ArgumentError, match="argument 2"):
        basic.echo_int32(kp.zeros(1, "int32"), value, threads=1)


@pytest.mark.parametrize("threads", [1.0, "1", True, (), (1, 2.0), 2**64])
def test_sizes_are_integers(basic, threads):
    with pytest.raises(kp.ArgumentError, match="threads"):
        basic.nothing(threads=threads)


def test_errors_are_also_built_ins(basic):
    with pytest.raises(TypeError) as raised:
        basic.nothing(1, threads=1)
    assert isinstance(raised.value, kp.Error)
    assert not raised.value.fatal
    with pytest.raises(KeyError):
        basic["missing"]
    assert not hasattr(basic, "missing")


def test_a_library_describes_itself(basic):
    assert {"vadd", "add<float>", "outer::inner::nested"} <= set(basic.kernels)
    assert "vadd" in basic
    assert "vadd" in dir(basic)
    assert basic.info["targets"] == [kp.device().kind]
    assert basic.add_two.signature == "add_two(int a, int b, int* sum)"
    assert repr(basic.nothing) == "<kernport.Kernel nothing()>"
    assert isinstance(basic.nothing, kp.Kernel)


@pytest.mark.parametrize(("name", "expected"), [("close", 7), ("info", 8), ("reload", 9)])
def test_a_clash_with_a_member_points_to_the_long_form(basic, name, expected):
    with pytest.raises(kp.Error, match=rf'lib\["{name}"\]'):
        getattr(basic, name)(kp.zeros(1, "int32"), threads=1)
    assert answer(basic, name) == expected


def test_a_kernel_outlives_its_library_but_not_a_close():
    kernel = kp.load(KERNELS / "basic.cu").add_two
    gc.collect()
    out = kp.zeros(1, "int32")
    kernel(1, 2, out, threads=1)
    assert out.tolist() == [3]

    with kp.load(KERNELS / "basic.cu") as library:
        kernel = library.add_two
    with pytest.raises(kp.LibraryError, match="closed"):
        kernel(1, 2, out, threads=1)


def test_text_with_a_nul_is_refused(basic):
    with pytest.raises(kp.ArgumentError, match="NUL"):
        basic["vadd\0x"]
    with pytest.raises(kp.ArgumentError, match="NUL"):
        kp.load(f"{KERNELS}/basic.cu\0x")


def test_typed_numbers_are_converted_to_a_declared_type(basic):
    basic.add_two(ctypes.c_long(40), kp.Scalar(2, "uint8"), out := [0])
    assert out == [42]


@pytest.mark.parametrize("linked", [False, True], ids=["relative", "linked"])
def test_the_entry_is_found_however_the_loader_is_named(tmp_path, linked):
    loader = os.path.relpath(BUILD / "lib/libkernport.so", tmp_path)
    if linked:
        (tmp_path / "link.so").symlink_to(loader)
    place = {"cwd": tmp_path, "KERNPORT_LIBRARY": tmp_path / "link.so" if linked else loader}
    in_python = python("print(bool(kp._entry.module))", **place)
    in_ruby = run("ruby", "-rkernport", "-e", "p Kernport.const_get(:Entry)::COMPILED", **place)
    expected = str(os.environ.get("KERNPORT_COMPILED_ENTRY") != "0")
    assert (in_python.stdout.strip(), in_ruby.stdout.strip()) == (expected, expected.lower())
