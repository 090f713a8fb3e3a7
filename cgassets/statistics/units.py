"""Resampling units: the groups of genes that count as one observation."""

from collections.abc import Callable, Collection, Iterator

import numpy as np
import pandas as pd

from cgassets.folds.drawing import by_arm, resampling_groups
from cgassets.statistics.limits import FEWEST_GENES, FEWEST_UNITS
from cgassets.tables import FOLD_PREDICTIONS, REGION_SPLITS, SPLITS, Table
from cgassets.targets.base import Codes, Target


def with_units(predictions: pd.DataFrame, splits: pd.DataFrame) -> pd.DataFrame:
    """Return `fold_predictions` with a column `unit`: what the row's folds keep whole.

    That is the gene's component in `splits`, or under stratified folds the gene itself. A further
    column, `training_genes`, has the size of the arm's first training set.
    """
    arms = by_arm(splits)
    parts = [
        rows.assign(
            unit=rows["gene_id"].map(resampling_groups(arms[arm])),
            training_genes=((arms[arm]["role"] == "train") & (arms[arm]["fold"] == 0)).sum(),
        )
        for arm, rows in by_arm(predictions).items()
    ]
    return pd.concat(parts)


def by_manifest(
    predictions: pd.DataFrame, region_models: Collection[str], read: Callable[[Table], pd.DataFrame]
) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
    """Yield the `fold_predictions` of the models that share folds, and the table of those folds."""
    for reads_regions, rows in predictions.groupby(predictions["model"].isin(region_models)):
        yield rows, read(REGION_SPLITS if reads_regions else SPLITS)


def predictions_with_units(
    region_models: Collection[str], read: Callable[[Table], pd.DataFrame]
) -> pd.DataFrame:
    """Return all of `fold_predictions` in its own order, each row with the `unit` of its folds."""
    parts = by_manifest(read(FOLD_PREDICTIONS), region_models, read)
    return pd.concat(with_units(rows, splits) for rows, splits in parts).sort_index()


def has_enough_genes(strata: Codes, target: Target) -> bool:
    """Return whether each stratum, such as a class, has more than a handful of genes."""
    return bool(np.bincount(strata, minlength=target.stratum_count).min() >= FEWEST_GENES)


def supports_interval(
    strata: Codes, fold: Codes, unit: Codes, target: Target, fewest_in_fold: int = 2
) -> bool:
    """Return whether these genes' units can show how much a mean of fold scores varies.

    If one unit is all that a fold has of a class, every resample gives that class the same score
    there, and the interval would claim a certainty that the data lack. A test that measures a gene
    against all folds can do with one, unless that unit is the whole fold.
    """
    classes = target.stratum_count
    in_class = _count_units(strata, classes, unit)
    in_fold = _count_units(fold * classes + strata, (fold.max() + 1) * classes, unit)
    is_one_unit = _count_units(fold, fold.max() + 1, unit).min() < 2
    return bool(
        in_class.min() >= FEWEST_UNITS and in_fold.min() >= fewest_in_fold and not is_one_unit
    )


def _count_units(group: Codes, groups: int, unit: Codes) -> Codes:
    """Return how many distinct units each group has."""
    return np.bincount(np.unique(unit * groups + group) % groups, minlength=groups)
