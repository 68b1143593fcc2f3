import re
import sys

import pytest
from support import BUILD, ROOT, run, write

import kernport as kp

VADD = ROOT / "kernels/examples/vadd.cu"
PAGES = (
    "checking images interop memory pickling plugins python ruby ruby_kernels shapes std streams "
    "tuning"
)
EXAMPLES = {
    "c": [BUILD / "examples/vadd_c", VADD],
    "cpp": [BUILD / "examples/vadd_cpp", VADD],
    "python": [sys.executable, ROOT / "bindings/python/examples/vadd.py"],
    "ruby": ["ruby", ROOT / "bindings/ruby/examples/vadd.rb"],
}


def write_sources(text, folder):
    for name, source in re.findall(r"this `(\w+\.cu)`.*?```cuda\n(.*?)```", text, re.S):
        write(folder / name, source)


def blocks_of(page, tmp_path_factory):
    """The page's last block of each language, and a folder with its sources."""
    text, folder = (
        (ROOT / page).read_text(),
        tmp_path_factory.getbasetemp() / page.replace("/", "-"),
    )
    write_sources(text, folder)
    return dict(re.findall(r"```(\w*)\n(.*?)```", text, re.S)), folder


@pytest.mark.parametrize("language", EXAMPLES)
def test_vector_add_example(language):
    assert run(*EXAMPLES[language]).stdout == f"{kp.device().kind}: 11 22 33\n"


def test_demo():
    output = run("ruby", ROOT / "bindings/ruby/examples/tours.rb").stdout
    assert kp.device().name in output
    assert "All 100000 tours of 64 cities agree" in output


@pytest.mark.parametrize(
    ("language", "command"), [("python", [sys.executable, "-c"]), ("ruby", ["ruby", "-e"])]
)
@pytest.mark.parametrize("page", ["README.md", *(f"docs/{name}.md" for name in PAGES.split())])
def test_a_page_s_examples_print_what_they_promise(tmp_path_factory, page, language, command):
    text = (ROOT / page).read_text()
    blocks = re.findall(r"```(\w*)\n(.*?)```", text, re.S)
    folder = tmp_path_factory.getbasetemp() / page.replace("/", "-")
    if language not in dict(blocks):
        pytest.skip(f"the page has no {language}")
    folder.mkdir(exist_ok=True)
    write_sources(text, folder)
    for words in re.findall(r"built with `(nvcc .*?)`", text):
        run(*words.split(), cwd=folder)
    has_gpu = kp.device().kind == "cuda"
    script = "".join(
        code for kind, code in blocks if kind == language and (has_gpu or "# On a GPU" not in code)
    )
    promised = re.findall(r"# => (.*)", script)
    assert promised
    assert run(*command, script, cwd=folder).stdout.splitlines() == promised


@pytest.mark.parametrize("page", ["README.md", "docs/cpp.md"])
def test_a_page_s_cpp_prints_what_it_promises(tmp_path, page):
    text = (ROOT / page).read_text()
    blocks, lib = dict(re.findall(r"```(\w*)\n(.*?)```", text, re.S)), BUILD / "lib"
    write_sources(text, tmp_path)
    flags = ["-std=c++20", "-I", BUILD / "include", "-L", lib, "-lkernport", f"-Wl,-rpath,{lib}"]
    run("g++", write(tmp_path / "host.cpp", blocks["cpp"]), *flags, cwd=tmp_path)
    printed = run(tmp_path / "a.out", cwd=tmp_path).stdout
    assert printed.splitlines() == re.findall(r"// => (.*)", blocks["cpp"])


def test_the_readme_shows_the_report_of_its_race(tmp_path_factory):
    blocks, folder = blocks_of("README.md", tmp_path_factory)
    printed = run(sys.executable, "-c", blocks["py"], cwd=folder, check=False).stderr
    assert printed.replace(f"{folder}/", "").endswith(blocks["text"])


def test_the_page_on_checking_has_tests_that_pass(tmp_path_factory):
    blocks, folder = blocks_of("docs/checking.md", tmp_path_factory)
    test = write(folder / "test_shift.py", blocks["py"])
    assert "1 passed" in run(sys.executable, "-m", "pytest", test, cwd=folder).stdout
    assert "2 assertions, 0 failures" in run("ruby", "-e", blocks["rb"], cwd=folder).stdout


def test_the_c_reference_lists_every_function():
    declared = re.findall(r"^\w[\w* ]* kp_(\w+)\(", (ROOT / "abi/kernport.h").read_text(), re.M)
    table = (ROOT / "docs/c.md").read_text().split("|---|---|")[1].split("\n\n")[0]
    assert sorted(re.findall(r"`(\w+)`", table)) == sorted(declared)
