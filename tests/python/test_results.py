"""Kernels against NumPy, on random data."""

import numpy as np
import pytest

import kernport as kp


@pytest.mark.parametrize("n", [1, 1000003, pytest.param(2**28, marks=pytest.mark.cuda)])
@pytest.mark.parametrize(
    ("name", "dtype"), [("int", "int32"), ("float", "float32"), ("double", "float64")]
)
def test_vector_add(basic, name, dtype, n):
    random = np.random.default_rng(n)
    if dtype == "int32":
        a, b = (random.integers(-(2**30), 2**30, n, dtype) for _ in range(2))
    else:
        a, b = (random.random(n, dtype) for _ in range(2))
    c = kp.empty(n, dtype)
    basic[f"add<{name}>"](kp.array(a), kp.array(b), c, n, threads=n)
    assert np.array_equal(c.numpy(), a + b)


def test_matrix_add(basic):
    rows, columns = 1021, 769
    a, b = np.random.default_rng(1).random((2, rows, columns), "float32")
    c = kp.empty((rows, columns), "float32")
    basic.add_matrices(kp.array(a), kp.array(b), c, rows, columns, threads=(columns, rows))
    assert np.array_equal(c.numpy(), a + b)


def test_one_thread_adds_two_numbers(basic):
    out = kp.zeros(1, "int32")
    for a, b in np.random.default_rng(2).integers(-(2**30), 2**30, (50, 2)).tolist():
        basic.add_two(a, b, out, grid=1, block=1)
        assert out.tolist() == [a + b]


def test_each_thread_of_a_large_box_runs_once(basic):
    cells = kp.zeros((37, 61, 83), "int32")
    basic.number_cells(cells, 83, 61, 37, threads=(83, 61, 37))
    assert np.array_equal(cells.numpy().ravel(), np.arange(1, cells.size + 1))


@pytest.mark.cuda
def test_more_than_2_to_the_32_elements(basic):
    n = 2**32 + 5
    host = np.zeros(n, "uint8")
    host[[0, 2**31, n - 1]] = [1, 2, 3]
    x = kp.array(host)
    basic["add<unsigned char>"](x, x, x, n, threads=n)
    host *= 2
    assert np.array_equal(x.numpy(), host)
