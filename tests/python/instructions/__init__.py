"""Forms of PTX instructions, operands for them, and a record of what a GPU answered."""

from . import floats, integers, threads, video

FAMILIES = {
    family.__name__: family
    for module in (integers, floats, video, threads)
    for family in module.FAMILIES
}
