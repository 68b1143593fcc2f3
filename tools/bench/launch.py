"""The cost of launches and graphs on the GPU."""

from collections.abc import Iterator

from workers import Contender, Group, Worker, compare


def one_launch(cpp: Worker, python: Worker, ruby: Worker, peers: Worker) -> list[Contender]:
    names = {"CuPy": "cupy", "cuda.core": "cuda.core", "Triton": "triton", "tvm-ffi": "tvm-ffi"}
    others = [Contender(label, peers, name) for label, name in names.items()]
    return [
        Contender("Native `<<<>>>`", cpp, "native"),
        Contender("The driver alone", cpp, "driver"),
        Contender("The driver behind `ffi_call`", cpp, "libffi"),
        Contender("Kernport, C++", cpp, "kernport", 1.0),
        Contender("Kernport, Python", python, "kernport", 1.2, others),
        Contender("Kernport, Ruby", ruby, "kernport", 1.3, others[:1]),
        Contender("Kernport, bound, C++", cpp, "bound"),
        Contender("Kernport, bound, Python", python, "bound", 1.05),
        Contender("Kernport, bound, Ruby", ruby, "bound", 1.05),
        Contender("Kernport, PyTorch tensors", peers, "kernport-torch", 1.5),
        *others,
        Contender("tvm-ffi, PyTorch tensors", peers, "tvm-ffi-torch"),
    ]


def groups() -> Iterator[Group]:
    peers, python, ruby, cpp = map(
        Worker.of, ["peers_worker.py", "launch_worker.py", "launch_worker.rb", "launch_worker.cu"]
    )
    scripts = {"Kernport, Python": python, "Kernport, Ruby": ruby}

    def launches(title: str, contenders: list[Contender], rounds: int) -> Group:
        # A batch fits in the driver's queue, so the time is the host's and not the GPU's.
        return compare(title, "µs", contenders, rounds=rounds, count=500, one_core=True)

    yield launches("One launch, 4 arguments", one_launch(cpp, python, ruby, peers), 200)
    for title, name in (("16 arguments", "sixteen"), ("A pointer and a struct", "struct")):
        cupy = Contender("CuPy", peers, f"cupy-{name}")
        own = [Contender(label, worker, name, ahead_of=[cupy]) for label, worker in scripts.items()]
        yield launches(title, [cupy, *own], 100)

    replays = [
        Contender(label, worker, "graph", 1.05)
        for label, worker in {"Kernport, C++": cpp, **scripts}.items()
    ]
    native = Contender("Native graph", cpp, "native-graph")
    yield compare(
        "A graph of 100 kernels, per kernel", "µs", [native, *replays], rounds=50, count=2000
    )

    overlap = Worker.of("overlap_worker.py")
    labels = {"overlap": "Kernport, with `overlap`", "in-order": "Kernport, in order"}
    contenders = [Contender(label, overlap, name) for name, label in labels.items()]
    yield compare("A graph of 8 independent kernels", "µs", contenders, rounds=21, count=10)

    own = [
        Contender(
            f"Kernport, {label}",
            cpp,
            f"threads-{name}",
            1 / 0.9,
            against=Contender("", cpp, f"native-threads-{name}"),
        )
        for label, name in (("a buffer each", "own"), ("one input for all", "shared"))
    ]
    yield compare(
        "8 C++ threads on 8 streams, per launch, to native", "µs", own, rounds=41, count=4000
    )
