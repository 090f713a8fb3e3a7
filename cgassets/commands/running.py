"""`cgassets run`: what is due, with progress while it works."""

import sys
import time
from collections.abc import Sequence

from rich import progress as bars
from rich.console import Console

from cgassets.commands.results import show_results
from cgassets.commands.status import refresh_all
from cgassets.config.folds import Fold
from cgassets.core.errors import InputError
from cgassets.core.progress import SECONDS_BETWEEN_LINES, Progress, Ticker, share_of
from cgassets.engine.planner import make_plan, require_files
from cgassets.steps.step import Step
from cgassets.store.home import Home
from cgassets.study import Study
from cgassets.study.built_in import find_study


def run_and_show(home: Home, name: str, only: list[str], jobs: int | None) -> None:
    study = find_study(home, name)
    faults = bring_up_to_date(home, study, only, jobs)
    show_results(home, make_plan(home, study))
    if faults:
        raise InputError("\n".join(map(str, faults)))


def bring_up_to_date(
    home: Home, study: Study, only: Sequence[str], jobs: int | None
) -> list[InputError]:
    """Returns why any of the user's models did not run."""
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
        return []
    home.require_writable("run a study")
    from cgassets.defs.run import run_study

    with _Watcher() as watcher:
        return run_study(home, study, models, watcher.watch, jobs)


class _Watcher(bars.Progress):
    """On a terminal, a bar for the step at hand. In a log, a line per step and now and then."""

    def __init__(self) -> None:
        console = Console(stderr=True, highlight=False)
        super().__init__(
            bars.SpinnerColumn(),
            bars.TextColumn("{task.description}"),
            bars.BarColumn(),
            bars.TaskProgressColumn(),
            bars.TimeRemainingColumn(),
            console=console,
            transient=True,
            disable=not console.is_terminal,
            speed_estimate_period=3600,
        )
        self._reporters: dict[str, Progress] = {}
        self._logged = time.monotonic()

    def watch(self, step: Step, fold: Fold | None) -> Progress:
        if step.name not in self._reporters:
            self._reporters[step.name] = self._start(step)
        report = self._reporters[step.name]
        for bar in self.tasks:
            self.update(bar.id, visible=bar.description == step.name)
        if fold:
            report = share_of(report, step.folds.index(fold) / len(step.folds), 1 / len(step.folds))
        report(0)
        return report

    def _log(self, line: str) -> None:
        """Models take their folds in turn, and one line speaks for them all."""
        if time.monotonic() - self._logged > SECONDS_BETWEEN_LINES / 2:
            print(line, file=sys.stderr, flush=True)
            self._logged = time.monotonic()

    def _start(self, step: Step) -> Progress:
        if self.disable:
            print(f"{step.name} ...", file=sys.stderr, flush=True)
            return Ticker(step.name, self._log)
        bar = self.add_task(step.name, total=1)
        return lambda fraction: self.update(bar, completed=fraction)
