"""The `overfly` command."""

import signal
import sys

from . import _native


def main() -> int:
    # The command watches signals itself, and dies of them. One that the caller ignores stays so.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.main(["overfly", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
