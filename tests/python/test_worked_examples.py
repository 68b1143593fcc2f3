"""The examples that solve something, each on small input and against a reference."""

import itertools
import math
import os
import re
import shutil
import signal
import sys

import numpy as np
import pytest
from PIL import Image
from support import BUILD, ROOT, run, write

import kernport as kp

EXAMPLES = ROOT / "bindings/python/examples"


@pytest.fixture
def examples(monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLES)
    monkeypatch.setenv("PYTHONPATH", f"{EXAMPLES}:{os.environ['PYTHONPATH']}")


def tour_length(points):
    return sum(map(math.dist, points, [*points[1:], points[0]]))


@pytest.mark.parametrize("cities", [8, 16])
def test_the_salesman_draws_a_short_tour(tmp_path, cities):
    options = f"--cities {cities} --population 512 --generations 40".split()
    printed = run(
        "ruby", ROOT / "bindings/ruby/examples/salesman.rb", *options, cwd=tmp_path
    ).stdout
    shortest = [float(number) for number in re.findall(r"(?:shortest|tour is) ([\d.]+\d)", printed)]
    drawn = re.search(r'points="(.*?)"', (tmp_path / "tour.svg").read_text())[1]
    first, *rest = points = [tuple(float(n) / 560 for n in p.split(",")) for p in drawn.split()]
    assert (len(shortest), len(set(points))) == (11, cities)
    assert shortest[-1] == pytest.approx(tour_length(points), abs=0.005)
    assert shortest[-1] <= shortest[0]
    # With few cities, no order is shorter. With more, no reversal of a stretch is.
    rivals = (
        itertools.permutations(rest)
        if cities < 9
        else (
            rest[:i] + rest[i:j][::-1] + rest[j:] for i in range(cities) for j in range(i, cities)
        )
    )
    assert shortest[-1] < min(tour_length([first, *rival]) for rival in rivals) + 0.005


def test_the_galaxies_move_as_numpy_has_them_and_are_drawn(examples, tmp_path):
    import galaxies  # noqa: PLC0415 - from the fixture's path

    places, speeds = galaxies.galaxy(150, 1)
    stars, velocities = kp.array(places, "float32"), kp.array(speeds, "float32")
    galaxies.simulate(kp.load(galaxies.KERNELS), stars, velocities, 2)
    x, v, mass = places[:, :3].copy(), speeds[:, :3].copy(), places[:, 3]
    for _ in range(20):
        x += galaxies.DT / 2 * v
        to = x[None] - x[:, None]
        strength = mass / ((to**2).sum(2) + galaxies.SOFTENING**2) ** 1.5
        v += galaxies.DT * (strength[..., None] * to).sum(1)
        x += galaxies.DT / 2 * v
    np.testing.assert_allclose(stars.numpy()[:, :3], x, atol=1e-3)

    run(sys.executable, EXAMPLES / "galaxies.py", "--stars=100", "--replays=0", cwd=tmp_path)
    picture = np.asarray(Image.open(tmp_path / "galaxies.png"))
    # The cores start at (-2.5, -1.5) and (2.5, 1.5), of 4 either way.
    assert [picture[at].any() for at in [(495, 135), (225, 585), (360, 360)]] == [True, True, False]


def test_the_torch_operator_has_the_right_values_and_gradient(examples, capsys):
    torch = pytest.importorskip("torch")
    import torch_operator  # noqa: PLC0415 - from the fixture's path

    x = torch.randn(5, 7, dtype=torch.float64, device=kp.device().kind).T.requires_grad_()
    torch.testing.assert_close(torch_operator.snake(x, 3.0), x + torch.sin(3 * x) ** 2 / 3)
    assert torch.autograd.gradcheck(torch_operator.snake, (x, 3.0))
    torch_operator.main()
    first, *_, last = map(float, re.findall(r"loss (\S+)", capsys.readouterr().out))
    assert last < first / 20


def test_the_cluster_counts_primes():
    pytest.importorskip("distributed")
    result = run(sys.executable, EXAMPLES / "cluster.py", "--below=100000", KERNPORT_CPU_DEVICES=1)
    assert result.stdout.startswith("There are 9592 primes below 100000.")


def test_the_cluster_survives_a_killed_worker_and_needs_no_source(examples, tmp_path, monkeypatch):
    distributed = pytest.importorskip("distributed")
    import cluster  # noqa: PLC0415 - from the fixture's path

    source = write(tmp_path / "primes.cu", cluster.KERNELS.read_text())
    lib, names = (
        kp.load(source, target=sorted({"cpu", kp.device().kind})),
        [kp.device().id, "cpu:1"],
    )
    source.unlink()
    for name, value in {
        "PATH": "",
        "KERNPORT_CACHE_DIR": "/proc/none",
        "KERNPORT_CPU_DEVICES": "2",
    }.items():
        monkeypatch.setenv(name, value)
    with cluster.start_cluster(names) as workers, distributed.Client(workers) as client:
        client.wait_for_workers(2)
        before = client.run(lambda: (kp.device().id, os.getpid()))
        assert sorted(name for name, _ in before.values()) == sorted(names)
        futures = cluster.submit(client, lib, 10**6, 10**4)
        distributed.wait(futures[:10])
        # Its results go with it, so there is work to do again however fast it was.
        victim = next(iter(client.who_has(futures[0]).values()))[0]
        os.kill(before[victim][1], signal.SIGKILL)
        assert sum(client.gather(futures)) == 78498


@pytest.mark.skipif(not shutil.which("luajit"), reason="needs LuaJIT")
def test_the_luajit_binding(tmp_path):
    (script,) = re.findall(r"```lua\n(.*?)```", (ROOT / "docs/c.md").read_text(), re.S)
    shutil.copy(ROOT / "kernels/examples/vadd.cu", tmp_path)
    environment = {"KERNPORT_PREFIX": BUILD, "LUA_PATH": ROOT / "bindings/lua/?.lua"}
    sums, refusal = run(
        "luajit", "-e", f"\n{script}", cwd=tmp_path, **environment
    ).stdout.splitlines()
    assert sums == "2 4 6"
    assert "argument 4 (n) needs an integer" in refusal
