"""Cut sequences into the windows that an encoder reads."""

import math
from itertools import pairwise

import pandas as pd


def window_bounds(length: int, limit: int) -> list[tuple[int, int]]:
    """Cover a sequence with the fewest near-equal windows of at most `limit`."""
    count = math.ceil(length / limit)
    return list(pairwise(i * length // count for i in range(count + 1)))


def regions_of(table: pd.DataFrame, input: str) -> pd.DataFrame:
    """One input as gene_id, region and sequence. A CDS or a protein is its gene's region 0."""
    rows = table[table["input"] == input] if "input" in table else table.assign(region=0)
    return rows[["gene_id", "region", "sequence"]].reset_index(drop=True)


def cut_windows(regions: pd.DataFrame, input: str, limit: int) -> pd.DataFrame:
    """Windows weigh by their length inside a region, and a gene's regions count equally."""
    siblings = regions.groupby("gene_id")["region"].transform("size")
    described = zip(
        regions["gene_id"], regions["region"], regions["sequence"].str.len(), siblings, strict=True
    )
    rows = [
        (gene, input, region, limit, start, stop, (stop - start) / length / count)
        for gene, region, length, count in described
        for start, stop in window_bounds(length, limit)
    ]
    columns = ["gene_id", "input", "region", "max_length", "start", "stop", "weight"]
    return pd.DataFrame(rows, columns=columns)


def window_texts(windows: pd.DataFrame, regions: pd.DataFrame) -> list[str]:
    sequences = {(gene, region): text for gene, region, text in regions.itertuples(index=False)}
    places = windows[["gene_id", "region", "start", "stop"]].itertuples(index=False)
    return [sequences[gene, region][start:stop] for gene, region, start, stop in places]
