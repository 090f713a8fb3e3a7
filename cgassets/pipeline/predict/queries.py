"""The genes and sequences that `cgassets predict` is asked about."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from cgassets import tables
from cgassets.config.fields import MOST_GENES
from cgassets.core.alphabets import share_of_dna
from cgassets.core.errors import InputError
from cgassets.inputs.names import EXACT, GeneIndex, canonical, genes_named, match_key, twins_among
from cgassets.inputs.new_sequences import read_new_sequences
from cgassets.inputs.references.fasta import as_input, require_coding
from cgassets.pipeline.predict import query_genes
from cgassets.pipeline.predict.query_genes import SEQUENCE
from cgassets.pipeline.sequences import names_in_reference
from cgassets.sequences.quality import dna_fault
from cgassets.steps.context import StepContext
from cgassets.steps.query_genes import QueryGenes
from cgassets.store.parquet import as_stored


def by_name(context: StepContext, training: pd.DataFrame, names: Sequence[str]) -> QueryGenes:
    """Return the named genes. A training gene has its stored sequences; others are looked up."""
    _require_few(len(names))
    cohort, inputs = context.read(tables.COHORT), context.config.inputs
    # Only the reference can tell whether another spelling of a name is another gene.
    index, twins = GeneIndex(cohort), twins_among(names)
    respelled = [
        name
        for name in names
        if canonical(name) in twins
        or (index.find(name) and name.upper() == canonical(name) and not index.find(EXACT + name))
    ]
    asked = genes_named(names, cohort, names_in_reference(context, respelled))
    genes, sequences = query_genes.look_up(context, asked.drop_duplicates("gene_id"), training)
    known = genes[genes["same_as"].notna() & ~genes["gene_id"].isin(sequences["gene_id"])]
    stored = pd.concat(context.read_input(i).assign(input=i) for i in {context.alphabet, *inputs})
    own = known[["gene_id", "same_as"]].merge(stored.rename(columns={"gene_id": "same_as"}))
    aligned = query_genes.with_closest(
        context, training, known.drop(columns=query_genes.HIT), own[SEQUENCE]
    )
    genes = pd.concat([genes.drop(known.index), aligned.genes]).drop(columns="name")
    in_order = asked[["name", "gene_id"]].merge(genes)
    return QueryGenes(in_order, pd.concat([sequences, aligned.sequences]))


def from_file(context: StepContext, training: pd.DataFrame, path: Path) -> QueryGenes:
    """Return a file's sequences: proteins, CDS, dna, or the region that the model reads."""
    entries, inputs = read_new_sequences(path), context.config.inputs
    _require_few(len(entries))
    share = share_of_dna([entry.sequence for entry in entries])
    read_as = "dna" if context.alphabet == "dna" else "cds" if share > 0.5 else "protein"
    if share <= 0.5 and (inputs - {"protein"} or read_as == "dna"):
        raise InputError(f"{path}: these are proteins, but {context.name} reads DNA.")
    entries = as_input(entries, read_as)
    given = pd.DataFrame([(e.name, e.sequence) for e in entries], columns=["gene_id", "sequence"])
    names = given["gene_id"]
    genes = pd.DataFrame({"name": names, "gene_id": names, "symbol": None})
    twins = GeneIndex(training).twins | twins_among(names)
    genes["names"] = [[match_key(name, twins)] for name in names]
    genes["same_as"] = query_genes.same_genes(genes, training)
    if inputs & {"promoter", "genomic"}:
        input, *others = inputs
        if others:
            raise InputError(f"{context.name} reads several inputs, so name its genes instead.")
        limit = context.config.quality.max_ambiguous_fraction
        known = context.read_input(input)
        size = len(known["sequence"].iloc[0])
        genes["not_scored"] = [
            dna_fault(bases, limit) if len(bases) == size else f"a {input} region has {size} bases"
            for bases in given["sequence"]
        ]
        sequences = given[genes["not_scored"].isna()].assign(input=input, region=0)
        genes = query_genes.with_copies(genes, sequences, known)
    else:
        if read_as == "cds":
            require_coding(path, entries)
        chosen = given.rename(columns={"sequence": read_as})
        chosen = as_stored(tables.TRANSCRIPTS, chosen.assign(transcript_id=names, selected=True))
        sequences, lost = query_genes.checked_sequences(context, chosen)
        genes["not_scored"] = names.map(lost.set_index("gene_id")["reason"])
    return query_genes.with_closest(context, training, genes, sequences[SEQUENCE])


def _require_few(genes: int) -> None:
    if genes > MOST_GENES:
        raise InputError(
            f"{genes:,} genes are too many to score at once; the limit is {MOST_GENES:,}."
        )
