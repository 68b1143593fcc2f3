"""Matrix, texture and surface instructions give the answers that a GPU was recorded to give."""

from pathlib import Path

import numpy as np
import pytest
from support import gpu_architecture, python
from units import matrices, textures
from units.operands import module
from units.record import FAMILIES, differences

import kernport as kp


@pytest.mark.unsanitized("it reaches outside its images on purpose")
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


@pytest.mark.cpu
@pytest.mark.parametrize(
    ("code", "geometry", "cause"),
    [
        ("mov.b64 %handle, 0; " + textures.tex("2d"), "2d", "null texture"),
        ("add.u64 %handle, %handle, 1001; " + textures.tex("2d"), "2d", "never was one"),
        (textures.tex("3d"), "2d", "coordinates for three axes .* has two axes"),
        (textures.tex("1d", coordinate="s32"), "1d", "tex1Dfetch"),
        ("suld.b.2d.b32.trap {%o0}, [%handle, {208, 0}];", "2d", "outside a surface of 208 bytes"),
        ("sust.b.2d.b32.zero [%handle, {2, 0}], {%o0};", "2d", "multiple of the type's size"),
    ],
)
def test_a_misused_image_is_an_error(code, geometry, cause):
    case = textures.Case(code, geometry, flags=textures.SURFACE)
    kernel = kp.load(data=module([textures.kernel_text(0, code)])).form0
    with pytest.raises(kp.DeviceError, match=cause):
        textures.answer(kernel, case, textures.texels(case), np.zeros((32, 16), "uint32"))


@pytest.mark.cpu
@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("wmma.load.a.sync.aligned.row.m8n8k32.s4 {%o0}, [%in], 1073741824;", "reads 16 bytes"),
        ("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%o0}, [tile+8];", "multiple of 16"),
        ("cp.async.ca.shared.global [tile+512], [%in], 4;", "writes 4 bytes"),
        ("cp.async.ca.shared.global [tile], [%in], 4, %lane;", "5 bytes of 4"),
        (
            "mbarrier.init.shared.b64 [tile], 2;"
            " mbarrier.arrive.noComplete.shared.b64 %state, [tile], 3;",
            "count of 3 at an mbarrier that awaits 2",
        ),
    ],
)
def test_a_bad_address_or_count_is_an_error(code, cause):
    text = matrices.kernel_text(0, matrices.Form("", code, [], 0))
    given, output = np.zeros((2, matrices.WORDS), "uint32")
    with pytest.raises(kp.DeviceError, match=cause):
        kp.load(data=module([text])).form0(given, output, grid=1, block=32)
