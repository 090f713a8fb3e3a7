"""Each model's steps: those of its kind, its outer folds, its permutations and its final fit."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from cgassets import tables
from cgassets.config.folds import Arm
from cgassets.steps.step import SPLIT_CHECKS, Config, Stage, Step, main_tables
from cgassets.study import Study
from cgassets.tables import Table

BODIES = "cgassets.pipeline.bodies.folds"
TARGET_VERSIONS = {"classes": 0, "number": 1}  # raise one if its fits alone give other results


def evaluation_steps(study: Study) -> Iterator[Step]:
    for name, model in study.all_models.items():
        for on_budget in (False, True):
            if folds := [
                f for f in study.folds_of(name) if (f.arm.subset == "budget") == on_budget
            ]:
                yield from model.steps(name, study, on_budget=on_budget)
                step = _fitting(study, name, tables.OF_A_FOLD, "fold_predictions", 2, on_budget)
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
            step = _fitting(study, name, (tables.PERMUTATIONS,), "permutations", 1)
            yield replace(
                step,
                config=Config(step.config, permutation=study.permutation.only("count", "seed")),
                own_checks=(),
                folds=[fold for fold in study.folds if fold.arm == Arm(fold.arm.setting)],
            )


def final_steps(study: Study, stage: Stage) -> Iterator[Step]:
    drawn = study.splits.only("seed", "inner_seed_offset", "outer_folds", "inner_folds").hashed()
    for name in study.fitted_models:
        version = 1 + study.all_models[name].final_version
        step = _fitting(study, name, tables.OF_A_FINAL_MODEL, "final_models", version)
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
    body: str,
    version: int,
    on_budget: bool = False,
) -> Step:
    """Return a step that takes a model through the nested loop."""
    model = study.all_models[name]
    reads = model.reads(name, study, on_budget=on_budget, final=tables.FINAL_MODELS in writes)
    return Step(
        writes,
        f"{BODIES}:{body}",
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
