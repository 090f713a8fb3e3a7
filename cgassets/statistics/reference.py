"""The metrics as scikit-learn computes them: slow, and independent of `metrics.py`."""

import numpy as np
from numpy.typing import NDArray
from sklearn import metrics

from cgassets.models.decision import Floats, Labels


def scikit_learn_metrics(
    labels: Labels, predicted: Labels, probability: Floats, fold: NDArray[np.int64]
) -> dict[str, float]:
    by_fold = [
        metrics.balanced_accuracy_score(labels[fold == f], predicted[fold == f])
        for f in np.unique(fold)
    ]
    precision, recall, f1, _ = metrics.precision_recall_fscore_support(
        labels, predicted, zero_division=0
    )
    return {
        "mean_fold_balanced_accuracy": float(np.mean(by_fold)),
        "fold_sd": float(np.std(by_fold, ddof=1)),
        "accuracy": metrics.accuracy_score(labels, predicted),
        "balanced_accuracy": recall.mean(),
        "auroc": metrics.roc_auc_score(labels, probability),
        "average_precision_positive": metrics.average_precision_score(labels, probability),
        "average_precision_negative": metrics.average_precision_score(~labels, 1 - probability),
        "mcc": metrics.matthews_corrcoef(labels, predicted),
        "macro_f1": f1.mean(),
        "precision_positive": precision[1],
        "recall_positive": recall[1],
        "precision_negative": precision[0],
        "recall_negative": recall[0],
        "brier": metrics.brier_score_loss(labels, probability),
    }
