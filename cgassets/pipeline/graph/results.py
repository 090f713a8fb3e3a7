"""The steps that sum up every model that is not pending."""

from collections.abc import Iterator
from functools import partial

from cgassets import tables
from cgassets.folds.settings import PUBLISHED
from cgassets.steps.step import Config, Reads, Stage, Step, main_tables, without_paths
from cgassets.study import Study
from cgassets.tables import Table

BODIES = "cgassets.pipeline.bodies"


def result_steps(study: Study, earlier: list[Step]) -> list[Step]:
    steps = list(earlier)
    for step in _results(study, steps):
        steps.append(step)  # each one may read those before it
    return steps[len(earlier) :]


def _results(study: Study, steps: list[Step]) -> Iterator[Step]:
    def every(*wanted: Table) -> Reads:
        """Return these tables, or else all, from each step so far that writes them."""
        written = [(step.name, table) for step in steps for table in step.writes]
        return [(name, table) for name, table in written if table in wanted or not wanted]

    def result(*writes: Table, version: int, reads: Reads, **config: object) -> Step:
        """Return a step whose body in `bodies/results.py` has its main table's name."""
        body = f"{BODIES}.results:{writes[0].name}"
        checks = ("one_prediction_per_gene",) if tables.SUMMARY in writes else ()
        return step(writes, body, version, reads=reads, config=Config(config), own_checks=checks)

    # Which models there are, and what each reads, shows in the tables that these steps are given.
    models = {
        "region_models": study.region_models,
        "scopes": {name: study.scope_of(name) for name in study.all_models},
    }
    step = partial(Step, group="results", implied=models, stage=Stage.RESULTS)
    predictions = every(tables.SPLITS, tables.REGION_SPLITS, tables.FOLD_PREDICTIONS)
    resampling = {"positive": study.positive, "bootstrap": study.bootstrap}
    summary, test = (tables.SUMMARY, tables.COMPARISONS), study.verdicts.only("alpha", "margin")

    yield result(
        *summary,
        version=3,
        reads=predictions + every(tables.REGIONS),
        **resampling,
        synthetic=study.synthetic_models,
    )
    if features := every(tables.FEATURES, tables.FEATURE_COLUMNS):
        used = {name: sorted(study.with_dependencies([name])) for name in study.declared_models}
        reads = features + main_tables(tables.COHORT)
        yield result(tables.FEATURE_LEAKS, version=1, reads=reads, foundations=used)
    judged = predictions + every(tables.FEATURE_LEAKS)
    question = {
        "verdicts": test,
        "models": study.verdicts.headline_models(study.own_models),
        "baselines": list(study.baselines),
    }
    yield result(tables.ANSWERS, version=5, reads=judged, **question)
    yield result(tables.VERDICTS, version=5, reads=every(*summary) + predictions, verdicts=test)
    if study.wording.has_probabilities:
        reads, bins = every(tables.FOLD_PREDICTIONS), study.calibration.bins
        yield result(tables.RELIABILITY, version=1, reads=reads, positive=study.positive, bins=bins)
    if study.permuted_models:
        reads = every(tables.SUMMARY, tables.PERMUTATIONS)
        yield result(tables.PERMUTATION_TESTS, version=1, reads=reads, alpha=study.verdicts.alpha)
    if PUBLISHED in study.settings:
        yield result(tables.PUBLISHED_GENE_SCORES, version=1, reads=predictions, **resampling)
    if reads := every(tables.ALIGNMENTS):
        written = (tables.LEAKAGE, tables.LEAKAGE_SCORES, tables.SIMILARITY_SCORES)
        reads += predictions + main_tables(*study.identity_tables)
        yield result(*written, version=5, reads=reads, **resampling)
        if PUBLISHED in study.settings:
            reads = judged + main_tables(tables.LEAKAGE)
            yield result(tables.UNRELATED_ANSWERS, version=5, reads=reads, **question)
    if reads := every(tables.EXTERNAL_PREDICTIONS):
        yield result(tables.EXTERNAL_SUMMARY, version=2, reads=reads, **resampling)
    if study.compare_with_paper:
        yield result(tables.PAPER_COMPARISON, version=2, reads=every())
    yield result(tables.MANIFEST, version=1, reads=every(), models=list(study.own_models))


def report_step(study: Study, steps: list[Step]) -> Step:
    """Return the step that writes up all of `steps`."""
    # The methods paragraph may quote any setting, but no path and nothing about where it ran.
    described = without_paths({earlier.name: earlier.hashed_config for earlier in steps})
    return Step(
        (tables.REPORT,),
        f"{BODIES}.report:report",
        6,
        "results",
        reads=[(step.name, table) for step in steps for table in step.writes],
        config=Config(study=described),
        implied={"study": study},
        stage=Stage.REPORT,
    )
