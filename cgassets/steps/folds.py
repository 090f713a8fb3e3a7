from itertools import islice

import numpy as np
import pandas as pd
from pydantic import JsonValue

from cgassets import invariants, tables
from cgassets.models.decision import balanced_accuracy
from cgassets.models.nested import Training, evaluate_fold
from cgassets.statistics.permutation import null_scores
from cgassets.steps.job import Job, Outputs
from cgassets.steps.learners import learner_for
from cgassets.steps.splits import check_splits
from cgassets.study.models import Finetuned


def fold_predictions(job: Job) -> Outputs:
    """One row per outer-test gene. All that is chosen is chosen on the inner folds alone."""
    fold, positive = job.task.fold, job.study.positive
    assert fold is not None
    arm = job.splits(fold.arm)
    learner, rows = learner_for(job, fold, arm[arm["fold"] == fold.number])
    check_splits(job, rows, [fold])
    train, test = rows[rows["role"] == "train"], rows[rows["role"] == "test"]

    outcome = evaluate_fold(learner, Training.of(train, positive), list(test["gene_id"]))

    head, calibration = {"model": job.name, **fold.columns}, outcome.calibration()
    (negative,) = set(train["label"]) - {positive}
    called = outcome.probabilities >= outcome.threshold
    actual = (test["label"] == positive).to_numpy()
    predictions = test[["gene_id", "label"]].assign(
        **head,
        probability=outcome.probabilities,
        calibrated_probability=calibration(outcome.probabilities),
        threshold=outcome.threshold,
        predicted=np.where(called, positive, negative),
    )
    job.check("one_prediction_per_gene", invariants.one_prediction_per_gene(predictions, test))
    fits = outcome.fits()
    if isinstance(job.model, Finetuned):
        from cgassets.steps.finetuning import record_checkpoint

        fits = record_checkpoint(job, fits)
    score: dict[str, JsonValue] = {
        "candidate": outcome.choice.refit,
        "threshold": outcome.threshold,
        **calibration._asdict(),
        "test_positives": int(actual.sum()),
        "test_negatives": int((~actual).sum()),
        "balanced_accuracy": float(balanced_accuracy(actual, called)),
    }
    job.notes |= score | {"fit seconds": round(float(fits["seconds"].sum()), 3)}
    inner = outcome.inner_predictions().merge(train[["gene_id", "label"]])
    return {
        tables.FOLD_PREDICTIONS: predictions,
        tables.INNER_PREDICTIONS: inner.assign(**head),
        tables.FITS: fits.assign(**head),
        tables.FOLD_SCORES: pd.DataFrame([head | score]),
    }


def permutations(job: Job) -> Outputs:
    """One row per shuffle of the labels: this fold's score after the whole nested procedure."""
    fold, settings, scores = job.task.fold, job.study.permutation, []
    assert fold is not None
    learner, arm = learner_for(job, fold, job.splits(fold.arm), remember=True)
    endless = null_scores(learner, arm, fold.number, job.study.positive, settings.seed)
    for score in islice(endless, settings.count):
        scores.append(score)
        job.progress(len(scores) / settings.count)
    table = pd.DataFrame({"permutation": range(settings.count), "balanced_accuracy": scores})
    return {tables.PERMUTATIONS: table.assign(model=job.name, **fold.columns)}
