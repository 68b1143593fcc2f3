"""Libraries and kernels by content, and buffers by value."""

import copy
import json
import pickle

import numpy as np
import pytest
from support import KERNELS, ROOT, answer, answer_source, gpu_architecture, ints, python, write

import kernport as kp

STORED = ROOT / "tests/abi/v1/pickles.json"
PTX = """.version 7.0 .target sm_75 .address_size 64
.visible .entry store(.param .u64 out, .param .s32 value) {
  .reg .u64 %p; .reg .s32 %v; ld.param.u64 %p, [out]; ld.param.s32 %v, [value]; st.global.s32 [%p], %v; ret;
}"""


def in_a_bare_process(folder, value, script):
    """Run a script on `value` where there is no compiler and no cache."""
    file = write(folder / "value.pickle", pickle.dumps(value))
    start = f"import pickle\nvalue = pickle.loads(open({str(file)!r}, 'rb').read())\n"
    return python(start + script, PATH="", CUDA_HOME="", KERNPORT_CACHE_DIR="/proc/none").stdout


def set_offset(library):
    library.globals["offset"].write([40])


def test_a_worker_needs_no_source_and_no_compiler(tmp_path, cache):
    template = "template <int N> __global__ void f(int* out) { *out = N; }"
    source = write(tmp_path / "a.cu", answer_source(7, template))
    lib = kp.load(source)
    instance = lib["f<1 + 2>"]
    source.unlink()
    script = """
lib, instance, out = value
for kernel in (lib.answer, instance):
    kernel(out, threads=1)
    print(out.tolist())"""
    assert in_a_bare_process(tmp_path, (lib, instance, ints(0)), script) == "[7]\n[3]\n"


def test_kernels_that_are_pickled_together_share_their_library():
    lib = kp.load(
        KERNELS / "plugin.cu", defines={"VERSION": 1, "NUMBER": "int"}, on_load=set_offset
    )
    lib.answer(out := ints(0, 0), 0, threads=1)
    other, kernel, slow = pickle.loads(pickle.dumps((lib, lib.answer, lib.slow_answer)))
    kernel(out, 2, threads=1)
    assert (out.tolist(), other.globals["calls"].tolist()) == ([1, 42], [1])
    other.globals["offset"].write([5])
    slow(out, 0, threads=1)
    assert (out.tolist()[0], lib.globals["offset"].tolist()) == (105, [40])


def test_images_and_inline_source_keep_their_types(cache):
    image = kp.load(data=PTX)
    declared = image["store(int* out, int value)"]
    text = "struct P { int a; }; __global__ void answer(int* out, P p) { *out = p.a; }"
    inline = kp.compile(text, target="cuda", arch=gpu_architecture())
    store, other = pickle.loads(pickle.dumps((declared, inline)))
    assert store.signature == "store(int* out, int32_t value)"
    assert other.types["P"] is inline.types["P"]
    store(out := ints(0, 0), 4, threads=1)
    assert out.tolist() == [4, 0]
    if kp.device().kind == "cuda":
        other.answer(out[1:], {"a": 5}, threads=1)
        assert out.tolist() == [4, 5]


@pytest.mark.parametrize(
    "duplicate", [copy.copy, copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))]
)
@pytest.mark.parametrize("shape", [(), (0, 2), (2, 3)])
def test_a_buffer_goes_by_value(duplicate, shape):
    host = np.random.default_rng(0).random(shape).astype("float16")
    original = kp.empty(shape, "float16", memory="pinned")
    original.write(host.tobytes())
    twin = duplicate(original)
    original.fill(9)
    np.testing.assert_array_equal(twin.numpy(), host, strict=True)
    assert twin.memory == "pinned"


def test_a_buffer_of_structs_needs_no_library(tmp_path):
    lib = kp.load(KERNELS / "typed.cu")
    steps = kp.array([{"tag": 1, "by": 2.5, "mode": "multiply"}], lib.types["shapes::Step"])
    printed = in_a_bare_process(tmp_path, steps, "print(value.dtype, value.tolist())")
    assert printed == "shapes::Step [{'tag': 1, 'by': 2.5, 'mode': 'multiply'}]\n"
    assert pickle.loads(pickle.dumps(steps)).dtype is steps.dtype


def test_what_would_mean_nothing_elsewhere_is_refused(runtime, basic):
    with pytest.raises(kp.ArgumentError, match="has a pointer in it"):
        pickle.dumps(kp.zeros(1, runtime.types["Pair"]))
    with pytest.raises(TypeError, match="cannot be copied or pickled"):
        pickle.dumps(basic.nothing.bind(threads=1))
    closed = pickle.loads(pickle.dumps(basic))
    assert answer(closed, "anonymous") == 4
    closed.close()
    with pytest.raises(kp.LibraryError, match="closed"):
        pickle.dumps(closed)


def test_damage_is_found(basic):
    data = bytearray(pickle.dumps(basic))
    data[len(data) // 2] ^= 1
    with pytest.raises(kp.LibraryError, match="cut short, or damaged"):
        pickle.loads(data)


def test_pickles_of_version_1_open():
    kernel, steps = pickle.loads(bytes.fromhex(json.loads(STORED.read_text())["python"]))
    assert kernel.signature == "store(int* out, int32_t value)"
    assert steps.tolist() == [{"tag": 1, "by": 2.5, "mode": "multiply"}]
    kernel(out := ints(0), 4, threads=1)
    assert out.tolist() == [4]
