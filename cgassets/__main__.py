"""The program's entry point."""

import gc
import signal
import sys


def main() -> None:
    # While Python starts and ends there is nothing to tidy up, so Ctrl-C may simply kill it.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    # The libraries make a million lasting objects, which Python would search for garbage again
    # and again, and once more as it ends.
    gc.set_threshold(10_000)
    from cgassets.commands import cli

    try:
        cli.main()
    finally:
        if "torch" not in sys.modules:  # whose bindings would report the frozen objects as leaks
            gc.freeze()


if __name__ == "__main__":
    main()
