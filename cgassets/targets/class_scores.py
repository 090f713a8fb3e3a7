"""The scores that hold for any number of classes: balanced accuracy, and a class's AUROC."""

from collections.abc import Iterable
from fractions import Fraction
from typing import Any

import numpy as np

from cgassets.targets.base import Codes, Floats, FoldScores, Labels, Predictions
from cgassets.targets.resampled import sum_by


def balanced_accuracy[Score: (Fraction, Floats)](
    right: Iterable[Score], sizes: Iterable[Any]
) -> Score:
    """Return the mean of the classes' recalls, from each class's right predictions and size."""
    recalls = [found / size for found, size in zip(right, sizes, strict=True)]
    mean: Score = sum(recalls[1:], recalls[0]) / len(recalls)
    return mean


def exact_score(labels: Labels, predicted: Labels, classes: int) -> Fraction:
    """Return the balanced accuracy as a fraction, so that ties are real.

    >>> exact_score(np.array([0, 0, 0, 1]), np.array([0, 0, 1, 1]), classes=2)
    Fraction(5, 6)
    """
    right = np.bincount(labels[labels == predicted], minlength=classes)
    sizes = np.bincount(labels, minlength=classes)
    return balanced_accuracy(map(Fraction, right.tolist()), sizes.tolist())


def class_weights(labels: Labels, classes: int) -> Floats:
    """Return the weights with which all classes count alike: genes / (classes x class size)."""
    return np.asarray(len(labels) / (classes * np.bincount(labels, minlength=classes)))


def each_against_the_rest(labels: Labels, outputs: Floats) -> list[tuple[Labels, Floats]]:
    """Return, for each class that the outputs have, which genes are in it and its probability."""
    if outputs.ndim == 1:  # the first of two classes would only repeat the second's scores
        return [(labels, outputs)]
    return [(labels == number, column) for number, column in enumerate(outputs.T)]


def right_and_sizes(genes: Predictions, classes: int, counts: Floats) -> tuple[Floats, Floats]:
    """Return the right predictions, and all genes, each by [class, fold, resample]."""
    shape = (2, classes, genes.fold.max() + 1)
    cell = np.ravel_multi_index((genes.labels != genes.predicted, genes.labels, genes.fold), shape)
    right, wrong = sum_by(cell, int(np.prod(shape)), counts).reshape(*shape, -1)
    return right, right + wrong


def fold_scores_and_influence(
    labels: Labels, predicted: Labels, fold: Codes, classes: int
) -> FoldScores:
    """Return each fold's balanced accuracy, and each gene's influence on it.

    Classes and folds count from 0.
    """
    shape = (fold.max() + 1, classes)
    cell, right = np.ravel_multi_index((fold, labels), shape), predicted == labels
    sizes = np.bincount(cell, minlength=shape[0] * shape[1]).reshape(shape)
    if not sizes.all():
        undefined = np.full(len(labels), np.nan)
        return FoldScores(np.full(shape[0], np.nan), undefined, undefined)
    found = np.bincount(cell, right).reshape(shape)
    by_fold, weight = balanced_accuracy(found.T, sizes.T), 1 / (shape[1] * sizes[fold, labels])
    # A gene is measured against its class's recall over all folds. With two classes, a fold's
    # threshold trades one recall for the other, which moves no score, so that tilt is kept.
    recalls = found / sizes
    expected = np.broadcast_to(recalls.mean(axis=0), shape)
    if classes == 2:
        expected = by_fold.mean() + recalls - by_fold[:, None]
    return FoldScores(by_fold, weight * (right - expected[fold, labels]), weight)


def auroc(inside: Labels, probability: Floats) -> Fraction:
    """Return the share of pairs, a gene of a class and one outside it, in the right order.

    A tie counts half. It needs no threshold, so it is fair to candidates whose probabilities never
    reach 0.5.
    """
    members, others = probability[inside], np.sort(probability[~inside])
    below = np.searchsorted(others, members, "left")
    not_above = np.searchsorted(others, members, "right")
    return Fraction(int((below + not_above).sum()), 2 * len(members) * len(others))


def resampled_auroc(positives: Floats, negatives: Floats) -> Floats:
    """Return the area under the ROC curve, from the counts that `counts_by_rank` gives."""
    found = positives.cumsum(axis=0)
    pairs: Floats = (negatives * (found - positives / 2)).sum(axis=0)  # a tie counts half
    return np.asarray(pairs / (found[-1] * negatives.sum(axis=0)))


def counts_by_rank(wanted: Labels, score: Floats, counts: Floats) -> tuple[Floats, Floats]:
    """Return how many wanted and other genes have each distinct score, the highest first."""
    values, rank = np.unique(-score, return_inverse=True)
    sums = sum_by(rank + len(values) * ~wanted, 2 * len(values), counts)
    return sums[: len(values)], sums[len(values) :]
