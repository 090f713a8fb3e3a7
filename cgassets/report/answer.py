"""The answer in plain words. It says what the `answers` table holds, and decides nothing."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import pandas as pd

from cgassets.folds.settings import PUBLISHED, setting_named
from cgassets.report import overview
from cgassets.report.caveats import caveats
from cgassets.report.evidence import Evidence, listed
from cgassets.report.leaks import leakage, leaks
from cgassets.study import Study


class Answer(NamedTuple):
    """What the terminal, the report and its asset all say. Up to `context`, the first screen."""

    headline: str
    task: str
    by_model: list[str]  # a few sentences on each evaluated model of the user's, the leader first
    leakage: str
    next_step: str
    context: list[str]

    @property
    def details(self) -> list[str]:
        """Return all but the headline, as paragraphs."""
        return [self.task, *self.by_model, self.leakage, self.next_step, *self.context]


def answer(evidence: Evidence) -> Answer:
    """Return the main setting's answer, with what a reader must know beside it."""
    study, main = evidence.study, evidence.main_setting
    strict = [s for s in evidence.settings if setting_named(s).keeps_components]
    others = [s for s in strict if s not in (main, PUBLISHED) and len(evidence.answers_in(s))]
    context = [
        *(_published(evidence) if PUBLISHED in evidence.settings else ()),
        *(f"In the {s} folds, the answer is “{headline(evidence, s)}”" for s in others),
        *caveats(evidence),
    ]
    if pending := [name for name in study.own_models if name not in evidence.models]:
        context.append(f"Not yet evaluated, and so no part of this answer: {listed(pending)}.")
    return Answer(
        headline(evidence, main),
        overview.task(evidence),
        by_model(evidence) or [_baselines_alone(evidence)],
        leakage(evidence),
        overview.next_step(evidence),
        context,
    )


def by_model(evidence: Evidence) -> list[str]:
    """Return each of the main setting's rows of `answers` in words, the most telling first."""
    rows = evidence.ranked_answers.to_dict("records")
    rivals = [evidence.explained(row["rival"]) if row is rows[0] else row["rival"] for row in rows]
    return [row_in_words(r, evidence.study, rival) for r, rival in zip(rows, rivals, strict=True)]


def _baselines_alone(evidence: Evidence) -> str:
    """Return what the best baseline is and scores."""
    best, scores = evidence.best_baseline, evidence.scores_in(evidence.main_setting)
    score = evidence.wording.say(scores.set_index("model")["mean"][best])
    return f"A model of your own has to beat {score}, the score of {evidence.explained(best)}."


def _published(evidence: Evidence) -> Iterator[str]:
    """Yield each model's answer on the published split, with and without its leak."""
    parts = {"On its test genes without a relative": evidence.query("FROM unrelated_answers")}
    if evidence.main_setting != PUBLISHED:  # else these rows lead the page
        parts = {"On the published split": evidence.answers_in(PUBLISHED)} | parts
    for where, rows in parts.items():
        for row in evidence.in_order(rows).to_dict("records"):
            words = row_in_words(row, evidence.study, row["rival"])
            yield f"{where}, the answer for {row['model']} is {row['answer']}. {words}"


def headline(evidence: Evidence, setting: str) -> str:
    """Return one sentence on the models of `[verdicts] models` in this setting."""
    study, rows, when = evidence.study, evidence.answers_in(setting), setting_named(setting).clause
    if leaks(evidence, setting):
        when += ", though test genes have relatives in training"
    if not study.baseline_choice.strong:
        when += " (the strong baselines were left out)"
    if rows.empty:
        best = study.wording.say(evidence.scores_in(setting)["mean"].max())
        return f"Only baselines were evaluated: the best scores {best}, {when}."
    rows = rows[rows["in_headline"]]
    if rows.empty:
        return "Undecided: no model under [verdicts] has been evaluated yet."
    if winners := list(rows.loc[rows["answer"] == "yes", "model"]):
        beat = "beat" if len(winners) > 1 else "beats"
        return f"Yes: {listed(winners)} {beat} every baseline, {when}."
    names, several = listed(rows["model"]), len(rows) > 1
    none = f"neither {' nor '.join(rows['model'])}" if len(rows) == 2 else f"none of {names}"
    if (rows["answer"] == "undecided").any():
        subject = f"{none} is" if several else f"{names} is not"
        return f"Undecided: {subject} shown to beat the best baseline, {when}."
    subject = f"{none} beats" if several else f"{names} does not beat"
    by = f" by more than {_margin(study)}" if rows["high"].max() > 0 else ""
    return f"No: {subject} the best baseline{by}, {when}."


def _margin(study: Study) -> str:
    """Return the lead that is too small to matter, with its unit."""
    return study.wording.with_unit(study.wording.show(study.verdicts.margin))


def _with_bounds(row: dict[Any, Any], study: Study) -> str:
    """Return the difference in a row of `answers`, and how large it could be."""
    difference, low, high = (
        study.wording.show_signed(row[c]) for c in ("difference", "low", "high")
    )
    return f"{study.wording.with_unit(difference)}, and could be from {low} to {high}"


def row_in_words(row: dict[Any, Any], study: Study, rival: str) -> str:
    """Return one row of `answers` as sentences."""
    say = study.wording.say
    if (added := study.added_to_baselines(row["model"])) and pd.notna(row["low"]):
        return _gain_in_words(row, study, added)
    if pd.isna(row["difference"]):
        sentences = [f"{row['model']} cannot be set against {rival}."]
    else:
        sentences = [
            f"On {row['genes']:,} genes, {row['model']} scores {say(row['score'])}, against "
            f"{say(row['rival_score'])} for {rival}."
        ]
    if pd.notna(row["low"]):
        meaning = {
            "yes": "so it is better. It also beats every other baseline",
            "no": f"which rules out a lead of more than {_margin(study)}",
            "undecided": "which leaves open whether it is better",
        }[row["answer"]]
        sentences.append(f"The difference is {_with_bounds(row, study)}, {meaning}.")
    if pd.notna(row["reason"]):
        sentences.append(f"The answer is undecided, because {row['reason']}.")
    if pd.notna(row["genes_needed"]):
        sentences.append(
            f"About {row['genes_needed']:,.0f} genes would decide a difference of this size."
        )
    if not row["in_headline"]:
        sentences.append("It is not among the models under [verdicts], so this is exploratory.")
    return " ".join(sentences)


def _gain_in_words(row: dict[Any, Any], study: Study, added: str) -> str:
    """Return what the model `added` gains the baselines, from the row of their stack."""
    say = study.wording.say
    verdict = {
        "yes": f"So {added} knows something that the baselines do not.",
        "no": f"That rules out a gain of more than {_margin(study)}.",
        "undecided": f"That leaves open whether {added} adds anything.",
    }[row["answer"]]
    return (
        f"Joined with the baselines, as {row['model']}, {added} scores {say(row['score'])}, "
        f"against {say(row['rival_score'])} for {row['rival']}. The gain is "
        f"{_with_bounds(row, study)}. {verdict}"
    )
