"""What to do next, given the answer."""

import pandas as pd

from cgassets.folds.settings import PUBLISHED
from cgassets.report.evidence import Evidence, listed
from cgassets.report.given import seems_reversed
from cgassets.report.leaks import leaks
from cgassets.report.variants import most_variants

MOST_GROWTH = 10  # by which it is worth advising a cohort to grow
ROOM_TO_GROW = 1.5  # by which a scan must be able to grow, if more variants are to help


def next_step(evidence: Evidence) -> str:
    """Return what the answer calls for."""
    rows, nouns = evidence.ranked_answers, f"{evidence.noun}s"
    if not evidence.study.own_models:
        return "Add a model to the study file, or give `cgassets evaluate` an `--encoder`."
    if rows.empty or not rows["in_headline"].any():
        return "Mend what keeps your models from running, and run the study again."
    best = rows.iloc[0]
    model, rival, needed = best["model"], best["rival"], best["genes_needed"]
    if best["answer"] == "yes":
        return _after_a_yes(evidence, model)
    if suspects := [name for name in rows["model"] if seems_reversed(evidence, name)]:
        return (
            f"Check the sign or the class of the predictions of {listed(suspects)}, and run the "
            "study again if they were reversed."
        )
    if pd.notna(best["reason"]):
        return "Mend what keeps the answer open, and run the study again."
    # A model that is judged by AUROC may rank well, whatever its balanced accuracy is.
    is_weak = pd.isna(best["metric"]) and _may_be_guessing(evidence, model)
    if _may_be_guessing(evidence, rival) and (best["answer"] == "no" or is_weak):
        return (
            f"Rely on neither {evidence.label(model)} nor {rival} for new {nouns}: they do little "
            "or no better than guessing. Try other models, or evidence other than the sequence."
        )
    if best["answer"] == "no":
        return _prefer(evidence, rival)
    most = most_variants(evidence)
    if most and (len(evidence.labels) * ROOM_TO_GROW if pd.isna(needed) else int(needed)) > most:
        more = f"Only {most:,} variants like these can exist, too few to decide. Try more scans."
    elif pd.isna(needed):
        more = f"Label more {nouns} that are unlike these."
    elif needed > MOST_GROWTH * best["genes"]:
        return f"{_prefer(evidence, rival)} A gap this small would take far more {nouns} to decide."
    else:
        more = f"About {needed:,.0f} {nouns} in all would decide a gap of this size."
    return f"{more} Until then, do not claim that {evidence.label(model)} is better, or worse."


def _may_be_guessing(evidence: Evidence, model: str) -> bool:
    """Return whether even the model's narrow bootstrap interval reaches down to chance."""
    row = evidence.scores_in(evidence.main_setting).set_index("model").loc[model]
    return bool(row[["low", "mean"]].min() <= evidence.chance)


def _prefer(evidence: Evidence, rival: str) -> str:
    """Return the advice to use a baseline, and for which genes that advice holds."""
    nouns = f"{evidence.noun}s"
    if rival == "best_hit":
        return (
            f"For {nouns} with a relative in training, copying its label (best_hit) does about as "
            f"well or better. For other {nouns}, best_hit can only guess."
        )
    advice = f"Use {rival}, a cheap baseline that did about as well or better"
    if leaks(evidence, evidence.main_setting):
        return f"{advice} on {nouns} as close to the training set as these are."
    return f"{advice}."


def _after_a_yes(evidence: Evidence, model: str) -> str:
    """Return the check that a yes has not passed yet, or else how to use the model."""
    main, study, label = evidence.main_setting, evidence.study, evidence.label(model)
    if leaks(evidence, main):
        strict = "grouped" if study.homology.edges else "domain"
        if main == PUBLISHED or strict in study.settings or study.variants:
            return f"Trust {label} only on sequences as close to its training set as these are."
        return (
            f"Check that {label} also wins with no relative in training: add "
            f'`"{strict}"` to `settings` in the section `[splits]` of the study file.'
        )
    if model not in study.fitted_models:
        return f"Make sure that {label} never saw these test {evidence.noun}s, or their relatives."
    return (
        f"Score new {evidence.noun}s with `cgassets predict {study.name} --model {model}`, and "
        "confirm the result on labels from another source."
    )
