"""Every form of every instruction gives the answers that a GPU was recorded to give."""

from pathlib import Path

import pytest
from instructions import FAMILIES
from instructions.form import target_of
from instructions.record import differences
from support import gpu_architecture, python


@pytest.mark.parametrize("family", FAMILIES)
def test_forms_give_the_recorded_answers(family):
    if int(gpu_architecture()[3:]) < int(target_of(family)[3:]):
        pytest.skip(f"needs a GPU with {target_of(family)}")
    assert differences(family) == []


@pytest.mark.cpu
def test_portable_code_gives_the_same_bits():
    """That includes the approximate forms."""
    script = """
from instructions import FAMILIES, form, record
for family, generate in FAMILIES.items():
    forms = list(generate())
    for one, outputs in zip(forms, record.answers(forms, form.target_of(family))):
        print(one.text, record.checksum(outputs))
"""
    portable, usual = (
        python(script, cwd=Path(__file__).parent, KERNPORT_CPU_SIMD=simd).stdout.splitlines()
        for simd in ("0", None)
    )
    assert len(usual) > 3000
    assert sorted(set(portable) ^ set(usual)) == []
