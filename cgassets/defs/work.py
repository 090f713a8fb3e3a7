"""Compute tasks inside one Dagster run, and record each as it is published."""

import math
import time
import traceback
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass

import dagster as dg

from cgassets.config.folds import Fold
from cgassets.core.errors import CheckFailed, InputError, StepCrashed
from cgassets.core.interrupts import was_interrupted
from cgassets.core.progress import Progress, Ticker
from cgassets.defs.adapter import pools
from cgassets.defs.adapter.events import EventLog
from cgassets.defs.catalog import Asset, current_state, state_of
from cgassets.defs.instance import alive
from cgassets.defs.record import Record
from cgassets.engine.executors import Executor, executor_for
from cgassets.engine.planner import Plan, require_files
from cgassets.engine.scheduler import Scheduler
from cgassets.steps.step import Step
from cgassets.steps.task import Task
from cgassets.store.database import write_views
from cgassets.store.home import Home
from cgassets.study import Study
from cgassets.study.registry import load_known

Watch = Callable[[Step, Fold | None], Progress]
Context = dg.OpExecutionContext
GPU_POOL = "gpu"
SECONDS_BETWEEN_LOOKS = 1  # at whether the run was terminated


@contextmanager
def working(
    context: Context, home: Home, study: Study, watch: Watch | None = None, jobs: int | None = None
) -> Iterator[Work]:
    """Give a run its means to work. However it ends, Dagster's record is left equal to the plan."""
    outside, record = EventLog(context.instance), Record(home, study, EventLog.of_step(context))
    with alive(home, context.run), home.running(study.name):
        Record(home, study, outside).mirror(unless_noted=True)
        try:
            write_views(home)
        except InputError as error:
            context.log.warning(str(error))
        try:
            with executor_for(home, study, jobs) as executor:
                yield Work(context, record, executor, watch)
        finally:
            Record(home, _as_it_is_now(home, study), outside).mirror()


def _as_it_is_now(home: Home, study: Study) -> Study:
    """Return the study that its file now describes, or `study` if that is the same or is broken."""
    with suppress(InputError, OSError):
        if (now := load_known(home, study.name)).file_text != study.file_text:
            return now
    return study


def stop_if_terminated(context: Context) -> None:
    """Stop after Terminate or Ctrl-C, whose signal can get lost in a library that catches it."""
    run = context.instance.get_run_by_id(context.run.run_id)
    if was_interrupted() or not run or run.status is not dg.DagsterRunStatus.STARTED:
        raise dg.DagsterExecutionInterruptedError


def fail_on(faults: Sequence[Exception]) -> None:
    """Fail the run with these messages, if there are any."""
    if faults:
        raise dg.Failure("\n".join(dict.fromkeys(map(str, faults))), allow_retries=False)


@dataclass
class Work:
    context: Context
    record: Record
    executor: Executor
    watch: Watch | None  # without it, progress goes to the run's log

    def __post_init__(self) -> None:
        self.home, self.study = self.record.home, self.record.study
        self._looked = -math.inf
        self._unrecorded: dict[str, Asset] = {}  # further tables that this run has written to

    def whole_study(self, models: Collection[str]) -> list[InputError]:
        """Run what is due for these models, and return why any of them did not run."""
        faults = Scheduler(self.executor, models, self._run_due).run()
        return [*faults, *self.conclude(models)]

    def conclude(self, models: Collection[str]) -> list[InputError]:
        """Record the tables that several tasks wrote, and return the files that are missing."""
        plan = Plan(self.home, _as_it_is_now(self.home, self.study))
        if plan.task("report").status != "current":  # else any edit has changed no result
            self.stop_if_edited()
        for asset in self._unrecorded.values():
            if (state := state_of(plan, asset)).status == "current":
                self.record.materialized(asset, None, state)
        return plan.files_out_of_reach(models)

    def stop_if_edited(self) -> None:
        """Raise an InputError if the study's file has changed since the run began."""
        if _as_it_is_now(self.home, self.study) is not self.study:
            raise InputError(
                f"{self.study.file} was edited during this run. Run {self.study.name} again: the "
                "results that the edit does not touch are kept."
            )

    def selection(self, wanted: dict[str, Sequence[Fold | None]]) -> list[Exception]:
        """Materialize these folds of these assets. A failure holds back only what reads it."""
        faults: list[Exception] = []
        failed: set[tuple[str, Fold | None]] = set()
        for asset in (asset for name, asset in self.record.assets.items() if name in wanted):
            lacking = {fold for name, fold in failed if name in asset.parents}
            # A fold needs only the same fold of its parents, and any other asset all of them.
            folds = [f for f in wanted[asset.name] if not (lacking & {None, f} if f else lacking)]
            failed |= {(asset.name, fold) for fold in wanted[asset.name] if fold not in folds}
            plan = Plan(self.home, self.study)
            self.executor.start_ready([plan.task(asset.name, fold) for fold in folds if fold])
            for fold in folds:
                try:
                    self._materialize(asset, fold)
                    if asset.step:  # it may be current, though a file is gone
                        require_files(self.study, asset.step)
                except (InputError, StepCrashed) as fault:
                    faults.append(fault)
                    failed.add((asset.name, fold))
        return faults

    def _run_due(self, task: Task) -> None:
        """Materialize a task, and with it the further tables that it alone writes."""
        asset = self.record.assets[task.step.name]
        self.record.begin()
        self.record.planned(asset, task.fold)
        self._materialize(asset, task.fold)
        for other in self.record.assets.values():
            if other.step or asset.name not in other.parents:
                continue
            if task.fold or len(other.parents) > 1:
                self._unrecorded[other.name] = other
            else:
                self._materialize(other, None)

    def _materialize(self, asset: Asset, fold: Fold | None) -> None:
        self._stop_if_asked()
        self.record.begin()
        if asset.step:
            state = current_state(asset, [self._compute(asset, asset.step, fold)])
        elif (state := state_of(Plan(self.home, self.study), asset)).status != "current":
            lacking = next(task for task in state.tasks if task.status != "current")
            raise InputError(
                f"{asset.name} is written by {lacking.id}, which is {lacking.status}. "
                "Materialize that first."
            )
        self.record.materialized(asset, fold, state)

    def _compute(self, asset: Asset, step: Step, fold: Fold | None) -> Task:
        progress = self._progress(step, fold)
        with self._device(step):
            try:
                return self.executor.result(step, fold, progress)
            except CheckFailed as failure:
                self.record.failed_check(asset, fold, failure)
                key = self.record.key(asset).to_user_string()
                raise CheckFailed(
                    failure.check,
                    f"{failure}\nThe check {failure.check} failed, so {key} was not published.",
                ) from None
            except (InputError, OSError, MemoryError) as error:
                raise InputError(str(error) or "Out of memory.") from None
            except Exception as error:
                stop_if_terminated(self.context)  # the error may be an interrupt in disguise
                raise StepCrashed(traceback.format_exc()) from error

    def _progress(self, step: Step, fold: Fold | None) -> Progress:
        """Return a task's reporter, through which the UI can also stop a command's run."""
        report = self.watch(step, fold) if self.watch else Ticker(step.name, self.context.log.info)

        def progress(fraction: float) -> None:
            report(fraction)
            self._stop_if_asked()

        return progress

    def _stop_if_asked(self) -> None:
        """Call `stop_if_terminated` now and then, since its query takes as long as a small task."""
        if was_interrupted() or time.monotonic() - self._looked > SECONDS_BETWEEN_LOOKS:
            stop_if_terminated(self.context)
            self._looked = time.monotonic()

    def _device(self, step: Step) -> AbstractContextManager[None]:
        """Hold a slot of Dagster's pool for the accelerator, if the step needs that here."""
        if not step.uses_accelerator or self.study.slurm:
            return nullcontext()

        def wait(tries: int) -> None:
            if not tries:
                self.context.log.info(f"{step.name} waits for another run to leave the device.")
            time.sleep(1)
            stop_if_terminated(self.context)

        return pools.slot(self.context, GPU_POOL, step.name, wait)
