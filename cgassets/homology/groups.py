"""The user's own groups of genes, such as chromosomes or Pfam families, as edges."""

from collections import defaultdict
from pathlib import Path

import pandas as pd

from cgassets.errors import InputError
from cgassets.homology.edges import undirected
from cgassets.labels.names import BLANK, GENE_COLUMNS, GENE_HEADINGS, GeneIndex
from cgassets.sheets import Layout, Row, plain, read_sheet


def read_groups(path: Path, name: str, cohort: pd.DataFrame, retained: set[str]) -> pd.DataFrame:
    """A gene in several groups joins them. A gene in none stands alone."""
    columns = {**GENE_COLUMNS, "group": (name,)}
    rows = read_sheet(path, Layout(columns, [list(GENE_COLUMNS)], reads_every_column=True))
    index, groups = GeneIndex(cohort), defaultdict(set)
    for row in rows:
        gene = next(filter(None, (index.find(row[heading]) for heading in GENE_COLUMNS)), None)
        if gene in retained and (group := _group(row).casefold()) not in BLANK:
            groups[group].add(gene)
    if not groups:  # else the folds would silently group nothing
        raise InputError(
            f"{path}: no retained gene has a group here. The labels name genes such as "
            f'"{min(retained)}".'
        )
    return undirected((min(genes), gene) for genes in groups.values() for gene in genes)


def _group(row: Row) -> str:
    if "group" in row.cells:
        return row["group"]
    others = [heading for heading in row.raw if plain(heading) not in ("", *GENE_HEADINGS)]
    if len(others) != 1:
        raise InputError(f'{row.path}: which column has the groups is unclear. Head it "group".')
    return row.raw[others[0]].strip()
