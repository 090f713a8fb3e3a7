"""The user's own groups of genes, such as chromosomes or Pfam families, as edges."""

import re
import unicodedata
from collections import defaultdict
from itertools import chain, pairwise
from pathlib import Path

import pandas as pd

from cgassets.core.errors import InputError
from cgassets.inputs.keyed import KeyedTable, read_keyed_table
from cgassets.inputs.names import BLANK
from cgassets.relatives.given.named_genes import refuse_unknown_genes
from cgassets.relatives.graph import undirected


def read_groups(path: Path, name: str, cohort: pd.DataFrame, retained: set[str]) -> pd.DataFrame:
    """Return edges (gene_a, gene_b) that link each retained gene of a group to the next.

    A gene in several groups, in rows or in one cell, joins them. One in none stands alone.
    """
    table = read_keyed_table(path, cohort)
    cells = table.text(_group_heading(table, name))
    written = zip(*(table.text(heading) for heading in table.keys), strict=True)
    names = [next(filter(table.finder.find, own), own[0]) for own in written]
    if len(set(chain.from_iterable(table.rows.values()))) < len(names) / 2:
        refuse_unknown_genes(path, [[gene] for gene in names if gene], table.finder, retained)
    groups = defaultdict(set)
    for gene in retained.intersection(table.rows):
        for place in table.rows[gene]:
            for group in _group_names(cells[place]):
                groups[group].add(gene)
    edges = undirected(pair for genes in groups.values() for pair in pairwise(sorted(genes)))
    if edges.empty:  # else the folds would silently group nothing
        raise InputError(
            f"{path}: no group has two of the retained genes. The labels name genes such as "
            f'"{min(retained)}".'
        )
    return edges


def _group_names(cell: str) -> set[str]:
    """Return the groups in a cell, without the differences of spelling that would part a group."""
    text = unicodedata.normalize("NFKC", cell).casefold()
    return {name.strip().removesuffix(".") for name in re.split("[;,|]", text)} - BLANK


def _group_heading(table: KeyedTable, name: str) -> str:
    """Return the heading "group" or the setting's name, or else the only one that is no key."""
    others = [heading for heading in table.cells.columns if heading not in ("", *table.keys)]
    if len(found := table.headed("group", name)[:1] or others) != 1:
        raise InputError(f'{table.path}: which column has the groups is unclear. Head it "group".')
    return found[0]
