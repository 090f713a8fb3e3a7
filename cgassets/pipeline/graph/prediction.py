"""The steps in which the final models score genes outside the cohort."""

from collections.abc import Iterator
from dataclasses import replace

from cgassets import tables
from cgassets.pipeline.graph.data import (
    carried_sequences,
    kept_classes,
    reference_reads,
    with_target,
)
from cgassets.steps.step import Config, Reads, Stage, Step, main_tables, outputs_of, sequence_table
from cgassets.study import Study
from cgassets.tables import Table

BODIES = "cgassets.pipeline.predict.external"


def external_steps(study: Study) -> Iterator[Step]:
    assert study.external
    labels = Config(kept_classes(study), positive=study.positive, labels=study.external.labels)
    return _look_up_and_score(study, tables.EXTERNAL_GENES, tables.EXTERNAL_PREDICTIONS, labels)


def set_aside_steps(study: Study) -> Iterator[Step]:
    steps = _look_up_and_score(
        study, tables.SET_ASIDE_GENES, tables.SET_ASIDE_PREDICTIONS, Config()
    )
    return (replace(step, stage=Stage.PREDICTION) for step in steps)


def request_step(study: Study, name: str) -> Step:
    """Return what `cgassets predict` may read. It publishes nothing, so it is not in the graph."""
    reads = main_tables(*map(sequence_table, study.inputs), tables.SUMMARY)
    step = _scoring(study, name, tables.SET_ASIDE_PREDICTIONS, _lookup_reads(study) + reads)
    config = Config(_lookup_config(study), inputs=study.inputs_of(name))
    return with_target(replace(step, config=config), study)


def _lookup_reads(study: Study) -> Reads:
    """Return the tables against which a gene is looked up."""
    cohort = main_tables(tables.COHORT, tables.TRANSCRIPTS, *study.identity_tables)
    return cohort + reference_reads(study)


def _lookup_config(study: Study) -> Config:
    """Return the settings by which a gene gets its sequences and its closest training gene."""
    return Config(
        carried_sequences(study),
        reference=study.reference,
        quality=study.quality,
        regions=study.regions.only(without=["inputs"]),
        inputs=study.inputs,
        homology=study.homology.only(
            "aligner", "prefilter", "max_evalue", "min_coverage", "lowest_identity"
        ),
    )


def _look_up_and_score(
    study: Study, genes: Table, predictions: Table, config: Config
) -> Iterator[Step]:
    written = (genes, tables.OUTSIDE_SEQUENCES)
    config = Config(config | _lookup_config(study))
    yield Step(written, f"{BODIES}:{genes.name}", 3, "predictions", _lookup_reads(study), config)
    for name in study.fitted_models:
        yield _scoring(study, name, predictions, outputs_of(*written))


def _scoring(study: Study, name: str, predictions: Table, genes: Reads) -> Step:
    """Return the step in which a final model, with all that it builds on, scores `genes`."""
    used, reads = study.with_dependencies([name]), list(genes)
    for other, model in used.items():
        reads += outputs_of(*tables.OF_A_FINAL_MODEL, model=other)
        reads += model.scoring_reads(other, study)
    configs = {other: model.fit_config(study, scoring=True) for other, model in used.items()}
    return Step(
        (predictions,),
        f"{BODIES}:{predictions.name}",
        1 + sum(model.version for model in used.values()),
        group="predictions",
        reads=list(dict.fromkeys(reads)),
        config=Config(configs),
        implied={"final_fold": study.final_fold},
        models=configs,
        model=name,
        uses_accelerator=any(model.traits.scores_on_accelerator for model in used.values()),
    )
