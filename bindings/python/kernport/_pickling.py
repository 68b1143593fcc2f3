"""What pickles call. They name these functions, so each stays here and takes what it took."""

from ._buffer import unpickle_buffer as buffer
from ._dtype import unpickle_dtype as dtype
from ._kernel import unpickle_kernel as kernel
from ._library import unpickle_contents as contents
from ._library import unpickle_library as library

__all__ = ["buffer", "contents", "dtype", "kernel", "library"]
