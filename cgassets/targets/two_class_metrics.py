"""What the paper reports beyond the metrics of any classes: average precision and four counts."""

import numpy as np

from cgassets.targets.base import Floats, Metrics, Predictions
from cgassets.targets.class_metrics import ClassScorer
from cgassets.targets.class_scores import counts_by_rank, resampled_auroc

CONFUSION = ("true_positives", "false_negatives", "false_positives", "true_negatives")
# These come last in `summary`, in the paper's order.
LAST = (
    *("precision_positive", "recall_positive", "precision_negative", "recall_negative"),
    *("brier", "calibrated_brier"),
)


class TwoClassScorer(ClassScorer):
    without_interval = ("fold_sd", *CONFUSION)

    def __init__(self) -> None:
        super().__init__(("negative", "positive"))

    def reference_metrics(self, genes: Predictions) -> dict[str, float]:
        from cgassets.targets.sklearn_metrics import of_two_classes  # slow to import

        return of_two_classes(genes)

    def _of_the_ranking(self, genes: Predictions, counts: Floats) -> tuple[Floats, Metrics]:
        positives_first = counts_by_rank(genes.labels, genes.outputs, counts)
        negatives_first = counts_by_rank(~genes.labels, 1 - genes.outputs, counts)
        return resampled_auroc(*positives_first), {
            "average_precision_positive": _average_precision(*positives_first),
            "average_precision_negative": _average_precision(*negatives_first),
        }

    def _reported(self, metrics: Metrics, right: Floats, wrong: Floats) -> Metrics:
        last = {name: metrics.pop(name) for name in LAST}
        confusion = right[1], wrong[1], wrong[0], right[0]
        return metrics | last | dict(zip(CONFUSION, confusion, strict=True))


def _average_precision(hits: Floats, misses: Floats) -> Floats:
    """Return the average precision, from the counts that `counts_by_rank` gives."""
    found = hits.cumsum(axis=0)
    precision = found / np.maximum(found + misses.cumsum(axis=0), 1)
    average: Floats = (hits * precision).sum(axis=0) / found[-1]
    return average
