"""What the terminal says of a study: what was read, the scores that matter, and the answer."""

import shutil
import sys
import textwrap
from typing import Any

from rich.console import Console

from cgassets.engine.planner import Plan
from cgassets.folds.settings import PUBLISHED, leading_setting, setting_named
from cgassets.report.words import model_label, telling_models
from cgassets.store.database import connect
from cgassets.store.home import Home
from cgassets.study import Study

READING = "SELECT sentence FROM reading WHERE study = '{study}' ORDER BY position, sentence"
SCORES = """
    SELECT model, setting, mean FROM repeat_summary
    WHERE study = '{study}' AND subset = 'all' AND metric = '{metric}'
"""
RIVALS = "SELECT setting, rival, in_headline FROM answers WHERE study = '{study}'"
WIDEST = 100  # characters in a line of sentences


def show_reading(home: Home, study: Study) -> None:
    """Print the sentences on what was read, so that a mistake shows before the long work."""
    if sentences := [_wrapped(sentence) for (sentence,) in _rows(home, study, READING)]:
        print(*sentences, sep="\n", flush=True)


def show_results(home: Home, plan: Plan) -> None:
    """Print the scores and the answer. The report step wrote the sentences, so this is quick."""
    study, report = plan.study, plan.task("report").published.notes
    print()
    if study.synthetic:
        print("SYNTHETIC: made-up data or random-weight encoders. This says nothing of biology.")
    print(*_score_table(home, study), "", sep="\n")
    Console(highlight=False, markup=False, emoji=False).print(
        _wrapped(str(report["answer"])), style="bold", soft_wrap=True
    )
    for line in str(report["details"]).splitlines():
        print(_wrapped(line, indent="  "))
    print()
    if plan.pending_models:
        print(f"Pending: {', '.join(plan.pending_models)}")
    if study.compare_with_paper:
        notes = plan.task("paper_comparison").published.notes
        agreement = f"{notes['agreeing']} of the paper's {notes['figures']} figures agree"
        print(f"{agreement}; see the table paper_comparison.")
    print(f"Report: {home.report(study.name)}")


def _wrapped(text: str, indent: str = "") -> str:
    """Return a text broken at spaces to fit a terminal. In a file or a pipe it stays one line."""
    if not sys.stdout.isatty():
        return indent + text
    return textwrap.fill(
        text,
        min(WIDEST, shutil.get_terminal_size().columns),
        initial_indent=indent,
        subsequent_indent=2 * indent,
        break_long_words=False,
        break_on_hyphens=False,
    )


def _rows(home: Home, study: Study, template: str) -> list[tuple[Any, ...]]:
    # A name is letters, digits, _ and -. Binding it as a parameter would make DuckDB import pandas.
    query = template.format(study=study.name, metric=study.wording.primary)
    with connect(home, query) as connection:
        return connection.sql(query).fetchall()


def _score_table(home: Home, study: Study) -> list[str]:
    """Return the lines of a table with a row per model that matters, and a column per setting."""
    scores = {(model, setting): mean for model, setting, mean in _rows(home, study, SCORES)}
    settings = sorted(  # from the loosest to the strictest, and then the published one
        (name for name in study.settings if ("prior", name) in scores),
        key=lambda name: (name == PUBLISHED, -setting_named(name).rank),
    )
    answers = _rows(home, study, RIVALS)
    main = leading_setting([setting for setting, _, counts in answers if counts] or settings)
    rivals = [rival for setting, rival, _ in answers if setting == main]
    shown = telling_models(study, scores, rivals, main)

    headings = [setting_named(name).heading.rpartition(" ") for name in settings]
    rows = [
        [study.wording.title, "", *(top for top, _, _ in headings)],
        ["", "", *(bottom for _, _, bottom in headings)],
    ]
    for model in shown:
        name = model_label(study, model)
        name += " (random weights)" if model in study.random_weight_models else ""
        role = "baseline" if model in study.baselines else "your model"
        cells = [study.wording.show(scores.get((model, s), float("nan"))) for s in settings]
        rows.append([f"  {name}", role, *cells])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["   ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in rows]

    guess = f"guessing scores {study.wording.show(scores['prior', main])}"
    if weaker := len(study.baselines.keys() - {*shown, "prior"}):
        return [*lines, f"  and {weaker} weaker baseline{'s' if weaker > 1 else ''}; {guess}"]
    return [*lines, f"  {guess}"]
