import pandas as pd

from cgassets import invariants, tables
from cgassets.errors import InputError
from cgassets.graph import sequence_table
from cgassets.sequences import quality
from cgassets.sequences.ensembl import Ensembl, entrez_dump_url
from cgassets.sequences.fasta import transcripts_from_fasta
from cgassets.sequences.genome import Genome
from cgassets.sequences.id_table import read_id_table
from cgassets.sequences.regions import extract_regions
from cgassets.sequences.rest import Client
from cgassets.sequences.transcripts import Reference, select_transcripts
from cgassets.sequences.windows import cut_windows, regions_of
from cgassets.steps.job import Job, Outputs


def transcripts(job: Job) -> Outputs:
    """One row per candidate transcript of each eligible gene, with the selected one's sequences."""
    cohort, source = job.read(tables.COHORT), job.study.reference
    if not (cohort["status"] == "eligible").any():
        raise InputError(
            f"No gene is eligible. For the first, the reason is: {cohort['reason'].iloc[0]}."
        )
    if source.kind == "fasta":
        files = {"cds": source.cds, "protein": source.protein}
        kept = transcripts_from_fasta(cohort, {k: job.file(f) for k, f in files.items() if f})
    else:
        ids = source.ids or (source.kind == "ensembl" and entrez_dump_url(source.release))
        entrez = read_id_table(job.file(ids)) if ids and cohort["entrez_id"].notna().any() else None
        kept = select_transcripts(cohort, _reference(job), entrez, source.chromosomes)
    return {tables.TRANSCRIPTS: kept.table, tables.EXCLUSIONS: kept.exclusions}


def cds(job: Job) -> Outputs:
    """One row per retained gene: a coding sequence that passes the paper's quality rules."""
    kept = quality.retain_cds(
        job.read(tables.TRANSCRIPTS), job.study.quality.max_ambiguous_fraction
    )
    job.check("hashes", invariants.sequences_match_hashes(kept.table))
    flags = quality.flag_cds(kept.table)
    return {tables.CDS: kept.table, tables.EXCLUSIONS: kept.exclusions, tables.FLAGS: flags}


def proteins(job: Job) -> Outputs:
    """One row per retained gene: the reference's translation, or else that of its CDS."""
    chosen = job.read(tables.TRANSCRIPTS)
    if job.reads(tables.CDS):
        outputs = {tables.PROTEINS: quality.proteins_of(job.read(tables.CDS), chosen)}
    else:
        kept = quality.retain_proteins(chosen)
        outputs = {tables.PROTEINS: kept.table, tables.EXCLUSIONS: kept.exclusions}
    job.check("hashes", invariants.sequences_match_hashes(outputs[tables.PROTEINS]))
    return outputs


def regions(job: Job) -> Outputs:
    """One row per promoter or sampled genomic region of a retained gene."""
    chosen, study = job.read(tables.TRANSCRIPTS), job.study
    genes = chosen[chosen["selected"] & chosen["gene_id"].isin(job.read(tables.CDS)["gene_id"])]
    inputs, ambiguous = job.task.step.settings["inputs"], study.quality.max_ambiguous_fraction
    kept = extract_regions(genes, inputs, _reference(job), study.regions, ambiguous)
    job.check("hashes", invariants.sequences_match_hashes(kept.table))
    return {tables.REGIONS: kept.table, tables.EXCLUSIONS: kept.exclusions}


def windows(job: Job) -> Outputs:
    """One row per model window; together they cover each base exactly once."""
    parts = []
    for input in job.study.inputs:
        sequences = read_input(job, input)
        parts.append(cut_windows(sequences, input, job.study.windows.limit(input)))
        job.check("window_coverage", invariants.covers_every_base(parts[-1], sequences))
    return {tables.WINDOWS: pd.concat(parts, ignore_index=True)}


def read_input(job: Job, input: str) -> pd.DataFrame:
    return regions_of(job.read(sequence_table(input)), input)


def _reference(job: Job) -> Reference:
    source = job.study.reference
    if source.kind == "genome":
        return Genome(job.file(source.annotation), job.file(source.genome))
    assert source.kind == "ensembl"
    return Ensembl(Client(source, job.home.downloads / "ensembl"), job.progress)
