"""Answer `cgassets predict`, from stored final models. Nothing of the answer is published."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from cgassets import tables
from cgassets.errors import InputError
from cgassets.graph import Step
from cgassets.graph.prediction import request_reads
from cgassets.graph.step import step_name
from cgassets.labels.names import canonical, genes_named
from cgassets.progress import silent
from cgassets.sequences.fasta import is_dna, read_fasta
from cgassets.sequences.quality import dna_fault
from cgassets.statistics.metrics import PRIMARY
from cgassets.steps import newcomers
from cgassets.steps.job import Job
from cgassets.steps.newcomers import SEQUENCE, Newcomers
from cgassets.steps.runner import run_task
from cgassets.steps.scoring import score
from cgassets.steps.sequences import read_input
from cgassets.store.home import Home
from cgassets.store.parquet import as_stored
from cgassets.store.planner import Plan, Task
from cgassets.study import Study
from cgassets.study.fields import MOST_GENES

SCORES = ["probability", "calibrated_probability", "threshold", "predicted"]


class Answer(NamedTuple):
    rows: pd.DataFrame
    cross_validated: pd.Series  # the mean of estimate, low and high, in the main setting


def predict(
    home: Home, study: Study, model: str, names: Sequence[str], fasta: Path | None
) -> Answer:
    """One row per name, then one per sequence."""
    job, asked = _job(home, study, model), []
    if names:
        asked.append(_by_name(job, names))
    if fasta:
        asked.append(_from_fasta(job, fasta))
    if not asked:
        raise InputError("Name some genes, or give a FASTA file of sequences.")
    arm = f"setting == '{study.main_setting}' and subset == 'all' and metric == '{PRIMARY}'"
    summary = job.read(tables.SUMMARY).query(f"model == '{model}' and {arm}")
    rows = pd.concat([_rows(job, new) for new in asked], ignore_index=True)
    cross_validated = summary[["estimate", "low", "high"]].mean()
    return Answer(rows.assign(cross_validated_score=cross_validated["estimate"]), cross_validated)


def _job(home: Home, study: Study, model: str) -> Job:
    """With the final models fitted now, if no run has."""
    study.require_models([model])
    plan = Plan(home, study)
    if plan.is_pending(model) or plan.task("summary").status != "current":
        raise InputError(f"{model} is not evaluated yet. First: cgassets run {study.name}")
    for name in study.with_foundations([model]):
        run_task(home, study, step_name(tables.FINAL_MODELS, name), None, silent)
    plan = Plan(home, study)
    step = Step((tables.FINAL_MODELS,), "predictions", request_reads(study, model), model=model)
    return Job(home, plan, Task(step, None, plan.inputs(step)), silent)


def _by_name(job: Job, names: Sequence[str]) -> Newcomers:
    _require_few(len(names))
    asked, inputs = genes_named(names, job.read(tables.COHORT)), job.study.inputs_of(job.name)
    genes, sequences = newcomers.look_up(job, asked.drop_duplicates("gene_id"), inputs)
    known = genes.loc[genes["same_as"].notna(), ["gene_id", "same_as"]]
    stored = pd.concat(read_input(job, i).assign(input=i) for i in {"protein", *inputs})
    own = known.merge(stored.rename(columns={"gene_id": "same_as"}))[SEQUENCE]
    aligned, _ = newcomers.with_closest(
        job, genes.loc[known.index].drop(columns=newcomers.HIT), own
    )
    genes = pd.concat([genes.drop(known.index), aligned]).drop(columns="name")
    return Newcomers(asked[["name", "gene_id"]].merge(genes), pd.concat([sequences, own]))


def _from_fasta(job: Job, path: Path) -> Newcomers:
    """A sequence is a protein or a CDS, unless the model reads only one other input."""
    entries, inputs = read_fasta(path), job.study.inputs_of(job.name)
    _require_few(len(entries))
    given = pd.DataFrame([(e.name, e.sequence) for e in entries], columns=["gene_id", "sequence"])
    dna = 2 * sum(map(is_dna, given["sequence"])) > len(given)
    if not dna and inputs - {"protein"}:
        raise InputError(f"{path}: these are proteins, but {job.name} reads DNA.")
    if inputs & {"promoter", "genomic"}:
        if len(inputs) > 1:
            raise InputError(
                f"{job.name} reads several inputs, so name its genes instead of {path}."
            )
        limit = job.study.quality.max_ambiguous_fraction
        reasons = given.set_index("gene_id")["sequence"].map(lambda s: dna_fault(s, limit)).dropna()
        sequences = given[~given["gene_id"].isin(reasons.index)].assign(input=min(inputs), region=0)
    else:
        transcripts = given.rename(columns={"sequence": "cds" if dna else "protein"})
        transcripts = transcripts.assign(transcript_id=given["gene_id"], selected=True)
        sequences, lost = newcomers.checked_sequences(
            job, as_stored(tables.TRANSCRIPTS, transcripts)
        )
        reasons = lost.set_index("gene_id")["reason"]
    names = given["gene_id"]
    genes = pd.DataFrame(
        {"name": names, "gene_id": names, "names": [[canonical(n)] for n in names]}
    )
    same_as = newcomers.same_genes(genes, newcomers.training_genes(job))
    for input, rows in sequences.groupby("input"):
        if input in {"protein", *inputs}:
            owners = read_input(job, str(input)).drop_duplicates("sequence").set_index("sequence")
            same_as = same_as.fillna(
                names.map(rows.set_index("gene_id")["sequence"].map(owners["gene_id"])).astype(str)
            )
    genes = genes.assign(symbol=None, same_as=same_as, not_scored=names.map(reasons))
    return newcomers.with_closest(job, genes, sequences[SEQUENCE])


def _require_few(genes: int) -> None:
    if genes > MOST_GENES:
        raise InputError(
            f"{genes:,} genes are too many to score at once; the limit is {MOST_GENES:,}."
        )


def _rows(job: Job, new: Newcomers) -> pd.DataFrame:
    scored = score(job, new._replace(genes=new.genes.drop_duplicates("gene_id")))
    rows = new.genes.merge(scored[["gene_id", *SCORES]], how="left")
    symbols = job.read(tables.PROTEINS).set_index("gene_id")["symbol"]
    aligned = rows["gene_id"].isin(new.sequences.query("input == 'protein'")["gene_id"])
    in_training = pd.Series("unknown", rows.index).case_when(
        [
            (rows["same_as"].notna(), "gene"),
            (rows["hit_gene_id"].notna(), "homolog"),
            (aligned, "no"),
        ]
    )
    unread = pd.Series(f"it lacks something that {job.name} reads", rows.index)
    return rows[["name", "gene_id", "symbol", *SCORES]].assign(
        in_training=in_training,
        closest_gene=rows["hit_gene_id"].map(symbols).fillna(rows["hit_gene_id"]),
        closest_label=rows["hit_label"],
        evalue=rows["evalue"].astype(float),
        not_scored=rows["not_scored"].astype(str).fillna(unread).where(rows["probability"].isna()),
    )
