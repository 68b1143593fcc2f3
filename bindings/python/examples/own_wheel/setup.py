"""Builds the kernels into the wheel, for the CPU and the common GPUs."""

import subprocess
import sysconfig

from setuptools import setup
from setuptools.command.build_py import build_py


class BuildKernels(build_py):
    def run(self) -> None:
        super().run()
        output = f"{self.build_lib}/brighten/libkernels.so"
        subprocess.run(
            ["kernport", "build", "kernels.cu", "-o", output, "--", "-arch=all"], check=True
        )


setup(
    packages=["brighten"],
    cmdclass={"build_py": BuildKernels},
    options={"bdist_wheel": {"plat_name": sysconfig.get_platform()}},
)
