"""How long work reports on itself: a function that takes the fraction done."""

import time
from collections.abc import Callable
from datetime import timedelta

SECONDS_BETWEEN_LINES = 30
Progress = Callable[[float], None]


def silent(fraction: float) -> None:
    """Report nothing."""


def share_of(progress: Progress, start: float, size: float) -> Progress:
    """Progress for a part that begins at `start` and is `size` of the whole."""
    return lambda fraction: progress(start + size * fraction)


class Ticker:
    """Progress as a line of text, with the time remaining, now and then."""

    def __init__(self, name: str, write: Callable[[str], None]) -> None:
        self._name, self._write = name, write
        self._first: tuple[float, float] | None = None
        self._written = time.monotonic()

    def __call__(self, fraction: float) -> None:
        now = time.monotonic()
        self._first = self._first or (now, fraction)
        began, resumed_at = self._first
        if now - self._written >= SECONDS_BETWEEN_LINES and resumed_at < fraction < 1:
            left = timedelta(
                seconds=round((now - began) * (1 - fraction) / (fraction - resumed_at))
            )
            self._write(f"{self._name}: {fraction:.1%} done, about {left} left")
            self._written = now
