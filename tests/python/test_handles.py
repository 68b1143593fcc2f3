"""Every function of kernport.h, with each of its handles wrong and each of its pointers null."""

import ctypes
import re
import struct

import pytest
from support import BUILD, ROOT, ints

import kernport as kp

LOADER = ctypes.CDLL(str(BUILD / "lib/libkernport.so"))
LOADER.kp_last_error.restype = ctypes.c_char_p
HEADER = re.sub(r"/\*.*?\*/", "", (ROOT / "abi/kernport.h").read_text(), flags=re.S)
KINDS = re.findall(r"typedef uint64_t (kp_\w+);", HEADER)
FUNCTIONS = {
    name: re.findall(r"\s*([^,(]+?) ?(?:\(\*)?(\w+)(?:\)\(.*?\))?(?:,|$)", parameters)
    for name, parameters in re.findall(r"^kp_status (kp_\w+)\((.*?)\);", HEADER, re.S | re.M)
    if parameters != "void"
}
SIZES = {"kp_launch_options": 160, "kp_memory_usage": 64, "kp_texture_options": 48, "kp_tuning": 32}
# Here the header gives 0 a meaning.
OPTIONAL = {
    *("kp_stream_select stream", "kp_event_record stream", "kp_library_reload replacement"),
    *("kp_buffer_from_dlpack stream", "kp_buffer_to_dlpack stream"),
    *("kp_bound_launch stream", "kp_graph_launch stream", "kp_stream_keep_dlpack stream"),
}


def call(function, *arguments):
    status = LOADER[function](*(ctypes.c_uint64(a) if isinstance(a, int) else a for a in arguments))
    return status, LOADER.kp_last_error().decode()


def make_handles(library):
    """Return a new object of each kind."""
    out, line = ints(0), kp.array([1.0], "float32")
    with kp.graph() as graph:
        out.fill(1)
    kernel = library["add_two"]
    return {
        "kp_device": kp.device(),
        "kp_stream": kp.Stream(),
        "kp_event": kp.Event().record(),
        "kp_buffer": line,
        "kp_texture": kp.Texture(line),
        "kp_library": kernel._origin[0],
        "kp_kernel": kernel._form,
        "kp_bound": kernel.bind(1, 2, out, threads=1)._owner,
        "kp_graph": graph,
    }


@pytest.fixture
def live(basic):
    return make_handles(kp.load(basic.info["path"]))


@pytest.fixture(scope="module")
def stale(basic):
    objects = make_handles(kp.load(basic.info["path"]))
    handles = {kind: each._handle for kind, each in objects.items()}
    for kind, each in objects.items():
        if kind != "kp_device":
            each._release()
    # A device is never released, so this is one of another generation.
    return handles | {"kp_device": handles["kp_device"] + (1 << 28)}


def plain_argument(spelling, live):
    if spelling in KINDS:
        return live[spelling]._handle
    if spelling == "const char*":
        return b"name"
    if spelling.endswith("*"):
        size = SIZES.get(spelling.removeprefix("const ").removesuffix("*"), 0)
        return ctypes.create_string_buffer(struct.pack("Q", size), 512)
    return 0


def test_the_header_has_been_read():
    assert len(KINDS) == 9
    assert len(FUNCTIONS) == HEADER.count("\nkp_status kp_") - 1
    assert FUNCTIONS["kp_graph_add_host_step"][2:] == [("int32_t", "function"), ("void*", "data")]


@pytest.mark.parametrize(
    ("function", "index"),
    [(f, i) for f, all_ in FUNCTIONS.items() for i, (kind, _) in enumerate(all_) if kind in KINDS],
)
def test_a_wrong_handle_is_refused(function, index, live, stale):
    kind, name = FUNCTIONS[function][index]
    wrong = [
        (stale[kind], "released|freed|unknown device"),
        (2**64 - 1, "not a handle"),
        (id(live), "not a handle"),
        *((live[other]._handle, "got an? .*handle$") for other in KINDS if other != kind),
        *[(0, "null handle")] * (f"{function} {name}" not in OPTIONAL),
    ]
    for handle, cause in wrong:
        arguments = [plain_argument(spelling, live) for spelling, _ in FUNCTIONS[function]]
        arguments[index] = handle
        if function == "kp_buffer_from_dlpack":
            arguments[0] = ctypes.c_void_p()
            call("kp_buffer_to_dlpack", live["kp_buffer"]._handle, 0, 0, ctypes.byref(arguments[0]))
        status, message = call(function, *arguments)
        assert (status, re.search(cause, message) and cause) == (1, cause), message


@pytest.mark.parametrize(
    ("function", "index"),
    [(f, i) for f, all_ in FUNCTIONS.items() for i, (kind, _) in enumerate(all_) if "*" in kind],
)
def test_a_null_pointer_is_refused_or_not_needed(function, index, live):
    arguments = [plain_argument(spelling, live) for spelling, _ in FUNCTIONS[function]]
    arguments[index] = None
    if function.startswith("kp_stream_select"):
        arguments[0] = 0
    status, message = call(function, *arguments)
    spelling, name = FUNCTIONS[function][index]
    optional = spelling.startswith(("const", "void")) or name == "previous"
    assert status != 0 or optional
    assert status == 0 or message


@pytest.mark.parametrize("function", ["kp_kernel_launch_packed", "kp_kernel_try_launch_packed"])
@pytest.mark.parametrize("field", ["kp_kernel", "kp_stream", "kp_buffer"])
def test_a_wrong_handle_in_a_packet_is_refused(function, field, live, stale):
    out = ints(0)
    for handle in (stale[field], live["kp_event"]._handle, 2**64 - 1):
        own = {"kp_kernel": live["kp_kernel"]._handle, "kp_stream": 0, "kp_buffer": out._handle}
        kernel, stream, buffer = (own | {field: handle}).values()
        packet = struct.pack("10Q", kernel, 3, 0, 1, stream, 1, 0, 1, 2, buffer)
        status = call(function, packet)[0]
        assert status == 1 or (status == 10 and call("kp_kernel_launch_packed", packet)[0] == 1)
    assert out.tolist() == [0]
