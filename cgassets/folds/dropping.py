"""Where a component was cut, drop from each fit the genes that align with one that it scores.

The functions take rows of `splits`, whose column cut_relatives names those genes. Variants of one
sequence would have too many, so cut_positions names the positions that they share instead.

A gene that is dropped for a test gene has no row in that outer fold at all, so that no model,
selection or stack can use it. One that is dropped from an inner fit keeps its row.
"""

from collections.abc import Collection, Iterator

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cgassets.config.folds import Arm

CUT, CUT_POSITIONS = "cut_relatives", "cut_positions"


def is_cut(rows: pd.DataFrame) -> bool:
    """Return whether any of these genes was cut from a relative."""
    return bool(rows.filter([CUT, CUT_POSITIONS]).notna().to_numpy().any())


def cut_positions(rows: pd.DataFrame) -> dict[str, Collection[int]]:
    """Return by gene_id the mutated positions that a variant shares with other pieces."""
    own = rows.reindex(columns=["gene_id", CUT_POSITIONS]).dropna()
    return dict(zip(own["gene_id"].to_list(), own[CUT_POSITIONS].to_list(), strict=True))


def relative_among(rows: pd.DataFrame, scored: Collection[str]) -> pd.Series:
    """Return for each row one of the `scored` genes that it was cut from, if there is one.

    The `scored` genes are among the rows.
    """
    found = pd.Series(None, rows.index, dtype=object)
    if not is_cut(rows):
        return found
    scored_by_cut: dict[object, str]
    if positions := cut_positions(rows):
        column = CUT_POSITIONS
        scored_by_cut = {p: gene for gene in scored for p in positions.get(gene, ())}
    else:
        column, scored_by_cut = CUT, {gene: gene for gene in scored}
    has_any = rows[column].notna()
    cuts = rows.loc[has_any, column]
    found[has_any] = [
        next((scored_by_cut[c] for c in own if c in scored_by_cut), None) for own in cuts
    ]
    return found


def dropped_from_inner_fits(train: pd.DataFrame) -> NDArray[np.bool_]:
    """Return, by training gene of one outer fold and by inner fold, whether it is dropped."""
    return np.column_stack([relative.notna() for _, relative in _inner_relatives(train)])


def describe_drops(splits: pd.DataFrame) -> pd.DataFrame:
    """Return the table `dropped_genes`, from `splits`."""
    parts = []
    for arm, rows in splits.groupby(list(Arm._fields), sort=False):
        everyone = rows.drop_duplicates("gene_id")
        for fold, own in rows.groupby("fold"):
            place = Arm(*arm)._asdict() | {"fold": fold}
            absent = everyone[~everyone["gene_id"].astype(object).isin(own["gene_id"].to_list())]
            tested, train = own.loc[own["role"] == "test", "gene_id"], own[own["role"] == "train"]
            relative = relative_among(everyone, tested)[absent.index]
            parts.append(absent[["gene_id"]].assign(**place, inner_fold=np.nan, relative=relative))
            for inner, relative in _inner_relatives(train) if is_cut(train) else ():
                dropped = train[["gene_id"]].assign(**place, inner_fold=inner, relative=relative)
                parts.append(dropped[relative.notna()])
    return pd.concat(parts, ignore_index=True)


def _inner_relatives(train: pd.DataFrame) -> Iterator[tuple[int, pd.Series]]:
    """Yield each inner fold, and for each training gene outside it a relative inside, if any."""
    inner_fold = train["inner_fold"].to_numpy(int)
    for fold in range(inner_fold.max() + 1):
        held = inner_fold == fold
        yield fold, relative_among(train, train["gene_id"][held].to_list()).mask(held)


def recorded_cuts(rows: pd.DataFrame) -> pd.DataFrame:
    """Return the pairs that cut_relatives names, as gene_a and gene_b."""
    pairs = rows.reindex(columns=["gene_id", CUT]).dropna().explode(CUT)
    return pairs.set_axis(["gene_a", "gene_b"], axis="columns")
