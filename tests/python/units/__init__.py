"""The forms of the instructions that a whole warp, a texture or shared memory takes part in."""
