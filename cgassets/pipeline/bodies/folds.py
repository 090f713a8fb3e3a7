"""The steps that take a model through the nested loop: in a fold, shuffled, and on all genes."""

from itertools import islice

import pandas as pd

from cgassets import tables
from cgassets.config.folds import Arm, Fold
from cgassets.folds.checks import FitGenes, relatives_dropped
from cgassets.folds.drawing import TEST, draw_final_folds
from cgassets.folds.dropping import recorded_cuts
from cgassets.folds.settings import leading_setting
from cgassets.models.learner import Learner
from cgassets.models.nested import Attempt, Training, evaluate_fold
from cgassets.pipeline.bodies.splits import check_splits
from cgassets.statistics.permutation import null_scores
from cgassets.steps import invariants
from cgassets.steps.context import Outputs, StepContext

OMITTED = "This setting has no folds; omitted_settings says why."


def fold_predictions(context: StepContext) -> Outputs:
    """One row per outer-test gene. All that is chosen is chosen on the inner folds alone."""
    fold, target = context.task.fold, context.target
    assert fold is not None
    if (arm := context.splits(fold.arm)).empty:
        return context.nothing_to_do(OMITTED)
    everyone = arm[arm["fold"] == fold.number]
    learner, rows = _learner_and_rows(context, fold, everyone)
    check_splits(context, rows, [fold], range(TEST, context.config.splits.inner_folds))
    train, test = rows[rows["role"] == "train"], rows[rows["role"] == "test"]

    outcome = evaluate_fold(learner, Training.of(train, target), list(test["gene_id"]))

    _check_fits(context, fold, outcome.attempts, rows)
    head, learned = {"model": context.name, **fold.columns}, outcome.learned()
    actual = target.encode(test["label"])
    columns = target.label_columns(actual) | target.prediction_columns(outcome.outputs, learned)
    predictions = test[["gene_id", "label"]].assign(**head, **columns)
    due = invariants.genes_to_predict(everyone, context.config.scope, context.read)
    context.check(
        "one_prediction_per_gene",
        invariants.one_prediction_per_gene(predictions, due),
        genes=len(due),
    )
    fits = outcome.fits()
    weights = context.model.keep_weights(context, outcome)
    fits["checkpoint"] = [weights if pd.isna(inner) else None for inner in fits["inner_fold"]]
    score = learned | target.score_columns(actual, outcome.outputs, outcome.decision)
    context.notes |= score | {"fit seconds": round(float(fits["seconds"].sum()), 3)}
    inner = outcome.inner_predictions().merge(train[["gene_id", "label"]])
    return {
        tables.FOLD_PREDICTIONS: predictions,
        tables.INNER_PREDICTIONS: inner.assign(**head),
        tables.FITS: fits.assign(**head),
        tables.FOLD_SCORES: pd.DataFrame([head | score]),
    }


def permutations(context: StepContext) -> Outputs:
    """One row per shuffle of the labels: this fold's score after the whole nested procedure."""
    fold, config, scores = context.task.fold, context.config.permutation, []
    assert fold is not None
    if (arm := context.splits(fold.arm)).empty:
        return context.nothing_to_do(OMITTED)
    learner, arm = _learner_and_rows(context, fold, arm)
    endless = null_scores(learner, arm, fold.number, context.target, config.seed)
    for score in islice(endless, config.count):
        scores.append(score)
        context.progress(len(scores) / config.count)
    table = pd.DataFrame(
        {"permutation": range(config.count), context.target.wording.column: scores}
    )
    return {tables.PERMUTATIONS: table.assign(model=context.name, **fold.columns)}


def final_models(context: StepContext) -> Outputs:
    """The model fitted on the whole cohort, after the same inner selection as in any fold."""
    config, fold, target = context.config, context.config.final_fold, context.target
    arm = Arm(leading_setting(drawn.setting for drawn in context.drawn_arms()))
    cohort = context.splits(arm).drop_duplicates("gene_id")
    everyone = draw_final_folds(cohort, fold, config.splits, target)
    learner, rows = _learner_and_rows(context, fold, everyone)
    check_splits(context, rows, [fold], range(config.splits.inner_folds))
    any_gene = [rows["gene_id"].iloc[0]]  # a refit must score something

    outcome = evaluate_fold(learner, Training.of(rows, target), any_gene)

    _check_fits(context, fold, outcome.attempts[:-1], rows)
    context.notes |= {"candidate": outcome.choice.refit, **outcome.decision}
    model = outcome.learned() | {"setting": arm.setting, "genes": len(rows)}
    model["checkpoint"] = context.model.keep_weights(context, outcome)
    evidence = rows[["inner_fold", "gene_id", "label"]].assign(
        **target.store_outputs(outcome.selected)
    )
    outputs = {
        tables.FINAL_MODELS: pd.DataFrame([model]),
        tables.FINAL_WEIGHTS: outcome.fitted.as_table(target) if outcome.fitted else pd.DataFrame(),
        tables.FINAL_INNER_PREDICTIONS: evidence,
    }
    return {table: frame.assign(model=context.name) for table, frame in outputs.items()}


def _check_fits(
    context: StepContext, fold: Fold, attempts: list[Attempt], rows: pd.DataFrame
) -> None:
    """Check what the learner was really asked against the cuts in these `rows` of `splits`."""
    requests = (attempt.request for attempt in attempts)
    fits = (FitGenes(fold, one.inner_fold, one.train, one.score) for one in requests)
    cut = recorded_cuts(rows)
    context.check("relatives_dropped", relatives_dropped(fits, cut), **{"cut edges": len(cut)})


def _learner_and_rows(
    context: StepContext, fold: Fold, rows: pd.DataFrame
) -> tuple[Learner, pd.DataFrame]:
    """Return the model's learner, and those `rows` of `splits` whose genes it can read."""
    learner, genes = context.model.learner(context, fold, rows)
    # With many genes, Arrow's strings take far longer over this than Python's.
    return learner, rows[rows["gene_id"].astype(object).isin(genes)]
