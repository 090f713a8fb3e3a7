"""The steps that score the external genes and those that the audit set aside."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from cgassets import tables
from cgassets.core.errors import InputError
from cgassets.pipeline.declaring import (
    carried_sequences,
    kept_classes,
    reference_reads,
    with_target,
)
from cgassets.pipeline.labels import label_rules, read_sources
from cgassets.steps.step import (
    WILD_TYPE_READS,
    Body,
    Config,
    Reads,
    Stage,
    Step,
    main_tables,
    outputs_of,
    sequence_table,
)
from cgassets.study import Study
from cgassets.tables import Table

if TYPE_CHECKING:
    import pandas as pd

    from cgassets.steps.context import Outputs, StepContext


def external_steps(study: Study) -> Iterator[Step]:
    """Yield the steps that score the genes of `[external]`."""
    assert study.external
    labels = Config(kept_classes(study), positive=study.positive, labels=study.external.labels)
    return _look_up_and_score(study, tables.EXTERNAL_GENES, tables.EXTERNAL_PREDICTIONS, labels)


def set_aside_steps(study: Study) -> Iterator[Step]:
    """Yield the steps that score the genes without a label."""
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
    return cohort + reference_reads(study) + (WILD_TYPE_READS if study.variants else [])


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
    yield Step(written, BODIES[genes], 3, "predictions", _lookup_reads(study), config)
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
        BODIES[predictions],
        1 + sum(model.version for model in used.values()),
        group="predictions",
        reads=list(dict.fromkeys(reads)),
        config=Config(configs),
        implied={"final_fold": study.final_fold},
        models=configs,
        model=name,
        uses_accelerator=any(model.traits.scores_on_accelerator for model in used.values()),
    )


def external_genes(context: StepContext) -> Outputs:
    """One row per gene of the external sources: whether it is new, and its closest cohort gene."""
    from cgassets.inputs.labels.audit import audit

    sources = context.config.labels
    rules = label_rules(context)._replace(known=context.target.classes)
    records, files = read_sources(context, sources, rules)
    audited = audit(records, files)
    outputs = _look_up(
        context, tables.EXTERNAL_GENES, audited[audited["status"] == "eligible"], records
    )
    reasons = outputs[tables.EXTERNAL_GENES]["not_scored"]
    if reasons.notna().all():
        counted = "; ".join(f"{n} {why}" for why, n in reasons.value_counts().head(3).items())
        raise InputError(
            f"{sources[0].path}: no gene is left for external validation ({counted}). It needs "
            "genes that are outside the cohort and in the reference."
        )
    return outputs


def set_aside_genes(context: StepContext) -> Outputs:
    """One row per dual-role, unresolved or unannotated gene, with its closest training gene."""
    cohort = context.read(tables.COHORT)
    return _look_up(context, tables.SET_ASIDE_GENES, cohort[cohort["status"] != "eligible"])


def external_predictions(context: StepContext) -> Outputs:
    """One row per external gene outside the cohort: the final model's prediction."""
    return _score(context, tables.EXTERNAL_GENES, tables.EXTERNAL_PREDICTIONS)


def set_aside_predictions(context: StepContext) -> Outputs:
    """One row per set-aside gene: the role that the final model predicts, which is a hypothesis."""
    return _score(context, tables.SET_ASIDE_GENES, tables.SET_ASIDE_PREDICTIONS)


def _look_up(
    context: StepContext, table: Table, genes: pd.DataFrame, records: pd.DataFrame | None = None
) -> Outputs:
    from cgassets.pipeline.predict.query_genes import look_up, training_genes

    found, sequences = look_up(context, genes, training_genes(context), records)
    found["not_scored"] = found["not_scored"].mask(found["same_as"].notna(), "in the cohort")
    context.notes["genes to score"] = int(found["not_scored"].isna().sum())
    return {
        table: _columns_of(table, found),
        tables.OUTSIDE_SEQUENCES: sequences.assign(origin=table.name),
    }


def _score(context: StepContext, genes: Table, table: Table) -> Outputs:
    from cgassets.pipeline.predict.scoring import score
    from cgassets.steps.query_genes import QueryGenes

    new = QueryGenes(
        context.read(genes).query("not_scored.isna()"), context.read(tables.OUTSIDE_SEQUENCES)
    )
    return {table: _columns_of(table, score(context, new).assign(model=context.name))}


def _columns_of(table: Table, rows: pd.DataFrame) -> pd.DataFrame:
    return rows.filter([column.name for column in table.own_columns])


BODIES: dict[Table, Body] = {
    tables.EXTERNAL_GENES: external_genes,
    tables.SET_ASIDE_GENES: set_aside_genes,
    tables.EXTERNAL_PREDICTIONS: external_predictions,
    tables.SET_ASIDE_PREDICTIONS: set_aside_predictions,
}
