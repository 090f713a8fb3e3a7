"""The tables that sum up all models."""

import pandas as pd

from cgassets import tables
from cgassets.core.files import json_sha256
from cgassets.models.feature_leaks import find_leaks, leaks_by_model
from cgassets.models.features import table_features
from cgassets.statistics.answers import answer_models
from cgassets.statistics.bootstrap import summarize
from cgassets.statistics.leakage import (
    closest_training_hits,
    external_scores,
    scores_by_hit,
    scores_by_identity,
    scores_on_published_genes,
    without_relatives,
)
from cgassets.statistics.paper import NEEDED, compare_with_paper
from cgassets.statistics.permutation import judge_chance
from cgassets.statistics.reliability import reliability_curves
from cgassets.statistics.units import by_manifest, predictions_with_units
from cgassets.statistics.verdicts import judge_pairs
from cgassets.steps import invariants
from cgassets.steps.context import Outputs, StepContext
from cgassets.targets.categorical import Categorical


def summary(context: StepContext) -> Outputs:
    """One row per model, arm and metric, with a paired bootstrap interval; and every pair."""
    config, predictions = context.config, _predictions(context)
    for shared, splits in by_manifest(predictions, config.region_models, context.read):
        for model, rows in shared.groupby("model"):
            tested = invariants.genes_to_predict(splits, config.scopes[model], context.read)
            context.check(
                "one_prediction_per_gene",
                invariants.one_prediction_per_gene(rows, tested),
                predictions=len(rows),
            )
    table, pairs = summarize(predictions, context.target, config.bootstrap)
    context.notes["pending models"] = ", ".join(context.pending_models) or "none"
    table["synthetic"] = table["model"].isin(config.synthetic)
    return {tables.SUMMARY: table, tables.COMPARISONS: pairs}


def feature_leaks(context: StepContext) -> Outputs:
    """One row per way in which a table of features gives the label away, and model that uses it."""
    rows: list[tuple[str, str, list[str]]] = []
    if context.reads(tables.FEATURES):  # else every such model is pending
        labels = context.read(tables.COHORT).set_index("gene_id")["label"]
        columns = context.read(tables.FEATURE_COLUMNS).groupby("model")
        for owner, vectors in context.read(tables.FEATURES).groupby("model"):
            features = table_features(vectors, columns.get_group(owner))
            leaks = find_leaks(
                features, context.target.name_strata(labels[features.genes]).to_dict()
            )
            users = [m for m, used in context.config.foundations.items() if owner in used]
            rows += [(m, leak.reason, sorted(leak.fair_genes)) for m in users for leak in leaks]
    table = pd.DataFrame(sorted(rows), columns=["model", "reason", "fair_genes"])
    return {tables.FEATURE_LEAKS: table}


def answers(context: StepContext) -> Outputs:
    """One row per setting and model of the user's: whether it beats every baseline."""
    return {tables.ANSWERS: _answers(context, _predictions(context))}


def unrelated_answers(context: StepContext) -> Outputs:
    """The same on the published split's test genes that have no relative in training."""
    unrelated = without_relatives(_predictions(context), context.read(tables.LEAKAGE))
    return {tables.UNRELATED_ANSWERS: _answers(context, unrelated)}


def _answers(context: StepContext, predictions: pd.DataFrame) -> pd.DataFrame:
    config, leaks = context.config, {}
    if context.reads(tables.FEATURE_LEAKS):
        leaks = leaks_by_model(context.read(tables.FEATURE_LEAKS))
    return answer_models(
        predictions, context.target, config.baselines, config.models, config.verdicts, leaks
    )


def verdicts(context: StepContext) -> Outputs:
    """One row per pair of models: better, worse, equivalent or undecided, over all repeats."""
    pairs = context.read(tables.COMPARISONS)
    return {
        tables.VERDICTS: judge_pairs(
            _predictions(context), pairs, context.target, context.config.verdicts
        )
    }


def reliability(context: StepContext) -> Outputs:
    """One row per range of probability, raw and calibrated: the share of positives in it."""
    predictions, config = context.read(tables.FOLD_PREDICTIONS), context.config
    target = context.target
    assert isinstance(target, Categorical)
    return {tables.RELIABILITY: reliability_curves(predictions, target, config.bins)}


def permutation_tests(context: StepContext) -> Outputs:
    """One row per tested model and setting: whether it scores above its shuffled labels."""
    if not context.reads(tables.PERMUTATIONS):  # every model to be tested is pending
        return {tables.PERMUTATION_TESTS: pd.DataFrame()}
    evidence = context.read(tables.PERMUTATIONS), context.read(tables.SUMMARY)
    return {tables.PERMUTATION_TESTS: judge_chance(*evidence, context.target, context.config.alpha)}


def leakage(context: StepContext) -> Outputs:
    """One row per test gene: its closest training gene. And each model's score by how close."""
    config, target, hits, by_hit, by_identity = context.config, context.target, [], [], []
    evidence = context.read(tables.ALIGNMENTS), context.read_retained(), context.alphabet
    for rows, splits in by_manifest(_predictions(context), config.region_models, context.read):
        hits.append(closest_training_hits(splits, *evidence))
        by_hit.append(scores_by_hit(rows, hits[-1], target, config.bootstrap))
        by_identity.append(scores_by_identity(rows, hits[-1], target, config.bootstrap))
    return {
        tables.LEAKAGE: hits[0],
        tables.LEAKAGE_SCORES: pd.concat(by_hit),
        tables.SIMILARITY_SCORES: pd.concat(by_identity),
    }


def published_gene_scores(context: StepContext) -> Outputs:
    """One row per model and arm: its score on the genes that the published split tests."""
    evidence = _predictions(context), context.target, context.config.bootstrap
    return {tables.PUBLISHED_GENE_SCORES: scores_on_published_genes(*evidence)}


def external_summary(context: StepContext) -> Outputs:
    """One row per final model and metric, on all external genes and on those with no homolog."""
    predictions, config = context.read(tables.EXTERNAL_PREDICTIONS), context.config
    return {tables.EXTERNAL_SUMMARY: external_scores(predictions, context.target, config.bootstrap)}


def paper_comparison(context: StepContext) -> Outputs:
    """One row per figure that the paper prints, beside this study's, and whether they agree."""
    table = compare_with_paper(
        {needed: context.read(needed) for needed in NEEDED if context.reads(needed)}
    )
    context.notes |= {"figures": len(table), "agreeing": int(table["agrees"].eq(True).sum())}
    return {tables.PAPER_COMPARISON: table}


def manifest(context: StepContext) -> Outputs:
    """One row per source, artifact and software version, and one identity over them all."""
    entries = set()
    for task, table in context.task.inputs:
        entries.add(("artifact", f"{task.id}/{table.name}", task.artifact(table).content_sha256))
        entries |= {
            ("source", f"{task.id}/{k}", s.sha256) for k, s in task.published.sources.items()
        }
        entries |= {("software", *pair) for pair in task.published.software.items()}
    context.notes["identity"] = identity = json_sha256(sorted(entries))
    pending = [("pending", model, "") for model in context.pending_models]
    rows = pd.DataFrame([*sorted(entries), *pending], columns=["kind", "name", "value"])
    return {tables.MANIFEST: rows.assign(identity=identity)}


def _predictions(context: StepContext) -> pd.DataFrame:
    """Return `fold_predictions` with each row's resampling `unit`."""
    return predictions_with_units(context.config.region_models, context.read)
