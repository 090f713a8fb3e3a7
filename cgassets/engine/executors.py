"""Where tasks run: in this process, in several, or as Slurm jobs.

A worker calls `run_task`, which publishes through the home. It needs no Dagster, and its result
is the same wherever it runs.
"""

import math
import os
import signal
import subprocess
import time
from collections.abc import Callable, Iterable
from concurrent import futures
from concurrent.futures import BrokenExecutor, Future
from functools import partial
from typing import Any, Self

import submitit

from cgassets.config.folds import Fold
from cgassets.config.operation import Slurm
from cgassets.core.errors import InputError
from cgassets.core.progress import Progress, Ticker
from cgassets.core.resources import cores
from cgassets.engine.planner import Plan
from cgassets.engine.runner import run_task
from cgassets.engine.workers import Workers, shared_workers
from cgassets.steps.step import Step
from cgassets.steps.task import Task
from cgassets.store.home import Home
from cgassets.study import Study
from cgassets.tables import COHORT

SECONDS_BETWEEN_QUEUE_CHECKS = 10
SECONDS_FOR_A_LATE_RESULT = 15  # on a network file system; submitit allows as long
LOG_LINES = 20
Key = tuple[str, Fold | None]


class Executor:
    """Runs each task here, when it is asked for. Leaving the block cancels those not done."""

    def __init__(self, home: Home, study: Study) -> None:
        self.home, self.study = home, study

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        pass

    @property
    def is_busy(self) -> bool:
        """Return whether tasks were begun whose results have not been asked for."""
        return False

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


def _or_raise(outcome: Task | InputError) -> Task:
    if isinstance(outcome, InputError):
        raise outcome
    return outcome


class ProcessExecutor(Executor):
    """A fit on features takes one core. A neural fold takes the whole device, so it stays here."""

    def __init__(self, home: Home, study: Study, jobs: int | None) -> None:
        super().__init__(home, study)
        shared = shared_workers.get()
        self._workers, self._owns_workers = shared or Workers(jobs), not shared
        self._workers.cohort_sizes.append(self._cohort_size)
        self._futures: dict[Key, Future[Task | InputError]] = {}

    def __exit__(self, *_: object) -> None:
        self._workers.close()  # even shared ones, since the studies of a run end together

    @property
    def is_busy(self) -> bool:
        return bool(self._futures)

    def _cohort_size(self) -> int:
        """Return how many genes the study has, or 0 if its labels could not be read."""
        cohort = Plan(self.home, self.study).task(COHORT.name)
        return cohort.artifact(COHORT).rows if cohort.status == "current" else 0

    def start(self, step: Step, fold: Fold | None) -> None:
        is_started = (step.name, fold) in self._futures
        if is_started or step.uses_accelerator or self._needs_this_process(step):
            return
        self._futures[step.name, fold] = self._workers.submit(self._worker_task(step, fold))

    def result(self, step: Step, fold: Fold | None, progress: Progress) -> Task:
        if not (future := self._futures.pop((step.name, fold), None)):
            task = super().result(step, fold, progress)
            if COHORT in step.writes and self._owns_workers:
                self._workers.warm_up()  # while the folds are drawn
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

    @property
    def is_busy(self) -> bool:
        return bool(self._jobs)

    def start(self, step: Step, fold: Fold | None) -> None:
        if (step.name, fold) in self._jobs or self._stays_here(step):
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
