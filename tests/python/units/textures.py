"""Images, and a kernel for each form of the texture and surface instructions, with operands.

A thread has 16 words of input: 4 coordinates; a level or two gradients of 4; and 4 offsets. Those
of a surface have its data where the level would be. It has 4 words of output.
"""

import functools
import itertools
from dataclasses import dataclass, field

import numpy as np
from support import KERNELS

import kernport as kp

from .operands import module, noise, uniform

WRAP, CLAMP, MIRROR, BORDER = range(4)
LAYERED, SURFACE, CUBEMAP, GATHER = 1, 2, 4, 8
# Each geometry's name in PTX, its extent, the flags of its array, and its number of coordinates.
GEOMETRIES = {
    "buffer": ("1d", (37, 0, 0), 0, 1),
    "pitched": ("2d", (13, 6, 0), 0, 2),
    "1d": ("1d", (21, 0, 0), 0, 1),
    "2d": ("2d", (13, 10, 0), 0, 2),
    "3d": ("3d", (9, 6, 5), 0, 3),
    "a1d": ("a1d", (11, 0, 3), LAYERED, 1),
    "a2d": ("a2d", (12, 9, 3), LAYERED, 2),
    "cube": ("cube", (8, 8, 6), CUBEMAP, 3),
    "acube": ("acube", (10, 10, 12), CUBEMAP | LAYERED, 3),
}
ARRAYS = list(GEOMETRIES)[2:]
PITCH = 256
SAMPLING = {
    "address_x": CLAMP, "address_y": CLAMP, "address_z": CLAMP, "linear": 0, "normalized": 0, "scaled": 0, "srgb": 0,
    "seamless": 0, "blend_levels": 0, "bias": 0.0, "min_level": 0.0, "max_level": 0.0, "border": 0.0,
}  # fmt: skip


@dataclass
class Case:
    code: str
    geometry: str
    dtype: str = "float32"
    channels: int = 4
    levels: int = 0
    sampling: dict = field(default_factory=dict)
    flags: int = 0

    @property
    def name(self):
        options = "".join(f" {key}={value}" for key, value in self.sampling.items())
        offset = " offset" if "%i12" in self.code else ""
        image = f"{self.geometry} {self.dtype}x{self.channels} levels={self.levels}"
        return f"{self.code.split()[0]}{offset} {image}{options}"


def texels(case):
    """More than any image needs."""
    if case.dtype.startswith("float"):
        return uniform("texels", 8192, -1, 3).astype(case.dtype)
    return noise("texels", 8192, case.dtype)


def vector(first, count):
    names = [f"%i{first + i}" for i in range(4 if count == 3 else count)]
    return "{" + ", ".join(names) + "}"


def place(geometry):
    _, _, flags, rank = GEOMETRIES[geometry]
    return f"[%handle, {vector(0, rank + (flags & LAYERED))}]"


def tex(geometry, mode="", result="f32", coordinate="f32", offset=False):
    name, _, _, rank = GEOMETRIES[geometry]
    outputs = {"f16": "{%h0, %h1, %h2, %h3}", "f16x2": "{%o0, %o1}"}.get(result, OUTPUTS)
    extra = {".level": ", %i4", ".grad": f", {vector(4, rank)}, {vector(8, rank)}"}.get(mode, "")
    extra += f", {vector(12, rank)}" if offset else ""
    count = 2 if result == "f16x2" else 4
    code = f"tex{mode}.{name}.v{count}.{result}.{coordinate} {outputs}, {place(geometry)}{extra};"
    return code + (PACK_HALVES if result == "f16" else "")


OUTPUTS = "{%o0, %o1, %o2, %o3}"
PACK_HALVES = " mov.b32 %o0, {%h0, %h1}; mov.b32 %o1, {%h2, %h3};"


def address(mode):
    return {"address_x": mode, "address_y": mode, "address_z": mode}


def result_of(dtype, scaled=0):
    return "f32" if scaled or dtype[0] == "f" else "u32" if dtype[0] == "u" else "s32"


def addressing_cases():
    for geometry, linear in itertools.product(list(GEOMETRIES)[1:], [0, 1]):
        for mode, normalized in itertools.product(range(4), [0, 1]):
            options = dict(address(mode), linear=linear, normalized=normalized, border=0.2)
            yield Case(tex(geometry), geometry, sampling=options)
            if "cube" not in geometry and (mode, normalized) in [(CLAMP, 0), (MIRROR, 1)]:
                yield Case(tex(geometry, offset=True), geometry, sampling=options)
        mixed = {"address_x": WRAP, "address_y": BORDER, "address_z": MIRROR, "normalized": 1}
        yield Case(tex(geometry), geometry, sampling=dict(mixed, linear=linear))
        if "cube" in geometry:
            options = {"linear": linear, "normalized": 1, "seamless": 1}
            yield Case(tex(geometry), geometry, sampling=options)
        elif geometry != "1d":
            options = dict(address(BORDER if linear else CLAMP), linear=linear, border=0.2)
            yield Case(tex(geometry, coordinate="s32"), geometry, sampling=options)


DTYPES = ["float32", "float16", "uint8", "int8", "uint16", "int16", "uint32", "int32"]


def format_cases():
    for dtype, channels in itertools.product(DTYPES, [1, 2, 4]):
        for scaled in [0, 1] if dtype in DTYPES[2:6] else [0]:
            result, options = result_of(dtype, scaled), {"scaled": scaled}
            fetch = tex("buffer", result=result, coordinate="s32")
            yield Case(fetch, "buffer", dtype, channels, sampling=options)
            options = dict(options, **address(BORDER), border=0.3)
            yield Case(tex("2d", result=result), "2d", dtype, channels, sampling=options)
            for geometry in ["1d", "2d", "3d"] if result == "f32" else []:
                yield Case(tex(geometry), geometry, dtype, channels, 0, dict(options, linear=1))
    for channels, linear in itertools.product([1, 2, 4], [0, 1]):
        options = dict(address(BORDER), scaled=1, srgb=1, linear=linear, border=0.2)
        yield Case(tex("2d"), "2d", "uint8", channels, sampling=options)
    for result, dtype, linear in itertools.product(["f16", "f16x2"], DTYPES[:3], [0, 1]):
        options = {"linear": linear, "scaled": int(dtype == "uint8")}
        yield Case(tex("2d", result=result), "2d", dtype, sampling=options)


def mipmap_cases():
    for geometry, linear, blend in itertools.product(ARRAYS, [0, 1], [0, 1]):
        options = {"linear": linear, "blend_levels": blend, "normalized": 1, "max_level": 9.0}
        for mode in [".level", ".grad"]:
            yield Case(tex(geometry, mode), geometry, levels=4, sampling=options)
    for mode, blend in itertools.product(["", ".base", ".level", ".grad"], [0, 1]):
        options = {
            "blend_levels": blend,
            "normalized": 1,
            "bias": 0.8,
            "min_level": 0.3,
            "max_level": 2.2,
        }
        yield Case(tex("2d", mode), "2d", levels=4, sampling=options)
        yield Case(tex("2d", mode, offset=True), "2d", sampling=dict(options, linear=1))
    for dtype in DTYPES[1:6]:
        options = {"linear": 1, "blend_levels": 1, "scaled": int(dtype[0] != "f"), "max_level": 9.0}
        yield Case(tex("2d", ".level"), "2d", dtype, levels=4, sampling=dict(options, normalized=1))


def gather_cases():
    for geometry, channel in itertools.product(["2d", "a2d", "cube", "acube"], "rgba"):
        dtype = {"r": "float32", "g": "int16", "b": "uint8", "a": "float16"}[channel]
        mode = {"r": CLAMP, "g": BORDER, "b": WRAP, "a": MIRROR}[channel]
        options = dict(address(mode), normalized=int(channel in "ba"))
        code = f"tld4.{channel}.{geometry}.v4.{result_of(dtype)}.f32 {OUTPUTS}, {place(geometry)}"
        for offset in ["", ", {%i12, %i13}"] if "2d" in geometry else [""]:
            flags = GATHER if geometry == "2d" else 0
            yield Case(f"{code}{offset};", geometry, dtype, 4, 0, options, flags)


AXES = ["width", "height", "depth"]


def query_cases():
    for geometry in GEOMETRIES:
        for query in AXES:
            levels = 3 if geometry in ARRAYS else 0
            yield Case(f"txq.{query}.b32 %o0, [%handle];", geometry, levels=levels)
        for query in AXES if geometry in ARRAYS else []:
            yield Case(f"txq.level.{query}.b32 %o0, [%handle], %i4;", geometry, levels=3)
        for query in AXES if geometry in ARRAYS else []:
            yield Case(f"suq.{query}.b32 %o0, [%handle];", geometry, flags=SURFACE)


def surface_cases():
    shapes = [
        (count, bits) for count in (1, 2, 4) for bits in (8, 16, 32, 64) if count * bits < 256
    ]
    for geometry, clamp in itertools.product(ARRAYS, ["trap", "clamp", "zero"]):
        name = "a2d" if "cube" in geometry else geometry
        for count, bits in shapes if geometry == "2d" else [(1, 32)]:
            form = f"{name}{f'.v{count}' if count > 1 else ''}.b{bits}.{clamp}"
            letter = {8: "h", 16: "h", 32: "o", 64: "d"}[bits]
            data = "{" + ", ".join(f"%{letter}{i}" for i in range(count)) + "}"
            after = {"h": PACK_HALVES, "d": " mov.b64 {%o0, %o1}, %d0; mov.b64 {%o2, %o3}, %d1;"}
            dtype = f"uint{min(count * bits, 32)}"
            image = {"dtype": dtype, "channels": max(1, count * bits // 32), "flags": SURFACE}
            load = f"suld.b.{form} {data}, {place(name)};{after.get(letter, '')}"
            yield Case(load, geometry, **image)
            # A negative layer clamps to the last, where its store would race with another.
            if clamp != "clamp" or name[0] != "a":
                yield Case(f"sust.b.{form} {place(name)}, {data};", geometry, **image)
    for geometry, clamp in [("1d", "trap"), ("2d", "zero"), ("3d", "clamp")]:
        for operation, types in REDUCTIONS.items():
            for form, type in ((key, type) for key in "bp" for type in types[key]):
                wide = type.endswith("64")
                code = f"sured.{form}.{operation}.{geometry}.{type}.{clamp} {place(geometry)}, "
                code += "%d0;" if wide else "%o0;"
                for dtype in ["uint32", "int32"] if form == "p" else ["uint32"]:
                    yield Case(code, geometry, dtype, 1 + wide, flags=SURFACE)
        for dtype, count in itertools.product(DTYPES, [1, 2, 4]):
            data = "{" + ", ".join(f"%o{i}" for i in range(count)) + "}"
            form = f"{geometry}{f'.v{count}' if count > 1 else ''}.b32.{clamp}"
            code = f"sust.p.{form} {place(geometry)}, {data};"
            yield Case(code, geometry, dtype, 2 if count == 1 else count, flags=SURFACE)


ORDERED = {"b": ["u32", "s32", "u64", "s64"], "p": ["b32", "b64"]}
LOGICAL = {"b": ["b32"], "p": ["b32"]}
REDUCTIONS = {"add": {"b": ["u32", "s32", "u64"], "p": ["b32"]}, "min": ORDERED, "max": ORDERED}
REDUCTIONS |= {"and": LOGICAL, "or": LOGICAL}

FAMILIES = {
    "addressing": addressing_cases, "formats": format_cases, "mipmaps": mipmap_cases, "gathers": gather_cases,
    "queries": query_cases, "surfaces": surface_cases,
}  # fmt: skip
THREADS = 256
EDGES = np.float32([0, -0.0, 0.5, 1, -1, 2, 0.25, 1e-40, -1e-9, 1e9, -1e9, np.inf, -np.inf, np.nan])


def texture_operands(case, count):
    _, extent, flags, rank = GEOMETRIES[case.geometry]
    data = np.zeros((count, 16), "float32")
    whole = data.view("int32")
    size = np.float32(extent[:rank])
    if flags & CUBEMAP:
        size, point = np.float32(extent[0] / 2), uniform("point", (count, 3), -1, 1)
    else:
        point = uniform("point", (count, rank), -0.2, 1.2)
        point[::4] = uniform("far", (count, rank), -3, 3)[::4]
        point = point if case.sampling.get("normalized") else point * size
    edges = EDGES[noise("edges", count * rank).reshape(count, rank) % len(EDGES)]
    point[1::8] = edges[1::8]
    first = flags & LAYERED
    data[:, first : first + rank] = point
    if case.code.split()[0].endswith(".s32"):
        whole[:, first : first + rank] = uniform("whole", (count, rank), -3, size + 3)
    if first:
        whole[:, 0] = noise("layer", count) % 5
    scale = 2.0 ** (noise("scale", count) % 6).reshape(count, 1) / 4
    for column in (4, 8):
        data[:, column : column + rank] = uniform(column, (count, rank), -1, 1) * scale / size
    if ".level" in case.code:
        data[:, 4] = uniform("level", count, -1, 4.5)
    if case.code.startswith("txq"):
        whole[:, 4] = np.arange(count) % 3
    whole[:, 12:] = (noise("offset", 4 * count, "int8") >> 4).reshape(count, 4)
    return data.view("uint32")


def surface_operands(case, count):
    _, extent, flags, rank = GEOMETRIES[case.geometry]
    size = np.array(extent[: 2 if flags & CUBEMAP else rank])
    if flags:
        size = np.array([extent[2], *size])
    margin = 0 if ".trap" in case.code else 2
    point = np.floor(uniform("point", (count, len(size)), -margin, size + margin)).astype("int32")
    data = noise("data", 16 * count, "uint32").reshape(count, 16)
    if ".p." in case.code and case.dtype[0] == "f":
        data[:, 4:8] = uniform("data", (count, 4), -3, 3).view("uint32")
    elif ".p." in case.code:
        data[:, 4:8] = data[:, 4:8].view("int32") >> (data[:, 8:12] % 32).view("int32")
    if case.code.startswith("sust"):
        # Threads that write to one place must write the same.
        owners = np.ravel_multi_index(point.clip(0, size - 1).T, size)
        data = data[owners % count]
    if ".b." in case.code:
        point[:, 1 if flags else 0] *= np.dtype(case.dtype).itemsize * case.channels
    data[:, : len(size)] = point.view("uint32")
    return data


def operands(case, count):
    return (surface_operands if case.code.startswith("su") else texture_operands)(case, count)


def kernel_text(index, code):
    loads = (f"ld.global.v4.b32 {vector(i, 4)}, [%in+{4 * i}];" for i in range(0, 16, 4))
    return f"""
.visible .entry form{index}(.param .u64 handle, .param .u64 in, .param .u64 out) {{
  .reg .b32 %i<16>, %o<4>, %t, %b; .reg .b16 %h<4>; .reg .b64 %d<2>, %handle, %in, %out;
  .reg .pred %p;
  ld.param.u64 %handle, [handle]; ld.param.u64 %in, [in]; ld.param.u64 %out, [out];
  mov.u32 %t, %tid.x; mov.u32 %b, %ctaid.x; mad.lo.u32 %t, %b, 32, %t;
  mad.wide.u32 %in, %t, 64, %in; mad.wide.u32 %out, %t, 16, %out;
  {" ".join(loads)}
  mov.b32 %o0, %i4; mov.b32 %o1, %i5; mov.b32 %o2, %i6; mov.b32 %o3, %i7;
  mov.b32 {{%h0, %h1}}, %i4; mov.b32 {{%h2, %h3}}, %i5;
  mov.b64 %d0, {{%i4, %i5}}; mov.b64 %d1, {{%i6, %i7}};
  {code}
  st.global.v4.b32 [%out], {OUTPUTS};
  ret;
}}"""


@functools.cache
def host_code():
    return kp.load(KERNELS / "texture_kinds.cu", target=kp.device().kind)


def answer(kernel, case, values, given):
    """What the threads read, or else the texels after they have written."""
    host, dtype = host_code(), np.dtype(case.dtype)
    _, extent, flags, _ = GEOMETRIES[case.geometry]
    memory = kp.array(values.view("int8").ravel())
    image = (memory, "iuf".index(dtype.kind), 8 * dtype.itemsize, case.channels)
    if case.geometry in ARRAYS:
        assert host.use_array(*image, *extent, flags | case.flags, case.levels) == 0
    else:
        assert host.use_memory(*image, *extent[:2], PITCH) == 0
    if case.code.startswith("su"):
        handle = host.make_surface()
    else:
        handle = host.make_texture(*(SAMPLING | case.sampling).values())
    output = np.zeros((len(given), 4), "uint32")
    kernel(np.uint64(handle), given, output, grid=len(given) // 32, block=32)
    if case.code.startswith(("sust", "sured")):
        assert host.read_back() == 0
        output = memory.numpy().view("uint32")
    assert host.destroy(handle, case.code.startswith("su")) == 0
    return output


@np.errstate(invalid="ignore")
def compared_threads(case, given):
    """A cubemap needs a direction, and a gradient an ordinary point and a single face."""
    flags = GEOMETRIES[case.geometry][2]
    values = given.view("float32")
    point = values[:, flags & LAYERED :][:, :3]
    kept = np.ones(len(given), bool)
    if flags & CUBEMAP:
        kept &= np.isfinite(point).all(1) & (abs(point) > 1e-30).any(1)
    if ".grad" in case.code:
        kept[1::8] = False
        for step in (values[:, 4:7], values[:, 8:11]) if flags & CUBEMAP else ():
            kept &= face_of(point + step) == face_of(point)
    return kept


def face_of(directions):
    return np.hstack([directions, -directions]).argmax(1)


def answers(family):
    """The name of each case, and its output on the device in use."""
    cases = list(FAMILIES[family]())
    codes = list(dict.fromkeys(case.code for case in cases))
    library = kp.load(data=module(kernel_text(*each) for each in enumerate(codes)))
    for case in cases:
        kernel = library[f"form{codes.index(case.code)}"]
        given = operands(case, THREADS)
        output = answer(kernel, case, texels(case), given)
        yield case.name, output[compared_threads(case, given)] if case.code[0] == "t" else output
