"""Keeps what a GPU answered in record.json.

After a change to the forms or their operands, run this on a GPU, in tests/python:

    python -m units.record

Each form is recorded as a checksum of its output. A GPU estimates the level of `tex.grad` in a way
that NVIDIA does not state, so such a form is recorded as some of its values.
"""

import base64
import json
import zlib
from pathlib import Path

import numpy as np

import kernport as kp

from . import matrices, textures

PATH = Path(__file__).with_name("record.json")
FAMILIES = {family: part.answers for part in (matrices, textures) for family in part.FAMILIES}
SAMPLES = 64
# Two 256ths of a level, where the texels of two levels differ by up to 4; and a half's rounding.
LEVEL_ERROR = 2 / 256 * 4 + 2**-9


def is_approximate(name):
    return name.startswith("tex.grad")


def sample_of(output):
    return output[:SAMPLES, 0].view("float32").astype("<f2")


def entry(name, output):
    if is_approximate(name):
        return base64.b64encode(sample_of(output)).decode()
    return f"{zlib.crc32(output.tobytes()):08x}"


def agrees(name, output, recorded):
    if not is_approximate(name):
        return entry(name, output) == recorded
    expected = np.frombuffer(base64.b64decode(recorded), "<f2").astype(float)
    return (abs(sample_of(output) - expected) <= LEVEL_ERROR).all()


def differences(family):
    """The forms of a family whose answers on the device in use are not the recorded ones."""
    entries = " ".join(json.loads(PATH.read_text())[family]).split()
    results = zip(FAMILIES[family](family), entries, strict=True)
    return [name for (name, output), recorded in results if not agrees(name, output, recorded)]


def write(gpu):
    record = {"gpu": gpu}
    for family, answers in FAMILIES.items():
        entries = [entry(*each) for each in answers(family)]
        record[family] = [" ".join(entries[i : i + 10]) for i in range(0, len(entries), 10)]
    PATH.write_text(json.dumps(record, indent=1) + "\n")


if __name__ == "__main__":
    if kp.device().kind != "cuda":
        raise SystemExit("The record is a GPU's, and the device in use is not one.")
    write(kp.device().name)
