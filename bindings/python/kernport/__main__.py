"""The kernport command."""

import os
import sys

from . import _native


def main() -> None:
    """Become the command that is installed beside the loader."""
    os.execv(os.path.join(_native.PREFIX, "bin", "kernport"), ["kernport", *sys.argv[1:]])


if __name__ == "__main__":
    main()
