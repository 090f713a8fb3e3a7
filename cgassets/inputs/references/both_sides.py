"""Look up the genes of a published split, in which one gene may be on both sides."""

from collections.abc import Callable

import pandas as pd

from cgassets.sequences.attrition import Kept


def on_each_side(genes: pd.DataFrame, find: Callable[[pd.DataFrame], Kept]) -> Kept:
    """Return what `find` gives for each side of `genes`, which are rows of `cohort`.

    A reference gives each locus to one gene. Here it may serve a training gene and a test gene,
    since that leak is to be measured. `find` sees ids without their @train or @test.
    """
    if "split" not in genes or genes["split"].isna().all():
        return find(genes)
    parts = []
    for side, rows in genes.groupby("split", dropna=False):
        plain = rows["gene_id"].str.removesuffix(f"@{side}")
        own_ids = dict(zip(plain, rows["gene_id"], strict=True))
        found = find(rows.assign(gene_id=plain))
        parts.append([t.assign(gene_id=t["gene_id"].map(own_ids)) if len(t) else t for t in found])
    return Kept(*(pd.concat(tables, ignore_index=True) for tables in zip(*parts, strict=True)))
