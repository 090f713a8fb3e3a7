"""Another name for `benchmarks.plain`."""

from benchmarks.plain import *  # noqa: F403
