"""End a command on Ctrl-C with status 130 and no traceback, whatever a library made of it.

Libraries swallow a KeyboardInterrupt, turn it into another error or replace its handler. So the
signal itself is noted, through the pipe to which Python writes the number of each.
"""

import os
import select
import signal
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

STATUS = 128 + signal.SIGINT
_pipes: list[int] = []
_received = bytearray()


def was_interrupted() -> bool:
    """Return whether Ctrl-C was pressed inside `ending_on_interrupt`."""
    for pipe in select.select(_pipes, [], [], 0)[0]:
        _received.extend(os.read(pipe, 1024))
    return signal.SIGINT in _received


@contextmanager
def ending_on_interrupt() -> Iterator[None]:
    """Run a command. SIGTERM stops it as Ctrl-C does, so that its workers are stopped too."""
    with _noting_signals(), stopping_by(signal.default_int_handler):
        try:
            yield
        finally:
            if was_interrupted():
                print("\nInterrupted.", file=sys.stderr)
                raise SystemExit(STATUS)


@contextmanager
def stopping_by(handler: Any) -> Iterator[None]:
    """Give Ctrl-C and SIGTERM this handler for the block."""
    with ExitStack() as undo:
        for number in (signal.SIGINT, signal.SIGTERM):
            undo.callback(signal.signal, number, signal.signal(number, handler))
        yield


@contextmanager
def _noting_signals() -> Iterator[None]:
    report = sys.unraisablehook

    def report_unless_interrupted(error: Any) -> None:
        if not was_interrupted():  # else the interrupt landed in a destructor
            report(error)

    with ExitStack() as undo:
        reader, writer = os.pipe()
        os.set_blocking(writer, False)
        _pipes.append(reader)
        for action in (_pipes.clear, _received.clear):
            undo.callback(action)
        for end in (reader, writer):
            undo.callback(os.close, end)
        undo.callback(signal.set_wakeup_fd, signal.set_wakeup_fd(writer, warn_on_full_buffer=False))
        undo.callback(setattr, sys, "unraisablehook", report)
        sys.unraisablehook = report_unless_interrupted
        yield
