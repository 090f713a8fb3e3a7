"""The ways in which a file can name a gene."""

import re
from collections import defaultdict
from collections.abc import Sequence

import pandas as pd

from cgassets.sheets import plain

ENTREZ = re.compile(r"(?:ncbigene:|geneid:|entrez:)?\s*0*([1-9]\d*)(?:[.,]0{1,2})?", re.IGNORECASE)
ENSEMBL = re.compile(r"(?:ensembl:)?(ENS[A-Z]*G\d+)(?:\.\d+)?", re.IGNORECASE)
MONTH = r"(?:jan|feb|mar|mär|mrz|apr|may|jun|jul|aug|sep|sept|oct|okt|nov|dec|dez)\.?"
# SEPT5 or MARCH1 after a spreadsheet: 5-Sep, Sep-05, 2024-09-05, 9/5/2024, or the serial 45540.
DATE = re.compile(
    rf"\d{{1,2}}[-. /]+{MONTH}(?:[-. /]+\d{{2,4}})?|{MONTH}[-. /]+\d{{1,4}}"
    r"|\d{1,4}[-./]\d{1,2}[-./]\d{1,4}(?:[ T][\d:]+)?|[2-6]\d{4}",
    re.IGNORECASE,
)
# Columns that can name a gene, ids first.
GENE_COLUMNS = {
    "gene_id": (),
    "entrez_id": ("entrez", "entrez gene id", "ncbi gene id"),
    "ensembl_id": ("ensembl", "ensg", "ensembl gene id"),
    "symbol": ("gene symbol", "hugo symbol", "hgnc symbol", "gene name"),
    "gene": (),
}
GENE_HEADINGS = {
    plain(name) for column, others in GENE_COLUMNS.items() for name in (column, *others)
}
BLANK = frozenset({"", "-", ".", "na", "n/a", "#n/a", "nan", "null", "none"})


def entrez_id(text: str) -> str | None:
    match = ENTREZ.fullmatch(text)
    return match[1] if match else None


def ensembl_id(text: str) -> str | None:
    match = ENSEMBL.fullmatch(text)
    return match[1].upper() if match else None


def canonical(name: str) -> str:
    """One spelling for all the spellings of an id or a symbol."""
    if entrez := entrez_id(name):
        return f"ncbigene:{entrez}"
    if ensembl := ensembl_id(name):
        return f"ensembl:{ensembl}"
    return name.upper().removeprefix("SYMBOL:")


class GeneIndex:
    """Finds the cohort's gene that a name in another file means."""

    def __init__(self, cohort: pd.DataFrame) -> None:
        owners: defaultdict[str, set[str]] = defaultdict(set)
        for gene_id, names in zip(cohort["gene_id"], cohort["names"], strict=True):
            for name in names:
                owners[name].add(gene_id)
        self._genes = {name: min(genes) for name, genes in owners.items() if len(genes) == 1}
        self._genes |= {canonical(gene_id): gene_id for gene_id in cohort["gene_id"]}

    def find(self, name: str) -> str | None:
        return self._genes.get(canonical(name))


def genes_named(names: Sequence[str], cohort: pd.DataFrame) -> pd.DataFrame:
    """A row per name, with all that the labels know of its gene, in the columns of `cohort`."""
    columns = ["gene_id", "symbol", "entrez_id", "ensembl_id", "names"]
    index, known = GeneIndex(cohort), cohort[columns].set_index("gene_id", drop=False)

    def row(name: str) -> tuple[object, ...]:
        if gene := index.find(name):
            return tuple(known.loc[gene])
        entrez, ensembl, spelled = entrez_id(name), ensembl_id(name), canonical(name)
        symbol = None if entrez or ensembl else spelled
        return f"symbol:{symbol}" if symbol else spelled, symbol, entrez, ensembl, [spelled]

    rows = pd.DataFrame([row(name.strip()) for name in names], columns=columns)
    return rows.astype(dict.fromkeys(columns[:-1], str)).assign(name=list(names))
