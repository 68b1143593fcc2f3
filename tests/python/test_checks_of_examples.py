"""The example kernels and the standard kernels give no finding."""

import sys

import numpy as np
import pytest
from planted_bugs import findings_of
from support import KERNELS, ROOT, run

import kernport as kp
from kernport import std

pytestmark = pytest.mark.cpu

EXAMPLES = ROOT / "kernels/examples"


@pytest.fixture(autouse=True)
def checked(monkeypatch):
    monkeypatch.setenv("KERNPORT_CHECK", "1")


def test_the_salesman(tmp_path):
    options = ["--cities=12", "--population=300", "--generations=10"]
    result = run("ruby", ROOT / "bindings/ruby/examples/salesman.rb", *options, cwd=tmp_path)
    assert "tour is" in result.stdout


def test_the_galaxies(tmp_path):
    script = ROOT / "bindings/python/examples/galaxies.py"
    run(sys.executable, script, "--stars=150", "--replays=1", cwd=tmp_path)
    assert (tmp_path / "galaxies.png").exists()


def test_the_primes():
    lib, marks, total = kp.load(EXAMPLES / "primes.cu"), kp.empty(1000, "int32"), [0]
    lib.mark_primes(0, marks, 1000, threads=1000)
    lib.count(marks, 1000, total, threads=1000)
    assert total == [168]


@pytest.mark.parametrize("name", ["blur", "edges", "tone"])
def test_a_filter(name):
    grey, out = np.full((19, 21, 3), 255, "B"), kp.empty((19, 21, 3), "uint8")
    kp.load(EXAMPLES / f"filters/{name}.cu").filter(grey, out, 21, 19, threads=(21, 19))
    assert (out.numpy() == grey).all()


@pytest.mark.parametrize("length", [1, 5003])
def test_the_standard_kernels(length):
    x = std.uniform(length, "float32", seed=1)
    host = x.numpy()
    assert (std.min(x), std.max(x)) == (host.min(), host.max())
    assert std.sum(x) == pytest.approx(host.sum(), 1e-4)
    assert std.scan(x).numpy() == pytest.approx(host.cumsum(), 1e-4)
    assert std.sort(x).tolist() == std.take(x, std.argsort(x)).tolist() == sorted(host)
    assert std.axpy(1, x, std.fill(kp.empty(length, "float32"), 0)).tolist() == host.tolist()


def test_the_textbook_kernels_that_count_on_lockstep_are_races():
    lib, rows = kp.load(KERNELS / "textbook/lockstep.cu"), np.arange(512, dtype="i")
    found = findings_of(lib.sum_unrolled, rows, [0], 512, grid=2, block=256)
    assert {(f["kind"], f["what"]) for f in found} == {("race", "partial")}
    found = findings_of(lib.scan_warp, rows, grid=2, block=32)
    assert {(f["kind"], f["what"]) for f in found} == {("race", "held")}
    assert findings_of(lib.wait_for_flag, [0, 0], grid=3, block=64) == []
