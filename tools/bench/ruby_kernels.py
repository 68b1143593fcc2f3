"""Kernels in Ruby, beside the same ones in CUDA and in CuPy."""

from collections.abc import Iterator

from workers import Contender, Group, Worker, compare

MAPS = {
    "buffers": "`map` of two buffers",
    "captured": "`map` with a captured number",
    "operator": "`a + b`",
    "broadcast": "`map` with broadcasting",
    "range": "`map` with a Range",
    "struct": "`map` with a captured Struct",
    "lambda": "`map` that calls a lambda",
    "flags": "`map` with a dtype and flags",
    "several": "`map` with two results",
}


def groups() -> Iterator[Group]:
    ruby, peer, cpp = map(Worker.of, ["ruby_worker.rb", "cupy_worker.py", "std_worker.cu"])
    for name, title, forms in (
        ("saxpy", "saxpy of 2^28 floats", ("kernel", "map")),
        ("options", "Black-Scholes for 2^26 options", ("kernel", "map")),
        ("matmul", "Tiled matmul, 4,096 square", ("kernel",)),
        ("sum", "Sum of 2^28 floats", ("reduce",)),
    ):
        is_sum = name == "sum"
        cuda = Contender("CUDA", *((cpp, "cub-sum") if is_sum else (ruby, f"cuda-{name}")))
        cupy = Contender(f"CuPy's {'Reduction' if is_sum else 'Elementwise'}Kernel", peer, name)
        own = [Contender(f"Ruby, `{form}`", ruby, f"{form}-{name}", 1.1, [cupy]) for form in forms]
        yield compare(title, "ms", [cuda, *own, cupy], rounds=15, count=2 if "mat" in name else 30)

    own = [Contender(label, ruby, f"host-{name}", 2) for name, label in MAPS.items()]
    kernel = Contender("A kernel in Ruby", ruby, "host-kernel")
    plain = Contender("A plain launch", ruby, "host-plain")
    fresh = Contender("The same, into a new buffer", ruby, "host-empty")
    contenders = [plain, fresh, *own, kernel]
    yield compare("The host's time", "µs", contenders, rounds=21, count=5000, one_core=True)

    plain = Contender("A plain launch", ruby, "host-upload")
    contenders = [plain, Contender("`map`", ruby, "host-array", 2)]
    yield compare("With an Array of 32", "µs", contenders, rounds=21, count=2000, one_core=True)
