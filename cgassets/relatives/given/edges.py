"""A user's own edges: a table of pairs, or the clusters of MMseqs2 or CD-HIT."""

from pathlib import Path

import pandas as pd

from cgassets.inputs.keyed import GeneFinder
from cgassets.inputs.sheets import Layout, read_sheet
from cgassets.relatives.given.clusters import cluster_pairs
from cgassets.relatives.given.named_genes import refuse_unknown_genes
from cgassets.relatives.graph import undirected

EDGES = Layout(
    {"gene_a": ("id_a", "query"), "gene_b": ("id_b", "target")},
    required=[["gene_a"], ["gene_b"]],
    advice="If these are MMseqs2's clusters, give the file as it wrote it: two ids a line, with "
    "no title, header or further column.",
)


def read_edges(path: Path, cohort: pd.DataFrame, retained: set[str]) -> pd.DataFrame:
    """Return the edges (gene_a, gene_b) that a user's file gives between retained genes.

    The file is a table of gene_a and gene_b, or the clusters of MMseqs2 or CD-HIT.
    """
    if (clustered := cluster_pairs(path, cohort, retained)) is not None:
        return undirected(clustered)
    rows = read_sheet(path, EDGES)
    index = GeneFinder(cohort, [row[end] for row in rows for end in EDGES.columns])
    for row in rows:
        if not (row["gene_a"] and row["gene_b"]):
            raise row.error("an edge needs two genes. Fill in the row, or remove it.")
    names = [(row["gene_a"], row["gene_b"]) for row in rows]
    refuse_unknown_genes(path, names, index, retained)
    pairs = [(index.find(a), index.find(b)) for a, b in names]
    return undirected((a, b) for a, b in pairs if a and b and {a, b} <= retained)
