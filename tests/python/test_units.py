"""Matrix, texture and surface instructions give the answers that a GPU was recorded to give."""

from pathlib import Path

import pytest
from support import gpu_architecture, python
from units.record import FAMILIES, differences


@pytest.mark.parametrize("family", FAMILIES)
def test_forms_give_the_recorded_answers(family):
    if gpu_architecture() != "sm_90":
        pytest.skip("tensor cores and filters round differently in each generation of GPUs")
    assert differences(family) == []


@pytest.mark.cpu
def test_portable_code_gives_them_too():
    script = """
from units.record import differences
print([name for family in ("mma", "formats", "mipmaps") for name in differences(family)])
"""
    assert python(script, cwd=Path(__file__).parent, KERNPORT_CPU_SIMD=0).stdout == "[]\n"
