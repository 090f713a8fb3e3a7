"""What a run ends with: the paper's Table 2, and the answer."""

import sys

from rich.console import Console
from rich.table import Table

from cgassets.store.database import connect
from cgassets.store.home import Home
from cgassets.store.planner import Plan

SCORES = """
    SELECT model, setting, mean, sd, low, high, genes FROM repeat_summary
    WHERE study = '{study}' AND subset = 'all' AND metric = 'mean_fold_balanced_accuracy'
"""


def show_results(home: Home, plan: Plan) -> None:
    width = None if sys.stdout.isatty() else 10_000
    study, console = plan.study, Console(highlight=False, markup=False, width=width)
    console.print(f"\n{study.name}: mean outer-fold balanced accuracy, in percent", style="bold")
    if study.synthetic:
        console.print(
            "SYNTHETIC: made-up data or random-weight encoders. This says nothing of biology."
        )
    console.print(_scores(home, plan))
    repeats = study.splits.repeats
    console.print(
        f"Means of {repeats} repeats, ± their standard deviation.\n"
        * (repeats > 1)
        + f"In brackets: {study.bootstrap.level:.0%} paired bootstrap intervals, given the fitted "
        "models.\nThey are too narrow to serve as a test.\n",
        style="dim",
    )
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


def _scores(home: Home, plan: Plan) -> Table:
    # A name is letters, digits, _ and -. Binding it as a parameter would make DuckDB import pandas.
    study, query = plan.study, SCORES.format(study=plan.study.name)
    with connect(home, query) as connection:
        rows = connection.sql(query).fetchall()
    cells = {
        (model, setting): f"{100 * mean:.2f}{'' if sd is None else f' ± {100 * sd:.2f}'}"
        f" [{100 * low:.2f}, {100 * high:.2f}]"
        for model, setting, mean, sd, low, high, _ in rows
    }
    genes = {model: count for model, *_, count in rows}
    table = Table("model", *study.settings, "genes", box=None, pad_edge=False, padding=(0, 2))
    table.columns[0].no_wrap = True
    for model in filter(genes.__contains__, study.all_models):
        table.add_row(model, *(cells[model, s] for s in study.settings), str(genes[model]))
    return table
