"""Reads past the end of a buffer, in a child process, to show that compute-sanitizer would notice."""

from support import LOAD_RUNTIME, python

python(LOAD_RUNTIME + "lib.scale(kp.zeros(4, 'float32'), 2, 5, threads=5); kp.synchronize()")
