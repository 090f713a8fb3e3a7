"""The steps that score the external genes and those that the audit set aside."""

import pandas as pd

from cgassets import tables
from cgassets.core.errors import InputError
from cgassets.inputs.labels.audit import audit
from cgassets.pipeline.bodies.labels import label_rules, read_sources
from cgassets.pipeline.predict.query_genes import QueryGenes, look_up, training_genes
from cgassets.pipeline.predict.scoring import score
from cgassets.steps.context import Outputs, StepContext
from cgassets.tables import Table


def external_genes(context: StepContext) -> Outputs:
    """One row per gene of the external sources: whether it is new, and its closest cohort gene."""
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
    found, sequences = look_up(context, genes, training_genes(context), records)
    found["not_scored"] = found["not_scored"].mask(found["same_as"].notna(), "in the cohort")
    context.notes["genes to score"] = int(found["not_scored"].isna().sum())
    return {
        table: _columns_of(table, found),
        tables.OUTSIDE_SEQUENCES: sequences.assign(origin=table.name),
    }


def _score(context: StepContext, genes: Table, table: Table) -> Outputs:
    new = QueryGenes(
        context.read(genes).query("not_scored.isna()"), context.read(tables.OUTSIDE_SEQUENCES)
    )
    return {table: _columns_of(table, score(context, new).assign(model=context.name))}


def _columns_of(table: Table, rows: pd.DataFrame) -> pd.DataFrame:
    return rows.filter([column.name for column in table.own_columns])
