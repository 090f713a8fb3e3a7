"""The user's own groups of genes, such as chromosomes or Pfam families, as edges."""

import re
import unicodedata
from collections import defaultdict
from itertools import pairwise
from pathlib import Path

import pandas as pd

from cgassets.core.errors import InputError
from cgassets.inputs.names import BLANK, GENE_COLUMNS, GENE_HEADINGS, GeneIndex
from cgassets.inputs.sheets import Layout, Row, normalize_heading, read_sheet
from cgassets.relatives.given.named_genes import refuse_unknown_genes
from cgassets.relatives.graph import undirected


def read_groups(path: Path, name: str, cohort: pd.DataFrame, retained: set[str]) -> pd.DataFrame:
    """Return edges (gene_a, gene_b) that link each retained gene of a group to the next.

    A gene in several groups, in rows or in one cell, joins them. One in none stands alone.
    """
    columns = {**GENE_COLUMNS, "group": (name,)}
    rows = read_sheet(path, Layout(columns, [list(GENE_COLUMNS)], reads_every_column=True))
    index = GeneIndex(cohort, [row[heading] for row in rows for heading in GENE_COLUMNS])
    groups = defaultdict(set)
    names = [_gene_name(row, index) for row in rows]
    refuse_unknown_genes(path, [[gene] for gene in names if gene], index, retained)
    for row, gene_name in zip(rows, names, strict=True):
        gene = index.find(gene_name) or ""
        for group in _group_names(_group_cell(row)) if gene in retained else ():
            groups[group].add(gene)
    edges = undirected(pair for genes in groups.values() for pair in pairwise(sorted(genes)))
    if edges.empty:  # else the folds would silently group nothing
        raise InputError(
            f"{path}: no group has two of the retained genes. The labels name genes such as "
            f'"{min(retained)}".'
        )
    return edges


def _gene_name(row: Row, index: GeneIndex) -> str:
    """Return the first of the row's names that is known, or else the first that it gives."""
    given = [row[heading] for heading in GENE_COLUMNS if row[heading]]
    return next(filter(index.find, given), given[0] if given else "")


def _group_names(cell: str) -> set[str]:
    """Return the groups in a cell, without the differences of spelling that would part a group."""
    text = unicodedata.normalize("NFKC", cell).casefold()
    return {name.strip().removesuffix(".") for name in re.split("[;,|]", text)} - BLANK


def _group_cell(row: Row) -> str:
    """Return the cell headed group or by the setting's name, or else the only other cell."""
    if "group" in row.cells:
        return row["group"]
    others = [
        heading for heading in row.raw if normalize_heading(heading) not in ("", *GENE_HEADINGS)
    ]
    if len(others) != 1:
        raise InputError(f'{row.path}: which column has the groups is unclear. Head it "group".')
    return row.raw[others[0]].strip()
