"""The headings under which tables usually have their ids, sequences and labels."""

import re
from collections.abc import Iterable, Sequence

LABEL_HEADINGS = ("label", "labels", "target")
SEQUENCE_HEADINGS = (
    "sequence", "sequences", "seq", "aa seq", "aa sequence", "amino acid sequence", "protein seq",
    "protein sequence", "peptide", "peptide seq", "peptide sequence", "mutated sequence", "dna",
    "dna seq", "dna sequence", "rna", "rna seq", "rna sequence", "nucleotide sequence", "cds",
)  # fmt: skip
# The columns that name a gene in a reference, each with its other headings.
GENE_COLUMNS = {
    "gene_id": (),
    "entrez_id": ("entrez", "entrez gene id", "ncbi gene id"),
    "ensembl_id": ("ensembl", "ensg", "ensembl gene id"),
    "symbol": ("gene symbol", "hugo symbol", "hgnc symbol", "gene name"),
    "gene": (),
}
GENE_HEADINGS = tuple(name for column, others in GENE_COLUMNS.items() for name in (column, *others))
# What R, pandas and readr put above row names or an index, which may only number the rows.
INDEX_HEADINGS = ("", "Unnamed: 0", "X", "...1", "index", "row.names", "__index_level_0__")
ID_HEADINGS = (  # the likeliest first
    "id", "ids", "identifier", "seq id", "sequence id", "protein id", "transcript id", "accession",
    "entry", "uniprot", "uniprot id", "locus tag", *GENE_HEADINGS, "name", "protein", "orf",
    "mutant", "variant",
)  # fmt: skip
# As in Antibody_ID, toxin name and sampleId, but not lipid.
ENDS_AS_AN_ID = re.compile(r"(?i:(^|[^a-z])id$|(name|accession)$)|[a-z]I[Dd]$")


def heading_key(heading: str) -> str:
    """Return the one spelling that all the spellings of a heading share.

    >>> heading_key("Gene Name") == heading_key("gene_name")
    True
    """
    return re.sub(r"[^a-z0-9]", "", heading.lower()) or heading.strip()


def headed(headings: Sequence[str], names: Iterable[str]) -> list[str]:
    """Return those of a file's headings that spell one of `names`, in the order of `names`."""
    spellings: dict[str, list[str]] = {}
    for heading in headings:
        spellings.setdefault(heading_key(heading), []).append(heading)
    keys = dict.fromkeys(map(heading_key, names))
    return [heading for key in keys for heading in spellings.get(key, ())]


def id_headings(headings: Sequence[str]) -> list[str]:
    """Return those of a file's headings that may stand above ids, the likeliest first."""
    named = headed(headings, [*ID_HEADINGS, *filter(ENDS_AS_AN_ID.search, headings)])
    return named + [heading for heading in headings if heading in INDEX_HEADINGS]


def quoted(names: Sequence[str], most: int = 12) -> str:
    """Return the first few names in quotes, for a message."""
    return ", ".join(f'"{name}"' for name in names[:most]) + (", ..." if names[most:] else "")
