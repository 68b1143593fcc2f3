"""Ruby Arrays to and from a device, and the demo."""

from collections.abc import Iterator

from workers import HERE, Contender, Group, Worker, compare


def groups() -> Iterator[Group]:
    on_gpu, on_cpu = (Worker("ruby", HERE / "arrays_worker.rb", device=d) for d in ("cuda", "cpu"))
    pack, unpack = (Contender("", on_gpu, name) for name in ("pack", "unpack"))
    contenders = [
        Contender("Up, flat, to `pack`", on_gpu, "flat-up", 0.2, against=pack),
        Contender("Up, in rows of 100, to `pack`", on_gpu, "nested-up", 0.2, against=pack),
        Contender("Down, flat, to `unpack`", on_gpu, "flat-down", 1, against=unpack),
        Contender("Down, in rows of 100, to `unpack`", on_gpu, "nested-down", 1, against=unpack),
    ]
    yield compare("Kernport with a Ruby Array of 10^7 floats", "ms", contenders, rounds=9)

    contenders = [
        Contender("Plain Ruby", on_gpu, "plain-tours"),
        Contender("Kernport, on the GPU", on_gpu, "tours", 0.1),
        Contender("Kernport, on the CPU", on_cpu, "tours", 0.1),
    ]
    yield compare("The demo, with its upload and read", "ms", contenders, rounds=5)
