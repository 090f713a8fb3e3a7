"""The threshold rule. Balanced accuracies are compared exactly, so that a tie is a real tie."""

from fractions import Fraction

import numpy as np

from cgassets.models.learner import Floats, Labels


def balanced_accuracy(positive: Labels, predicted: Labels) -> Fraction:
    positives, negatives = int(positive.sum()), int((~positive).sum())
    found, cleared = int((positive & predicted).sum()), int((~positive & ~predicted).sum())
    return (Fraction(found, positives) + Fraction(cleared, negatives)) / 2


def best_threshold(positive: Labels, probability: Floats) -> float:
    """The highest balanced accuracy; ties go to the value closest to 0.5, then the smaller."""
    candidates = np.unique([*probability, 0, 0.5, 1, np.nextafter(1, 2)])
    positives, negatives = np.sort(probability[positive]), np.sort(probability[~positive])
    found = len(positives) - np.searchsorted(positives, candidates)
    cleared = np.searchsorted(negatives, candidates)
    score = found * len(negatives) + cleared * len(positives)
    return float(min(candidates[score == score.max()], key=lambda t: (abs(t - 0.5), t)))
