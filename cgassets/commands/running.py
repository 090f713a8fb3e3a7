"""`cgassets run`: what is due, with progress while it works."""

import sys
import time
from collections.abc import Sequence

from rich import progress as bars
from rich.console import Console

from cgassets.commands.results import show_reading, show_results
from cgassets.commands.status import refresh_all
from cgassets.config.folds import Fold
from cgassets.core.errors import InputError
from cgassets.core.progress import Progress, Ticker, share_of
from cgassets.engine.planner import make_plan, require_files
from cgassets.steps.step import Stage, Step
from cgassets.store.home import Home
from cgassets.study import Study
from cgassets.study.built_in import find_study

STAGES = {
    Stage.INPUTS: "Reading the data",
    Stage.RESULTS: "Writing up the results",
    Stage.PREDICTION: "Fitting the final models",
    Stage.REPORT: "Writing up the results",
}
FIRST_QUIET_SECONDS, MOST_QUIET_SECONDS = 60, 3600  # between a log's lines on a long step


def run_and_show(home: Home, name: str, only: list[str], jobs: int | None) -> None:
    """Run what is due of a study, and print its answer."""
    study = find_study(home, name)
    faults = bring_up_to_date(home, study, only, jobs)
    show_results(home, make_plan(home, study))
    if faults:
        raise InputError("\n".join(map(str, faults)))


def bring_up_to_date(
    home: Home, study: Study, only: Sequence[str], jobs: int | None
) -> list[InputError]:
    """Run what is due and print what was read. Return why any of the user's models did not run."""
    study.require_models(only)
    if study.notice:
        print(study.notice.strip(), end="\n\n", file=sys.stderr)
    wanted = study.with_dependencies(only or study.own_models)
    models = [model for model in study.runnable_models if model in wanted]
    plan = refresh_all(home, study)[study.name]
    for step in plan.steps.values():  # at once, rather than after the steps that do not need them
        if step.model not in study.own_models or step.model in models:
            require_files(study, step)
    if not plan.due(models):
        print(f"{study.name} is up to date; nothing to do.")
        show_reading(home, study)
        return []
    home.require_writable("run a study")
    from cgassets.defs.run import run_study

    with _Watcher(home, study) as watcher:
        faults = run_study(home, study, models, watcher.watch, jobs)
        watcher.show_reading_once()  # in case only the inputs were due
    return faults


def activity(study: Study, step: Step) -> str:
    """Return in a few words the part of a run that a step belongs to."""
    if step.stage is not Stage.EVALUATION:
        return STAGES[step.stage]
    if not step.model:
        return "Finding relatives and splitting the data"
    return "Testing your models" if step.model in study.own_models else "Testing the baselines"


class _Watcher(bars.Progress):
    """On a terminal, one line for the step at hand. In a log, a line for each part of the run."""

    def __init__(self, home: Home, study: Study) -> None:
        console = Console(stderr=True, highlight=False)
        super().__init__(
            bars.SpinnerColumn(),
            bars.TextColumn("{task.description}"),
            bars.BarColumn(20),
            bars.TaskProgressColumn(),
            bars.TimeRemainingColumn(),
            console=console,
            transient=True,
            disable=not console.is_terminal,
            speed_estimate_period=3600,
        )
        self._home, self._study = home, study
        self._reporters: dict[str, Progress] = {}
        self._announced: set[str] = set()
        self._has_shown_reading = False
        self._logged, self._quiet_seconds = time.monotonic(), FIRST_QUIET_SECONDS

    def watch(self, step: Step, fold: Fold | None) -> Progress:
        """Return the reporter of a task that is about to start."""
        if step.stage > Stage.INPUTS:
            self.show_reading_once()
        if step.name not in self._reporters:
            self._reporters[step.name] = self._start(step)
        report = self._reporters[step.name]
        for bar in self.tasks:
            self.update(bar.id, visible=bar.fields["step"] == step.name)
        if fold:
            report = share_of(report, step.folds.index(fold) / len(step.folds), 1 / len(step.folds))
        report(0)
        return report

    def show_reading_once(self) -> None:
        """Print what was read, unless that has been done."""
        if self._has_shown_reading:
            return
        self._has_shown_reading = True
        if not self.disable:
            self.stop()  # while the bar is live, it sends all output to its own stream
        show_reading(self._home, self._study)
        self.start()

    def _log(self, line: str) -> None:
        """Print a long step's progress, ever more rarely, so that a long run's log stays short."""
        if time.monotonic() - self._logged > self._quiet_seconds:
            print(line, file=sys.stderr, flush=True)
            self._logged = time.monotonic()
            self._quiet_seconds = min(2 * self._quiet_seconds, MOST_QUIET_SECONDS)

    def _start(self, step: Step) -> Progress:
        doing = activity(self._study, step)
        described = f"{doing} ({step.model})" if step.model else doing
        if not self.disable:
            bar = self.add_task(described, total=1, visible=False, step=step.name)
            return lambda fraction: self.update(bar, completed=fraction)
        if doing not in self._announced:
            self._announced.add(doing)
            print(f"{doing} ...", file=sys.stderr, flush=True)
        return Ticker(described, self._log)
