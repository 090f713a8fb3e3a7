"""The metrics of `summary` as scikit-learn and SciPy compute them, independently of ours."""

from collections.abc import Sequence

import numpy as np
from scipy import stats
from sklearn import metrics

from cgassets.targets.base import Floats, Labels, Predictions


def of_two_classes(genes: Predictions) -> dict[str, float]:
    """Return the metrics of two classes, but for the confusion counts."""
    labels, _, probability, _, _ = genes
    return of_classes(genes, ["negative", "positive"]) | {
        "average_precision_positive": metrics.average_precision_score(labels, probability),
        "average_precision_negative": metrics.average_precision_score(~labels, 1 - probability),
    }


def of_classes(genes: Predictions, classes: Sequence[str]) -> dict[str, float]:
    """Return the metrics that hold for any number of classes."""
    labels, predicted, outputs, calibrated, fold = genes
    folds = [fold == number for number in np.unique(fold)]
    by_fold = [metrics.balanced_accuracy_score(labels[own], predicted[own]) for own in folds]
    areas = [metrics.roc_auc_score(labels[own], outputs[own], multi_class="ovr") for own in folds]
    precision, recall, f1, _ = metrics.precision_recall_fscore_support(
        labels, predicted, average=None, zero_division=0
    )
    return _over_folds("mean_fold_balanced_accuracy", by_fold) | {
        "accuracy": metrics.accuracy_score(labels, predicted),
        "balanced_accuracy": recall.mean(),
        "auroc": metrics.roc_auc_score(labels, outputs, multi_class="ovr"),
        "mean_fold_auroc": float(np.mean(areas)),
        "mcc": metrics.matthews_corrcoef(labels, predicted),
        "macro_f1": f1.mean(),
        **{f"precision_{name}": precision[number] for number, name in enumerate(classes)},
        **{f"recall_{name}": recall[number] for number, name in enumerate(classes)},
        "brier": metrics.brier_score_loss(labels, outputs),
        "calibrated_brier": metrics.brier_score_loss(labels, calibrated),
    }


def of_numbers(genes: Predictions) -> dict[str, float]:
    """Return the metrics of a number."""
    values, predicted, *_, fold = genes
    by_fold = [_spearman(values[fold == n], predicted[fold == n]) for n in np.unique(fold)]
    return _over_folds("mean_fold_spearman", by_fold) | {
        "spearman": _spearman(values, predicted),
        "pearson": stats.pearsonr(values, predicted).statistic if np.ptp(predicted) else 0.0,
        "r2": metrics.r2_score(values, predicted),
        "rmse": metrics.root_mean_squared_error(values, predicted),
        "mae": metrics.mean_absolute_error(values, predicted),
    }


def _spearman(values: Labels, predicted: Floats) -> float:
    varies = np.ptp(predicted) and np.ptp(values)
    return float(stats.spearmanr(values, predicted).statistic) if varies else 0.0


def _over_folds(name: str, scores: list[float]) -> dict[str, float]:
    spread = {"fold_sd": float(np.std(scores, ddof=1))} if len(scores) > 1 else {}
    return {name: float(np.mean(scores)), **spread}
