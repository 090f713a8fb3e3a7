"""Genes to be scored by a final model: their sequences, and their closest training gene."""

import pandas as pd

from cgassets import tables
from cgassets.config.fields import REGION_INPUTS
from cgassets.inputs.names import GeneIndex
from cgassets.pipeline.sequences import find_regions, find_transcripts
from cgassets.relatives.closest import best_first, nearest_synonyms
from cgassets.relatives.search import find_relatives
from cgassets.sequences import quality
from cgassets.sequences.attrition import Kept
from cgassets.sequences.genetic_codes import usual_code, with_genetic_codes
from cgassets.steps.context import StepContext
from cgassets.steps.query_genes import QueryGenes
from cgassets.store.parquet import as_stored

SEQUENCE = ["gene_id", "input", "region", "sequence"]
HIT = [column.name for column in tables.CLOSEST]


def look_up(
    context: StepContext,
    genes: pd.DataFrame,
    training: pd.DataFrame,
    records: pd.DataFrame | None = None,
) -> QueryGenes:
    """Return `genes` (as in `cohort`), with the reference's sequences of those not in training.

    `records` are their own `label_records`, if they come from other files than the cohort.
    """
    genes = genes.assign(same_as=same_genes(genes, training))
    if (unknown := genes[genes["same_as"].isna()]).empty:
        return with_closest(
            context, training, genes.assign(not_scored=None), pd.DataFrame(columns=SEQUENCE)
        )
    kept = find_transcripts(context, unknown, must_match=False, records=records)
    chosen = as_stored(tables.TRANSCRIPTS, kept.table).query("selected")
    found, known = chosen.set_index("gene_id"), context.read(tables.TRANSCRIPTS).query("selected")
    # An id and a symbol that no label file joins may still be one gene.
    known = known[known["gene_id"].isin(training["gene_id"])].drop_duplicates("transcript_id")
    owners = known.set_index("transcript_id")["gene_id"]
    twins = genes["gene_id"].map(found["transcript_id"].map(owners))
    genes = genes.assign(
        same_as=genes["same_as"].fillna(twins.astype(str)),
        symbol=genes["symbol"].fillna(genes["gene_id"].map(found["symbol"]).astype(str)),
    )
    checked = checked_sequences(context, chosen[~chosen["transcript_id"].isin(owners.index)])
    sequences, wanted = checked.table, [i for i in REGION_INPUTS if i in context.config.inputs]
    if wanted and len(sequences):
        regions = find_regions(
            context, chosen[chosen["gene_id"].isin(sequences["gene_id"])], wanted
        )
        sequences = pd.concat([sequences, regions.table[SEQUENCE]])
    reasons = pd.concat([kept.exclusions, checked.exclusions]).set_index("gene_id")["reason"]
    return with_closest(
        context, training, genes.assign(not_scored=genes["gene_id"].map(reasons)), sequences
    )


def checked_sequences(context: StepContext, transcripts: pd.DataFrame) -> Kept:
    """Return the sequences in these rows of `transcripts` that pass the study's quality rules."""
    if context.alphabet == "dna":
        kept = quality.retain_dna(transcripts, context.config.quality.max_ambiguous_fraction)
        parts = {"dna": kept.table}
    elif transcripts["cds"].isna().all():
        kept = quality.retain_proteins(transcripts)
        parts = {"protein": kept.table}
    else:
        code = context.config.reference.genetic_code or usual_code(context.read(tables.TRANSCRIPTS))
        transcripts = with_genetic_codes(transcripts, code)
        kept = quality.retain_cds(transcripts, context.config.quality.max_ambiguous_fraction)
        parts = {"cds": kept.table, "protein": quality.proteins_of(kept.table, transcripts)}
    rows = pd.concat(table.assign(input=input, region=0) for input, table in parts.items())
    return Kept(rows[SEQUENCE], kept.exclusions)


def training_genes(context: StepContext) -> pd.DataFrame:
    """Return the retained rows of `cohort`, with the sequences that relatives are found by."""
    return context.read(tables.COHORT).drop(columns="symbol").merge(context.read_retained())


def same_genes(genes: pd.DataFrame, training: pd.DataFrame) -> pd.Series:
    """Return the training gene that each of `genes` is by one of its names, if any."""
    index = GeneIndex(training)
    found = [next(filter(None, map(index.find, names)), None) for names in genes["names"]]
    return pd.Series(found, genes.index, dtype=str)


def with_copies(genes: pd.DataFrame, sequences: pd.DataFrame, known: pd.DataFrame) -> pd.DataFrame:
    """Return `genes` with `same_as` set where a sequence is that of a `known` training gene."""
    owners = known.drop_duplicates("sequence").set_index("sequence")["gene_id"]
    copied = genes["gene_id"].map(sequences.set_index("gene_id")["sequence"].map(owners))
    return genes.assign(same_as=genes["same_as"].fillna(copied.astype(str)))


def with_closest(
    context: StepContext, training: pd.DataFrame, genes: pd.DataFrame, sequences: pd.DataFrame
) -> QueryGenes:
    """Return `genes` with their `sequences`, and each one's closest gene in `training`."""
    hits = pd.DataFrame(columns=["query", "target", "bits", "evalue"])
    if len(asked := sequences[sequences["input"] == context.alphabet]):
        is_scan, rule = context.reads(tables.WILD_TYPE), context.config.homology
        wild_type = context.read(tables.WILD_TYPE)["sequence"][0] if is_scan else None
        hits = find_relatives(asked, training, rule, context.alphabet, wild_type=wild_type)
    # Where both sides have a coding sequence, a gene with other codons is another gene.
    if "cds" in training and len(coding := sequences[sequences["input"] == "cds"]):
        genes = with_copies(genes, coding, training.assign(sequence=training["cds"]))
    else:
        genes, coding = with_copies(genes, asked, training), sequences[:0]
    best = best_first(hits).drop_duplicates("query").set_index("query")
    best["cds"] = coding.set_index("gene_id")["sequence"].reindex(best.index)
    place = pd.Index(training["gene_id"]).get_indexer(pd.Index(best["target"]))
    closest = training.iloc[nearest_synonyms(place, best, training)].set_axis(best.index)
    best["hit_gene_id"], best["hit_label"] = closest["gene_id"], closest["label"]
    return QueryGenes(genes.join(best[HIT], on="gene_id"), sequences)
