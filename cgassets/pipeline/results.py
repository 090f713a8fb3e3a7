"""The tables that sum up all models."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from cgassets import tables
from cgassets.core.files import json_sha256
from cgassets.folds.settings import PUBLISHED
from cgassets.steps.step import (
    Body,
    Config,
    Reads,
    Stage,
    Step,
    main_tables,
)
from cgassets.study import Study
from cgassets.tables import Table

if TYPE_CHECKING:
    import pandas as pd

    from cgassets.steps.context import Outputs, StepContext


def result_steps(study: Study, earlier: list[Step]) -> list[Step]:
    """Return the steps that sum up every model that is not pending."""
    steps = list(earlier)
    for step in _results(study, steps):
        steps.append(step)  # each one may read those before it
    return steps[len(earlier) :]


def _results(study: Study, steps: list[Step]) -> Iterator[Step]:
    def every(*wanted: Table) -> Reads:
        """Return these tables, or else all, from each step so far that writes them."""
        written = [(step.name, table) for step in steps for table in step.writes]
        return [(name, table) for name, table in written if table in wanted or not wanted]

    def result(body: Body, *writes: Table, version: int, reads: Reads, **config: object) -> Step:
        """Return a step of the stage `RESULTS`."""
        checks = ("one_prediction_per_gene",) if tables.SUMMARY in writes else ()
        return step(writes, body, version, reads=reads, config=Config(config), own_checks=checks)

    # Which models there are, and what each reads, shows in the tables that these steps are given.
    models = {
        "region_models": study.region_models,
        "fitted_models": study.fitted_models,
        "scopes": {name: study.scope_of(name) for name in study.all_models},
    }
    step = partial(Step, group="results", implied=models, stage=Stage.RESULTS)
    predictions = every(tables.SPLITS, tables.REGION_SPLITS, tables.FOLD_PREDICTIONS)
    resampling = {"positive": study.positive, "bootstrap": study.bootstrap}
    scores, test = (tables.SUMMARY, tables.COMPARISONS), study.verdicts.only("alpha", "margin")

    yield result(
        summary,
        *scores,
        version=3,
        reads=predictions + every(tables.REGIONS),
        **resampling,
        synthetic=study.synthetic_models,
    )
    if features := every(tables.FEATURES, tables.FEATURE_COLUMNS):
        used = {name: sorted(study.with_dependencies([name])) for name in study.declared_models}
        reads = features + main_tables(tables.COHORT)
        yield result(feature_leaks, tables.FEATURE_LEAKS, version=1, reads=reads, foundations=used)
    judged = predictions + every(tables.FEATURE_LEAKS)
    question = {
        "verdicts": test,
        "positive": study.positive,
        "models": study.verdicts.headline_models(study.own_models),
        "baselines": list(study.baselines),
    }
    yield result(answers, tables.ANSWERS, version=6, reads=judged, **question)
    yield result(
        verdicts, tables.VERDICTS, version=6, reads=every(*scores) + predictions, verdicts=test
    )
    if study.wording.has_probabilities:
        reads, bins = every(tables.FOLD_PREDICTIONS), study.calibration.bins
        yield result(
            reliability,
            tables.RELIABILITY,
            version=1,
            reads=reads,
            positive=study.positive,
            bins=bins,
        )
    if study.permuted_models:
        reads = every(tables.SUMMARY, tables.PERMUTATIONS)
        yield result(
            permutation_tests,
            tables.PERMUTATION_TESTS,
            version=1,
            reads=reads,
            alpha=study.verdicts.alpha,
        )
    if PUBLISHED in study.settings:
        yield result(
            published_gene_scores,
            tables.PUBLISHED_GENE_SCORES,
            version=1,
            reads=predictions,
            **resampling,
        )
    if reads := every(tables.ALIGNMENTS):
        written = (tables.LEAKAGE, tables.LEAKAGE_SCORES, tables.SIMILARITY_SCORES)
        reads += predictions + main_tables(*study.identity_tables)
        yield result(leakage, *written, version=5, reads=reads, **resampling)
        if PUBLISHED in study.settings:
            reads = judged + main_tables(tables.LEAKAGE)
            yield result(
                unrelated_answers, tables.UNRELATED_ANSWERS, version=6, reads=reads, **question
            )
    if reads := every(tables.EXTERNAL_PREDICTIONS):
        yield result(
            external_summary, tables.EXTERNAL_SUMMARY, version=2, reads=reads, **resampling
        )
    if study.compare_with_paper:
        yield result(paper_comparison, tables.PAPER_COMPARISON, version=2, reads=every())
    yield result(manifest, tables.MANIFEST, version=1, reads=every(), models=list(study.own_models))


def summary(context: StepContext) -> Outputs:
    """One row per model, arm and metric, with a paired bootstrap interval; and every pair."""
    from cgassets.statistics.bootstrap import summarize
    from cgassets.statistics.units import by_manifest
    from cgassets.steps import invariants

    config, predictions = context.config, _predictions(context)
    for shared, splits in by_manifest(predictions, config.region_models, context.read):
        for model, rows in shared.groupby("model"):
            tested = invariants.genes_to_predict(splits, config.scopes[model], context.read)
            if model not in config.fitted_models:  # its file is about one setting
                tested = tested[tested["setting"].isin(rows["setting"])]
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
    import pandas as pd

    from cgassets.models.feature_leaks import find_leaks
    from cgassets.models.features import table_features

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
    from cgassets.statistics.leakage import without_relatives

    unrelated = without_relatives(_predictions(context), context.read(tables.LEAKAGE))
    return {tables.UNRELATED_ANSWERS: _answers(context, unrelated)}


def _answers(context: StepContext, predictions: pd.DataFrame) -> pd.DataFrame:
    from cgassets.models.feature_leaks import leaks_by_model
    from cgassets.statistics.answers import answer_models

    config, leaks = context.config, {}
    if context.reads(tables.FEATURE_LEAKS):
        leaks = leaks_by_model(context.read(tables.FEATURE_LEAKS))
    return answer_models(
        predictions, context.target, config.baselines, config.models, config.verdicts, leaks
    )


def verdicts(context: StepContext) -> Outputs:
    """One row per pair of models: better, worse, equivalent or undecided, over all repeats."""
    from cgassets.statistics.verdicts import judge_pairs

    pairs = context.read(tables.COMPARISONS)
    return {
        tables.VERDICTS: judge_pairs(
            _predictions(context), pairs, context.target, context.config.verdicts
        )
    }


def reliability(context: StepContext) -> Outputs:
    """One row per range of probability, raw and calibrated: the share of positives in it."""
    from cgassets.statistics.reliability import reliability_curves

    predictions, config = context.read(tables.FOLD_PREDICTIONS), context.config
    target = context.target
    return {tables.RELIABILITY: reliability_curves(predictions, target, config.bins)}


def permutation_tests(context: StepContext) -> Outputs:
    """One row per tested model and setting: whether it scores above its shuffled labels."""
    import pandas as pd

    from cgassets.statistics.permutation import judge_chance

    if not context.reads(tables.PERMUTATIONS):  # every model to be tested is pending
        return {tables.PERMUTATION_TESTS: pd.DataFrame()}
    evidence = context.read(tables.PERMUTATIONS), context.read(tables.SUMMARY)
    return {tables.PERMUTATION_TESTS: judge_chance(*evidence, context.target, context.config.alpha)}


def leakage(context: StepContext) -> Outputs:
    """One row per test gene: its closest training gene. And each model's score by how close."""
    import pandas as pd

    from cgassets.statistics.leakage import closest_training_hits, scores_by_hit, scores_by_identity
    from cgassets.statistics.units import by_manifest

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
    from cgassets.statistics.leakage import scores_on_published_genes

    evidence = _predictions(context), context.target, context.config.bootstrap
    return {tables.PUBLISHED_GENE_SCORES: scores_on_published_genes(*evidence)}


def external_summary(context: StepContext) -> Outputs:
    """One row per final model and metric, on all external genes and on those with no homolog."""
    from cgassets.statistics.leakage import external_scores

    predictions, config = context.read(tables.EXTERNAL_PREDICTIONS), context.config
    return {tables.EXTERNAL_SUMMARY: external_scores(predictions, context.target, config.bootstrap)}


def paper_comparison(context: StepContext) -> Outputs:
    """One row per figure that the paper prints, beside this study's, and whether they agree."""
    from cgassets.statistics.paper import NEEDED, compare_with_paper

    table = compare_with_paper(
        {needed: context.read(needed) for needed in NEEDED if context.reads(needed)}
    )
    context.notes |= {"figures": len(table), "agreeing": int(table["agrees"].eq(True).sum())}
    return {tables.PAPER_COMPARISON: table}


def manifest(context: StepContext) -> Outputs:
    """One row per source, artifact and software version, and one identity over them all."""
    import pandas as pd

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
    from cgassets.statistics.units import predictions_with_units

    return predictions_with_units(context.config.region_models, context.read)
