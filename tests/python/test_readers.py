"""Seeded variations of sound inputs, for each reader that tools/dev fuzz has a target for."""

import os

import pytest
import seeds
from support import BUILD, run

MUTATE = os.environ.get("KERNPORT_MUTATE", BUILD / "tests/mutate")


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("seeds")
    seeds.make(folder)
    return folder


@pytest.mark.parametrize(
    "reader", ["library", "descriptor", "image", "cache", "text", "values", "ptx"]
)
def test_a_reader_accepts_or_refuses_and_keeps_its_properties(inputs, reader):
    files, rounds = sorted((inputs / reader).iterdir()), 1500
    sound, varied = map(int, run(MUTATE, reader, rounds, *files).stdout.split())
    assert sound == len(files)
    assert 0 < varied < rounds * len(files)
