"""A suite's answer in words, and its page."""

import base64
from collections.abc import Iterator
from datetime import date
from typing import Any, NamedTuple

import pandas as pd

from cgassets.folds.settings import PUBLISHED, setting_named
from cgassets.report.figures import rendered
from cgassets.report.page import page_templates
from cgassets.report.suite_evidence import Row, SuiteEvidence
from cgassets.report.suite_forest import forest
from cgassets.report.words import reworded
from cgassets.targets.wording import Wording

HEADLINES = {
    "yes": "Yes: {model} beats every baseline across {sets}",
    "undecided": "Undecided: {model} is not shown to beat the best baseline across {sets}",
    "no": "No: {model} has no lead that matters over the best baseline across {sets}",
}


class SuiteReport(NamedTuple):
    """The HTML page with its figures, and what the terminal shows of it."""

    page: str
    figures: dict[str, str]  # as SVG, by file name
    headline: str
    details: list[str]
    scores: list[Any]  # a table for each metric, as rows of text under a row of headings


class Section(NamedTuple):
    """The page's part on one setting and metric."""

    setting: str
    title: str
    wording: Wording
    scores: pd.DataFrame
    answers: list[tuple[Row, list[str], str]]  # each with its sentences and its figure's file


def write_up_suite(evidence: SuiteEvidence, day: date) -> SuiteReport:
    """Return the suite's report."""
    sections = []
    figures: dict[str, str] = {}
    for setting in evidence.settings:
        for metric, wording in evidence.wordings.items():
            if (scores := evidence.scores(setting, metric)).empty:
                continue
            sections.append(
                section := Section(setting, setting_named(setting).heading, wording, scores, [])
            )
            for row in evidence.answers_in(setting, metric):
                file = f"{setting}.{wording.column}.{row['model']}.svg" if figures else "answer.svg"
                figure = forest(
                    row, evidence.label(row["model"]), evidence.leads_behind(row), wording
                )
                figures[file] = rendered(figure, "svg", synthetic=row["synthetic"]).decode()
                section.answers.append((row, list(_sentences(evidence, row)), file))
    main = [section for section in sections if section.setting == sections[0].setting]
    headline, details = _headline(evidence, main), list(_details(evidence, main, sections))
    template = page_templates().get_template("suite.html")
    page = template.render(
        evidence=evidence,
        day=day.isoformat(),
        headline=headline,
        details=details,
        sections=sections,
        files={name: base64.b64encode(text.encode()).decode() for name, text in figures.items()},
    )
    return SuiteReport(page, figures, headline, details, [_short_table(evidence, s) for s in main])


def _sets(count: int) -> str:
    return "1 set" if count == 1 else f"{count} sets"


def _headline(evidence: SuiteEvidence, main: list[Section]) -> str:
    """Return the answer for the most hopeful model, once for each metric."""
    answered, lines = [section for section in main if section.answers], []
    for section in answered:
        row, when = section.answers[0][0], setting_named(section.setting).clause
        words = {"model": evidence.label(row["model"]), "sets": _sets(row["studies"])}
        verdict = HEADLINES[row["answer"]].format(**words)
        if not row["in_headline"]:
            verdict = "Undecided: none of the models that you chose to judge has been evaluated"
        by = f", by {section.wording.name}" if len(answered) > 1 else ""
        lines.append(f"{verdict}{by}, {reworded(when, 'sequence')}.")
    return " ".join(lines) or f"Only baselines were evaluated, on {_sets(len(evidence.studies))}."


def _details(evidence: SuiteEvidence, main: list[Section], every: list[Section]) -> Iterator[str]:
    """Yield what stands under the headline."""
    for section in main:
        for place, (row, sentences, _) in enumerate(section.answers):
            unplanned = row["answer"] == "yes" and not row["in_headline"]
            yield from sentences[:1] if place else sentences
            if unplanned:
                yield "That is a yes, but the model was not chosen in advance. Confirm it."
    for section in every[len(main) :]:
        if section.setting == PUBLISHED and section.answers:
            row, sentences, _ = section.answers[0]
            yield f"On the published splits, the answer is {row['answer']}. {sentences[0]}"
    if weak := [study.name for study in evidence.studies if not study.baseline_choice.strong]:
        yield f"The strong baselines did not run in {', '.join(weak)}."
    if evidence.left_out:
        yield f"Left out, for lack of a current answer: {', '.join(evidence.left_out)}."
    if made_up := [study.name for study in evidence.studies if study.synthetic_models]:
        yield f"SYNTHETIC: made-up data or random-weight encoders, in {', '.join(made_up)}."


def _sentences(evidence: SuiteEvidence, row: Row) -> Iterator[str]:
    """Yield a row of `suite_answers` in words: the mean lead, and then how much it varies."""
    wording, leads = evidence.wordings[row["metric"]], evidence.leads_behind(row)
    signed, side = wording.show_signed, "ahead of" if row["difference"] >= 0 else "behind"
    size = wording.with_unit(wording.show(abs(row["difference"])))
    mean = f"On average, {evidence.label(row['model'])} is {size} {side} the baseline"
    if pd.isna(row["reason"]):
        bounds = f"from {signed(row['low'])} to {signed(row['high'])}"
        yield f"{mean} {row['rival']}; the true gap could be {bounds}."
    else:
        yield f"{mean} {row['rival']}, but {row['reason']}."
    if row["studies"] == 1:
        return
    worst, *_, best = leads.sort_values("difference").to_dict("records")
    yield (
        f"It is ahead on {row['wins']} of {_sets(row['studies'])}. Its lead runs from "
        f"{signed(worst['difference'])} ({worst['study']}) to {signed(best['difference'])} "
        f"({best['study']})."
    )
    if row["spread"] > 0:
        spread = wording.with_unit(wording.show(row["spread"]))
        yield f"Beyond chance, the lead varies between sets with a standard deviation of {spread}."
    elif row["spread"] == 0:
        yield "Chance alone could explain those differences between the sets."
    if (independent := row["independent_studies"]) < 0.95 * row["studies"]:
        yield f"The sets share sequences, so they count as {independent:.1f} independent ones."


def _short_table(evidence: SuiteEvidence, section: Section) -> list[list[str]]:
    """Return the scores of the user's models and of the two strongest baselines, set by set."""
    own = sum(model in evidence.own_models for model in section.scores)
    shown = section.scores.iloc[:, : own + 2]
    rows = [[str(study), *map(section.wording.show, row)] for study, row in shown.iterrows()]
    means = ["Mean", *map(section.wording.show, shown.mean(skipna=False))]
    return [
        [f"{section.wording.title}, {section.title.lower()}", *map(evidence.label, shown)],
        *rows,
        means,
    ]
