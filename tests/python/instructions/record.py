"""Runs forms on the device in use, and keeps what a GPU answered in record.json.

After a change to the forms or their operands, run this on a GPU, in tests/python:

    python -m instructions.record

An exact form is recorded as a checksum of all its rows, an approximate one as some of its rows.
To see where a checksum differs, print `answers` of that form on both devices.
"""

import base64
import json
import zlib
from pathlib import Path

import numpy as np

import kernport as kp

from . import FAMILIES
from .form import BLOCK, ROWS, bits_of, module, target_of
from .operands import FLOATS, columns

PATH = Path(__file__).with_name("record.json")
SAMPLE = np.r_[0:40, 40:ROWS:19]  # each edge value, and a spread of the other rows


def answers(forms, target):
    """For each form, its columns of outputs."""
    library = kp.load(data=module(forms, target))
    cells = kp.zeros(2 * ROWS, "uint64")
    for index, form in enumerate(forms):
        outputs = np.zeros((len(form.outputs), ROWS), np.uint64)
        kernel = library[f"form{index}"]
        kernel(columns(form.inputs).copy(), outputs, cells, grid=ROWS // BLOCK, block=BLOCK)
        yield outputs


def checksum(data):
    return f"{zlib.crc32(data):08x}"


def fingerprint(forms):
    """What tells a record of other forms or operands from a wrong answer."""
    return checksum(
        repr([(f.text, f.outputs, checksum(columns(f.inputs))) for f in forms]).encode()
    )


def sample_of(form, outputs):
    return outputs[0, SAMPLE].astype(f"<u{bits_of(form.outputs[0]) // 8}")


def entry(form, outputs):
    if form.error:
        return base64.b64encode(sample_of(form, outputs)).decode()
    return checksum(outputs)


def values_of(words, kind):
    """The numbers in words, and the size of each one's last place."""
    exponent, fraction = FLOATS[kind.removesuffix("x2")]
    if kind.startswith("bf16"):
        floats = (words.view("<u2").astype("<u4") << 16).view("<f4")
    else:
        floats = words.view(f"<f{(1 + exponent + fraction) // 8}")
    values = floats.astype(np.float64)
    least = 2.0 ** (2 - 2 ** (exponent - 1))
    return values, np.ldexp(1.0, np.frexp(np.maximum(abs(values), least))[1] - 1 - fraction)


@np.errstate(invalid="ignore")
def are_close(form, words, recorded):
    """An infinity must be the same one, and a NaN may be any."""
    got, _ = values_of(words, form.outputs[0])
    expected, place = values_of(recorded, form.outputs[0])
    near = abs(got - expected) <= form.error.ulps * place + form.error.absolute
    return near | (got == expected) | (np.isnan(got) & np.isnan(expected))


def agrees(form, outputs, recorded):
    if not form.error:
        return checksum(outputs) == recorded
    words = sample_of(form, outputs)
    return are_close(form, words, np.frombuffer(base64.b64decode(recorded), words.dtype)).all()


def differences(family):
    """The forms of a family whose answers on the device in use are not the recorded ones."""
    forms, recorded = list(FAMILIES[family]()), json.loads(PATH.read_text())[family]
    assert fingerprint(forms) == recorded["forms"], f"{family} has changed: see {__file__}"
    entries = " ".join(recorded["answers"]).split()
    results = zip(forms, answers(forms, target_of(family)), entries, strict=True)
    return [form.text for form, *result in results if not agrees(form, *result)]


def approximate_checksums():
    forms = [form for generate in FAMILIES.values() for form in generate() if form.error]
    return {f.text: checksum(out) for f, out in zip(forms, answers(forms, "sm_90"), strict=True)}


def write(gpu, answers_of=answers):
    record = {"gpu": gpu}
    for family, generate in FAMILIES.items():
        forms = list(generate())
        entries = list(map(entry, forms, answers_of(forms, target_of(family))))
        lines = [" ".join(entries[start : start + 10]) for start in range(0, len(entries), 10)]
        record[family] = {"forms": fingerprint(forms), "answers": lines}
    PATH.write_text(json.dumps(record, indent=1) + "\n")


if __name__ == "__main__":
    if kp.device().kind != "cuda":
        raise SystemExit("The record is a GPU's, and the device in use is not one.")
    write(kp.device().name)
