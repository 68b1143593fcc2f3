"""Builds a kernel, runs it and has a call refused; finds a bug; and runs a standard kernel."""

import sys

import kernport as kp


def raises(kind, call):
    try:
        call()
    except kind:
        return True
    return False


assert kp._entry.module
options = {"include_dirs": "more headers", "defines": {"EXTRA": 2}}
lib = kp.load(sys.argv[1]) if sys.argv[1:] else kp.load("answer.cu", **options)
out = kp.zeros(2, "int32")
lib.answer(out, threads=2)
assert raises(kp.ArgumentError, lambda: lib.answer(kp.zeros(2, "float32"), threads=2))
assert raises(kp.CheckError, lambda: lib.answer.check(out, threads=3))
print(kp.__version__, kp.std.sum(out))
