"""Races among scattered accesses, and in arrays of structs."""

import numpy as np
import pytest
from planted_bugs import findings_of, library

import kernport as kp

COUNT = 1 << 20
LAUNCH = {"threads": COUNT, "block": 256}


def races(kernel, *arguments, **launch):
    findings = findings_of(kernel.check, *arguments, **launch)
    assert all(finding["kind"] == "race" for finding in findings)
    return {finding["index"] for finding in findings}


def shuffled():
    return np.random.default_rng(1).permutation(COUNT).astype("i")


@pytest.mark.parametrize("size", [2, 4, 8])
@pytest.mark.parametrize(("one", "other"), [(0, 1), (7, COUNT - 1), (COUNT - 300, COUNT - 2)])
def test_a_scatter_races_where_two_different_values_meet(size, one, other):
    scatter, places, out = library("layouts").scatter, shuffled(), kp.zeros(COUNT, f"int{8 * size}")
    assert not races(scatter, out, places, size, COUNT, **LAUNCH)
    places[other] = places[one]
    assert len(races(scatter, out, places, size, COUNT, **LAUNCH)) == 1
    assert not races(scatter, out, places, size, other - one, **LAUNCH)


@pytest.mark.parametrize(("one", "other"), [(5, COUNT - 1), (COUNT - 1, 5)])
def test_a_scattered_write_races_with_a_read_or_an_atomic(one, other):
    kernel, places = library("layouts").scatter_and_gather, shuffled()
    sources, data = places.copy(), kp.zeros(COUNT, "int32")
    assert not races(kernel, data, places, sources, **LAUNCH)
    sources[other] = places[one]
    assert races(kernel, data, places, sources, **LAUNCH) == {places[one]}
    sources[other], places[other] = -1, places[one]
    assert races(kernel, data, places, sources, **LAUNCH) == {places[one]}
    sources[one] = -1
    assert not races(kernel, data, places, sources, **LAUNCH)


@pytest.mark.parametrize("fields", [2, 3, 4, 5, 7, 8])
@pytest.mark.parametrize("stride", [1, 2, 3, 4, 6, 8])
def test_only_the_words_of_another_block_race_whatever_the_strides(fields, stride):
    kernel, readers, end = library("layouts").write_structs, 100, 1024 * fields
    data, out = kp.zeros(2 * end + 5, "int32")[5:], kp.zeros(readers, "int32")
    first = end - (readers - 1) * stride
    for start, expected in (first - 1, set()), (first, {end}):
        found = races(kernel, data, fields, readers, start, stride, out, grid=2, block=1024)
        assert found == expected
