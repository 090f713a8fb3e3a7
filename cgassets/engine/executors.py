"""Where tasks run: in this process, in several, or as Slurm jobs.

A worker calls `run_task`, which publishes through the home. It needs no Dagster, and its result
is the same wherever it runs.
"""

import gc
import math
import os
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Iterable
from concurrent import futures
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from contextlib import ExitStack
from functools import cached_property, partial
from importlib import import_module
from multiprocessing.connection import Connection
from typing import Any, Self

import submitit
from joblib import cpu_count
from joblib.externals.loky.backend import get_context

from cgassets.config.folds import Fold
from cgassets.config.operation import Slurm
from cgassets.core.errors import InputError
from cgassets.core.progress import Progress, Ticker
from cgassets.core.resources import affordable_workers, cores
from cgassets.engine.planner import Plan
from cgassets.engine.runner import run_task
from cgassets.steps.step import Step
from cgassets.steps.task import Task
from cgassets.store.home import Home
from cgassets.study import Study
from cgassets.tables import COHORT

SECONDS_BETWEEN_QUEUE_CHECKS = 10
SECONDS_FOR_A_LATE_RESULT = 15  # on a network file system; submitit allows as long
LOG_LINES = 20
# A worker holds the libraries, and a few copies of up to 4,096 numbers for each gene.
WORKER_BYTES, WORKER_BYTES_PER_GENE = 400 * 10**6, 80_000
Key = tuple[str, Fold | None]


class Executor:
    """Runs each task here, when it is asked for. Leaving the block cancels those not done."""

    def __init__(self, home: Home, study: Study) -> None:
        self.home, self.study = home, study

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        pass

    def start(self, step: Step, fold: Fold | None) -> None:
        """Begin a task whose inputs are current, ahead of `result`."""

    def start_ready(self, tasks: Iterable[Task]) -> None:
        """Begin those of the tasks that are due, and whose inputs are current."""
        for task in tasks:
            if task.status != "current" and task.fingerprint:
                self.start(task.step, task.fold)

    def result(self, step: Step, fold: Fold | None, progress: Progress) -> Task:
        return run_task(self.home, self.study, step.name, fold, progress)

    def _worker_task(self, step: Step, fold: Fold | None) -> Callable[[], Task | InputError]:
        study = self.study.without_estimator_objects()
        return partial(_run_elsewhere, self.home, study, step.name, fold)

    def _needs_this_process(self, step: Step) -> bool:
        """The user's estimator may be of a class that only this program defines."""
        used = self.study.with_dependencies([step.model] if step.model else [])
        return any(model.traits.stays_in_process for model in used.values())


def _run_elsewhere(home: Home, study: Study, step: str, fold: Fold | None) -> Task | InputError:
    """An error for the user comes back as a value, so that it keeps its type."""
    signal.signal(signal.SIGTERM, signal.SIG_DFL)  # submitit ignores it, and so a cancellation
    try:
        return run_task(home, study, step, fold, Ticker(step, partial(print, flush=True)))
    except InputError as error:
        return error


def _load_libraries() -> None:
    """Import what every fit needs, which takes seconds."""
    import_module("cgassets.models.nested")


def _or_raise(outcome: Task | InputError) -> Task:
    if isinstance(outcome, InputError):
        raise outcome
    return outcome


def _begin_work(lifeline: Connection) -> None:
    """Have this worker end at once on Ctrl-C, and when its run closes the pipe or is killed."""

    def wait() -> None:
        lifeline.poll(None)
        os._exit(1)

    gc.set_threshold(10_000)  # as the program does
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGINT])
    threading.Thread(target=wait, daemon=True).start()


class ProcessExecutor(Executor):
    """A fit on features takes one core. A neural fold takes the whole device, so it stays here.

    Without `jobs`, there is a worker for each core, as far as the memory allows.
    """

    def __init__(self, home: Home, study: Study, jobs: int | None) -> None:
        super().__init__(home, study)
        self._jobs, self._cleanup = jobs, ExitStack()
        self._futures: dict[Key, Future[Task | InputError]] = {}

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    @cached_property
    def _workers(self) -> int:
        """Return how many workers there are, which the cohort's size may limit."""
        genes = Plan(self.home, self.study).task("cohort").artifact(COHORT).rows
        jobs = self._jobs or affordable_workers(WORKER_BYTES + genes * WORKER_BYTES_PER_GENE)
        return min(jobs, int(cpu_count()))

    @cached_property
    def _pool(self) -> ProcessPoolExecutor:
        """Return the workers."""
        # Unlike Python's own "spawn", this does not run the user's script again in each worker.
        context = get_context("loky")
        theirs, lifeline = context.Pipe(duplex=False)
        pool = ProcessPoolExecutor(self._workers, context, _begin_work, (theirs,))
        self._cleanup.callback(pool.shutdown)
        # This comes first, since a fold can take hours. One that is cut off publishes nothing.
        self._cleanup.callback(lifeline.close)
        return pool

    def start(self, step: Step, fold: Fold | None) -> None:
        is_started = (step.name, fold) in self._futures
        if is_started or step.uses_accelerator or self._needs_this_process(step):
            return
        self._futures[step.name, fold] = self._submit(self._worker_task(step, fold))

    def _submit[Result](self, work: Callable[[], Result]) -> Future[Result]:
        pool = self._pool
        # A new worker inherits the mask. Else Ctrl-C during its imports would print a traceback.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        try:
            return pool.submit(work)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)

    def result(self, step: Step, fold: Fold | None, progress: Progress) -> Task:
        if not (future := self._futures.pop((step.name, fold), None)):
            task = super().result(step, fold, progress)
            if COHORT in step.writes:  # the workers load their libraries while the folds are drawn
                for _ in range(self._workers):
                    self._submit(_load_libraries)
            return task
        while not futures.wait([future], timeout=1).done:
            progress(0)  # through which the run can be stopped
        try:
            return _or_raise(future.result())
        except BrokenExecutor as error:
            raise InputError(
                "A worker was killed, perhaps for memory. Try fewer --jobs."
            ) from error


class SlurmExecutor(Executor):
    """Embeddings and folds. The nodes need this Python and the home at the same paths."""

    def __init__(self, home: Home, study: Study, settings: Slurm) -> None:
        super().__init__(home, study)
        if "%" in str(logs := home.slurm_logs(study.name).resolve()):
            raise InputError(
                f"{logs}: Slurm reads a % in the path of a log as a pattern. Make "
                f"{home.root / 'slurm'} a link to a shared folder without one."
            )
        self._logs = logs
        self._settings = settings
        self._jobs: dict[Key, submitit.Job[Any]] = {}

    def __exit__(self, *_: object) -> None:
        if self._jobs:
            subprocess.run(["scancel", *(job.job_id for job in self._jobs.values())], check=False)

    def start(self, step: Step, fold: Fold | None) -> None:
        if self._stays_here(step):
            return
        wanted = self._settings
        try:
            executor = submitit.SlurmExecutor(self._logs)
            executor.update_parameters(
                job_name=f"{self.study.name}.{step.name}",
                partition=wanted.partition,
                account=wanted.account,
                gpus_per_node=(step.uses_accelerator and wanted.gpus) or None,
                cpus_per_task=wanted.cpus,
                mem=f"{wanted.memory_gb}G",
                time=wanted.minutes,
                setup=[f"export OMP_NUM_THREADS={wanted.cpus}"],
                stderr_to_stdout=True,
                use_srun=False,
            )
            self._jobs[step.name, fold] = executor.submit(self._worker_task(step, fold))
        except RuntimeError as error:
            raise InputError(f"Slurm did not take {step.name}; check [slurm]. {error}") from error

    def result(self, step: Step, fold: Fold | None, progress: Progress) -> Task:
        if (step.name, fold) not in self._jobs:
            task = Plan(self.home, self.study).task(step.name, fold)
            if self._stays_here(step) or task.status == "current":
                return super().result(step, fold, progress)
            self.start(step, fold)
        job = self._jobs[step.name, fold]
        _wait_for(job, progress)
        del self._jobs[step.name, fold]
        if job.paths.result_pickle.exists() and job.exception() is None:
            return _or_raise(job.result())
        log = "\n".join((job.stdout() or "").splitlines()[-LOG_LINES:])
        raise InputError(
            f"Slurm job {job.job_id}, {step.name}, failed. {job.paths.stdout} ends:\n{log}"
        )

    def _stays_here(self, step: Step) -> bool:
        """Return whether the step is no job for the cluster."""
        return self._needs_this_process(step) or not (step.folds or step.uses_accelerator)


def _wait_for(job: submitit.Job[Any], progress: Progress) -> None:
    """Return once a job's result is there, or the job has left the queue without one.

    submitit learns of a killed job from Slurm's accounting, which a cluster need not have.
    """
    result, checked, deadline = job.paths.result_pickle, time.monotonic(), math.inf
    while not result.exists() and time.monotonic() < deadline:
        time.sleep(0.2)
        progress(0)  # through which the run can be stopped
        if deadline < math.inf:
            next(result.parent.iterdir())  # reading the folder renews NFS's cache of it
        elif time.monotonic() - checked > SECONDS_BETWEEN_QUEUE_CHECKS:
            if _has_left_the_queue(job.job_id):
                deadline = time.monotonic() + SECONDS_FOR_A_LATE_RESULT
            checked = time.monotonic()


def _has_left_the_queue(job_id: str) -> bool:
    """Return False if Slurm does not answer. Without --all it leaves out hidden partitions."""
    command = ["squeue", "--all", "--noheader", "--format=%i", f"--user={os.getuid()}"]
    queue = subprocess.run(command, capture_output=True, text=True, check=False)
    return queue.returncode == 0 and job_id not in queue.stdout.split()


def executor_for(home: Home, study: Study, jobs: int | None = None) -> Executor:
    if study.slurm:
        return SlurmExecutor(home, study, study.slurm)
    return ProcessExecutor(home, study, jobs) if (jobs or cores()) > 1 else Executor(home, study)
