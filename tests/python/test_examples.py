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
def test_readme_example(tmp_path, language, command):
    blocks = dict(re.findall(r"```(\w*)\n(.*?)```", (ROOT / "README.md").read_text(), re.S))
    write(tmp_path / "vadd.cu", blocks["cuda"])
    promised = blocks[language].split("# => ")[1]
    assert run(*command, blocks[language], cwd=tmp_path).stdout == promised
