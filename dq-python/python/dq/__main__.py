"""The ``dq`` command."""

import sys

from dq import _native


def main() -> None:
    sys.exit(_native.command(["dq", *sys.argv[1:]], None))


if __name__ == "__main__":
    main()
