import numpy as np
import pandas as pd
from pydantic import JsonValue

from cgassets import invariants, tables
from cgassets.models.decision import balanced_accuracy
from cgassets.models.features import Features, sequence_features
from cgassets.models.learner import Learner, Prior
from cgassets.models.logistic import LogisticLearner
from cgassets.models.nested import evaluate_fold
from cgassets.splits import count_crossing_edges, draw_splits, read_splits, rows_of
from cgassets.steps.homology import labelled_genes
from cgassets.steps.job import Job, Outputs
from cgassets.steps.sequences import read_input
from cgassets.study import Fold
from cgassets.study.models import Finetuned, Frozen


def splits(job: Job) -> Outputs:
    """One row per gene and outer fold, with its inner fold: the manifest that all models share."""
    genes, study = labelled_genes(job), job.study
    if study.splits.path:
        cohort = job.read(tables.COHORT)
        table = read_splits(job.file(study.splits.path), genes, cohort, study.arms, study.splits)
    else:
        table = draw_splits(genes, study.arms, study.splits)
    _check_splits(job, table, study.folds)
    crossing = count_crossing_edges(table, job.read(tables.HOMOLOGY_EDGES))
    for setting, count in zip(crossing["setting"], crossing["crossing_edges"], strict=True):
        job.notes[f"edges crossing {setting} folds"] = count
    return {tables.SPLITS: table, tables.SPLIT_DIAGNOSTICS: crossing}


def fold_predictions(job: Job) -> Outputs:
    """One row per outer-test gene. Candidate and threshold are chosen on the inner folds alone."""
    fold, positive = job.task.fold, job.study.positive
    assert fold is not None
    learner, genes = _learner(job, fold)
    rows = rows_of(job.read(tables.SPLITS), fold)
    rows = rows[rows["gene_id"].isin(genes)]  # an input may lack some genes
    _check_splits(job, rows, [fold])
    train, test = rows[rows["role"] == "train"], rows[rows["role"] == "test"]

    outcome = evaluate_fold(learner, train, list(test["gene_id"]), positive)

    head = {"model": job.task.step.model, **fold.columns}
    (negative,) = set(train["label"]) - {positive}
    called, actual = (
        outcome.probabilities >= outcome.threshold,
        (test["label"] == positive).to_numpy(),
    )
    predictions = test[["gene_id", "label"]].assign(
        **head,
        probability=outcome.probabilities,
        threshold=outcome.threshold,
        predicted=np.where(called, positive, negative),
    )
    job.check("one_prediction_per_gene", invariants.one_prediction_per_gene(predictions, test))
    fits = outcome.fits
    if isinstance(job.model, Finetuned):
        from cgassets.steps.finetuning import record_checkpoint

        fits = record_checkpoint(job, fits)
    score: dict[str, JsonValue] = {
        "candidate": outcome.candidate,
        "threshold": outcome.threshold,
        "test_positives": int(actual.sum()),
        "test_negatives": int((~actual).sum()),
        "balanced_accuracy": float(balanced_accuracy(actual, called)),
    }
    job.notes |= score | {"fit seconds": round(float(fits["seconds"].sum()), 3)}
    return {
        tables.FOLD_PREDICTIONS: predictions,
        tables.INNER_PREDICTIONS: outcome.inner_predictions.assign(**head),
        tables.FITS: fits.assign(**head),
        tables.FOLD_SCORES: pd.DataFrame([head | score]),
    }


def _learner(job: Job, fold: Fold) -> tuple[Learner, pd.Series]:
    """The model, and the genes that it can read."""
    model = job.model
    if isinstance(model, Finetuned):
        from cgassets.steps.finetuning import finetuned_learner

        source = job.read(tables.TOKENS)
        return finetuned_learner(job, model, fold, source), source["gene_id"]
    if isinstance(model, Frozen):
        source = job.read(tables.EMBEDDINGS)
        features = Features(list(source["gene_id"]), np.array(list(source["vector"]), dtype=float))
    else:
        source = read_input(job, model.input)
        if model.kind == "prior":
            return Prior(), source["gene_id"]
        features = sequence_features(model, source)
    return LogisticLearner(features, job.study.logistic), source["gene_id"]


def _check_splits(job: Job, rows: pd.DataFrame, folds: list[Fold]) -> None:
    given = f"{job.study.splits.path}: " if job.study.splits.path else ""
    for name, problem in {
        "genes_disjoint": invariants.genes_disjoint(rows),
        "components_disjoint": invariants.components_disjoint(rows),
        "both_classes": invariants.both_classes(rows, folds, job.study.splits.inner_folds),
    }.items():
        job.check(name, problem and given + problem)
