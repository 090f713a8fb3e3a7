"""The steps that take a model through the nested loop: in a fold, shuffled, and on all genes."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import TYPE_CHECKING, Any

from cgassets import tables
from cgassets.config.folds import Arm, Fold
from cgassets.folds.settings import leading_setting, setting_named
from cgassets.pipeline.splits import check_splits
from cgassets.steps.step import (
    SPLIT_CHECKS,
    Body,
    Config,
    Stage,
    Step,
    main_tables,
)
from cgassets.study import Study
from cgassets.tables import Table

if TYPE_CHECKING:
    import pandas as pd

    from cgassets.models.learner import Learner
    from cgassets.models.nested import Attempt
    from cgassets.steps.context import Outputs, StepContext

OMITTED = "This setting has no folds; omitted_settings says why."


TARGET_VERSIONS = {"classes": 0, "number": 1}  # raise one if its fits alone give other results


def evaluation_steps(study: Study) -> Iterator[Step]:
    """Yield each model's steps: those of its kind, its outer folds and its permutations."""
    for name, model in study.all_models.items():
        for on_budget in (False, True):
            if folds := [
                f for f in study.folds_of(name) if (f.arm.subset == "budget") == on_budget
            ]:
                yield from model.steps(name, study, on_budget=on_budget)
                step = _fitting(study, name, tables.OF_A_FOLD, fold_predictions, 2, on_budget)
                scope = study.scope_of(name)
                regions = main_tables(tables.REGIONS) if scope.region_inputs else []
                yield replace(
                    step,
                    body=model.fold_body or step.body,
                    reads=list(dict.fromkeys(step.reads + regions)),
                    implied={**step.implied, "scope": scope},
                    own_checks=(*step.own_checks, "one_prediction_per_gene"),
                    folds=folds,
                )
        if name in study.permuted_models:
            step = _fitting(study, name, (tables.PERMUTATIONS,), permutations, 1)
            yield replace(
                step,
                config=Config(step.config, permutation=study.permutation.only("count", "seed")),
                own_checks=(),
                folds=[fold for fold in study.folds if fold.arm == Arm(fold.arm.setting)],
            )


def final_steps(study: Study, stage: Stage) -> Iterator[Step]:
    """Yield the step that fits each model on the whole cohort."""
    drawn = study.splits.only("seed", "inner_seed_offset", "outer_folds", "inner_folds").hashed()
    for name in study.fitted_models:
        version = 1 + study.all_models[name].final_version
        step = _fitting(study, name, tables.OF_A_FINAL_MODEL, final_models, version)
        implied: dict[str, Any] = {"splits": study.splits.only(*drawn, "path")}
        yield replace(
            step,
            group="predictions",
            config=Config({**step.config, "inner folds": drawn}),
            implied=implied | {"final_fold": study.final_fold},
            arm=study.final_fold.arm,
            stage=stage,
        )


def _fitting(
    study: Study,
    name: str,
    writes: tuple[Table, ...],
    body: Body,
    version: int,
    on_budget: bool = False,
) -> Step:
    """Return a step that takes a model through the nested loop."""
    model = study.all_models[name]
    reads = model.reads(name, study, on_budget=on_budget, final=tables.FINAL_MODELS in writes)
    return Step(
        writes,
        body,
        version + model.version + TARGET_VERSIONS[study.target],
        group="models",
        reads=main_tables(study.splits_table(name)) + reads,
        config=model.fit_config(study),
        implied={"splits": study.splits.only("inner_folds", "path")},
        models={other: study.all_models[other].fit_config(study) for other in model.builds_on},
        own_checks=(*SPLIT_CHECKS, *model.traits.checks) if model.traits.fitted_here else (),
        model=name,
        uses_accelerator=model.traits.fits_on_accelerator,
        on_budget=on_budget,
    )


def fold_predictions(context: StepContext) -> Outputs:
    """One row per outer-test gene. All that is chosen is chosen on the inner folds alone."""
    import pandas as pd

    from cgassets.folds.drawing import TEST
    from cgassets.models.nested import Training, evaluate_fold
    from cgassets.steps import invariants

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
    columns = target.codec.label_columns(actual) | target.codec.prediction_columns(
        outcome.outputs, learned
    )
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
    score = learned | target.codec.score_columns(actual, outcome.outputs, outcome.decision)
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
    import pandas as pd

    from cgassets.statistics.permutation import null_scores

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
    import pandas as pd

    from cgassets.folds.drawing import draw_final_folds
    from cgassets.models.nested import Training, evaluate_fold

    config, fold, target = context.config, context.config.final_fold, context.target
    arm = Arm(leading_setting(drawn.setting for drawn in context.drawn_arms()))
    if not setting_named(arm.setting).keeps_components:  # all the stricter settings were omitted
        fold = fold._replace(arm=arm)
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
        **target.codec.store_outputs(outcome.selected)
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
    from cgassets.folds.checks import FitGenes, positions_apart, relatives_dropped
    from cgassets.folds.dropping import recorded_cuts

    requests = (attempt.request for attempt in attempts)
    fits = [FitGenes(fold, one.inner_fold, one.train, one.score) for one in requests]
    cut = recorded_cuts(rows)
    problem = relatives_dropped(fits, cut) or positions_apart(fits, rows)
    context.check("relatives_dropped", problem, **{"cut edges": len(cut)})


def _learner_and_rows(
    context: StepContext, fold: Fold, rows: pd.DataFrame
) -> tuple[Learner, pd.DataFrame]:
    """Return the model's learner, and those `rows` of `splits` whose genes it can read."""
    learner, genes = context.model.learner(context, fold, rows)
    # With many genes, Arrow's strings take far longer over this than Python's.
    return learner, rows[rows["gene_id"].astype(object).isin(genes)]
