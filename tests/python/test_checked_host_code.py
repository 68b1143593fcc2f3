"""kernport run --check, and the launches of checked host functions."""

import re

import pytest
from support import KERNELS, kernport

import kernport as kp

PROGRAM = KERNELS / "checked/program.cu"
LIBRARIES = KERNELS / "checked/libraries.cu"
LAUNCHERS = KERNELS / "checked/launchers.cu"
WRITERS = [
    "copy",
    "set",
    "copy_2d",
    "set_2d",
    "copy_3d",
    "set_3d",
    "kernel",
    "device_copy",
    "symbol",
    "array",
    "graph",
]

pytestmark = pytest.mark.unsanitized("it runs on the CPU device")


def line_of(mark, source=PROGRAM):
    lines = source.read_text().splitlines()
    return 1 + next(number for number, text in enumerate(lines) if f"// <{mark}>" in text)


def checked(*arguments, source=PROGRAM):
    return kernport("run", "--check", source, "--", *arguments, check=False)


def findings(result):
    found = re.findall(r"^.*?:(\d+): error: ([\w-]+): ", result.stderr, re.MULTILINE)
    return [(kind, int(line)) for line, kind in found]


def test_each_bug_is_printed_once_and_the_program_goes_on():
    result = checked("repeat")
    assert (result.returncode, result.stdout) == (1, "cudaSuccess\n")
    assert findings(result) == [("out-of-bounds", line_of("shift")), ("race", line_of("collide"))]
    lines = result.stderr.splitlines()
    assert lines[0].startswith(f"{PROGRAM}:{line_of('shift')}: error: out-of-bounds: from[64] ")
    assert lines[1].endswith("| to[threadIdx.x] = from[threadIdx.x + by];  // <shift>")
    assert lines[2].startswith("  in shift<int>: block (0, 0, 0), thread (63, 0, 0) ")
    assert lines[-1] == "kernport: checked 5 launches, with 2 findings: 1 out-of-bounds, 1 race"


def test_pointers_have_their_names_element_sizes_and_constness():
    result = checked("names")
    expected = [("out-of-bounds", line_of("weigh")), ("const-write", line_of("scribble"))]
    assert findings(result) == expected
    assert "scene.bodies[10]" in result.stderr
    assert "table[0]" in result.stderr


@pytest.mark.parametrize(
    ("words", "variable", "kinds"),
    [
        ([PROGRAM, "--check"], None, ["race", "out-of-bounds"]),
        (["--check", "race", PROGRAM], "1", ["race"]),
        ([PROGRAM, "--check=sync,out-of-bounds"], "0", ["out-of-bounds"]),
        ([PROGRAM], "1", ["race", "out-of-bounds"]),
        ([PROGRAM], "out-of-bounds, sync", ["out-of-bounds"]),
    ],
)
def test_kinds_are_chosen_by_the_option_or_the_variable(words, variable, kinds):
    result = kernport(
        "run", *words, "--", "two", check=False, KERNPORT_CHECK=variable, KERNPORT_DEVICE="cuda"
    )
    assert [kind for kind, _ in findings(result)] == kinds


@pytest.mark.parametrize("value", ["races", "yes", ","])
def test_a_wrong_kind_is_refused(value):
    for words, variable, origin in (([], value, "KERNPORT_CHECK"), ([value], None, "--check")):
        option = ["--check", *words] if words else []
        result = kernport("run", PROGRAM, *option, check=False, KERNPORT_CHECK=variable)
        assert result.returncode != 0
        assert f'{origin}: "{value}" is not a kind of check' in result.stderr
        assert "const-write, race" in result.stderr


def test_the_launches_of_a_graph_are_checked():
    result = checked("graph")
    assert findings(result) == [("out-of-bounds", line_of("shift"))]
    assert "checked 2 launches" in result.stderr


@pytest.mark.parametrize("writer", WRITERS)
def test_a_write_initialises_just_its_bytes(writer):
    whole = checked("write", writer, 0)
    assert whole.returncode == 0, whole.stderr
    assert whole.stderr.endswith("with no findings\n")
    assert findings(checked("write", writer, 4)) == [("uninitialized", line_of("count"))]


@pytest.mark.parametrize("allocator", ["plain", "async", "pitched", "graph", "managed", "pinned"])
def test_device_memory_starts_uninitialised_and_any_is_known_once_freed(allocator):
    expected = [] if allocator in ("managed", "pinned") else [("uninitialized", line_of("count"))]
    assert findings(checked("allocate", allocator)) == expected
    freed = checked("freed", allocator)
    assert findings(freed) == [("out-of-bounds", line_of("count"))]
    assert "freed" in freed.stderr


def test_what_the_host_can_write_counts_as_initialised():
    result = checked("host")
    assert result.returncode == 0, result.stderr


def test_freed_memory_goes_back_to_the_system():
    peak_kib = int(checked("churn").stdout.split()[1])
    assert peak_kib < 20 * 32 * 1024 / 2


@pytest.mark.parametrize("way", ["exit", "quick_exit", "status", "destructor", "fork"])
def test_a_finding_fails_the_program_however_it_ends(way):
    result = checked("end", way)
    assert result.returncode == (7 if way == "status" else 1)
    assert result.stderr.count("kernport: checked") == 1
    assert result.stderr.endswith("checked 1 launch, with 1 finding: 1 out-of-bounds\n")
    assert way != "fork" or result.stdout.startswith("child 0\n")


def test_cub_and_thrust_raise_no_false_alarm():
    result = checked(source=LIBRARIES)
    assert result.returncode == 0, result.stderr
    sums = [(sum(range(n)), sum(i * 37 % 100 for i in range(n))) for n in (100, 9001)]
    assert result.stdout == "".join(f"{weights} {keys}\n" for weights, keys in sums)


def test_a_bug_inside_cub_or_thrust_is_reported_at_the_users_line():
    result = checked("bugs", source=LIBRARIES)
    lines = [line_of("load", LIBRARIES), line_of("reduce", LIBRARIES)]
    # The key too many also brings an unset value into the scan.
    assert sorted({line for kind, line in findings(result) if kind == "out-of-bounds"}) == lines
    assert re.search(r"keys\[100\], inside /.*/cub/block/block_load.cuh:\d+", result.stderr)
    assert re.search(r"in cub::[\w:]+<\.\.\.>, launched by main: ", result.stderr)


@pytest.fixture
def launchers(monkeypatch):
    monkeypatch.setenv("KERNPORT_CHECK", "1")
    return kp.load(LAUNCHERS)


def only_finding(function, *arguments):
    with pytest.raises(kp.CheckError) as raised:
        function(*arguments)
    (finding,) = raised.value.findings
    return finding


@pytest.mark.cpu
@pytest.mark.parametrize("on_a_thread", [False, True])
def test_a_host_functions_kernels_stay_inside_its_view(launchers, on_a_thread):
    x = kp.array([1] * 20, "float32")
    launchers.scale_twice(x[:10], 10, on_a_thread)
    finding = only_finding(launchers.scale_twice, x[:10], 11, on_a_thread)
    assert x.tolist() == [16] * 10 + [1] * 10
    expected = {"kernel": "scale<float>", "what": "values", "index": 10, "length": 10}
    assert expected.items() <= finding.items()
    assert finding["line"] == line_of("scale", LAUNCHERS)


@pytest.mark.cpu
def test_a_host_functions_own_memory_is_followed(launchers):
    total = kp.zeros(1, "int32")
    launchers.count_scratch(total, 32, False)
    assert total.tolist() == [32]
    assert only_finding(launchers.count_scratch, total, 31, False)["kind"] == "uninitialized"
    assert "freed" in only_finding(launchers.count_scratch, total, 32, True)["message"]


@pytest.mark.cpu
def test_what_an_unchecked_call_writes_counts_as_initialised(launchers, monkeypatch):
    total = kp.zeros(1, "int32")
    for step, checks in enumerate("101"):
        monkeypatch.setenv("KERNPORT_CHECK", checks)
        launchers.take_step(total, step)
    assert total.tolist() == [31]
