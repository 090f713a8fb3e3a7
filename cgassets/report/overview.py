"""The first screen's sentences beside the answer: the task, the leakage and what to do next."""

from collections.abc import Iterator

import pandas as pd

from cgassets.folds.settings import PUBLISHED, setting_named
from cgassets.report.evidence import Evidence
from cgassets.report.published import describe_leak, leaks

WORTH_MENTIONING = 0.05  # a fall in the score
MOST_GROWTH = 10  # by which it is worth advising a cohort to grow


def task(evidence: Evidence) -> str:
    """Return what is predicted, for which genes, and how to read a score."""
    wording, classes = evidence.wording, evidence.target.classes
    meaning = "how well the predictions put the genes in order"
    if classes:
        meaning = "the share of each class that is called rightly, averaged over the classes"
    return (
        f"Predict the {'class' if classes else 'value'} of each of {len(evidence.labels):,} genes: "
        f"{evidence.make_up}. "
        f"The score is the {wording.name} on genes held out of training: {meaning}. Chance is "
        f"{wording.say(evidence.chance)}."
    )


def leakage(evidence: Evidence) -> str:
    """Return how much of the scores is owed to relatives in training."""
    published = describe_leak(evidence) if PUBLISHED in evidence.settings else ()
    return " ".join([*published, *_falls(evidence), *_relatives_left(evidence)])


def _falls(evidence: Evidence) -> Iterator[str]:
    """Yield the leader's fall from a split that ignores relatives, and any larger fall."""
    wording, main = evidence.wording, evidence.main_setting
    loose = next((s for s in (PUBLISHED, "stratified") if s in evidence.settings), None)
    if not loose or main in (PUBLISHED, "stratified"):
        return
    before, after = (evidence.scores_in(s).set_index("model")["mean"] for s in (loose, main))
    falls = (before - after).dropna()
    if (model := evidence.leader) in falls:
        change = wording.with_unit(wording.show(abs(falls[model])))
        yield (
            f"{model} scores {wording.say(before[model])} {setting_named(loose).clause}, and "
            f"{wording.say(after[model])} {setting_named(main).clause}: "
            + (f"a fall of {change}." if falls[model] > 0 else "it owes nothing to relatives.")
        )
    own = falls[falls.index.isin(list(evidence.study.own_models)) & (falls > WORTH_MENTIONING)]
    worst = str((own if len(own) else falls).idxmax())
    if worst != model and falls[worst] > WORTH_MENTIONING:
        scores = f"{wording.say(before[worst])} to {wording.say(after[worst])}"
        yield f"{evidence.explained(worst)} falls from {scores}."


def _relatives_left(evidence: Evidence) -> Iterator[str]:
    """Yield how many test genes align with a training gene, and the leader's score without them."""
    if evidence.by_hit.empty:
        yield "Homologs were given, not aligned, so other relatives across folds were not sought."
        return
    parts, where = _leader_by_hit(evidence), setting_named(evidence.main_setting).clause
    if True not in parts.index:
        yield f"No test gene aligns with a training gene {where}."
        return
    if evidence.main_setting != PUBLISHED:  # whose count is already said
        related = parts["genes"][True]
        yield f"{related:,} test genes still align with a training gene {where}."
    if len(parts) == 2 and parts["estimate"].notna().all():
        those, rest = parts["estimate"].map(evidence.wording.say)
        yield f"{evidence.leader} scores {those} on those, and {rest} on the rest."


def _leader_by_hit(evidence: Evidence) -> pd.DataFrame:
    """Return the leader's rows of `by_hit` in the main setting, by has_hit."""
    rows = evidence.by_hit
    own = (rows["setting"] == evidence.main_setting) & (rows["model"] == evidence.leader)
    return rows[own].set_index("has_hit")


def next_step(evidence: Evidence) -> str:
    """Return what the answer calls for."""
    study, rows = evidence.study, evidence.ranked_answers
    if not study.own_models:
        return (
            "Add a model of your own to the study file, or give `cgassets evaluate` an --encoder."
        )
    if rows.empty or not rows["in_headline"].any():
        return "Mend what keeps your models from running, and run the study again."
    best = rows.iloc[0]
    if best["answer"] == "yes":
        return _after_a_yes(evidence, best["model"])
    if best["answer"] == "no":
        return (
            f"Prefer {best['rival']}, which is at least about as good. If you try other models, "
            "choose them before you see their scores, and report them all."
        )
    if pd.notna(best["reason"]):
        return "Mend what keeps the answer open, and run the study again."
    if pd.notna(best["genes_needed"]) and best["genes_needed"] > MOST_GROWTH * best["genes"]:
        return (
            f"Prefer {best['rival']}, which is cheaper, or try a model that could lead by more. A "
            "difference this small would take far more genes to decide."
        )
    more = "more genes from more families"
    if pd.notna(best["genes_needed"]):
        more = f"more genes, about {best['genes_needed']:,.0f} in all"
    return f"Label {more}. Until then, do not claim that {best['model']} is better, or worse."


def _after_a_yes(evidence: Evidence, model: str) -> str:
    """Return the check that a yes has not passed yet, or else how to use the model."""
    main, study = evidence.main_setting, evidence.study
    if main == "stratified":
        return 'Add "grouped" to the settings under [splits], which keeps relatives apart.'
    if main == PUBLISHED and leaks(evidence):
        return f"Trust {model} only on sequences that are as close to its training set as these."
    if True in _leader_by_hit(evidence).index and "domain" not in study.settings:
        return (
            f"Check that {model} also wins with no relative at all in training: add "
            '"domain" to the settings under [splits].'
        )
    if model not in study.fitted_models:
        return f"Make sure that {model} never saw these test genes, or their relatives."
    return (
        f"Score new genes with `cgassets predict {study.name} --model {model}`, and confirm the "
        "result on labels from another source."
    )
