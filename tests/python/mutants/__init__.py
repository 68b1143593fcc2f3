"""The textbook kernels, each time with one small change, for the checker to judge."""
