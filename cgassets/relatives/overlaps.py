"""Genes whose promoters or genomic regions share bases, as edges."""

import pandas as pd

from cgassets.relatives.graph import identical_pairs, undirected


def overlapping_genes(regions: pd.DataFrame) -> pd.DataFrame:
    """Return edges (gene_a, gene_b) that connect the genes whose `regions` overlap or are equal.

    Strand and input do not matter. Each region is linked only to the earlier one that reaches
    furthest, which gives the components that all overlapping pairs would.
    """
    pairs = identical_pairs(regions)
    for _, on_chromosome in regions.sort_values(["start", "stop", "gene_id"]).groupby("chrom"):
        furthest_gene, furthest_stop = "", 0
        for gene, start, stop in on_chromosome[["gene_id", "start", "stop"]].to_numpy():
            if start < furthest_stop:  # a stop is exclusive
                pairs.append((furthest_gene, gene))
            if stop > furthest_stop:
                furthest_gene, furthest_stop = gene, stop
    return undirected(pairs)
