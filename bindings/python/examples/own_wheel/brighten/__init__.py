from pathlib import Path

import kernport

_kernels = kernport.load(Path(__file__).with_name("libkernels.so"))


def brighten(pixels: list[float], gain: float) -> None:
    _kernels.brighten(pixels, len(pixels), gain, threads=len(pixels))
