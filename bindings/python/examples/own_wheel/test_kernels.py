"""With no GPU and no g++: KERNPORT_CHECK=1 pytest."""

from pathlib import Path

import kernport


def test_brighten() -> None:
    pixels = [0.25, 0.75]
    kernport.load(Path(__file__).with_name("kernels.cu")).brighten(pixels, 2, 2, threads=32)
    assert pixels == [0.5, 1]
