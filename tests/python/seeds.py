"""Sound inputs for each of the readers in tests/fuzz. As a script, it writes them to a folder."""

import struct
import sys
from pathlib import Path

from support import BUILD, KERNELS, run, write

SOURCE = """
namespace geometry {
enum class Mode : short { fast, slow = -2 };
struct Body { float3 at; Mode mode; Body* next; union { int i; float f; } u; double m[2][2]; };
template <class T> __global__ void scale(T* x, T by) { *x *= by; }
template __global__ void scale(float*, float);
}
__constant__ float gains[4];
extern "C" __global__ void __launch_bounds__(64) move(geometry::Body* all, geometry::Body one) {
  all->at.x = gains[one.u.i] + one.at.y;
}"""
TEXTS = [
    "dconst float* __restrict__ rows[4]",
    "fvoid ns::scale<float, 4>(const float (*)[3], unsigned long long n, float4 v, Pair const*)",
    'm# 12 "a \\"b\\".cu" 1 3',
    "o-I\ninclude\n-DX(a,b)=1\n-Xcompiler\n-O2,-g\n-arch=sm_90a\n-lcublas\n-Xptxas=-v\n--use_fast_math",
    "eIn file included from unit.cu:2:\na.cu: In instantiation of 'void f()':\n"
    "a.cu:9:3:   required from here\na.cu:3:5: error: no\na.cu(4): error: bad\n",
    "cvoid f() { k<<<1, 2>>>(unclosed",
    "cextern __shared__ float s[];\nvoid f(int* p) { k<int><<<1, dim3(2, 3), 0>>>(p, R\"(>>>)\", '\\''); }\n"
    'struct A { __noinline__ int g() const { asm volatile("mov" ::: "memory"); return 1; } };\n',
]


def descriptor():
    """Lay out a module whose one kernel takes a pointer to a struct, and the struct."""
    memory = bytearray(40)

    def put(data):
        memory.extend(data + bytes(8 - len(data) % 8))
        return 0xA5 << 56 | len(memory) - len(data) // 8 * 8 - 8

    def a_type(kind, size, element=0, name=0, members=0):
        return put(struct.pack("IIQQQQQQ", kind, 0, size, element, name, members, 2, 0))

    name, real = put(b"name"), a_type(4, 4)
    fields = struct.pack("6Q", name, real, 0, put(b"v"), a_type(10, 12, real), 4)
    body = a_type(11, 16, 0, name, put(fields))
    parameters = put(struct.pack("6Q", name, 0, a_type(5, 8, body), 0, name, body))
    function = struct.pack("QQIII6QI3Q", name, parameters, 2, 0, 0, 0, name, 0, name, *[0] * 6)
    types = put(struct.pack("2Q", body, 0))
    memory[:40] = struct.pack("II4Q", 1, 1, put(function), name, name, types)
    return bytes(memory)


def values():
    def real(name):
        return struct.pack("<BBd", 5, name, 1.5)

    vector = bytes([11, 1, 3]) + real(0) * 3
    body = bytes([12, 0, 3]) + real(0) + vector + bytes([9, 2, 4])
    integers = [struct.pack("<BBBq", index, 2, 0, 100) for index in range(1, 15)]
    return [*integers, b"\x0f" + vector, b"\x11" + body, b"\x12\x0b\0\2" + body * 2]


def libraries(folder):
    text = "#include <kernport/kernport_module.h>\nconst kp_module* kernport_module(void) { return 0; }"
    small = "-shared -fPIC -nostdlib -s -Wl,-z,noseparate-code,-z,norelro,-rpath=$ORIGIN/lib,--no-as-needed"
    source = write(folder / "a.c", text)
    run("gcc", *small.split(), "-I", BUILD / "include", source, "-lm", "-o", folder / "a.so")
    return [(folder / "a.so").read_bytes()]


def images(source):
    ways = ["--ptx", "-cubin", "-cubin -G", "-fatbin", "-fatbin -Xfatbin=-compress-all"]
    for way in ways:
        run("nvcc", *way.split(), source, "-o", source.with_suffix(".out"))
        yield source.with_suffix(".out").read_bytes()


def cache_files(folder):
    source = write(
        folder / "small.cu", "struct P { int a; };\n__global__ void f(P* p) { p->a = 1; }"
    )
    flags = ["--device", "cpu", "--target", "cuda", "--arch", "sm_90", "-"]
    script = f'"$0" cache build {" ".join(flags)} <"$1"'
    built = run(
        "sh", "-c", script, BUILD / "bin/kernport", source, KERNPORT_CACHE_DIR=folder / "cache"
    )
    image = Path(built.stdout.strip())
    return [image.read_bytes(), image.with_suffix(".manifest").read_bytes()]


def make(folder):
    """Write the inputs to a folder for each reader."""
    work = folder / "work"
    code = list(images(write(work / "a.cu", SOURCE)))
    inputs = {
        "library": libraries(work),
        "descriptor": [descriptor()],
        "image": code,
        "cache": cache_files(work),
        "text": [text.encode() for text in TEXTS],
        "values": values(),
        "ptx": [code[0], *((KERNELS / f"{n}.ptx").read_bytes() for n in ("syntax", "families"))],
    }
    for reader, files in inputs.items():
        for index, data in enumerate(files):
            write(folder / reader / f"seed-{index}", data)


if __name__ == "__main__":
    make(Path(sys.argv[1]).resolve())
