"""Whole kernels, with the functions that they call and the launches to try."""

import math
from random import Random

import numpy as np

from random_kernels.control import control_kinds
from random_kernels.expressions import OF_THREAD, Expressions, cut, edge
from random_kernels.memory import memory_kinds
from random_kernels.model import BIN_ROWS, BINS_IN_ROW, CELLS, WORDS, Frame, Launch
from random_kernels.statements import VARIABLES, Place, Statement, assignment, sequence
from random_kernels.streams import stream_kinds
from random_kernels.warps import warp_kinds

PRELUDE = f"""
using u8 = unsigned char; using u16 = unsigned short; using u32 = unsigned;
using s8 = signed char; using s16 = short; using s32 = int;
using u64 = unsigned long long; using s64 = long long;
#define SIZE (blockDim.x * blockDim.y * blockDim.z)
#define TOTAL (SIZE * gridDim.x * gridDim.y * gridDim.z)
#define TID (threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z))
#define BLOCK (blockIdx.x + gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z))
#define GID (BLOCK * SIZE + TID)
#define LANE (TID % 32)
#define REALS ((const float*)((const u64*)g.data + {WORDS}))
#define IN_ORDER asm volatile("" ::: "memory")  // since a cell is used as several types
struct Given {{
  const void* data; u64 *out, *bins, *block_bins; char *local, *shared, *global; u32 p0; u64 p1;
}};
// Without this, nvcc 13.0 may drop a store through a pointer to one of several spaces.
__device__ char* generic(char* pointer) {{ asm("" : "+l"(pointer) :: "memory"); return pointer; }}
template <class T, int N> struct alignas(sizeof(T) * N) Pack {{ T at[N]; }};
template <class T, int N> __device__ void put(Pack<T, N>* to, u64 value) {{
  Pack<T, N> pack;
  for (int i = 0; i < N; ++i) pack.at[i] = value >> 3 * i;
  *to = pack;
  IN_ORDER;
}}
template <class T, int N> __device__ u64 get(const Pack<T, N>* from) {{
  const Pack<T, N> pack = *from;
  IN_ORDER;
  u64 sum = 0;
  for (int i = 0; i < N; ++i) sum += u64(pack.at[i]) * (2 * i + 1);
  return sum;
}}
template <class T> __device__ u64 sum_row(const T* row, int length) {{
  u64 sum = 0;
  for (int i = 0; i < length; ++i) sum += u64(row[i]) * (i + 1);
  return sum;
}}
template <class T, class Index>
__device__ T load(const void* data, Index at) {{ return at < {WORDS} ? ((const T*)data)[at] : 1; }}
"""
BYTES = Random(0).randbytes(WORDS * 8)
REALS = np.frombuffer(BYTES, np.uint8, WORDS).astype(np.float32)
DATA = np.frombuffer(BYTES + REALS.tobytes(), np.uint64)
KINDS = (control_kinds, memory_kinds, warp_kinds)
# Where cell k of thread i is, among those of n threads.
LAYOUTS = ["k * n + i", "k * n + i", "k * n + n - 1 - i", f"i * {CELLS} + k"]
NAMES = [*VARIABLES[32], *VARIABLES[64]]
BLOCKS = [(1,), (2,), (7,), (8,), (3, 2), (2, 2, 2), (1, 5), (16,), (31,), (32,), (33,), (8, 4)]
BLOCKS += [(5, 3, 2), (48,), (64,), (1, 1, 40), (16, 6), (100,), (128,), (32, 5), (7, 9, 3)]
BLOCKS += [(256,), (16, 16), (64, 3, 2), (500,), (1000,), (1024,), (32, 32)]


def digest(random):
    """Give the text and the model of a sum of some of the variables, so that others are dead."""
    factors = {name: random.randrange(1, 1000, 2) for name in random.sample(NAMES, 4)}
    text = " + ".join(f"{name} * {factor}ull" for name, factor in factors.items())
    return text, lambda f: sum(f.values[name] * np.uint64(by) for name, by in factors.items())


def declarations(random, declared):
    make = Expressions(random, {32: [*OF_THREAD, "g.p0", "BLOCK"], 64: ["g.p1"]})
    parts = []
    for bits, names in VARIABLES.items():
        for name in sorted(set(names) - set(declared)):
            value = make.number(bits, 1)
            text = f"u{bits} {name} = {value};"
            parts.append(assignment(name, text, lambda f, _, value=value: value.value(f)))
    return [*parts, Statement("u32 local[4] = {};", lambda _, active: active)]


class Function:
    """One that is not inlined. It has barriers, or else it may return early and call itself."""

    def __init__(self, random, name, cell, has_barriers):
        self.name, self.has_barriers = name, has_barriers
        self.calls_itself = has_barriers
        text, value = digest(random)

        def leave(frame, active):
            frame.assign("result", value(frame), active)
            return np.zeros_like(active)

        end = Statement(f"return {text};", leave)
        if has_barriers:
            place = Place(random, cell, KINDS, None, whole_block=True, mask="~0u", depth=2)
        else:
            kinds = (*KINDS, lambda _: [self.recurse] * 4)
            place = Place(random, cell, kinds, end, whole_block=False, mask=None, depth=2)
        self.body = sequence([*declarations(random, "av"), place.block(5), end])

    def __str__(self):
        head = f"u64 {self.name}(const Given& g, u32 depth, u32 a, u64 v)"
        return f"__device__ __noinline__ {head} {self.body}\n"

    def enter(self, frame, active, depth, a, v):
        inner = Frame(frame.launch, {"depth": depth, "a": a.value(frame), "v": v.value(frame)})
        self.body.run(inner, active)
        return inner.values.get("result", depth)

    def recurse(self, place):
        a, v = place.make.number(32, 1), place.make.number(64, 1)
        if self.calls_itself:
            return assignment("w", f"w = {v};", lambda f, _: v.value(f))
        self.calls_itself = True

        def result(frame, active):
            depth = frame.values["depth"]
            got = self.enter(frame, active & (depth > 0), depth - np.uint64(1), a, v)
            return frame.values["w"] ^ np.where(depth > 0, got, np.uint64(0))

        return assignment("w", f"if (depth > 0) w ^= {self.name}(g, depth - 1, {a}, {v});", result)


def call_one_of(functions):
    """Give what makes a call, through a pointer if threads may choose different functions."""

    def call(place):
        allowed = [each for each in functions if place.whole_block or not each.has_barriers]
        callees = [place.random.choice(allowed)]
        if not callees[0].has_barriers and place.random.random() < 0.3:
            callees = [each for each in functions if not each.has_barriers]
        (name, bits), make = place.target(), place.make
        which, depth = make.below(len(callees)), make.below(3)
        a, v = make.number(32, 1), make.number(64, 1)

        def result(frame, active):
            chosen = which.value(frame).astype(int)
            results = [
                callee.enter(frame, active & (chosen == index), depth.value(frame), a, v)
                for index, callee in enumerate(callees)
            ]
            return cut(np.choose(chosen, results), bits)

        callee = callees[0].name
        if len(callees) > 1:
            callee = f"({which} ? &{callees[1].name} : &{callee})"
        return assignment(name, f"{name} = {callee}(g, {depth}, {a}, {v});", result)

    return call


class Kernel:
    def __init__(self, seed):
        random = Random(seed)
        self.seed, self.name = seed, f"kernel{seed}"
        self.max_threads = random.choice([8, 32, 64, 128, 256, 1024])
        self.has_dynamic_shared = random.random() < 0.5
        self.cell = random.choice([1, 2, 4, 4, 8, 16, 16])
        self.layout, self.index = random.choice(LAYOUTS), random.choice(["u32", "s32", "u64"])
        self.functions = []
        streams = seed % 32 >= 24
        if not streams and random.random() < 0.5:
            self.functions = [Function(random, f"f{seed}_{n}", self.cell, n == 2) for n in range(3)]
        text, value = digest(random)

        def leave(frame, active):
            frame.launch.out[frame.launch.gid[active]] = value(frame)[active]
            return np.zeros_like(active)

        end = Statement(f"g.out[GID] = {text}; return;", leave)
        calls = [call_one_of(self.functions)] * 4 * bool(self.functions)
        kinds = (
            (control_kinds, memory_kinds, stream_kinds) if streams else (*KINDS, lambda _: calls)
        )
        place = Place(random, self.cell, kinds, end, whole_block=True, mask="~0u")
        self.body = sequence([*declarations(random, ""), place.block(10), end])

    def __str__(self):
        own, bins = CELLS * self.cell, BIN_ROWS * BINS_IN_ROW
        kind, size = ("extern", "") if self.has_dynamic_shared else ("", own * self.max_threads)
        index = self.index
        return f"""
__device__ char* cell{self.seed}(char* all, {index} i, {index} n, {index} k) {{
  return all + ({self.layout}) * {self.cell};
}}
#define CELL(space, i, k) (space == 0 ? g.local + k * {self.cell} \\
  : space == 1 ? cell{self.seed}(g.shared, i, SIZE, k) \\
  : cell{self.seed}(g.global, BLOCK * SIZE + i, TOTAL, k))
{"".join(map(str, self.functions))}
extern "C" __global__ void __launch_bounds__({self.max_threads})
{self.name}(const void* data, u64* out, u64* bins, char* global, u32 p0, u64 p1) {{
{kind} __shared__ __align__(16) char shared[{size}];
__shared__ u64 block_bins[{bins}];
__align__(16) char own[{own}] = {{}};
Given g{{data, out, bins, block_bins, own, shared, global, p0, p1}};
for (u32 i = TID; i < {own} * SIZE; i += SIZE) shared[i] = 0;
for (u32 i = TID; i < {bins}; i += SIZE) block_bins[i] = 0;
__syncthreads();
{self.body}
}}
#undef CELL
"""

    def launches(self, count):
        """Give the sizes and the numbers of each launch, and the model after it."""
        random = Random(-self.seed)
        for turn in range(count):
            block = random.choice([each for each in BLOCKS if math.prod(each) <= self.max_threads])
            block = (*block, 1, 1)[:3]
            rows = random.choice([(1, 1), (1, 1), (3, 1), (2, 3), (16, 2)])
            # The CPU device runs a large grid's blocks several at a time.
            blocks = random.randint(1, 3) if turn % 2 else 16384 // max(48, math.prod(block))
            grid = (max(1, blocks // math.prod(rows) - random.randrange(2)), *rows)
            numbers = edge(random, 32), edge(random, 64)
            launch = Launch(grid, block, self.cell, DATA, *numbers)
            self.body.run(Frame(launch, {}), np.ones(launch.total, bool))
            shared = CELLS * self.cell * launch.size * self.has_dynamic_shared
            yield {"grid": grid, "block": block, "shared": shared}, numbers, launch
