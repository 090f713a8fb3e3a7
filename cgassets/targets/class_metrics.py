"""The metrics of two or more classes, for many resamples at once."""

from collections.abc import Sequence

import numpy as np

from cgassets.targets.base import Codes, Floats, FoldScores, Labels, Metrics, Predictions, Scorer
from cgassets.targets.class_scores import (
    balanced_accuracy,
    counts_by_rank,
    each_against_the_rest,
    fold_scores_and_influence,
    resampled_auroc,
    right_and_sizes,
)
from cgassets.targets.resampled import over_folds, ratio_or_zero, sum_by
from cgassets.targets.wording import CLASSES


class ClassScorer(Scorer):
    """`names` end the names of each class's own metrics. `Scorer` describes each method."""

    pooled = (CLASSES.column, "auroc")
    without_interval: tuple[str, ...] = ("fold_sd",)

    def __init__(self, names: Sequence[str]) -> None:
        self._names = names

    def metrics(self, genes: Predictions, counts: Floats) -> Metrics:
        right_by_fold, sizes_by_fold = right_and_sizes(genes, len(self._names), counts)
        right, sizes = right_by_fold.sum(axis=1), sizes_by_fold.sum(axis=1)
        called, total = sum_by(genes.predicted + 0, len(sizes), counts), sizes.sum(axis=0)
        spreads = (total**2 - (called**2).sum(axis=0)) * (total**2 - (sizes**2).sum(axis=0))
        agreement = right.sum(axis=0) * total - (called * sizes).sum(axis=0)
        precision, recall = ratio_or_zero(right, called), right / sizes
        area, own = self._of_the_ranking(genes, counts)
        folds = [genes.fold == fold for fold in np.unique(genes.fold)]
        # These never rank one fold's genes against another's.
        areas = [_auroc(genes, counts, fold) for fold in folds] if len(folds) > 1 else [area]
        common = {
            **over_folds(CLASSES.primary, balanced_accuracy(right_by_fold, sizes_by_fold)),
            "accuracy": right.sum(axis=0) / total,
            "balanced_accuracy": balanced_accuracy(right, sizes),
            "auroc": area,
            "mean_fold_auroc": np.mean(areas, axis=0),
            **own,
            "mcc": ratio_or_zero(agreement, np.sqrt(spreads)),
            "macro_f1": (2 * right / (called + sizes)).mean(axis=0),
            **{f"precision_{name}": precision[n] for n, name in enumerate(self._names)},
            **{f"recall_{name}": recall[n] for n, name in enumerate(self._names)},
            "brier": _squared_errors(genes.labels, genes.outputs) @ counts / total,
            "calibrated_brier": _squared_errors(genes.labels, genes.calibrated) @ counts / total,
        }
        return self._reported(common, right, sizes - right)

    def fold_scores(self, genes: Predictions, counts: Floats) -> Floats:
        with np.errstate(invalid="ignore"):
            return np.asarray(balanced_accuracy(*right_and_sizes(genes, len(self._names), counts)))

    def pooled_metrics(self, genes: Predictions, counts: Floats) -> Metrics:
        right, sizes = right_and_sizes(genes, len(self._names), counts)
        score = balanced_accuracy(right.sum(axis=1), sizes.sum(axis=1))
        return {CLASSES.column: score, "auroc": _auroc(genes, counts)}

    def reference_metrics(self, genes: Predictions) -> dict[str, float]:
        # Importing scikit-learn takes longer than a fold or a prediction, which do not need it.
        from cgassets.targets.sklearn_metrics import of_classes

        return of_classes(genes, self._names)

    def influence(self, labels: Labels, predicted: Labels, fold: Codes) -> FoldScores:
        return fold_scores_and_influence(labels, predicted, fold, len(self._names))

    def _of_the_ranking(self, genes: Predictions, counts: Floats) -> tuple[Floats, Metrics]:
        """Return the AUROC over all folds, and any other metrics of the same ranking."""
        return _auroc(genes, counts), {}

    def _reported(self, metrics: Metrics, right: Floats, wrong: Floats) -> Metrics:
        """Return the metrics as `summary` lists them. The counts are by [true class, resample]."""
        return metrics


def _auroc(genes: Predictions, counts: Floats, among: slice | Labels = slice(None)) -> Floats:
    """Return the mean of each class's AUROC against the rest, among some of the genes."""
    classes, counts = (
        each_against_the_rest(genes.labels[among], genes.outputs[among]),
        counts[among],
    )
    areas = [resampled_auroc(*counts_by_rank(*one, counts)) for one in classes]
    return np.asarray(sum(areas) / len(areas))


def _squared_errors(labels: Labels, outputs: Floats) -> Floats:
    """Return what each gene adds to the Brier score."""
    classes = each_against_the_rest(labels, outputs)
    return np.asarray(sum((probability - inside) ** 2 for inside, probability in classes))
