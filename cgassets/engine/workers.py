"""The processes that fit folds side by side, for one study or for all the studies of a run."""

import gc
import os
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from functools import cached_property
from importlib import import_module
from multiprocessing.connection import Connection

from joblib import cpu_count
from joblib.externals.loky.backend import get_context

from cgassets.core.resources import affordable_workers

# A worker holds the libraries, and a few copies of up to 4,096 numbers for each gene.
WORKER_BYTES, WORKER_BYTES_PER_GENE = 400 * 10**6, 80_000


class Workers:
    """A pool that starts when it is first given work, and whose processes end when it is closed.

    Without `jobs`, there is a worker for each core, as far as the memory allows.
    """

    def __init__(self, jobs: int | None) -> None:
        self._jobs, self._cleanup = jobs, ExitStack()
        self.cohort_sizes: list[Callable[[], int]] = []  # one for each study that uses the pool

    def close(self) -> None:
        self._cleanup.close()

    def warm_up(self) -> None:
        """Have each worker import what every fit needs, which takes seconds."""
        for _ in range(self._count):
            self.submit(_load_libraries)

    def submit[Result](self, work: Callable[[], Result]) -> Future[Result]:
        """Queue the work. If a worker was killed, new ones take it."""
        try:
            return _submit(self._pool, work)
        except BrokenExecutor:
            del self._pool
            return _submit(self._pool, work)

    @cached_property
    def _count(self) -> int:
        """Return how many workers there are, which the largest cohort's size may limit."""
        genes = max(size() for size in self.cohort_sizes)
        jobs = self._jobs or affordable_workers(WORKER_BYTES + genes * WORKER_BYTES_PER_GENE)
        return min(jobs, int(cpu_count()))

    @cached_property
    def _pool(self) -> ProcessPoolExecutor:
        # Unlike Python's own "spawn", this does not run the user's script again in each worker.
        context = get_context("loky")
        theirs, lifeline = context.Pipe(duplex=False)
        pool = ProcessPoolExecutor(self._count, context, _begin_work, (theirs,))
        self._cleanup.callback(pool.shutdown)
        # This comes first, since a fold can take hours. One that is cut off publishes nothing.
        self._cleanup.callback(lifeline.close)
        return pool


shared_workers: ContextVar[Workers | None] = ContextVar("shared_workers", default=None)


@contextmanager
def sharing_workers(jobs: int | None) -> Iterator[None]:
    """Give the executors that are made in the block one pool. The first to end closes it."""
    with shared_workers.set(Workers(jobs)):
        yield


def _submit[Result](pool: ProcessPoolExecutor, work: Callable[[], Result]) -> Future[Result]:
    # A new worker inherits the mask. Else Ctrl-C during its imports would print a traceback.
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        return pool.submit(work)
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def _load_libraries() -> None:
    import_module("cgassets.models.nested")


def _begin_work(lifeline: Connection) -> None:
    """Have this worker end at once on Ctrl-C, and when its run closes the pipe or is killed."""

    def wait() -> None:
        lifeline.poll(None)
        os._exit(1)

    gc.set_threshold(10_000)  # as the program does
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGINT])
    threading.Thread(target=wait, daemon=True).start()
