import re
import sys

import pytest
from support import BUILD, ROOT, run, write

import kernport as kp

VADD = ROOT / "kernels/examples/vadd.cu"
EXAMPLES = {
    "c": [BUILD / "examples/vadd_c", VADD],
    "cpp": [BUILD / "examples/vadd_cpp", VADD],
    "python": [sys.executable, ROOT / "bindings/python/examples/vadd.py"],
    "ruby": ["ruby", ROOT / "bindings/ruby/examples/vadd.rb"],
}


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
@pytest.mark.parametrize(
    "page",
    [
        "README.md",
        "docs/memory.md",
        "docs/streams.md",
        "docs/interop.md",
        "docs/images.md",
        "docs/plugins.md",
    ],
)
def test_a_page_s_examples_print_what_they_promise(tmp_path_factory, page, language, command):
    text = (ROOT / page).read_text()
    blocks = re.findall(r"```(\w*)\n(.*?)```", text, re.S)
    folder = tmp_path_factory.getbasetemp() / page.replace("/", "-")
    write(folder / re.search(r"this `(\w+\.cu)`", text)[1], dict(blocks)["cuda"])
    for words in re.findall(r"built with `(nvcc .*?)`", text):
        run(*words.split(), cwd=folder)
    has_gpu = kp.device().kind == "cuda"
    script = "".join(
        code for kind, code in blocks if kind == language and (has_gpu or "# On a GPU" not in code)
    )
    promised = re.findall(r"# => (.*)", script)
    assert promised
    assert run(*command, script, cwd=folder).stdout.splitlines() == promised
