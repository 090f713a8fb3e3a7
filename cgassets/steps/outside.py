import pandas as pd

from cgassets import tables
from cgassets.errors import InputError
from cgassets.labels.audit import audit
from cgassets.steps.job import Job, Outputs
from cgassets.steps.labels import read_sources
from cgassets.steps.newcomers import Newcomers, look_up
from cgassets.steps.scoring import score
from cgassets.tables import Table


def external_genes(job: Job) -> Outputs:
    """One row per gene of the external sources: whether it is new, and its closest cohort gene."""
    assert job.study.external
    sources = job.study.external.labels
    (negative,) = set(job.read(tables.COHORT)["label"].dropna()) - {job.study.positive}
    audited = audit(*read_sources(job, sources, negative))
    outputs = _look_up(job, tables.EXTERNAL_GENES, audited[audited["status"] == "eligible"])
    reasons = outputs[tables.EXTERNAL_GENES]["not_scored"]
    if reasons.notna().all():
        counted = "; ".join(f"{n} {why}" for why, n in reasons.value_counts().head(3).items())
        raise InputError(
            f"{sources[0].path}: no gene is left for external validation ({counted}). It needs "
            "genes that are outside the cohort and in the reference."
        )
    return outputs


def set_aside_genes(job: Job) -> Outputs:
    """One row per dual-role, unresolved or unannotated gene, with its closest training gene."""
    cohort = job.read(tables.COHORT)
    return _look_up(job, tables.SET_ASIDE_GENES, cohort[cohort["status"] != "eligible"])


def external_predictions(job: Job) -> Outputs:
    """One row per external gene outside the cohort: the final model's prediction."""
    return _score(job, tables.EXTERNAL_GENES, tables.EXTERNAL_PREDICTIONS)


def set_aside_predictions(job: Job) -> Outputs:
    """One row per set-aside gene: the role that the final model predicts, which is a hypothesis."""
    return _score(job, tables.SET_ASIDE_GENES, tables.SET_ASIDE_PREDICTIONS)


def _look_up(job: Job, table: Table, genes: pd.DataFrame) -> Outputs:
    found, sequences = look_up(job, genes, job.study.inputs)
    found["not_scored"] = found["not_scored"].mask(found["same_as"].notna(), "in the cohort")
    job.notes["genes to score"] = int(found["not_scored"].isna().sum())
    return {
        table: _columns_of(table, found),
        tables.OUTSIDE_SEQUENCES: sequences.assign(origin=table.name),
    }


def _score(job: Job, genes: Table, table: Table) -> Outputs:
    new = Newcomers(job.read(genes).query("not_scored.isna()"), job.read(tables.OUTSIDE_SEQUENCES))
    return {table: _columns_of(table, score(job, new).assign(model=job.name))}


def _columns_of(table: Table, rows: pd.DataFrame) -> pd.DataFrame:
    return rows[[column.name for column in table.own_columns]]
