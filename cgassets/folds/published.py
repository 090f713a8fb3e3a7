"""The user's own test sets, one or several, with inner folds that are drawn here."""

from contextlib import suppress

import numpy as np
import pandas as pd

from cgassets.config.folds import Arm, Fold
from cgassets.config.protocol import Splits
from cgassets.core.errors import InputError
from cgassets.folds.drawing import (
    TEST,
    TEST_SIDE,
    Assignment,
    TooFewGenes,
    fold_rows,
    inner_folds,
)
from cgassets.targets.base import Target

NEVER_TESTED = -1  # the outer fold of a published training gene
FEWEST_PIECES = 5  # in each numbered fold; with fewer, single genes are the units


def published_split(genes: pd.DataFrame, arm: Arm, plan: Splits, target: Target) -> pd.DataFrame:
    """Return the rows of `splits` for the user's own test genes. `genes` also has split.

    Inner folds keep whole what the published folds do: the pieces of `cut_by_published_folds`.
    Where those are too few, each gene is a component of its own.
    """
    genes = cut_by_published_folds(genes.sort_values("gene_id", ignore_index=True), plan)
    outer = published_outer_folds(genes, plan)

    def rows_of(genes: pd.DataFrame, fold: Fold) -> pd.DataFrame:
        inner, train = np.full(len(genes), TEST), outer != fold.number
        inner[train] = inner_folds(genes[train], fold, plan, target, "inner folds")
        return fold_rows(genes, fold, inner)

    def has_every_stratum(rows: pd.DataFrame) -> bool:
        train = rows[rows["role"] == "train"]
        strata = target.name_strata(train["label"]).groupby(train["inner_fold"])
        return list(strata.nunique()) == [target.stratum_count] * plan.inner_folds

    folds = [Fold(arm, number) for number in range(plan.published_folds)]
    with suppress(TooFewGenes):
        manifest = [rows_of(genes, fold) for fold in folds]
        if all(map(has_every_stratum, manifest)):
            return pd.concat(manifest, ignore_index=True)
    alone = genes.assign(component=genes["gene_id"])
    return pd.concat([rows_of(alone, fold) for fold in folds], ignore_index=True)


def published_outer_folds(genes: pd.DataFrame, plan: Splits) -> Assignment:
    """Return the outer fold that tests each gene, or NEVER_TESTED, from the column split.

    >>> genes = pd.DataFrame({"split": ["10", "2", "1", "2"]})
    >>> published_outer_folds(genes, Splits(published_folds=3)).tolist()
    [2, 1, 0, 1]
    """
    given = genes["split"]
    if plan.published_folds == 1 and given.isin(["train", "test"]).all():
        return np.asarray(np.where(given == "test", 0, NEVER_TESTED))
    outer, numbers = pd.factorize(pd.to_numeric(given, errors="coerce"), sort=True)
    if outer.min() < 0 or len(numbers) != plan.published_folds:
        found = ", ".join(sorted(given.fillna("nothing").unique()))
        raise InputError(
            f"published_folds under [splits] is {plan.published_folds}, but the split of the "
            f"retained genes holds {found}. Set it to the number of numbered folds, or to 1 for "
            "train and test."
        )
    return np.asarray(outer, dtype=np.int64)


def cut_by_published_folds(genes: pd.DataFrame, plan: Splits) -> pd.DataFrame:
    """Return `genes` with each component cut into pieces where the published folds part it.

    Inner folds of such pieces leak as much as the published ones, and no more. So a model is
    selected for the task on which it is then tested.
    """
    outer, whole = pd.Series(published_outer_folds(genes, plan), genes.index), genes["component"]
    if plan.published_folds == 1:
        return genes.assign(component=whole.mask(outer == 0, whole + TEST_SIDE))
    pieces = whole + ":fold" + outer.astype(str)
    sizes = pieces.groupby(outer).value_counts(normalize=True).groupby(level=0)
    are_few = sizes.size().min() < FEWEST_PIECES or sizes.max().max() > 0.5
    return genes.assign(component=genes["gene_id"] if are_few else pieces)
