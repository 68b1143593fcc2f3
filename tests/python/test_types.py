"""Structs in buffers, variables and host arrays."""

import array
import gc

import numpy as np
import pytest
from support import KERNELS

import kernport as kp


@pytest.fixture(scope="module")
def lib():
    return kp.load(KERNELS / "types.cu")


def test_a_buffer_of_structs_is_a_structured_array(lib):
    body = lib.types["Body"]
    layout = body.numpy()
    assert (layout.itemsize, layout.fields["position"][1], layout.fields["mass"][1]) == (64, 4, 16)
    host = np.zeros(3, layout)
    host["mass"], host["position"][2], host["mode"] = [1, 2, 3], [4, 5, 6], 300
    buffer = kp.array(host, body)
    assert buffer.dtype is body
    assert buffer.tolist()[2]["position"] == [4, 5, 6]
    lib.echo_body(buffer, host[2], threads=1)
    assert buffer.numpy()["mass"].tolist() == [3, 2, 3]
    lib.echo_body(host, host[1], threads=1)
    assert host["mass"].tolist() == [2, 2, 3]


def test_a_structured_array_of_another_layout_is_matched_by_name(lib):
    host = np.array([(0.5, 3)], [("d", "f4"), ("c", "i8")])
    assert kp.array(host, lib.types["Mixed"]).tolist() == [{"c": 3, "d": 0.5}]
    with pytest.raises(kp.ArgumentError, match="another layout"):
        lib.echo_body(host, {}, threads=1)


@pytest.mark.parametrize("dtype", ["float16", "complex64", "complex128"])
def test_numpy_has_the_same_numbers(dtype):
    host = (np.random.default_rng(7).standard_normal(50) * (1 + 2j if "x" in dtype else 1)).astype(
        dtype
    )
    assert kp.array(host).tolist() == host.tolist()
    assert np.array_equal(kp.array(host.tolist(), dtype).numpy(), host)


def test_a_buffer_of_vectors(lib):
    rows = kp.array([[1, 2, 3, 4], [5, 6, 7, 8]], lib.types["float4"])
    assert (rows.shape, rows.numpy().shape) == ((2,), (2, 4))
    lib.second_w(rows, out := [0], threads=1)
    assert out == [8]


def test_a_struct_keeps_the_buffers_that_it_points_to(lib):
    head = None
    for value in (1, 20, 300):
        head = kp.array([{"value": value, "next": head}], lib.types["Node"])
    gc.collect()
    others = [kp.zeros(4, "int32") for _ in range(8)]
    lib.sum_list(head, others[0], threads=1)
    assert others[0].tolist()[0] == 321
    with pytest.raises(kp.ArgumentError, match=r"at \.next needs Node elements, got an int32"):
        kp.array([{"value": 1, "next": others[0]}], lib.types["Node"])


def test_a_strided_copy_of_its_own_elements_leaves_a_buffer_what_it_points_to(lib):
    node = lib.types["Node"]
    nodes = [{"value": 1, "next": kp.array([{"value": n, "next": None}], node)} for n in (20, 300)]
    heads = kp.array(nodes, node)
    heads.write(heads.numpy()[::-1])
    del nodes
    gc.collect()
    others = [kp.zeros(4, "int32") for _ in range(8)]
    lib.sum_list(heads, others[0], threads=1)
    assert others[0].tolist()[0] == 301


def test_a_pointer_to_pointers_takes_a_list_of_buffers(lib):
    rows = [kp.array([value], "float32") for value in (3, 4)]
    lib.gather(rows, out := [0, 0], 2, threads=1)
    assert out == [3, 4]
    assert all(isinstance(row, kp.Buffer) for row in rows)


def test_variables(lib):
    assert set(lib.globals) == {"coefficients", "counters::calls", "settings"}
    assert lib.globals["coefficients"].tolist() == [[1, 2], [3, 4]]
    lib.globals["settings"].write([{"c": 0, "d": 0.5}])
    lib.use_globals(out := [0], threads=1)
    assert (out, lib.globals["counters::calls"].tolist()) == ([3.5], [11])
    with pytest.raises(kp.NotFoundError, match="It has coefficients"):
        lib.globals["coefficient"]


def test_a_host_function_takes_and_returns_a_struct(lib):
    assert lib.flipped({"c": 1, "d": 2}, "slow") == {"c": 2, "d": -4}


def test_host_arrays_are_written_back_where_they_changed(basic):
    a, c = [0.1, 0.2, 0.3], [0.1, 0.1, 0.1]
    basic.vadd(a, (1, 1, 1), c, 2, threads=2)
    assert a == [0.1, 0.2, 0.3]
    assert c == [*(np.float32([0.1, 0.2]) + 1).tolist(), 0.1]


def test_an_array_that_is_given_twice_is_one_buffer(basic):
    x = np.arange(6, dtype="i")
    basic.add(x[2:5], array.array("i", [1, 1, 1]), out := np.zeros(3, "i"), 3, threads=3)
    basic["add<int>"](x, x, x, 6, threads=6)
    assert (out.tolist(), x.tolist()) == ([3, 4, 5], [0, 2, 4, 6, 8, 10])


@pytest.mark.parametrize(
    ("out", "cause"),
    [
        (np.zeros(3), "needs float32 elements, got a float64"),
        (np.zeros(6, "f")[::2], "strided"),
        (np.frombuffer(bytes(12), "f"), "read-only"),
        ((0, 0, 0), "read-only tuple"),
        ([0, "1", 0], "index 1"),
    ],
)
def test_a_host_array_that_does_not_fit_is_refused(basic, out, cause):
    with pytest.raises(kp.ArgumentError, match=f"^vadd.*argument 3.*{cause}"):
        basic.vadd([1, 2, 3], [1, 2, 3], out, 3, threads=3)
