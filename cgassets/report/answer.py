"""The answer in plain words. It says what the `answers` table holds, and decides nothing."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import pandas as pd

from cgassets.folds.settings import PUBLISHED, setting_named
from cgassets.report import advice, given, overview
from cgassets.report.caveats import caveats, warnings
from cgassets.report.evidence import Evidence, listed
from cgassets.report.leaks import further_leakage, leakage, leaks

Row = dict[Any, Any]  # of the table `answers`


class Answer(NamedTuple):
    """What the report says in sentences. All but `context` is on its first screen."""

    headline: str
    warnings: list[str]
    task: str
    by_model: list[str]  # on each evaluated model of the user's, the leader first
    leakage: list[str]
    next_step: str
    context: list[str]

    @property
    def details(self) -> list[str]:
        """Return the lines that follow the headline in the terminal and in Dagster's UI."""
        return [*self.by_model, *self.warnings, *self.leakage, f"What next: {self.next_step}"]


def answer(evidence: Evidence) -> Answer:
    """Return the main setting's answer, with what a reader must know beside it."""
    study, main = evidence.study, evidence.main_setting
    strict = [s for s in evidence.settings if setting_named(s).keeps_components]
    others = [s for s in strict if s not in (main, PUBLISHED) and len(evidence.answers_in(s))]
    context = [
        *further_leakage(evidence),
        *(_published(evidence) if PUBLISHED in evidence.settings else ()),
        *(f"On another split, the answer is “{headline(evidence, s)}”" for s in others),
        *caveats(evidence),
    ]
    if pending := [name for name in study.own_models if name not in evidence.models]:
        context.insert(0, f"Not yet evaluated, and so no part of this answer: {listed(pending)}.")
    return Answer(
        headline(evidence, main),
        [*given.remarks(evidence), *warnings(evidence)],
        overview.task(evidence),
        by_model(evidence) or [_baselines_alone(evidence)],
        leakage(evidence),
        advice.next_step(evidence),
        context,
    )


def headline(evidence: Evidence, setting: str) -> str:
    """Return one sentence on the models of `[verdicts] models` in this setting."""
    study, rows, when = evidence.study, evidence.answers_in(setting), evidence.clause(setting)
    if leaks(evidence, setting):
        when += f", though test {evidence.noun}s have relatives in training"
    if not study.baseline_choice.strong:
        when += " (the strong baselines were left out)"
    if rows.empty:
        best = study.wording.say(evidence.scores_in(setting)["mean"].max())
        return f"Only baselines were evaluated: the best scores {best}, {when}."
    rows = rows[rows["in_headline"]]
    if rows.empty:
        return "Undecided: none of the models that you chose to judge has been evaluated yet."
    names = rows["model"].map(evidence.label)
    if winners := list(names[rows["answer"] == "yes"]):
        beat = "beat" if len(winners) > 1 else "beats"
        return f"Yes: {listed(winners)} {beat} every baseline, {when}."
    first, several = names.iloc[0], len(names) > 1
    none = f"neither {' nor '.join(names)}" if len(names) == 2 else "none of your models"
    if 2 < len(names) < len(evidence.answers_in(setting)):  # a further one may have won
        none = f"none of {listed(names)}"
    if (rows["answer"] == "undecided").any():
        subject = f"{none} is" if several else f"{first} is not"
        return f"Undecided: {subject} shown to beat the best baseline, {when}."
    subject = f"{none} beats" if several else f"{first} does not beat"
    by = f" by more than {_margin(evidence)}" if rows["high"].max() > 0 else ""
    return f"No: {subject} the best baseline{by}, {when}."


def by_model(evidence: Evidence) -> list[str]:
    """Return each of the main setting's rows of `answers` in words, the most telling first."""
    main, published = evidence.ranked_answers, evidence.answers_in(PUBLISHED)
    elsewhere = published[~published["model"].isin(main["model"])]  # given for that split alone
    return [
        *(row_in_words(evidence, row) for row in main.to_dict("records")),
        *_answers_on(evidence, "the published split", elsewhere),
    ]


def row_in_words(evidence: Evidence, row: Row) -> str:
    """Return one row of `answers` as a sentence or two."""
    sentences = [_gap(evidence, row)]
    if pd.notna(row["reason"]):
        sentences.append(f"That decides nothing, because {evidence.reworded(row['reason'])}.")
    elif verdict := _verdict(evidence, row):
        sentences.append(verdict)
    if row["answer"] == "yes" and not row["in_headline"]:
        sentences.append("It was not chosen in advance to be judged, so confirm this on new data.")
    if _is_auroc(row):
        sentences.append(
            "The given scores have no threshold, so their balanced accuracy means little. To "
            "compare by it, set `threshold` in their section of the study file."
        )
    return " ".join(sentences)


def _is_auroc(row: Row) -> bool:
    """Return whether the row is of a model that ranks the genes but calls no class."""
    return bool(pd.notna(row["metric"]) and row["metric"] == "auroc")


def _gap(evidence: Evidence, row: Row) -> str:
    """Return how far a model is from its rival, and how far it could truly be."""
    wording, model, rival = evidence.wording, evidence.label(row["model"]), row["rival"]
    if pd.isna(row["difference"]):
        return f"{model} cannot be set against {rival}."
    size = wording.show(abs(row["difference"]))
    side = "ahead of" if row["difference"] > 0 else "behind"
    place = f"{wording.with_unit(size)} {side}" if float(size) else "level with"
    sentence = f"{model} is {place} the baseline “{rival}”"
    if _is_auroc(row):
        scores = f"{wording.say(row['score'])} against {wording.say(row['rival_score'])}"
        sentence += f" in AUROC, which measures ranking ({scores})"
    if pd.isna(row["low"]):
        return f"{sentence}."
    low, high = wording.show_signed(row["low"]), wording.show_signed(row["high"])
    return f"{sentence}; the true gap could be from {low} to {high}."


def _verdict(evidence: Evidence, row: Row) -> str:
    """Return what follows from a gap, where the gap does not say so itself."""
    if row["answer"] == "no" and row["high"] > 0:
        return f"That rules out a lead of more than {_margin(evidence)}."
    if row["answer"] != "yes":
        return ""
    if added := evidence.study.added_to_baselines(row["model"]):
        return f"So {added} knows something that the baselines do not."
    return "It also beats every other baseline."


def _margin(evidence: Evidence) -> str:
    """Return the lead that is too small to matter, with its unit."""
    return evidence.wording.with_unit(evidence.wording.show(evidence.study.verdicts.margin))


def _baselines_alone(evidence: Evidence) -> str:
    """Return what the best baseline is and scores."""
    best, scores = evidence.best_baseline, evidence.scores_in(evidence.main_setting)
    score = evidence.wording.say(scores.set_index("model")["mean"][best])
    return f"A model of your own has to beat {score}, the score of {best}."


def _published(evidence: Evidence) -> Iterator[str]:
    """Yield the leader's answer on the published split, with its leak and without."""
    rows, unrelated = evidence.answers_in(PUBLISHED), evidence.query("FROM unrelated_answers")
    if evidence.main_setting != PUBLISHED:  # else these rows lead the page
        own = rows[rows["model"] == evidence.leader]
        yield from _answers_on(evidence, "the published split", own)
    fitted = [name for name in evidence.study.fitted_models if name != evidence.leader]
    where = f"the published test {evidence.noun}s that have no relative in training"
    yield from _answers_on(evidence, where, unrelated[~unrelated["model"].isin(fitted)])


def _answers_on(evidence: Evidence, where: str, rows: pd.DataFrame) -> Iterator[str]:
    """Yield rows of `answers` that are not those of the headline, each with its verdict."""
    for row in evidence.in_order(rows).to_dict("records"):
        yield f"On {where}, the answer is {row['answer']}: {row_in_words(evidence, row)}"
