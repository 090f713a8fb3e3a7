"""The metrics of three or more classes, for many resamples at once."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from cgassets.targets.base import Floats, Metrics, Predictions
from cgassets.targets.class_scores import (
    balanced_accuracy,
    counts_by_rank,
    resampled_auroc,
    right_and_sizes,
)
from cgassets.targets.resampled import over_folds, ratio_or_zero, sum_by
from cgassets.targets.wording import CLASSES


def all_metrics(genes: Predictions, counts: Floats, classes: Sequence[str]) -> Metrics:
    """Return every metric of `summary`, with one value per column of `counts`."""
    right_by_fold, sizes_by_fold = right_and_sizes(genes, len(classes), counts)
    right, sizes = right_by_fold.sum(axis=1), sizes_by_fold.sum(axis=1)
    called, total = sum_by(genes.predicted, len(classes), counts), sizes.sum(axis=0)
    spreads = (total**2 - (called**2).sum(axis=0)) * (total**2 - (sizes**2).sum(axis=0))
    members, folds = np.eye(len(classes))[genes.labels], np.unique(genes.fold)
    areas = [_mean_auroc(genes, counts, genes.fold == fold) for fold in folds]
    precision = ratio_or_zero(right, called)
    return {
        **over_folds(CLASSES.primary, balanced_accuracy(right_by_fold, sizes_by_fold)),
        "accuracy": right.sum(axis=0) / total,
        "balanced_accuracy": balanced_accuracy(right, sizes),
        "auroc": _mean_auroc(genes, counts, slice(None)) if len(folds) > 1 else areas[0],
        "mean_fold_auroc": np.mean(areas, axis=0),
        "mcc": ratio_or_zero(
            right.sum(axis=0) * total - (called * sizes).sum(axis=0), np.sqrt(spreads)
        ),
        "macro_f1": (2 * right / (called + sizes)).mean(axis=0),
        **{f"precision_{name}": precision[number] for number, name in enumerate(classes)},
        **{f"recall_{name}": right[number] / sizes[number] for number, name in enumerate(classes)},
        "brier": ((genes.outputs - members) ** 2).sum(axis=1) @ counts / total,
        "calibrated_brier": ((genes.calibrated - members) ** 2).sum(axis=1) @ counts / total,
    }


def pooled_metrics(genes: Predictions, counts: Floats) -> Metrics:
    """Return the metrics that ignore folds."""
    right, sizes = right_and_sizes(genes, genes.outputs.shape[1], counts)
    score = balanced_accuracy(right.sum(axis=1), sizes.sum(axis=1))
    return {CLASSES.column: score, "auroc": _mean_auroc(genes, counts, slice(None))}


def _mean_auroc(genes: Predictions, counts: Floats, among: slice | NDArray[np.bool_]) -> Floats:
    """Return the mean of each class's AUROC against the rest, among some of the genes."""
    labels, counts = genes.labels[among], counts[among]
    areas = [
        resampled_auroc(*counts_by_rank(labels == number, probability, counts))
        for number, probability in enumerate(genes.outputs[among].T)
    ]
    return np.asarray(np.mean(areas, axis=0))
