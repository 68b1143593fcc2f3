"""The cost of launches and graphs on the GPU."""

from collections.abc import Iterator

from workers import BASELINE, Contender, Group, Worker, compare

# Each worker knows those of these that its language has.
FORMS = {
    "method": "`lib.name(...)`",
    "2-D": "2-D sizes",
    "3-D": "3-D sizes",
    "threads": "`threads`",
    "shared": "`shared`",
    "stream": "`stream`",
    "names": "All by name",
    "reversed": "All by name, in reverse",
    "implied": "An implied size",
    "scalars": "NumPy scalars",
    "struct": "A struct",
    "overload": "An overload",
    "instance": "A template's instance",
    "deduced": "A deduced template",
    "shaped": "`shaped`",
    "both": "Deduced and `shaped`",
    "renumbered": "Another number each time",
    "alternating": "Two kernels in turn",
    "resized": "Other sizes each time",
}
TENSOR_FORMS = {
    "plain": "Plain",
    **FORMS,
    "parameter": "Parameters",
    "mixed": "Mixed with a buffer",
    "torch-stream": "`stream`, PyTorch's current one",
    "torch-block": "Inside `torch.cuda.stream`",
    "side-stream": "`stream`, another of PyTorch's",
}


def launches(title: str, contenders: list[Contender], rounds: int, count: int = 500) -> Group:
    """A batch fits in the driver's queue, so the time is the host's and not the GPU's."""
    return compare(title, "µs", contenders, rounds=rounds, count=count, one_core=True)


def with_buffers(
    cpp: Worker, python: Worker, ruby: Worker, others: list[Contender]
) -> list[Contender]:
    return [
        Contender("Kernport, C++", cpp, "plain", 1.05),
        Contender("Kernport, Python", python, "plain", ahead_of=others),
        Contender("Kernport, Ruby", ruby, "plain", ahead_of=others),
        Contender("Kernport, bound, C++", cpp, "bound", 1),
        Contender("Kernport, bound, Python", python, "bound", 1),
        Contender("Kernport, bound, Ruby", ruby, "bound", 1),
    ]


def peers_of(peers: Worker) -> list[Contender]:
    names = {"CuPy": "cupy", "cuda.core": "cuda.core", "tvm-ffi": "tvm-ffi"}
    return [Contender(label, peers, name) for label, name in names.items()]


def without_graphs(cpp: Worker, python: Worker, ruby: Worker, peers: Worker) -> list[Contender]:
    cpp, python, ruby = (
        Worker(*worker.command, KERNPORT_LAUNCH_GRAPHS="0") for worker in (cpp, python, ruby)
    )
    others = peers_of(peers)
    native = Contender("Native `<<<>>>`", cpp, "native")
    return [native, *with_buffers(cpp, python, ruby, others), *others]


def one_launch(cpp: Worker, python: Worker, ruby: Worker, peers: Worker) -> list[Contender]:
    others = peers_of(peers)
    with_tensors = Contender("tvm-ffi, PyTorch tensors", peers, "tvm-ffi-torch")
    contenders = [
        Contender("Native `<<<>>>`", cpp, "native"),
        Contender("The driver alone", cpp, "driver"),
        Contender("The driver behind `ffi_call`", cpp, "libffi"),
        Contender("The driver, by a graph of one node", cpp, "node"),
        Contender("That graph, with other sizes each time", cpp, "node-resized"),
        *with_buffers(cpp, python, ruby, others),
        Contender("Kernport, Python, in the peers' process", peers, "own-plain", ahead_of=others),
        Contender("Kernport, bound, in the peers' process", peers, "own-bound", 1),
        Contender("Kernport, PyTorch tensors", peers, "torch-plain", ahead_of=[with_tensors]),
        Contender("Kernport, CuPy arrays", peers, "kernport-cupy", ahead_of=others[:1]),
        *others,
        with_tensors,
        Contender("Triton", peers, "triton"),
    ]
    if BASELINE:
        earlier = Worker.of("launch_worker.cu", BASELINE)
        contenders.append(Contender("The baseline's loader, C++", earlier, "plain"))
    return contenders


def forms(worker: Worker, without: set[str]) -> list[Contender]:
    others = [Contender(FORMS[name], worker, name, 1.1) for name in FORMS if name not in without]
    return [Contender("Plain", worker, "plain"), *others]


def groups() -> Iterator[Group]:
    peers, python, ruby, cpp = map(
        Worker.of, ["peers_worker.py", "launch_worker.py", "launch_worker.rb", "launch_worker.cu"]
    )
    scripts = {"Kernport, Python": python, "Kernport, Ruby": ruby}

    yield launches("One launch, 4 arguments", one_launch(cpp, python, ruby, peers), 150)
    yield launches("With no launch graphs", without_graphs(cpp, python, ruby, peers), 100)
    swapped = Contender("Input and output swapped each time", cpp, "swapped", 1.1)
    yield launches("Forms in C++", [*forms(cpp, {"method", "scalars"}), swapped], 150)
    yield launches("Forms in Python", forms(python, set()), 150)
    yield launches("Forms in Ruby", forms(ruby, {"scalars"}), 150)

    tvm_ffi = Contender("tvm-ffi", peers, "tvm-ffi-torch")
    own = [
        Contender(label, peers, f"torch-{name}", ahead_of=[tvm_ffi])
        for name, label in TENSOR_FORMS.items()
    ]
    yield launches("Forms with PyTorch tensors", [tvm_ffi, *own], 150)

    cupy = Contender("CuPy", peers, "cupy-sixteen")
    own = [
        Contender(label, worker, "sixteen", ahead_of=[cupy]) for label, worker in scripts.items()
    ]
    yield launches("16 arguments", [cupy, *own], 40)

    for title, name, ways in (
        ("A JAX array as the input", "jax", ("asarray", "from_dlpack")),
        ("A NumPy array of 32 as the input", "numpy", ("set", "asarray")),
    ):
        others = [Contender(f"CuPy, with `{way}`", peers, f"cupy-{name}-{way}") for way in ways]
        own = [Contender("Kernport", peers, f"kernport-{name}", ahead_of=others)]
        yield launches(title, others + own, 40, count=200)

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
