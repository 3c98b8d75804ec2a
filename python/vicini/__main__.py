"""The `vicini` command: the same Rust code as the native binary."""

import signal
import sys

from ._native import run_command


def main() -> None:
    # Python's own handler would wait for the command to return.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.exit(run_command(sys.argv))


if __name__ == "__main__":
    main()
