"""KERNPORT_CHECK: each route of a launch, each kind of pointer, and what counts as written."""

import pickle

import numpy as np
import pytest
from checked import KINDS, PUT, SOURCE, error_of, found, line_with, unwritten
from support import ints, python, write

import kernport as kp

PAST_THE_VIEW = ("out-of-bounds", "out", 2, 2)


@pytest.fixture(scope="module", autouse=True)
def _checking():
    with pytest.MonkeyPatch.context() as patch, kp.device("cpu"):
        patch.setenv("KERNPORT_CHECK", "1")
        yield


@pytest.fixture(scope="module")
def lib(_checking):
    return kp.load(SOURCE)


def in_graph(kernel, *arguments, **named):
    with kp.graph() as graph:
        kernel(*arguments, **named)
    graph.launch()


def in_graph_with_host_step(kernel, *arguments, **named):
    with kp.graph() as graph:
        graph.host(lambda: None)
        kernel(*arguments, **named)
    graph.launch()


ROUTES = {
    "packed": lambda put, x, i: put(x, i, threads=1),
    "named": lambda put, x, i: put(index=i, out=x, grid=(1, 1), block=1),
    "stream": lambda put, x, i: put(x, i, threads=1, stream=kp.Stream()),
    "bound": lambda put, x, i: put.bind(x, i, threads=1)(),
    "graph": lambda put, x, i: in_graph(put, x, i, threads=1),
    "host step": lambda put, x, i: in_graph_with_host_step(put, x, i, threads=1),
    "bound in a graph": lambda put, x, i: in_graph(put.bind(x, i, threads=1)),
    "tune": lambda put, x, i: put.tune(x, i, threads=1, blocks=[1])(),
    "pickled": lambda put, x, i: pickle.loads(pickle.dumps(put))(x, i, threads=1),
}


@pytest.mark.parametrize("route", ROUTES)
def test_each_route_keeps_a_kernel_in_its_view(lib, route):
    x = ints(0, 0, 0, 0)
    ROUTES[route](lib.put, x[1:3], 1)
    assert found(ROUTES[route], lib.put, x[1:3], 2) == PAST_THE_VIEW
    assert x.tolist() == [0, 0, 7, 0]


def test_the_error_has_its_findings_and_keeps_them_in_a_pickle(lib):
    error = error_of(lib.collide, [0], grid=1, block=2)
    assert isinstance(error, kp.DeviceError)
    assert not error.fatal
    copy = pickle.loads(pickle.dumps(error))
    assert (type(copy), str(copy), copy.findings) == (kp.CheckError, str(error), error.findings)
    (finding,) = error.findings
    place = {"file": str(SOURCE), "line": line_with("void collide"), "block": (0, 0, 0)}
    assert finding.items() >= {"kind": "race", "kernel": "collide", "what": "out", **place}.items()
    assert finding["other"].items() >= place.items()
    assert {finding["thread"], finding["other"]["thread"]} == {(0, 0, 0), (1, 0, 0)}
    assert "*out = threadIdx.x;" in str(error)


def test_host_arrays_and_empty_buffers_have_their_own_extents(lib):
    whole = np.zeros(4, "int32")
    assert found(lib.put, whole[1:3], 2, threads=1) == PAST_THE_VIEW
    assert found(lib.put, whole[1:3], -1, threads=1) == ("out-of-bounds", "out", -1, 2)
    assert not whole.any()
    assert found(lib.put, [0, 0], 2, threads=1) == PAST_THE_VIEW
    for nothing in kp.zeros(0, "int32"), []:
        assert found(lib.put, nothing, 0, threads=1) == ("out-of-bounds", "out", 0, 0)


def test_a_pointer_to_void_counts_its_buffers_elements(lib):
    assert found(lib.put_bytes, kp.zeros(2, "int16"), 2, threads=1) == PAST_THE_VIEW


def test_a_restricted_pointer_to_const_is_not_written(lib):
    assert found(lib.put_const, ints(0), threads=1)[:2] == ("const-write", "in")


def test_pointers_in_a_struct_have_their_paths(lib):
    x = kp.zeros(8, "float32")
    image = {"width": 1, "pixels": x[:3], "planes": [None, x[3:5]]}
    lib.shade(1, image, 2, 1, threads=1)
    assert found(lib.shade, 1, image, 3, 0, threads=1) == ("out-of-bounds", "image.pixels", 3, 3)
    bound = lib.shade.bind(1, image, 0, 2, threads=1)
    assert found(bound) == ("out-of-bounds", "image.planes[1]", 2, 2)


def test_a_raw_address_has_its_name_and_its_allocation(lib):
    x = ints(0, 0)
    assert found(lib.put, kp.Pointer(x.address), 2, threads=1) == PAST_THE_VIEW


def test_a_host_functions_kernels_stay_in_its_views(lib):
    x = ints(0, 0, 0)
    assert lib.number_all(x[:2], 2, "x", None) == 2
    assert found(lib.number_all, x[:2], 3, "x", None) == PAST_THE_VIEW


def test_the_build_keeps_what_an_optimiser_erases_and_a_comment_excuses(lib, capfd):
    assert found(lib.overrun_locally, [0], threads=1)[0] == "out-of-bounds"
    lib.excused([0], threads=2)
    assert capfd.readouterr().err == ""


def test_an_instance_and_a_reload_of_inline_source_are_check_builds(capfd):
    lib = kp.compile("template <class T>\n" + PUT.replace("int*", "T*"))
    lib.reload()
    error = error_of(lib["put<float>"], [0.0], 1, threads=1)
    assert (error.findings[0]["file"], error.findings[0]["line"]) == ("<source>", 2)
    assert "out[index] = 7;" in str(error)
    assert (error.omitted, capfd.readouterr().err) == ([], "")


def test_the_standard_kernels_are_checked(capfd):
    assert kp.std.take(ints(4, 5, 6), [2, 0]).tolist() == [6, 4]
    assert capfd.readouterr().err == ""
    error = error_of(kp.std.take, ints(4, 5, 6), kp.empty(2, "int64"))
    assert error.findings[0]["kind"] == "uninitialized"


def test_kinds_are_chosen_and_a_wrong_one_is_refused(lib, monkeypatch):
    monkeypatch.setenv("KERNPORT_CHECK", "sync,out-of-bounds")
    lib.collide([0], threads=2)
    assert found(lib.put, [0, 0], 2, threads=1) == PAST_THE_VIEW
    monkeypatch.setenv("KERNPORT_CHECK", "races")
    with pytest.raises(kp.ArgumentError, match=f'"races" is not .* {", ".join(KINDS)}'):
        lib.collide([0], threads=2)


def test_fills_writes_copies_and_kernels_mark_just_what_they_write(lib):
    x = kp.empty(12, "int32")
    assert unwritten(lib.branch_on, x) == list(range(12))
    x[1:2].fill(5)
    x[3:5].write([1, 2])
    x[6:8].view("int64").fill(2**40 + 1)
    lib.put(x, 10, threads=1)
    holes = [0, 2, 5, 8, 9, 11]
    assert unwritten(lib.branch_on, x) == holes
    (copy := kp.zeros(12, "int32")).write(x)
    assert unwritten(lib.branch_on, copy) == holes
    copy[1:].write(copy[:11])
    assert unwritten(lib.branch_on, copy) == [0, 1, 3, 6, 9, 10]
    box = kp.empty((3, 4), "int32")
    box.copy_box(x.reshape(3, 4), (2, 2), to=(1, 0), start=(0, 1))  # x's 1, 2, 5 and 6
    assert sorted(set(range(12)) - set(unwritten(lib.branch_on, box))) == [4, 9]


def test_memory_that_is_used_again_starts_unwritten(lib):
    for _ in range(3):
        with kp.zeros(2, "int32") as x:
            assert unwritten(lib.branch_on, x) == []
        with kp.empty(2, "int32") as x:
            x.tolist()
            assert unwritten(lib.branch_on, x) == [0, 1]


@pytest.mark.parametrize("share", [np.from_dlpack, lambda x: x.numpy(copy=False), "address"])
def test_what_others_can_write_counts_as_written(lib, share):
    x = kp.empty(2, "int32")
    shared = x.address if share == "address" else share(x)
    assert unwritten(lib.branch_on, x) == []
    x.write(kp.empty(2, "int32"))
    (copy := kp.empty(2, "int32")).write(x)
    assert unwritten(lib.branch_on, copy) == []
    del shared


@pytest.mark.parametrize("memory", ["pinned", "managed"])
def test_so_does_the_hosts_memory(lib, memory):
    assert unwritten(lib.branch_on, kp.empty(2, "int32", memory=memory)) == []


def test_so_does_what_host_code_or_an_unchecked_kernel_was_given(lib, monkeypatch):
    x = kp.empty(4, "int32")
    lib.fill_on_host(x[0:1])
    lib.fill_on_host(kp.Host(x[1:2]))
    with monkeypatch.context() as patch:
        patch.delenv("KERNPORT_CHECK")
        lib.put(x[2:3], 0, threads=1)
    assert unwritten(lib.branch_on, x) == [3]


def test_so_does_what_a_kernel_wrote_to_a_surface(lib):
    plane = kp.Texture(kp.empty((1, 1), "float32"))
    lib.paint(plane, threads=1)
    assert unwritten(lib.branch_on, plane.read().view("int32")) == []


def test_a_source_that_has_changed_is_not_quoted(tmp_path):
    source = write(tmp_path / "put.cu", PUT)
    put = kp.load(source).put
    write(source, "// kernport: allow\n")
    assert "has changed" in str(error_of(put, [0], 1, threads=1))


def test_a_gpu_is_not_checked_and_says_so():
    if not any(device.kind == "cuda" for device in kp.devices()):
        pytest.skip("needs a GPU")
    script = f"kp.compile({PUT!r}).put(x := [0, 0], 1, threads=2)\nprint(x)"
    result = python(script, KERNPORT_DEVICE="cuda")
    assert result.stdout == "[0, 7]\n"
    assert result.stderr.count("launches on cuda:0 are not checked") == 1
