"""`cgassets run`: progress while it works, and the paper's Table 2 at the end."""

import sys
from functools import partial

from rich import progress as bars
from rich.console import Console
from rich.table import Table

from cgassets import tables
from cgassets.errors import InputError
from cgassets.graph import Step
from cgassets.progress import Progress, Ticker, share_of
from cgassets.store.database import connect
from cgassets.store.home import Home
from cgassets.store.planner import Plan, Task, local_files, make_plan
from cgassets.studies import find_study
from cgassets.study import Fold, Study
from cgassets.terminal.status import refresh_all

RESULTS = """
    SELECT model, setting, estimate, low, high, genes FROM summary
    WHERE study = '{study}' AND metric = 'mean_fold_balanced_accuracy'
"""


def run_and_show(home: Home, name: str, only: list[str], jobs: int) -> None:
    study = find_study(home, name)
    if unknown := [model for model in only if model not in study.all_models]:
        raise InputError(
            f'{study.name} has no model "{unknown[0]}", only {", ".join(study.all_models)}.'
        )
    if study.notice:
        print(study.notice.strip(), end="\n\n", file=sys.stderr)
    plan, faults = refresh_all(home)[study.name], []
    models = [model for model in study.models if model in only or not only]
    skipped = study.models.keys() - models
    tasks = [task for task in plan.tasks if task.step.model not in skipped]
    _require_files(tasks)
    if all(task.status == "current" for task in tasks):
        print(f"{study.name} is up to date; nothing to do.")
    else:
        from cgassets.defs.run import run_study

        with _Watcher(study) as watcher:
            faults = run_study(home, study, models, watcher.watch, jobs)
    _show_results(home, make_plan(home, study))
    if faults:
        raise InputError("\n".join(map(str, faults)))


def _require_files(tasks: list[Task]) -> None:
    """At once, rather than after the steps that do not need them."""
    for task in tasks:
        for _, path in local_files(task.step.settings):
            if not path.exists():
                raise InputError(f"{path}: no such file or folder. The step {task.id} needs it.")


class _Watcher(bars.Progress):
    """On a terminal, a bar for the step at hand. In a log, a line per step and now and then."""

    def __init__(self, study: Study) -> None:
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
        self._folds = study.folds
        self._reporters: dict[str, Progress] = {}

    def watch(self, step: Step, fold: Fold | None) -> Progress:
        if step.name not in self._reporters:
            self._reporters[step.name] = self._start(step)
        report = self._reporters[step.name]
        for bar in self.tasks:
            self.update(bar.id, visible=bar.description == step.name)
        if fold:
            report = share_of(
                report, self._folds.index(fold) / len(self._folds), 1 / len(self._folds)
            )
        report(0)
        return report

    def _start(self, step: Step) -> Progress:
        if self.disable:
            write = partial(print, file=sys.stderr, flush=True)
            write(f"{step.name} ...")
            return Ticker(step.name, write)
        bar = self.add_task(step.name, total=1)
        return lambda fraction: self.update(bar, completed=fraction)


def _show_results(home: Home, plan: Plan) -> None:
    study = plan.study
    # A name is letters, digits, _ and -. Binding it as a parameter would make DuckDB import pandas.
    with connect(home, tables.SUMMARY) as connection:
        rows = connection.sql(RESULTS.format(study=study.name)).fetchall()
    cells = {
        (m, s): f"{100 * x:.2f} [{100 * low:.2f}, {100 * high:.2f}]"
        for m, s, x, low, high, _ in rows
    }
    genes = {model: count for model, *_, count in rows}
    table = Table(
        "model", *study.splits.settings, "genes", box=None, pad_edge=False, padding=(0, 2)
    )
    for model in filter(genes.__contains__, study.all_models):
        table.add_row(model, *(cells[model, s] for s in study.splits.settings), str(genes[model]))
    console = Console(highlight=False, markup=False)
    console.print(f"\n{study.name}: mean outer-fold balanced accuracy, in percent", style="bold")
    if study.synthetic:
        console.print(
            "SYNTHETIC: made-up data or random-weight encoders. This says nothing of biology."
        )
    console.print(table)
    console.print(
        f"In brackets: {study.bootstrap.level:.0%} paired bootstrap intervals, given the fitted "
        "models.\nThey are too narrow to serve as a test.",
        style="dim",
    )
    if plan.pending_models:
        console.print(f"Pending: {', '.join(plan.pending_models)}")
    if study.compare_with_paper:
        notes = plan.task("paper_comparison").published.notes
        agreement = f"{notes['agreeing']} of the paper's {notes['figures']} figures agree"
        console.print(f"{agreement}; see the table paper_comparison.")
