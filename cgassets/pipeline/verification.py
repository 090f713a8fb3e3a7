"""Re-derive a finished study's conclusions from its stored evidence, as the paper's audit does.

Each function yields what is wrong.
"""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from cgassets import tables
from cgassets.config.folds import Fold
from cgassets.core.files import json_sha256, text_sha256
from cgassets.folds import checks
from cgassets.folds.drawing import TEST
from cgassets.folds.dropping import describe_drops
from cgassets.folds.settings import setting_named
from cgassets.models.feature_leaks import leaks_by_model
from cgassets.models.learner import candidate_name
from cgassets.models.nested import Training
from cgassets.relatives.graph import graphs_by_setting
from cgassets.relatives.overlaps import overlapping_genes
from cgassets.statistics.answers import answer_models
from cgassets.statistics.bootstrap import summarize
from cgassets.statistics.leakage import without_relatives
from cgassets.statistics.permutation import judge_chance
from cgassets.statistics.units import predictions_with_units
from cgassets.statistics.verdicts import judge_pairs
from cgassets.steps import invariants
from cgassets.study import Study
from cgassets.tables import Table
from cgassets.targets.base import Target
from cgassets.targets.by_class import from_map, from_map_column

Evidence = Mapping[Table, pd.DataFrame]
Problems = Iterator[str | None]
BY_CLASS = ("probabilities", "calibrated_probabilities")


def _target(study: Study, stored: Evidence) -> Target:
    return study.make_target(stored[tables.COHORT]["label"].dropna())


def _hashes(study: Study, stored: Evidence) -> Problems:
    for table in stored.keys() & {tables.CDS, tables.PROTEINS, tables.DNA, tables.REGIONS}:
        yield invariants.sequences_match_hashes(stored[table])
    manifest = stored[tables.MANIFEST]
    entries = manifest.loc[manifest["kind"] != "pending", ["kind", "name", "value"]]
    if set(manifest["identity"]) != {json_sha256(sorted(entries.to_numpy().tolist()))}:
        yield "The manifest's identity is not the hash of its entries."


def _disjointness(study: Study, stored: Evidence) -> Problems:
    graphs = graphs_by_setting(stored[tables.HOMOLOGY_EDGES])
    for table in stored.keys() & {tables.SPLITS, tables.REGION_SPLITS}:
        splits = stored[table]
        yield checks.genes_disjoint(splits)
        yield checks.components_disjoint(splits)
        for name, rows in splits.groupby("setting"):
            setting = setting_named(str(name))
            yield from (problem for _, problem in setting.checks(rows, graphs))
            if table is tables.REGION_SPLITS and setting.tests_every_gene:
                yield checks.graph_respected(rows, overlapping_genes(stored[tables.REGIONS]))
        yield checks.both_classes(
            splits,
            _drawn(study.folds, stored),
            range(TEST, study.splits.inner_folds),
            _target(study, stored),
        )
    if not _agree(
        tables.DROPPED_GENES, stored[tables.DROPPED_GENES], describe_drops(stored[tables.SPLITS])
    ):
        yield "The stored dropped_genes do not follow from the folds."
    for model, rows in stored[tables.FOLD_PREDICTIONS].groupby("model"):
        splits = stored[study.splits_table(str(model))]
        tested = invariants.genes_to_predict(splits, study.scope_of(str(model)), stored.__getitem__)
        if not study.all_models[model].traits.fitted_here:  # its file is about one setting
            tested = tested[tested["setting"].isin(rows["setting"])]
        yield invariants.one_prediction_per_gene(rows, tested)


def _drawn(folds: list[Fold], stored: Evidence) -> list[Fold]:
    omitted = set(stored[tables.OMITTED_SETTINGS]["setting"])
    return [fold for fold in folds if fold.arm.setting not in omitted]


def _model_folds(
    study: Study, stored: Evidence, *wanted: Table
) -> Iterator[tuple[str, Fold, Evidence]]:
    """Yield each fitted model's rows of each fold. Those of `splits` are of genes it can read."""
    for model in stored[tables.FOLD_PREDICTIONS]["model"].unique():
        if not study.all_models[model].traits.fitted_here:
            continue
        splits = stored[study.splits_table(str(model))]
        readable = invariants.with_inputs(splits, study.scope_of(str(model)), stored.__getitem__)
        own = {
            table: readable
            if table is tables.SPLITS
            else stored[table][stored[table]["model"] == model]
            for table in wanted
        }
        places = {table: rows.groupby(checks.FOLD).indices for table, rows in own.items()}
        for fold in _drawn(study.folds_of(str(model)), stored):
            place = (*fold.arm, fold.number)
            yield str(model), fold, {t: own[t].iloc[places[t].get(place, [])] for t in wanted}


def _class_weights(study: Study, stored: Evidence) -> Problems:
    target = _target(study, stored)
    for model, fold, own in _model_folds(study, stored, tables.FITS, tables.SPLITS):
        train = own[tables.SPLITS].dropna(subset="inner_fold").sort_values("gene_id")
        training = Training.of(train, target)
        names, labels = training.genes, training.labels
        for fit in own[tables.FITS].itertuples():
            kept = training.used_by(None if pd.isna(fit.inner_fold) else int(fit.inner_fold))
            expected = target.codec.fit_columns(labels[kept])
            if fit.genes_sha256 != text_sha256("\n".join(names[kept])):
                yield f"A fit of {model} in {fold} was not on its own training genes."
            if not all(_is_close(getattr(fit, name), cell) for name, cell in expected.items()):
                yield f"A fit of {model} in {fold} has the wrong class counts or weights."


def _is_close(found: Any, expected: Any) -> bool:
    """Return whether a stored cell, a number or a map of them, is as expected."""
    if isinstance(expected, dict):
        found, expected = from_map(found), from_map(expected)
    return np.allclose(found, expected)


def _selections(study: Study, stored: Evidence) -> Problems:
    target = _target(study, stored)
    for model, fold, own in _model_folds(
        study, stored, tables.INNER_PREDICTIONS, tables.FOLD_SCORES
    ):
        inner = own[tables.INNER_PREDICTIONS]
        rules = study.all_models[model].rules()
        score = partial(target.selection_score, by_rank=rules.by_rank)
        labels, outputs = target.encode(inner["label"]), target.codec.outputs_in(inner)
        places = inner.groupby(["inner_fold", "candidate"]).indices
        scores = [
            {
                c: score(labels[places[f, c]], outputs[places[f, c]])
                for c in inner["candidate"].unique()
            }
            for f in range(study.splits.inner_folds)
        ]
        choice = rules.choose(scores)
        selected = inner["candidate"] == np.array(choice.inner)[inner["inner_fold"]]
        if (selected != inner["selected"]).any() or [choice.refit] != [
            *own[tables.FOLD_SCORES]["candidate"]
        ]:
            yield f"The evidence of {model} in {fold} selects {choice.refit}, not what is recorded."


def _thresholds(study: Study, stored: Evidence) -> Problems:
    target = _target(study, stored)
    for model, fold, own in _model_folds(
        study, stored, tables.INNER_PREDICTIONS, tables.FOLD_PREDICTIONS
    ):
        inner, outer = own[tables.INNER_PREDICTIONS], own[tables.FOLD_PREDICTIONS]
        chosen = inner[inner["selected"]]
        evidence = target.encode(chosen["label"]), target.codec.outputs_in(chosen)
        decision = target.decide(*evidence, study.all_models[model].rules().origin)
        outputs, learned = target.codec.outputs_in(outer), target.calibrate(*evidence)
        expected = target.codec.prediction_columns(outputs, decision | learned)
        where = f"{model} in {fold}"
        for column, values in expected.items():
            found: Any = outer[column]
            if column in BY_CLASS:
                found, values = (from_map_column(one, target.classes) for one in (found, values))
            if column.startswith("calibrated"):  # fitted numerically, so equal only nearly
                if not np.allclose(found, values, atol=1e-4):
                    yield f"The calibration of {where} is not that of its inner predictions."
            elif (found != values).any():
                yield f"The predictions of {where} do not follow from {candidate_name(decision)}."


def _metrics(study: Study, stored: Evidence) -> Problems:
    target = _target(study, stored)
    key = ["model", *checks.ARM]
    estimates = stored[tables.SUMMARY].set_index([*key, "metric"])["estimate"].to_dict()
    for (model, *arm), rows in stored[tables.FOLD_PREDICTIONS].groupby(key):
        for metric, value in target.scorer.reference_metrics(
            target.codec.predictions(rows)
        ).items():
            if not np.isclose(found := estimates.get((model, *arm, metric), np.nan), value):
                yield f"{metric} of {model}, {arm[0]}, is {found}; scikit-learn gives {value}."


def _predictions(study: Study, stored: Evidence) -> pd.DataFrame:
    """Return `fold_predictions` with `unit`, and with the models in the stored summary's order.

    That order says which model of a pair is subtracted, and the study may since have changed it.
    """
    place = {model: n for n, model in enumerate(stored[tables.SUMMARY]["model"].unique())}
    rows = predictions_with_units(study.region_models, stored.__getitem__)
    return rows.sort_values("model", key=lambda models: models.map(place), kind="stable")


def _bootstrap(study: Study, stored: Evidence) -> Problems:
    again = summarize(_predictions(study, stored), _target(study, stored), study.bootstrap)
    for table, expected in zip((tables.SUMMARY, tables.COMPARISONS), again, strict=True):
        if not _agree(table, stored[table], expected):
            yield f"Drawing the resamples again does not give the stored {table.name}."


def _tests(study: Study, stored: Evidence) -> Problems:
    target = _target(study, stored)
    predictions, config = _predictions(study, stored), study.verdicts
    headline = config.headline_models(study.own_models)
    leaks = leaks_by_model(stored[tables.FEATURE_LEAKS]) if tables.FEATURE_LEAKS in stored else {}
    again = {
        tables.ANSWERS: answer_models(
            predictions, target, study.baselines, headline, config, leaks
        ),
        tables.VERDICTS: judge_pairs(predictions, stored[tables.COMPARISONS], target, config),
    }
    if tables.UNRELATED_ANSWERS in stored:
        unrelated = without_relatives(predictions, stored[tables.LEAKAGE])
        again[tables.UNRELATED_ANSWERS] = answer_models(
            unrelated, target, study.baselines, headline, config, leaks
        )
    if tables.PERMUTATIONS in stored:
        evidence = stored[tables.PERMUTATIONS], stored[tables.SUMMARY]
        again[tables.PERMUTATION_TESTS] = judge_chance(*evidence, target, config.alpha)
    for table, expected in again.items():
        if not _agree(table, stored[table], expected):
            yield f"The stored {table.name} do not follow from the folds."


def _agree(table: Table, found: pd.DataFrame, expected: pd.DataFrame) -> bool:
    """Return whether `found` has the expected rows of the table, in whatever order."""
    if len(found) != len(expected) or expected.empty:
        return len(found) == len(expected)
    found, expected = (rows.sort_values(list(table.key)) for rows in (found, expected))
    numbers = expected.select_dtypes(float).columns
    exact = expected.columns.difference(numbers)
    same = np.array_equal(*(r[exact].to_numpy(object, na_value=None) for r in (found, expected)))
    return same and np.allclose(found[numbers], expected[numbers], equal_nan=True)


AUDITS: dict[str, Callable[[Study, Evidence], Problems]] = {
    "hashes": _hashes,
    "disjointness": _disjointness,
    "class weights": _class_weights,
    "selections": _selections,
    "thresholds and calibration": _thresholds,
    "metrics against scikit-learn": _metrics,
    "bootstrap": _bootstrap,
    "tests": _tests,
}


def verify(study: Study, stored: Evidence) -> Iterator[tuple[str, str | None]]:
    """Each audit's name, and the first thing that it finds wrong."""
    for name, audit in AUDITS.items():
        yield name, next(filter(None, audit(study, stored)), None)
