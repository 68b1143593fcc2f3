"""PTX, cubins, fatbins and plain libraries. Reading them needs no GPU."""

import ctypes
import json
import random
import struct
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support import (
    KERNELS,
    answer,
    answer_source,
    gpu_architecture,
    ints,
    kernport,
    python,
    run,
    write,
)

import kernport as kp

ARCH = gpu_architecture()
RECIPES = {
    "a.ptx": "--ptx",
    "a.cubin": f"-cubin -arch={ARCH}",
    "debug.cubin": f"-cubin -G -arch={ARCH}",
    "a.fatbin": f"-fatbin -arch={ARCH}",
    "lz4.fatbin": f"-fatbin -arch={ARCH} -Xfatbin=-compress-all --compress-mode=speed",
    "plain.so": "-shared -Xcompiler -fPIC",
}
VADD = "vadd(const float* a, const float* b, float* c, int n)"
PAIR = struct.pack("id", 3, 0.5)
BY_HAND = """/* .entry fake(.param .u32 x) { */ .version 7.0 .target sm_75 .address_size 64
.extern .func helper(.param .b32 x);
.visible .entry store(.param .u64 .ptr.global.align 4 out, .param .s32 value) {
  .reg .u64 %p; .reg .s32 %v; // }
  ld.param.u64 %p, [out]; ld.param.s32 %v, [value]; st.global.s32 [%p], %v; ret;
}"""
each_format = pytest.mark.parametrize("name", RECIPES)


def runnable(*names):
    """Only a GPU runs a cubin."""
    marks = {name: [pytest.mark.cuda] if name.endswith(".cubin") else [] for name in names}
    return pytest.mark.parametrize(
        "name", [pytest.param(name, marks=marks[name]) for name in names]
    )


@pytest.fixture(scope="module")
def images(tmp_path_factory):
    folder = tmp_path_factory.mktemp("images")

    def build(name):
        run("nvcc", *RECIPES[name].split(), KERNELS / "images.cu", "-o", folder / name)

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(build, RECIPES))
    return folder


def parameters(library, name, key):
    (kernel,) = (each for each in library.info["kernels"] if each["name"] == name)
    return [parameter[key] for parameter in kernel["parameters"]]


def floats(*values):
    return kp.array(values, "float32")


@each_format
def test_names_sizes_and_mangled_types_are_listed(images, name):
    lib = kp.load(images / name)
    assert set(lib.kernels) == {
        *("vadd", "mix", "unused", "wide", "shapes"),
        *("ns::polynomial", "scale<int>", "scale<double>"),
    }
    assert set(lib.globals) == {"coeffs", "gain", "launches", "managed"}
    assert parameters(lib, "mix", "size") == [8, 4, 8, 8, 2, 16]
    assert parameters(lib, "wide", "size") == [4, 8000, 8]
    assert parameters(lib, "ns::polynomial", "type") == ["const float32*", "float32*", "uint32"]
    assert parameters(lib, "shapes", "type")[:3] == ["const float32[3]*", "float4", "const Pair*"]
    assert lib.info["targets"] == (["cuda"] if name.endswith(".cubin") else ["cuda", "cpu"])
    assert kp.load(data=(images / name).read_bytes()).info["kernels"] == lib.info["kernels"]


@pytest.mark.parametrize(
    ("name", "kinds"),
    [
        ("a.cubin", ["unknown"] * 6),
        ("a.ptx", ["integer", "float", "float", "integer", "integer", "unknown"]),
        ("a.fatbin", ["integer", "float", "float", "integer", "integer", "unknown"]),
        ("debug.cubin", ["pointer", "float", "float", "int", "int", "struct"]),
    ],
)
def test_a_c_kernel_has_the_types_that_its_image_tells(images, name, kinds):
    assert parameters(kp.load(images / name), "mix", "kind") == kinds


def test_debug_information_gives_names_around_a_parameter_that_it_loses(images):
    lib = kp.load(images / "debug.cubin")
    assert lib.vadd.signature == VADD
    assert parameters(lib, "unused", "name")[1:] == ["out", "sign"]
    assert lib.types["Pair"].numpy() == np.dtype([("count", "i4"), ("weight", "f8")], align=True)
    assert lib.info["globals"]["coeffs"] == "float[4]"


@pytest.mark.parametrize(
    ("text", "types"),
    [
        (
            "float const *__restrict__ a, void*, float c[], unsigned n",
            "const float32*,void*,float32*,uint32",
        ),
        (
            "double** a, uint8_t b[][4], cudaTextureObject_t t, std::int32_t",
            "float64**,uint8[4]*,texture,int32",
        ),
        (
            "unsigned long long a, long int, cuFloatComplex, __half2",
            "uint64,int64,complex64,__half2",
        ),
    ],
)
def test_a_signature_is_read_as_cpp(images, text, types):
    lib = kp.load(images / "a.cubin", signatures=f'extern "C" __global__ void vadd ({text});')
    assert parameters(lib, "vadd", "type") == types.split(",")


@pytest.mark.parametrize(
    ("signature", "error", "cause"),
    [
        ("vadd(float*, float*, float*)", kp.ArgumentError, "it has 4 parameters, not 3"),
        ("vadd(float*, float*, float*, long)", kp.ArgumentError, "parameter 4 is <32-bit integer>"),
        ("vadd(float*, float*, float*, float)", kp.ArgumentError, "integer>, not float"),
        ("scale<int>(float*, int)", kp.ArgumentError, r"parameter 1 is int\*, not float\*"),
        ("ns::polynomial(float*, float*, unsigned)", kp.ArgumentError, "is const float"),
        ("float coeffs[5]", kp.ArgumentError, "it is <16 bytes>"),
        ("vadd(float&, 7)", kp.ArgumentError, "cannot read the signature"),
        ("vadd", kp.ArgumentError, "cannot read the signature"),
        ("vad(int)", kp.NotFoundError, "no kernel named vad"),
    ],
)
def test_a_signature_that_the_image_contradicts_is_refused(images, signature, error, cause):
    with pytest.raises(error, match=cause):
        kp.load(images / "a.ptx", signatures=signature)


def test_options_belong_to_their_kind_of_file(images):
    with pytest.raises(kp.ArgumentError, match="for source files"):
        kp.load(images / "a.ptx", defines={"N": 1})
    with pytest.raises(kp.ArgumentError, match="for code images"):
        kp.load(KERNELS / "basic.cu", signatures=VADD)
    with pytest.raises(kp.ArgumentError, match="Give that as `data`"):
        kp.load(BY_HAND)
    with pytest.raises(kp.ArgumentError, match="either a path or data"):
        kp.load()


def test_hand_written_ptx_is_read():
    assert [k["signature"] for k in kp.load(data=BY_HAND).info["kernels"]] == [
        "store(void*, int32_t)"
    ]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "it is empty"),
        (b"junk", "not a shared library, PTX"),
        (b"junk .version", "not PTX"),
        (b".version 7.0", "no .target"),
        (BY_HAND[:-1].encode(), "truncated"),
    ],
)
def test_junk_is_refused(tmp_path, data, cause):
    for given in (data, write(tmp_path / "junk.ptx", data)):
        with pytest.raises(kp.LibraryError, match=cause):
            kp.load(given)


@pytest.mark.parametrize("name", ["a.cubin", "a.fatbin", "plain.so"])
def test_every_truncation_is_refused(images, name):
    whole = (images / name).read_bytes()
    for size in [5, *range(20, len(whole), len(whole) // 17), len(whole) - 1]:
        with pytest.raises(kp.LibraryError, match="truncated"):
            kp.load(whole[:size])


@pytest.mark.parametrize("name", ["a.ptx", "debug.cubin", "lz4.fatbin"])
def test_a_damaged_image_is_listed_or_refused(images, name):
    chance, refusals = random.Random(name), []
    for _ in range(60):
        data = bytearray((images / name).read_bytes())
        for _ in range(40):
            data[chance.randrange(len(data))] = chance.randrange(256)
        try:
            assert "kernels" in kp.load(data).info
        except kp.LibraryError as error:
            refusals.append(str(error))
    assert all(text.startswith("cannot load <data>: ") for text in refusals)


def test_inspect_prints_an_image(images):
    assert (
        f"void {VADD};  // cuda"
        in kernport("inspect", images / "a.ptx", "--signature", VADD).stdout
    )
    info = json.loads(kernport("inspect", images / "a.fatbin", "--json").stdout)
    assert info["architectures"] == [ARCH, ARCH.replace("sm", "compute")]


def test_the_cpu_says_that_it_cannot_run_a_cubin(images):
    script = f"kp.load({str(images / 'a.cubin')!r})['scale<int>']([1], 2)"
    errors = python(script, check=False, KERNPORT_DEVICE="cpu").stderr
    assert "LaunchError: scale<int>(int*, int) cannot run on the CPU" in errors
    assert "no PTX. Build it with -arch=compute_80" in errors


@pytest.mark.cpu
def test_an_unknown_instruction_leaves_the_other_kernels_of_its_image():
    kernel = BY_HAND[BY_HAND.index(".visible") :]
    lib = kp.load(data=BY_HAND + kernel.replace("store", "odd").replace("ret;", "nonsense.x;"))
    lib.store(out := ints(0), -4)
    assert out.tolist() == [-4]
    assert [each["devices"] for each in lib.info["kernels"] if each["name"] == "odd"] == [["cuda"]]
    with pytest.raises(kp.LaunchError, match=r"odd.* cannot run on the CPU: .*nonsense\.x"):
        lib.odd(out, 1)


@pytest.mark.cpu
def test_the_cpu_takes_the_ptx_that_is_nearest_its_own(tmp_path):
    codes = [f"-gencode=arch=compute_{n},code=compute_{n}" for n in (75, 90)]
    source = write(tmp_path / "a.cu", answer_source("__CUDA_ARCH__"))
    run("nvcc", "-fatbin", *reversed(codes), source, "-o", tmp_path / "a.fatbin")
    assert answer(kp.load(tmp_path / "a.fatbin")) == 750


@runnable(*RECIPES)
def test_kernels_and_variables_work(images, name):
    lib = kp.load(images / name, signatures=["float coeffs[4]", "float gain", "int launches"])
    lib.globals["coeffs"].write([1, 10, 0, 0])
    assert lib.globals["gain"].tolist() == [2]
    assert lib.globals["managed"].tobytes() == struct.pack("f", 5)
    y = [0.0] * 3
    lib["ns::polynomial"]([1, 2, 3], y, 3)
    assert y == [2 * (1 + 10 * x) + 5 for x in (1, 2, 3)]
    assert lib.globals["launches"].tolist() == [1]
    x = ints(1, 2)
    lib.scale(x, -3)
    assert x.tolist() == [-3, -6]
    with pytest.raises(kp.LaunchError, match="__launch_bounds__"):
        lib["ns::polynomial"](y, y, 3, grid=1, block=65)
    with pytest.raises(kp.ArgumentError, match="needs float32 elements"):
        lib["ns::polynomial"](x, x, 2)


@runnable(*RECIPES)
def test_a_signature_gives_every_check(images, name):
    lib = kp.load((images / name).read_bytes())
    vadd, c = lib[VADD], [0, 0]
    for arguments, cause in [
        ((c, c, c), "takes 4"),
        ((ints(1), c, c, 2), "float32"),
        ((c, c, c, 2.5), "int32"),
    ]:
        with pytest.raises(kp.ArgumentError, match=cause):
            vadd(*arguments, threads=2)
    with pytest.raises(kp.NotFoundError, match="Did you mean vadd"):
        lib["vad"]
    vadd([1, 2], [10, 20], c, n=2)
    assert c == [11, 22]
    lib.close()
    with pytest.raises(kp.LibraryError, match="closed"):
        vadd(c, c, c, 2)


@runnable("a.ptx", "a.cubin", "plain.so")
def test_typed_values_need_no_signature(images, name):
    lib, out = kp.load(images / name), np.zeros(1)
    values = np.float32(0.5), ctypes.c_double(0.25), kp.Scalar(-(2**40), "int64"), np.int16(-7)
    lib.mix(out, *values, PAIR, threads=1)
    assert out[0] == 0.5 + 0.25 - 2**40 - 7 + 3 * 0.5
    last = ints(0)
    lib.wide(np.int32(1999), np.arange(2000, dtype="i4").tobytes(), last)
    assert last.tolist() == [1999]
    pairs = kp.frombytes(PAIR * 2, "uint8")
    lib.shapes([[0, 0, 0], [0, 0, 100]], (0, 0, 0, 20), pairs, total := [0], threads=1)
    assert total == [123]


@pytest.mark.parametrize(
    ("name", "last"),
    [
        *(
            pytest.param("a.cubin", value, marks=pytest.mark.cuda)
            for value in (2, 2.0, np.int64(2), None)
        ),
        *(("a.ptx", value) for value in (-1, 2**31, 2.0, np.float32(2), np.int8(2))),
    ],
)
def test_nothing_is_guessed(images, name, last):
    lib, a, c = kp.load(images / name), floats(1, 2), floats(0, 0)
    for arguments in [(a, a, c, last), (a.address, a, c, np.int32(2)), ([1, 2], a, c, np.int32(2))]:
        with pytest.raises(kp.ArgumentError, match="signatures option, or pass a typed scalar"):
            lib.vadd(*arguments, threads=2)
    assert c.tolist() == [0, 0]
    lib.vadd(a, a, c, 2 if name == "a.ptx" else np.int32(2), threads=2)
    assert c.tolist() == [2, 4]


def test_a_variable_of_unknown_sign_is_read_only_where_that_does_not_matter(images):
    launches = kp.load(images / "a.ptx").globals["launches"]
    launches.write([7])
    assert launches.tolist() == [7]
    launches.write(struct.pack("i", -1))
    with pytest.raises(kp.ArgumentError, match="is signed"):
        launches.tolist()


def test_an_image_s_kernel_is_bound_and_recorded(images):
    x = ints(1, 2)
    bound = kp.load(images / "a.fatbin")["scale<int>"].bind(x, 2)
    with kp.graph() as graph:
        bound()
    graph.launch()
    bound()
    assert x.tolist() == [4, 8]


@pytest.mark.cuda
def test_code_that_the_driver_refuses_is_an_error_and_the_next_call_works(tmp_path):
    other = "sm_75" if ARCH != "sm_75" else "sm_90"
    source = write(tmp_path / "a.cu", 'extern "C" __global__ void store(int*, int) {}')
    run("nvcc", "-cubin", f"-arch={other}", source, "-o", tmp_path / "a.cubin")
    good = BY_HAND.replace(".extern .func helper(.param .b32 x);", "")
    out = ints(0)
    for data, cause in [
        ((tmp_path / "a.cubin").read_bytes(), f"built for {other}.*--arch {ARCH}"),
        (good.replace("7.0 .target sm_75", "9.0 .target sm_121"), f"compute_121.*--arch {ARCH}"),
        (good.replace("7.0", "99.0"), "for a later driver"),
        (good.replace("ret;", "nonsense;"), "nonsense"),
    ]:
        with pytest.raises(kp.LibraryError, match=f"(?s){cause}"):
            kp.load(data=data).store(out, np.int32(1))
    kp.load(data=good).store(out, -4)
    assert out.tolist() == [-4]
