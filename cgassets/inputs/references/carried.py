"""Sequences that the label files carry themselves."""

import pandas as pd

from cgassets.core.alphabets import share_of_dna
from cgassets.core.errors import InputError
from cgassets.inputs.fasta import Entry
from cgassets.inputs.labels.audit import record_of_each_gene
from cgassets.inputs.references.fasta import as_input, require_coding
from cgassets.sequences.attrition import Kept, exclusions


def transcripts_from_labels(
    genes: pd.DataFrame, records: pd.DataFrame, input: str, *, must_match: bool = True
) -> Kept:
    """Return `transcripts` and `exclusions` for `genes`, which are rows of `cohort`.

    `records` is the whole `label_records` from which that cohort was made. The sequences are in the
    column named after `input`, which is "protein", "cds" or "dna". With `must_match`, the genes
    are a study's whole cohort, so a file of another alphabet is refused.
    """
    known = record_of_each_gene(records)
    unknown = dict.fromkeys(
        genes.loc[~genes["gene_id"].isin(known.index), "gene_id"], "not in the labels"
    )
    lost, genes = exclusions(genes, "reference", unknown), genes[genes["gene_id"].isin(known.index)]
    own = known.loc[genes["gene_id"]]
    sequences: dict[str, str] = {}
    for source, rows in own.groupby("source"):
        written = zip(rows.index, rows["row"], rows["sequence"], strict=True)
        entries = as_input([Entry(gene, line, text, "") for gene, line, text in written], input)
        if must_match:
            _require_alphabet(f'The labels of the source "{source}"', entries, input)
        sequences |= {entry.name: entry.sequence for entry in entries}
    table = genes[["gene_id", "symbol"]].assign(transcript_id=genes["gene_id"], selected=True)
    table[input] = genes["gene_id"].map(sequences)
    return Kept(table.reset_index(drop=True), lost)


def _require_alphabet(place: str, entries: list[Entry], input: str) -> None:
    """Refuse one file's sequences if most of them cannot be what `input` says."""
    share = share_of_dna([entry.sequence for entry in entries])
    if input == "protein" and share > 0.5:
        raise InputError(
            f"{place} carry DNA or RNA, but the study's input is protein. At the top of the study, "
            'set `input = "dna"`, or `input = "cds"` for coding sequences.'
        )
    if input != "protein" and share < 0.5:
        raise InputError(
            f"{place} carry no DNA or RNA, but the study's input is {input}. At the top of the "
            'study, set `input = "protein"`.'
        )
    if input == "cds":
        require_coding(place, entries, 'At the top of the study, set `input = "dna"`.')
