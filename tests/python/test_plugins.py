"""Prebuilt plugins: with a dependency, for another user, and in the example host."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from support import BUILD, ROOT, build_here, run, write

import kernport as kp

HOST = BUILD / "examples/filters"
FILTERS = ROOT / "kernels/examples/filters"
NEEDY = """
extern "C" int from_dependency();
extern "C" int ask() { return from_dependency(); }
#include "%s"
"""


@pytest.fixture(scope="module")
def needy(tmp_path_factory):
    """A folder with a plugin and, with no SONAME, its dependency. Where they were built is gone."""
    made, moved = tmp_path_factory.mktemp("made"), tmp_path_factory.mktemp("moved") / "plugins"
    write(made / "dep.c", "int from_dependency(void) { return 42; }")
    run("gcc", "-shared", "-fPIC", made / "dep.c", "-o", made / "libdep.so")
    source = write(made / "a.cu", NEEDY % (ROOT / "kernels/examples/vadd.cu"))
    build_here(source, made / "plugin.so", "-l", "dep", "--", "-L", made)
    return made.rename(moved)


@pytest.mark.parametrize("name", ["plain", "a b:c", "$LIB é"])
def test_a_dependency_is_found_beside_the_plugin(needy, tmp_path, name):
    folder = shutil.copytree(needy, tmp_path / name)
    with kp.load(folder / "plugin.so") as lib:
        lib.reload()
        assert lib.ask() == 42
    assert str(folder) not in Path("/proc/self/maps").read_text()


def test_a_dependency_that_is_cut_short_or_missing_is_named(needy, tmp_path):
    folder = shutil.copytree(needy, tmp_path / "plugins")
    os.truncate(folder / "libdep.so", 5000)
    with pytest.raises(kp.LibraryError, match=r"it needs .*libdep\.so, and it is truncated"):
        kp.load(folder / "plugin.so")
    (folder / "libdep.so").unlink()
    with pytest.raises(kp.LibraryError, match=r"libdep\.so: cannot open"):
        kp.load(folder / "plugin.so")


@pytest.mark.unsanitized("its child has no toolkit, and the checker is part of that")
def test_a_plugin_needs_no_root_no_toolkit_no_home_and_no_cache(needy):
    with tempfile.TemporaryDirectory() as name:
        place = Path(name)
        shutil.copytree(needy, place / "plugins")
        shutil.copy(BUILD / "examples/vadd_c", place)
        # The loader alone, with those of its own libraries that the system does not have.
        for line in run("ldd", BUILD / "examples/vadd_c").stdout.splitlines():
            if " => /" in line and not (file := line.split()[2]).startswith(("/lib", "/usr/lib")):
                shutil.copy(file, place)
        run("chmod", "-R", "a+rX,a-w", place)
        driver = [f for f in os.environ.get("LD_LIBRARY_PATH", "").split(":") if "nvidia" in f]
        result = subprocess.run(
            [place / "vadd_c", place / "plugins/plugin.so"],
            env={
                "LD_LIBRARY_PATH": ":".join([name, *driver]),
                "LD_DEBUG": "files",
                "KERNPORT_DEVICE": kp.device().kind,
                "KERNPORT_CACHE_DIR": name,
            },
            cwd="/",
            capture_output=True,
            text=True,
            check=False,
            **({"user": 65534, "group": 65534, "extra_groups": []} if os.geteuid() == 0 else {}),
        )
        run("chmod", "-R", "u+w", place)
    assert result.stdout == f"{kp.device().kind}: 11 22 33\n", result.stderr[-2000:]
    assert f"calling init: {name}/plugins/libdep.so" in result.stderr
    assert "cudart" not in result.stderr


def read_png(path):
    return np.asarray(Image.open(path), dtype=float)


def shifted(pixels, dx, dy):
    padded = np.pad(pixels, [(9, 9), (9, 9), (0, 0)], mode="edge")
    return padded[9 + dy :, 9 + dx :][: pixels.shape[0], : pixels.shape[1]]


def blur(pixels, strength):
    reach = range(-int(np.ceil(3 * strength)), int(np.ceil(3 * strength)) + 1)
    weights = {(x, y): np.exp(-(x * x + y * y) / (2 * strength**2)) for x in reach for y in reach}
    return sum(w * shifted(pixels, *at) for at, w in weights.items()) / sum(weights.values())


def edges(pixels, strength):
    sides = {-1: 1, 0: 2, 1: 1}.items()
    across = sum(w * (shifted(pixels, 1, s) - shifted(pixels, -1, s)) for s, w in sides)
    down = sum(w * (shifted(pixels, s, 1) - shifted(pixels, s, -1)) for s, w in sides)
    return pixels * (1 - strength * np.hypot(across, down).max(axis=2, keepdims=True) / 255)


def tone(pixels, warmth):
    return 255 * (pixels / 255) ** np.exp(warmth * np.array([-1, 0, 1]))


@pytest.mark.skipif(not HOST.exists(), reason="needs libpng")
def test_the_example_host_draws_and_draws_again(tmp_path):
    folder, output = tmp_path / "plugins", tmp_path / "out.png"
    write(folder / "junk.so", "some text")
    assert "has no filter plugin" in run(HOST, folder, output, check=False).stderr
    for name in ("blur", "edges", "tone"):
        build_here(FILTERS / f"{name}.cu", folder / f"{name}.so")
    pixels = np.random.default_rng(0).integers(0, 256, (37, 50, 3), "uint8")
    Image.fromarray(pixels).save(tmp_path / "in.png")
    inked = edges(blur(pixels.astype(float), 1.5).round(), 1.5).clip(0, 255).round()

    def assert_drawn(warmth):
        assert host.stdout.readline() == f"drew {output} through blur.so edges.so tone.so\n"
        # A level that is rounded the other way moves its neighbours' gradients.
        assert np.mean(np.abs(read_png(output) - tone(inked, 1.5 * warmth)) > 0.51) < 0.01

    command = [HOST, folder, output, "--input", tmp_path / "in.png", "--strength=1.5", "--watch"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as host:
        try:
            assert host.stdout.readline().startswith("rejected junk.so: ")
            assert_drawn(0.3)
            write(tmp_path / "half", (folder / "tone.so").read_bytes()[:9000]).rename(
                folder / "tone.so"
            )
            assert "stays in service: it is truncated" in host.stdout.readline()
            build_here(FILTERS / "tone.cu", folder / "tone.so", "-DWARMTH=-0.2F")
            assert host.stdout.readline() == "reloaded tone.so\n"
            assert_drawn(-0.2)
        finally:
            host.kill()
