"""Every metric of the paper, for many resamples at once.

A resample is a column of `counts`, which says how often each gene was drawn.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from cgassets.models.decision import Floats, Labels

PRIMARY = "mean_fold_balanced_accuracy"
CONFUSION = ("true_positives", "false_negatives", "false_positives", "true_negatives")
WITHOUT_INTERVAL = ("fold_sd", *CONFUSION)


class Predictions(NamedTuple):
    positive: Labels
    predicted: Labels
    probability: Floats
    fold: NDArray[np.int64]


def all_metrics(genes: Predictions, counts: Floats) -> dict[str, Floats]:
    cell = 4 * genes.fold + 2 * ~genes.positive + ~genes.predicted
    by_fold = _sum_by(cell, 4 * (genes.fold.max() + 1), counts).reshape(-1, 4, counts.shape[1])
    tp, fn, fp, tn = by_fold.swapaxes(0, 1)
    fold_scores = (tp / (tp + fn) + tn / (tn + fp)) / 2
    tp, fn, fp, tn = confusion = by_fold.sum(axis=0)
    total = confusion.sum(axis=0)
    positives, negatives = _by_rank(genes.positive, genes.probability, counts)
    above = positives.cumsum(axis=0) - positives / 2  # a tie counts half
    return {
        PRIMARY: fold_scores.mean(axis=0),
        "fold_sd": fold_scores.std(axis=0, ddof=1),
        "accuracy": (tp + tn) / total,
        "balanced_accuracy": (tp / (tp + fn) + tn / (tn + fp)) / 2,
        "auroc": (negatives * above).sum(axis=0) / ((tp + fn) * (tn + fp)),
        "average_precision_positive": _average_precision(positives, negatives),
        "average_precision_negative": _average_precision(
            *_by_rank(~genes.positive, 1 - genes.probability, counts)
        ),
        "mcc": _ratio(tp * tn - fp * fn, np.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn))),
        "macro_f1": tp / (2 * tp + fp + fn) + tn / (2 * tn + fp + fn),
        "precision_positive": _ratio(tp, tp + fp),
        "recall_positive": tp / (tp + fn),
        "precision_negative": _ratio(tn, tn + fn),
        "recall_negative": tn / (tn + fp),
        "brier": (genes.probability - genes.positive) ** 2 @ counts / total,
        **dict(zip(CONFUSION, confusion, strict=True)),
    }


def _sum_by(group: NDArray[np.integer], groups: int, counts: Floats) -> Floats:
    members = csr_array((np.ones(len(group)), (group, np.arange(len(group)))), (groups, len(group)))
    sums: Floats = members @ counts
    return sums


def _by_rank(wanted: Labels, score: Floats, counts: Floats) -> tuple[Floats, Floats]:
    """How many wanted and other genes have each distinct score, from the highest down."""
    values, rank = np.unique(-score, return_inverse=True)
    sums = _sum_by(rank + len(values) * ~wanted, 2 * len(values), counts)
    return sums[: len(values)], sums[len(values) :]


def _average_precision(hits: Floats, misses: Floats) -> Floats:
    found = hits.cumsum(axis=0)
    precision = found / np.maximum(found + misses.cumsum(axis=0), 1)
    average: Floats = (hits * precision).sum(axis=0) / found[-1]
    return average


def _ratio(top: Floats, bottom: Floats) -> Floats:
    """Zero where undefined, as for the precision of a class that is never predicted."""
    return np.divide(top, bottom, out=np.zeros_like(top), where=bottom != 0)
