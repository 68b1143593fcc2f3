"""Two galaxies pass each other. The steps are recorded once as a graph. Needs NumPy and Pillow."""

import argparse
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageFilter

import kernport as kp

KERNELS = Path(__file__).resolve().parents[3] / "kernels/examples/galaxies.cu"
DT, SOFTENING, STEPS_IN_GRAPH, SIZE = 0.02, 0.1, 10, 720


def galaxy(count: int, side: int) -> tuple[Any, Any]:
    """Return the places with masses, and the velocities, of a disc around a heavy core."""
    random = np.random.default_rng(side + 1)
    radius = random.uniform(0.15, 1, count) ** 0.8
    outward = np.exp(2j * np.pi * random.random(count))
    speed = radius / (radius**2 + SOFTENING**2) ** 0.75
    radius[0] = speed[0] = 0
    place = radius * outward + side * (-2.5 - 1.5j)
    velocity = 1j * speed * outward + side * (0.4 - 0.02j)
    mass, zero = np.full(count, 0.02 / count), np.zeros(count)
    mass[0] = 1
    return np.c_[place.real, place.imag, zero, mass], np.c_[
        velocity.real, velocity.imag, zero, zero
    ]


def simulate(lib: kp.Library, stars: kp.Buffer, velocities: kp.Buffer, replays: int) -> None:
    n = len(stars)
    with kp.graph() as steps:
        for _ in range(STEPS_IN_GRAPH):
            lib.drift(stars, velocities, n, DT / 2, threads=n)
            lib.kick(stars, velocities, n, DT, SOFTENING, threads=n)
            lib.drift(stars, velocities, n, DT / 2, threads=n)
    for _ in range(replays):
        steps.launch()


def photograph(lib: kp.Library, stars: kp.Buffer) -> Image.Image:
    light = kp.zeros((SIZE, SIZE), "float32")
    lib.expose(stars, len(stars), light, SIZE, 4, threads=len(stars))
    colours = 255 * (1 - np.exp(-light.numpy()[..., None] * [1.2, 1.6, 3]))
    glow = Image.fromarray(colours.astype("uint8")).filter(ImageFilter.GaussianBlur(0.8))
    return glow.point(lambda level: 4 * level)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--stars", type=int, default=2000, help="in each galaxy")
    parser.add_argument("--replays", type=int, default=45, help=f"of {STEPS_IN_GRAPH} steps each")
    parser.add_argument("--output", default="galaxies.png")
    options = parser.parse_args()
    if options.stars < 1:
        parser.error("a galaxy needs a star")

    both = zip(galaxy(options.stars, 1), galaxy(options.stars, -1), strict=True)
    stars, velocities = (kp.array(np.concatenate(pair), "float32") for pair in both)
    lib = kp.load(KERNELS)
    simulate(lib, stars, velocities, options.replays)
    photograph(lib, stars).save(options.output)
    print(
        f"{options.replays * STEPS_IN_GRAPH} steps on {kp.device().name}, drawn in {options.output}"
    )


if __name__ == "__main__":
    main()
