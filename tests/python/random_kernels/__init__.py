"""Seeded CUDA kernels. Each part is made twice: as source, and as a NumPy model of all threads."""
