"""The metrics of a number, for many resamples at once, and each gene's influence on Spearman's."""

import numpy as np

from cgassets.targets.base import Codes, Floats, FoldScores, Metrics, Predictions, Scorer
from cgassets.targets.resampled import over_folds, ratio_or_zero, sum_by
from cgassets.targets.wording import NUMBER


def all_metrics(genes: Predictions, counts: Floats) -> Metrics:
    """Return every metric of `summary`, with one value per column of `counts`."""
    values, predicted = genes.labels, genes.outputs
    by_fold = np.nan_to_num(fold_scores(genes, counts))
    is_one_fold = len(by_fold) == 1
    return {
        **over_folds(NUMBER.primary, by_fold),
        NUMBER.column: by_fold[0] if is_one_fold else spearman(values, predicted, counts),
        **_of_the_values(values, predicted, counts),
    }


def pooled_metrics(genes: Predictions, counts: Floats) -> Metrics:
    """Return the metrics that ignore folds."""
    sides = genes.labels, genes.outputs, counts
    return {NUMBER.column: spearman(*sides), "r2": _of_the_values(*sides)["r2"]}


def _of_the_values(values: Floats, predicted: Floats, counts: Floats) -> Metrics:
    """Return the metrics that need no ranks. Pearson's is 0 where either side is constant."""
    a, b = values - values[0], predicted - predicted[0]  # or else large numbers would cancel
    errors = predicted - values
    sums = (
        np.array([np.ones(len(a)), a, b, a * a, b * b, a * b, errors**2, np.abs(errors)]) @ counts
    )
    mean_a, mean_b, aa, bb, ab, squared, absolute = sums[1:] / sums[0]
    spread_a, spread_b = np.maximum(aa - mean_a**2, 0), np.maximum(bb - mean_b**2, 0)
    return {
        "pearson": ratio_or_zero(ab - mean_a * mean_b, np.sqrt(spread_a) * np.sqrt(spread_b)),
        "r2": 1 - ratio_or_zero(squared, spread_a),
        "rmse": np.sqrt(squared),
        "mae": absolute,
    }


def spearman(values: Floats, predicted: Floats, counts: Floats) -> Floats:
    """Return Spearman's correlation in each resample, or 0 where either side is constant."""
    return np.asarray(
        np.nan_to_num(_spearman_by_fold(values, predicted, np.zeros(len(values), int), counts)[0])
    )


def fold_scores(genes: Predictions, counts: Floats) -> Floats:
    """Return Spearman's correlation by [fold, resample], or NaN where the true values are one."""
    return _spearman_by_fold(genes.labels, genes.outputs, genes.fold, counts)


def _spearman_by_fold(values: Floats, predicted: Floats, fold: Codes, counts: Floats) -> Floats:
    order = np.lexsort((predicted, fold))  # so that one side needs no further sorting
    values, predicted, counts = values[order], predicted[order], counts[order]
    ends, scores = np.unique_counts(fold).counts.cumsum(), []
    for own in map(slice, [0, *ends[:-1]], ends, strict=True):
        (a, aa), (b, bb) = (_ranks(side[own], counts[own]) for side in (values, predicted))
        ab = np.einsum("ij,ij,ij->j", counts[own], a, b)
        scores.append(np.where(aa > 0, ratio_or_zero(ab, np.sqrt(aa * bb)), np.nan))
    return np.array(scores)


def _ranks(values: Floats, counts: Floats) -> tuple[Floats, Floats]:
    """Return by [gene, resample] twice its rank's distance from the mean, and the squares' sums.

    Tied genes share their ranks.
    """
    is_in_order = (values[1:] > values[:-1]).all()
    sizes, level = (counts, slice(None)) if is_in_order else _sum_by_value(values, counts)
    ranks = sizes.cumsum(axis=0)
    total = ranks[-1].copy()
    ranks *= 2
    ranks -= sizes
    ranks -= total
    return ranks[level], np.einsum("ij,ij,ij->j", sizes, ranks, ranks)


def _sum_by_value(values: Floats, amounts: Floats) -> tuple[Floats, Codes]:
    """Return the sums of `amounts` for each distinct value, rising, and each gene's row there."""
    distinct, level = np.unique(values, return_inverse=True)
    return sum_by(level, len(distinct), amounts), level


def fold_scores_and_influence(labels: Floats, predicted: Floats, fold: Codes) -> FoldScores:
    """Return each fold's Spearman correlation, and each gene's influence on it.

    A gene moves it through its own pair of ranks, and through the ranks of the genes above it.
    """
    sizes = np.bincount(fold)
    by_fold, influence = np.where(sizes > 1, 0.0, np.nan), np.zeros(len(fold))
    for number in np.flatnonzero(sizes > 1):
        own, once = fold == number, np.ones((sizes[number], 1))
        sides = labels[own], predicted[own]
        ranks = np.array([_ranks(side, once)[0][:, 0] / 2 for side in sides])
        if not (spreads := ranks.std(axis=1)).all():
            continue
        a, b = ranks / spreads[:, None]
        by_fold[number] = rho = (a * b).mean()
        moved = a * b - rho * (a**2 + b**2) / 2
        for side, pull, spread in zip(sides, (b - rho * a, a - rho * b), spreads, strict=True):
            sums, level = _sum_by_value(-side, pull)
            moved += (sums.cumsum() - sums / 2)[level] / spread
        influence[own] = (moved - moved.mean()) / sizes[number]
    return FoldScores(by_fold, influence, 1 / sizes[fold])


class NumberScorer(Scorer):
    pooled = (NUMBER.column, "r2")
    without_interval = ("fold_sd",)
    metrics = staticmethod(all_metrics)
    pooled_metrics = staticmethod(pooled_metrics)
    fold_scores = staticmethod(fold_scores)
    influence = staticmethod(fold_scores_and_influence)

    def reference_metrics(self, genes: Predictions) -> dict[str, float]:
        from cgassets.targets.sklearn_metrics import of_numbers  # slow to import

        return of_numbers(genes)
