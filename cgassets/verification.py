"""Re-derive a finished study's conclusions from its stored evidence, as the paper's audit does.

Each function yields what is wrong.
"""

from collections.abc import Callable, Iterator, Mapping

import numpy as np
import pandas as pd

from cgassets import invariants, tables
from cgassets.files import json_sha256, text_sha256
from cgassets.homology.edges import components_of
from cgassets.models.decision import (
    balanced_accuracy,
    best_on_average,
    best_threshold,
    median_of_best,
)
from cgassets.splits import rows_of
from cgassets.statistics.bootstrap import summarize
from cgassets.statistics.reference import scikit_learn_metrics
from cgassets.study import Fold, Study
from cgassets.tables import Table

Evidence = Mapping[Table, pd.DataFrame]
Problems = Iterator[str | None]


def _hashes(study: Study, stored: Evidence) -> Problems:
    for table in stored.keys() & {tables.CDS, tables.PROTEINS, tables.REGIONS}:
        yield invariants.sequences_match_hashes(stored[table])
    manifest = stored[tables.MANIFEST]
    entries = manifest.loc[manifest["kind"] != "pending", ["kind", "name", "value"]]
    if set(manifest["identity"]) != {json_sha256(sorted(entries.to_numpy().tolist()))}:
        yield "The manifest's identity is not the hash of its entries."


def _disjointness(study: Study, stored: Evidence) -> Problems:
    splits = stored[tables.SPLITS]
    components = components_of(stored[tables.PROTEINS]["gene_id"], stored[tables.HOMOLOGY_EDGES])
    from_edges = splits["gene_id"].map(components.set_index("gene_id")["component"])
    yield invariants.genes_disjoint(splits)
    yield invariants.components_disjoint(splits.assign(component=from_edges))
    yield invariants.both_classes(splits, study.folds, study.splits.inner_folds)
    for _, rows in stored[tables.FOLD_PREDICTIONS].groupby("model"):
        tested = splits[(splits["role"] == "test") & splits["gene_id"].isin(rows["gene_id"])]
        yield invariants.one_prediction_per_gene(rows, tested)


def _model_folds(study: Study, stored: Evidence) -> Iterator[tuple[str, Fold, Evidence]]:
    per_fold = (tables.FOLD_PREDICTIONS, tables.INNER_PREDICTIONS, tables.FITS, tables.FOLD_SCORES)
    for model in stored[tables.SUMMARY]["model"].unique():
        own = {table: stored[table][stored[table]["model"] == model] for table in per_fold}
        splits = stored[tables.SPLITS]
        own[tables.SPLITS] = splits[splits["gene_id"].isin(own[tables.FOLD_PREDICTIONS]["gene_id"])]
        for fold in study.folds:
            yield model, fold, {table: rows_of(rows, fold) for table, rows in own.items()}


def _class_weights(study: Study, stored: Evidence) -> Problems:
    for model, fold, own in _model_folds(study, stored):
        train = own[tables.SPLITS].dropna(subset="inner_fold")
        for fit in own[tables.FITS].itertuples():
            genes = train[train["inner_fold"] != fit.inner_fold]
            positives = (genes["label"] == study.positive).sum()
            counts = np.array([positives, len(genes) - positives])
            recorded = [fit.positives, fit.negatives, fit.positive_weight, fit.negative_weight]
            if fit.genes_sha256 != text_sha256("\n".join(sorted(genes["gene_id"]))):
                yield f"A fit of {model} in {fold} was not on its own training genes."
            if not np.allclose(recorded, [*counts, *(len(genes) / (2 * counts))]):
                yield f"A fit of {model} in {fold} has the wrong class counts or weights."


def _selections(study: Study, stored: Evidence) -> Problems:
    for model, fold, own in _model_folds(study, stored):
        inner = own[tables.INNER_PREDICTIONS]
        scores = [
            {
                candidate: balanced_accuracy(
                    rows["label"] == study.positive, rows["probability"] >= 0.5
                )
                for candidate, rows in held_out.groupby("candidate", sort=False)
            }
            for _, held_out in inner.groupby("inner_fold")
        ]
        rule = median_of_best if study.all_models[model].kind == "finetuned" else best_on_average
        choice = rule(scores)
        selected = inner["candidate"] == np.array(choice.inner)[inner["inner_fold"]]
        if (selected != inner["selected"]).any() or [choice.refit] != [
            *own[tables.FOLD_SCORES]["candidate"]
        ]:
            yield f"The evidence of {model} in {fold} selects {choice.refit}, not what is recorded."


def _thresholds(study: Study, stored: Evidence) -> Problems:
    for model, fold, own in _model_folds(study, stored):
        inner, outer = own[tables.INNER_PREDICTIONS], own[tables.FOLD_PREDICTIONS]
        chosen = inner[inner["selected"]]
        evidence = (chosen["label"] == study.positive).to_numpy(), chosen["probability"].to_numpy()
        threshold = 0.5 if model == "prior" else best_threshold(*evidence)
        called = outer["probability"] >= threshold
        if (outer["threshold"] != threshold).any() or (
            called != (outer["predicted"] == study.positive)
        ).any():
            yield f"The predictions of {model} in {fold} do not follow from {threshold=}."


def _metrics(study: Study, stored: Evidence) -> Problems:
    key = ["model", *invariants.ARM]
    estimates = stored[tables.SUMMARY].set_index([*key, "metric"])["estimate"].to_dict()
    for (model, *arm), rows in stored[tables.FOLD_PREDICTIONS].groupby(key):
        labels, predicted = (rows[name] == study.positive for name in ("label", "predicted"))
        columns = map(np.asarray, (labels, predicted, rows["probability"], rows["fold"]))
        for metric, value in scikit_learn_metrics(*columns).items():
            if not np.isclose(found := estimates.get((model, *arm, metric), np.nan), value):
                yield f"{metric} of {model}, {arm[0]}, is {found}; scikit-learn gives {value}."


def _bootstrap(study: Study, stored: Evidence) -> Problems:
    again = summarize(
        stored[tables.FOLD_PREDICTIONS], stored[tables.SPLITS], study.positive, study.bootstrap
    )
    for table, expected in zip((tables.SUMMARY, tables.COMPARISONS), again, strict=True):
        found, values = stored[table], ["estimate", "low", "high"]
        if len(found) != len(expected) or not np.allclose(
            found[values], expected[values], equal_nan=True
        ):
            yield f"Drawing the resamples again does not give the stored {table.name}."


AUDITS: dict[str, Callable[[Study, Evidence], Problems]] = {
    "hashes": _hashes,
    "disjointness": _disjointness,
    "class weights": _class_weights,
    "selections": _selections,
    "thresholds": _thresholds,
    "metrics against scikit-learn": _metrics,
    "bootstrap": _bootstrap,
}


def verify(study: Study, stored: Evidence) -> Iterator[tuple[str, str | None]]:
    """Each audit's name, and the first thing that it finds wrong."""
    for name, audit in AUDITS.items():
        yield name, next(filter(None, audit(study, stored)), None)
