"""The checker's reports, and the comments that excuse a line."""

import os

import checked
import pytest
from support import kernport, write

import kernport as kp

pytestmark = pytest.mark.unsanitized("it runs on the CPU device")

COMMENTS = {
    "// kernport: allow": True,
    "// kernport: allow out-of-bounds": True,
    "/* kernport: allow race, out-of-bounds */": True,
    "// padded, so kernport: allow out-of-bounds -- see above": True,
    "// kernport: allow -- padded": True,
    "// kernport: allow race": False,
    "// kernport: allow(race)": False,
    "// kernport: allow bounds": False,
    "// kernport: allowed": False,
    '(void)"// kernport: allow";': False,
    "": False,
}
EXCUSES = "__global__ void excuses(int* x) {\n" + "".join(
    f"  x[{10 + index}] = 1'0; {comment}\n" for index, comment in enumerate(COMMENTS)
)
SOURCE = (
    EXCUSES
    + """}
__global__ void exchange(int* out) {
  __shared__ int held[64];
  held[threadIdx.x] = threadIdx.x;
  __syncthreads();
  held[threadIdx.x] = threadIdx.x + 1;
  out[threadIdx.x] = held[63 - threadIdx.x];
}
__global__ void named(int* out, int i) {
  int first[4] = {1, 2, 3, 4}, /* int out[2] */ second[4] = {5, 6, 7, 8};
  out[0] = first[i % 4];
  out[1] = second[i];
}
__global__ void two_arrays(int* out, int i) {
  int first[4] = {1, 2, 3, 4}, second[4] = {5, 6, 7, 8};
  out[0] = first[i % 4] + second[i];
}
__global__ void by_pointer(int* out, int i) {
  int first[4] = {1, 2, 3, 4}, second[4] = {5, 6, 7, 8};
  const int* other = second;
  out[0] = first[i % 4] + other[i];
}
__global__ void many(int* x) {
"""
    + "".join(f"  x[{10 + index}] = 1;\n" for index in range(12))
    + "}\n"
)


@pytest.fixture(scope="module")
def lib():
    return kp.compile(SOURCE)


def error_of(kernel, *arguments, **options):
    return checked.error_of(kernel.check, *arguments, **(options or {"threads": 1}))


def line_of(text):
    return 1 + [line.strip() for line in SOURCE.splitlines()].index(text)


def test_a_comment_excuses_its_line(lib):
    error = error_of(lib.excuses, kp.zeros(4, "int32"))
    reported = [2 + index for index, excuses in enumerate(COMMENTS.values()) if not excuses]
    assert [finding["line"] for finding in error.findings] == reported
    assert 'note: the comment allows "bounds", which is none of out-of-bounds, ' in str(error)


def test_a_race_shows_both_lines(lib):
    error = error_of(lib.exchange, kp.zeros(64, "int32"), grid=1, block=64)
    (finding,) = error.findings
    texts = ["held[threadIdx.x] = threadIdx.x + 1;", "out[threadIdx.x] = held[63 - threadIdx.x];"]
    assert {finding["line"], finding["other"]["line"]} == set(map(line_of, texts))
    assert finding["thread"][0] + finding["other"]["thread"][0] == 63
    assert (finding["file"], finding["kernel"], finding["what"]) == ("<source>", "exchange", "held")
    message = finding["message"]
    assert message in str(error)
    assert message.startswith(f"<source>:{finding['line']}: error: race: ")
    assert f"\n<source>:{finding['other']['line']}: note: block (0, 0, 0), thread (" in message
    assert all(f"\n{line_of(text):5} | {text}" in message for text in texts)
    assert "__syncthreads()" in message


@pytest.mark.parametrize(
    ("name", "what"),
    [("named", "second"), ("two_arrays", "a local array"), ("by_pointer", "a local array")],
)
def test_a_local_array_is_named_where_its_line_leaves_no_doubt(lib, name, what):
    (finding,) = error_of(lib[name], kp.zeros(2, "int32"), 4).findings
    assert finding["what"] == what
    assert ("a local array" in finding["message"]) == (what == "a local array")


def test_many_findings_are_cut_short_in_the_message_alone(lib):
    error = error_of(lib.many, kp.zeros(4, "int32"))
    assert [finding["index"] for finding in error.findings] == list(range(10, 22))
    assert str(error).count(": error: ") == 10
    assert "12 findings: 12 out-of-bounds" in str(error)


@pytest.mark.cpu
def test_a_source_that_has_changed_or_gone_is_not_quoted(tmp_path):
    source = write(
        tmp_path / "é.cu", b"__global__ void f(int* x) {\r\n  x[9] = 1;  // \xe9\r\n}\r\n"
    )
    library = tmp_path / "liba.so"
    kernport("build", source, "-o", library, "--target", "cpu", "--check")

    def message():
        (finding,) = error_of(kp.load(library).f, kp.zeros(4, "int32")).findings
        assert (finding["file"], finding["line"]) == (str(source), 2)
        return finding["message"]

    assert "\n    2 | x[9] = 1;  // \ufffd\n" in message()
    write(source, "\n// kernport: allow\n")
    os.utime(library, (0, source.stat().st_mtime - 10))
    assert f"{source} has changed since it was built, so its text is not shown" in message()
    source.unlink()
    assert f"{source} is not there" in message()


HEADERS = {
    "/usr/local/cuda-13.1/bin/../targets/sbsa-linux/include/a.h": False,
    "/venv/lib/python3.12/site-packages/nvidia/cu13/include/a.h": False,
    "/conda/include/cccl/cub/a.cuh": False,
    "/usr/include/c++/13/array": False,
    "/prefix/include/kernport/stub/a.hpp": False,
    "/usr/src/app/a.cuh": True,
    "/home/me/cuda/include/a.cuh": True,
    "/home/me/thrust/a.cuh": True,
}


def test_a_finding_is_at_the_innermost_line_of_the_users(tmp_path):
    write(tmp_path / "vendor/cub/cub.cuh", "")
    headers = {**HEADERS, str(tmp_path / "vendor/cub/block/a.cuh"): False}
    helpers = "".join(
        f'#line 7 "{path}"\n__device__ __forceinline__ void f{n}(int* x) {{ x[{10 + n}] = 1; }}\n'
        for n, path in enumerate(headers)
    )
    calls = "".join(f"  f{n}(x);\n" for n in range(len(headers)))
    lib = kp.compile(f'{helpers}#line 1 "/home/me/k.cu"\n__global__ void k(int* x) {{\n{calls}}}')
    found = error_of(lib.k, kp.zeros(4, "int32")).findings
    assert {each["index"] - 10: (each["file"], each["line"]) for each in found} == {
        n: (path, 7) if is_users else ("/home/me/k.cu", 2 + n)
        for n, (path, is_users) in enumerate(headers.items())
    }
