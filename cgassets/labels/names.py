"""The ways in which a file can name a gene."""

import re
from collections import defaultdict

import pandas as pd

ENTREZ = re.compile(r"(?:ncbigene:|geneid:|entrez:)?\s*0*([1-9]\d*)(?:[.,]0{1,2})?", re.IGNORECASE)
ENSEMBL = re.compile(r"(?:ensembl:)?(ENS[A-Z]*G\d+)(?:\.\d+)?", re.IGNORECASE)
MONTH = r"(?:jan|feb|mar|mär|mrz|apr|may|jun|jul|aug|sep|sept|oct|okt|nov|dec|dez)\.?"
# SEPT5 or MARCH1 after a spreadsheet: 5-Sep, Sep-05, 2024-09-05, 9/5/2024, or the serial 45540.
DATE = re.compile(
    rf"\d{{1,2}}[-. /]+{MONTH}(?:[-. /]+\d{{2,4}})?|{MONTH}[-. /]+\d{{1,4}}"
    r"|\d{1,4}[-./]\d{1,2}[-./]\d{1,4}(?:[ T][\d:]+)?|[2-6]\d{4}",
    re.IGNORECASE,
)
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
