"""The first screen's sentences beside the answer: the task, and what to do next."""

import pandas as pd

from cgassets.folds.settings import PUBLISHED
from cgassets.report.evidence import Evidence
from cgassets.report.leaks import leaks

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
    if leaks(evidence, main):
        strict = "grouped" if study.homology.edges else "domain"
        if main == PUBLISHED or strict in study.settings:
            return f"Trust {model} only on sequences as close to its training set as these are."
        return (
            f"Check that {model} also wins with no relative in training: add "
            f'"{strict}" to the settings under [splits].'
        )
    if model not in study.fitted_models:
        return f"Make sure that {model} never saw these test genes, or their relatives."
    return (
        f"Score new genes with `cgassets predict {study.name} --model {model}`, and confirm the "
        "result on labels from another source."
    )
