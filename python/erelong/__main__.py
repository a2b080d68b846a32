"""The `erelong` command, which is the native one."""

import signal
import sys

from erelong import _core


def main() -> int:
    """Runs the command on `sys.argv`, and returns its exit status."""
    # Python's own handlers cannot act while native code runs, and would hide a closed pipe.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    return _core.main(sys.argv[1:])


if __name__ == "__main__":
    sys.exit(main())
