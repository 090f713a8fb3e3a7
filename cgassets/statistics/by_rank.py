"""Compare models by their AUROC, where one of them gave scores and no threshold.

The baselines' thresholds are tuned, so any cut that we chose for that model could be unfair.
"""

from typing import Any

import numpy as np
import pandas as pd

from cgassets.targets.base import Codes, Floats, FoldScores, Labels, Target


class ByRank:
    """A target of classes, as the tests see it when the score is the classes' mean AUROC."""

    def __init__(self, target: Target) -> None:
        self._target = target
        self.codec = self.scorer = self  # the tests need only the two methods below of them

    def __getattr__(self, name: str) -> Any:
        return getattr(self._target, name)

    def encode_for_influence(self, rows: pd.DataFrame) -> tuple[Labels, Floats]:
        """Return the labels as numbers, and by [gene, class] the scores."""
        labels, scores = self._target.encode(rows["label"]), self._target.codec.outputs_in(rows)
        return labels.astype(int), np.c_[-scores, scores] if scores.ndim == 1 else scores

    def influence(self, labels: Labels, scores: Floats, fold: Codes) -> FoldScores:
        """Return each fold's mean AUROC, and each gene's influence on it (DeLong et al. 1988)."""
        classes, by_fold = scores.shape[1], np.zeros(fold.max() + 1)
        influence, weight = np.zeros(len(labels)), np.zeros(len(labels))
        for number, code in np.ndindex(len(by_fold), classes):
            inside, outside = ((fold == number) & side for side in (labels == code, labels != code))
            if not (inside.any() and outside.any()):
                by_fold[number] = np.nan
                continue
            above = _share_below(scores[inside, code], scores[outside, code])
            below = 1 - _share_below(scores[outside, code], scores[inside, code])
            by_fold[number] += above.mean() / classes
            influence[inside] += (above - above.mean()) / len(above) / classes
            influence[outside] += (below - above.mean()) / len(below) / classes
            weight[inside] = 1 / len(above) / classes
        return FoldScores(by_fold, influence, weight)


def _share_below(values: Floats, others: Floats) -> Floats:
    """Return for each value the share of `others` that is lower. A tie counts half."""
    ordered = np.sort(others)
    places = np.searchsorted(ordered, values, "left") + np.searchsorted(ordered, values, "right")
    return np.asarray(places / (2 * len(others)))
