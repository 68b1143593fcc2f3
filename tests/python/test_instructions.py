"""Every form of every instruction gives the answers that a GPU was recorded to give."""

from pathlib import Path

import pytest
from instructions import FAMILIES
from instructions.form import target_of
from instructions.record import approximate_checksums, differences
from support import gpu_architecture, python


@pytest.mark.parametrize("family", FAMILIES)
def test_forms_give_the_recorded_answers(family):
    if int(gpu_architecture()[3:]) < int(target_of(family)[3:]):
        pytest.skip(f"needs a GPU with {target_of(family)}")
    assert differences(family) == []


@pytest.mark.cpu
def test_portable_code_gives_the_same_bits():
    script = """
from instructions import FAMILIES, record
print([text for family in FAMILIES for text in record.differences(family)])
print(record.approximate_checksums())
"""
    portable = python(script, cwd=Path(__file__).parent, KERNPORT_CPU_SIMD=0)
    assert portable.stdout.splitlines() == ["[]", str(approximate_checksums())]
