"""The benchmarks' stopwatch."""

import resource
import time
from collections.abc import Callable
from typing import NamedTuple


class Seconds(NamedTuple):
    wall: float
    cpu: float  # of all threads, and of the programs that were started and waited for


def now() -> Seconds:
    """Return the two clocks' readings."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return Seconds(time.perf_counter(), time.process_time() + children.ru_utime + children.ru_stime)


def since(start: Seconds) -> Seconds:
    """Return the time that has passed since `now` gave `start`."""
    end = now()
    return Seconds(end.wall - start.wall, end.cpu - start.cpu)


def timed[T](function: Callable[..., T], *arguments, **options) -> tuple[Seconds, T]:
    """Return how long a call takes, and its result."""
    start = now()
    result = function(*arguments, **options)
    return since(start), result
