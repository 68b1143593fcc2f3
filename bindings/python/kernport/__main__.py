"""The kernport command."""

import os
import sys

from . import _native


def main() -> None:
    """Become the command that is installed beside the loader."""
    os.execv(_native.COMMAND, ["kernport", *sys.argv[1:]])


if __name__ == "__main__":
    main()
