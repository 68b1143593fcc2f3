"""The %%cuda cell magic of IPython."""

from __future__ import annotations

import argparse
import os
import re
import shlex
import subprocess
import sys
from typing import Any, NoReturn

from . import _native
from ._errors import ArgumentError
from ._loading import compile

_COMMENT_OR_STRING = re.compile(r'''//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\\n])*"''', re.DOTALL)
# The command's options, and the keywords of `compile` for them.
_OPTIONS = {
    ("--include", "-I"): "include_dirs",
    ("--define", "-D"): "defines",
    ("--library", "-l"): "libraries",
    ("--arch",): "arch",
    ("--instantiate",): "instantiate",
    ("--export",): "export",
    ("--nvcc-flag",): "flags",
}


class _Parser(argparse.ArgumentParser):
    def __init__(self) -> None:
        super().__init__("%%cuda", add_help=False, allow_abbrev=False)
        self.add_argument("name", nargs="?")
        self.add_argument("--check", action="store_true")
        for flags, keyword in _OPTIONS.items():
            self.add_argument(*flags, dest=keyword, action="append", default=[])

    def error(self, message: str) -> NoReturn:
        raise ArgumentError(f"%%cuda: {message}. Give nvcc a flag with --nvcc-flag=FLAG.")


def _run_program(source: str, options: argparse.Namespace, arguments: list[str]) -> None:
    if options.name:
        raise ArgumentError(f"%%cuda: a cell with main is run, so it defines no {options.name}")
    flags = [f"{names[0]}={each}" for names, key in _OPTIONS.items() for each in vars(options)[key]]
    checks = ["--check=1"] if options.check else []
    command = [_native.COMMAND, "run", "-", *flags, *checks, "--", *arguments]
    pipe = subprocess.PIPE  # a notebook shows only what goes through sys.stdout
    with subprocess.Popen(
        command, stdin=pipe, stdout=pipe, stderr=subprocess.STDOUT, text=True, errors="replace"
    ) as program:
        assert program.stdin
        assert program.stdout
        try:
            with program.stdin:
                program.stdin.write(source)
            for line in program.stdout:
                sys.stdout.write(line)
        except KeyboardInterrupt:
            program.terminate()
            raise
    if program.returncode != 0:
        raise subprocess.CalledProcessError(program.returncode, "%%cuda")


def _define_kernels(source: str, options: argparse.Namespace, variables: dict[str, Any]) -> None:
    if options.name and not options.name.isidentifier():
        raise ArgumentError(f"%%cuda: {options.name} is not a name for a variable")
    library = compile(source, **{keyword: vars(options)[keyword] for keyword in _OPTIONS.values()})
    if options.name:
        variables[options.name] = library
    else:
        variables.update({name: library[name] for name in library.kernels if name.isidentifier()})


def add_magic(shell: Any) -> None:  # noqa: ANN401
    """Give an IPython shell the %%cuda cell magic."""

    def cuda(line: str, cell: str) -> None:
        """Run a CUDA program, or define a cell's kernels.

            %%cuda [NAME] [-I DIR] [-D X=1] [-l LIB] [--nvcc-flag=FLAG] [--check] [-- ARGS]

        A cell with main is run as `kernport run` does. Of any other, each kernel becomes a
        variable; or with a NAME, the library does.
        """
        words = shlex.split(line)
        end = words.index("--") if "--" in words else len(words)
        options = _Parser().parse_args(words[:end])
        options.include_dirs.append(os.getcwd())
        source = "\n" + cell  # so that lines are numbered as in the cell
        if re.search(r"\bmain\s*\(", _COMMENT_OR_STRING.sub(" ", cell)):
            _run_program(source, options, words[end + 1 :])
        elif options.check or words[end:]:
            raise ArgumentError(
                "%%cuda: --check and -- are for a cell with main. A kernel has its own check()."
            )
        else:
            _define_kernels(source, options, shell.user_ns)

    cuda._ipython_magic_no_var_expand = True  # type: ignore[attr-defined]  # the line is text
    shell.register_magic_function(cuda, "cell")
