"""What a run ends with: the paper's Table 2, and the answer."""

import sys
from functools import partial
from typing import NamedTuple

from rich.console import Console
from rich.table import Table

from cgassets.engine.planner import Plan
from cgassets.statistics.limits import why_no_interval
from cgassets.store.database import connect
from cgassets.store.home import Home
from cgassets.study import Study
from cgassets.targets.wording import Wording

SCORES = """
    SELECT model, setting, mean, sd, low, high, genes FROM repeat_summary
    WHERE study = '{study}' AND subset = 'all' AND metric = '{metric}'
"""


class Score(NamedTuple):
    """A row of `SCORES`."""

    model: str
    setting: str
    mean: float
    sd: float | None
    low: float | None
    high: float | None
    genes: int

    def as_text(self, wording: Wording) -> str:
        """Return the score, with its spread and interval if it has them."""
        show = partial(wording.show, more_digits=1)  # as in the paper's tables
        text = show(self.mean)
        if self.sd is not None:
            text += f" ± {show(self.sd)}"
        if self.low is not None and self.high is not None:
            text += f" [{show(self.low)}, {show(self.high)}]"
        return text


def show_results(home: Home, plan: Plan) -> None:
    width = None if sys.stdout.isatty() else 10_000
    study, console = plan.study, Console(highlight=False, markup=False, width=width)
    unit = ", in percent" if study.wording.in_percent else ""
    console.print(f"\n{study.name}: mean outer-fold {study.wording.name}{unit}", style="bold")
    if study.synthetic:
        console.print(
            "SYNTHETIC: made-up data or random-weight encoders. This says nothing of biology."
        )
    scores = _read_scores(home, study)
    console.print(_score_table(study, scores))
    if study.splits.repeats > 1:
        repeats = f"Means of {study.splits.repeats} repeats, ± their standard deviation."
        console.print(repeats, style="dim")
    if any(row.low is not None for row in scores):
        console.print(
            f"In brackets: {study.bootstrap.level:.0%} paired bootstrap intervals, given the "
            "fitted models.\nThey are too narrow to serve as a test.",
            style="dim",
        )
    if any(row.low is None for row in scores):
        console.print(why_no_interval(study.wording), style="dim")
    console.print()
    if plan.pending_models:
        console.print(f"Pending: {', '.join(plan.pending_models)}")
    if study.compare_with_paper:
        notes = plan.task("paper_comparison").published.notes
        agreement = f"{notes['agreeing']} of the paper's {notes['figures']} figures agree"
        console.print(f"{agreement}; see the table paper_comparison.")
    report = plan.task("report").published.notes
    console.print(report["answer"], style="bold")
    console.print(report["details"])
    console.print(f"\nReport: {home.report(study.name)}", soft_wrap=True)


def _read_scores(home: Home, study: Study) -> list[Score]:
    # A name is letters, digits, _ and -. Binding it as a parameter would make DuckDB import pandas.
    query = SCORES.format(study=study.name, metric=study.wording.primary)
    with connect(home, query) as connection:
        return [Score(*row) for row in connection.sql(query).fetchall()]


def _score_table(study: Study, scores: list[Score]) -> Table:
    """Return a row per evaluated model, and a column per setting."""
    cells = {(row.model, row.setting): row.as_text(study.wording) for row in scores}
    genes = {row.model: row.genes for row in sorted(scores, key=lambda row: row.genes)}
    settings = [s for s in study.settings if any(row.setting == s for row in scores)]
    table = Table("model", *settings, "genes", box=None, pad_edge=False, padding=(0, 2))
    table.columns[0].no_wrap = True
    for model in filter(genes.__contains__, study.all_models):
        name = f"{model} (random weights)" if model in study.random_weight_models else model
        table.add_row(name, *(cells.get((model, s), "") for s in settings), str(genes[model]))
    return table
