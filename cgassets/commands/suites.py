"""`cgassets run` with several studies, or with a suite's name."""

import sys
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, cast

from rich.console import Console
from rich.status import Status
from rich.table import Table

from cgassets.commands.results import show_reading
from cgassets.commands.running import activity
from cgassets.commands.status import refresh_all
from cgassets.config.folds import Fold
from cgassets.core.errors import InputError
from cgassets.core.progress import SECONDS_BETWEEN_LINES, Progress, silent
from cgassets.engine.planner import Plan, require_files
from cgassets.engine.suites import Suite, load_suite, suites_among
from cgassets.kinds.estimator import EstimatorModel
from cgassets.steps.step import Stage, Step
from cgassets.store.home import Home
from cgassets.study import Study
from cgassets.study.built_in import find_study
from cgassets.study.registry import load_known, load_studies

Estimators = Mapping[str, EstimatorModel] | None  # from Python, for each of the studies


class Outcome(NamedTuple):
    """The studies that a command named, the suites that they belong to, and what went wrong."""

    studies: list[Study]
    suites: list[str]
    faults: list[InputError]


def is_suite(home: Home, name: str) -> bool:
    """Return whether a name that the user typed is that of a suite."""
    if Path(name).is_file() or name in home.study_names():
        return False
    return any(study.suite == name for study in load_studies(home)[0].values())


def run_several_and_show(
    home: Home, names: Sequence[str | Path], only: Sequence[str], jobs: int | None
) -> None:
    """Run these studies and suites, and show each study's answer and each suite's."""
    studies, suites, faults = bring_several_up_to_date(home, list(map(str, names)), only, jobs)
    width = None if sys.stdout.isatty() else 10_000
    console = Console(highlight=False, markup=False, width=width, soft_wrap=True)
    console.print()
    for study in studies:
        report = Plan(home, study).task("report")
        answer = report.published.notes["answer"] if report.status == "current" else "No answer."
        console.print(f"{study.name:{max(len(one.name) for one in studies)}}  {answer}")
    for name in suites:
        if (suite := load_suite(home, name)).status == "current":
            _show_suite(console, suite)
    if not all(study.suite for study in studies):
        console.print(f"\nReports: {home.reports}")
    if faults:
        raise InputError("\n".join(map(str, faults)))


def bring_several_up_to_date(
    home: Home,
    names: Sequence[str],
    only: Sequence[str],
    jobs: int | None,
    estimators: Estimators = None,
) -> Outcome:
    """Run what is due in one run, and pool the suites. A study that fails stops no other."""
    studies, faults = _find(home, names, estimators)
    known = {model for study in studies for model in study.all_models}
    if studies and (unknown := [model for model in only if model not in known]):
        raise InputError(f'None of these studies has a model "{unknown[0]}".')
    plans, wanted, tasks = refresh_all(home, *studies), [], 0
    for study in studies:
        try:
            models = _models_to_run(plans[study.name], only)
        except InputError as fault:
            faults.append(InputError(f"{study.name}: {fault}"))
            continue
        if due := plans[study.name].due(models):
            wanted.append((study, models))
            tasks += len(due)
    for notice in dict.fromkeys(study.notice for study, _ in wanted if study.notice):
        print(notice.strip(), end="\n\n", file=sys.stderr)
    suites = list(dict.fromkeys(study.suite for study in studies if study.suite))
    states = suites_among(home, plans)
    if wanted or any(states[name].status != "current" for name in suites):
        home.require_writable("run a study")
        from cgassets.defs.suites import run_several

        watcher = _Watcher(home, tasks)
        with watcher:
            faults += run_several(home, wanted, suites, watcher.of, jobs)
    elif not faults:
        print("Everything is up to date; nothing to do.")
    return Outcome(studies, suites, faults)


def _find(
    home: Home, names: Sequence[str], estimators: Estimators
) -> tuple[list[Study], list[InputError]]:
    """Return the named studies and those of the named suites, and why any does not load."""
    studies: dict[str, Study] = {}
    faults = []
    for name in names:
        members = [name]
        if is_suite(home, name):
            suite = load_suite(home, name)
            members = sorted({*suite.plans, *suite.left_out})
        for member in members:
            try:
                study = (find_study if member == name else load_known)(home, member, estimators)
                studies[study.name] = study
            except InputError as fault:
                faults.append(fault)
    return list(studies.values()), faults


def _models_to_run(plan: Plan, only: Collection[str]) -> list[str]:
    """Return the study's own models to run. A file that they or the baselines lack is an error."""
    study = plan.study
    wanted = study.with_dependencies(only or study.own_models)
    models = [model for model in study.runnable_models if model in wanted]
    for step in plan.steps.values():
        if step.model not in study.own_models or step.model in models:
            require_files(study, step)
    return models


def _show_suite(console: Console, suite: Suite) -> None:
    assert suite.receipt
    notes = cast("Mapping[str, Any]", suite.receipt.notes)
    for headings, *rows in notes["scores"]:
        table = Table(*headings, box=None, pad_edge=False, padding=(0, 2))
        for column in table.columns[1:]:
            column.justify = "right"
        for row in rows:
            table.add_row(*row)
        console.print()
        console.print(table, soft_wrap=False)
    console.print(f"\n{notes['answer']}", style="bold")
    for line in notes["details"].splitlines():
        console.print(f"  {line}")
    console.print(f"\nReport: {suite.home.report(suite.name)}")


class _Watcher(Status):
    """The task at hand and how many have begun: in place on a terminal, now and then in a log."""

    def __init__(self, home: Home, tasks: int) -> None:
        super().__init__("Starting", console=Console(stderr=True))
        self._home, self._read = home, set[str]()
        self._tasks, self._begun, self._logged = tasks, 0, -float("inf")

    def of(self, study: Study) -> Callable[[Step, Fold | None], Progress]:
        """Return what is told of each of this study's tasks."""

        def watch(step: Step, fold: Fold | None) -> Progress:
            if step.stage > Stage.INPUTS and study.name not in self._read:
                self._read.add(study.name)
                self.stop()  # while it is live, it sends all output to its own stream
                print(f"{study.name}:")
                show_reading(self._home, study)
                self.start()
            self._begun += 1
            number = min(self._begun, self._tasks)  # a report may be written twice
            line = f"{study.name}: {activity(study, step)} (task {number:,} of {self._tasks:,})"
            self.update(line)
            now = time.monotonic()
            if not self.console.is_terminal and now - self._logged > SECONDS_BETWEEN_LINES:
                print(line, file=sys.stderr, flush=True)
                self._logged = now
            return silent

        return watch
