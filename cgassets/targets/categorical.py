"""What the targets share whose labels are classes, whether two or more."""

from abc import abstractmethod
from fractions import Fraction

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cgassets.targets.base import Codes, Columns, Floats, FoldScores, Labels, Predictions, Target
from cgassets.targets.class_scores import (
    balanced_accuracy,
    fold_scores_and_influence,
    right_and_sizes,
)
from cgassets.targets.wording import CLASSES


class Categorical(Target):
    """Each class is a stratum, and all count alike. `Target` describes most methods."""

    wording = CLASSES
    widest_difference = 1.0
    pooled = ("balanced_accuracy", "auroc")

    def __init__(self, classes: tuple[str, ...], count: int) -> None:
        self.classes, self.chance = classes, 1 / count
        self.stratum_count = self.head_size = count

    @abstractmethod
    def confidence(self, rows: pd.DataFrame, *, calibrated: bool) -> tuple[Floats, Labels]:
        """Return the probability that each row gives an event, and whether that event is true."""

    @abstractmethod
    def chance_of_call(self, rows: pd.DataFrame) -> Floats:
        """Return the calibrated probability of the class that each row calls."""

    def strata(self, labels: Labels) -> Labels:
        return labels

    def name_strata(self, labels: pd.Series) -> pd.Series:
        return labels

    def bins(self, labels: pd.Series, folds: int) -> NDArray[np.str_]:
        return np.asarray(labels.to_numpy(), dtype=str)

    def scale(self, labels: Labels) -> tuple[float, float]:
        return 0.0, 1.0

    def class_weights(self, labels: Labels) -> Floats:
        """Return each class's weight: genes / (classes x genes in the class)."""
        sizes = np.bincount(labels, minlength=self.stratum_count)
        return np.asarray(len(labels) / (self.stratum_count * sizes))

    def weights(self, labels: Labels) -> Floats:
        return np.asarray(self.class_weights(labels).take(labels.astype(int)))

    def exact_score(self, labels: Labels, predicted: Labels) -> Fraction:
        """Return the balanced accuracy as a fraction, so that ties are real."""
        right = np.bincount(labels[labels == predicted], minlength=self.stratum_count)
        sizes = np.bincount(labels, minlength=self.stratum_count)
        return balanced_accuracy(map(Fraction, right.tolist()), sizes.tolist())

    def label_columns(self, labels: Labels) -> Columns:
        return {}

    def encode_for_influence(self, rows: pd.DataFrame) -> tuple[Labels, Labels]:
        classes = pd.Index(self.classes or np.sort(rows["label"].unique()))
        labels, predicted = (classes.get_indexer(pd.Index(rows[c])) for c in ("label", "predicted"))
        return labels, predicted

    def fold_scores(self, genes: Predictions, counts: Floats) -> Floats:
        with np.errstate(invalid="ignore"):
            right, sizes = right_and_sizes(genes, self.stratum_count, counts)
            return np.asarray(balanced_accuracy(right, sizes))

    def influence(self, labels: Labels, predicted: Labels, fold: Codes) -> FoldScores:
        return fold_scores_and_influence(labels, predicted, fold, self.stratum_count)

    def show(self, rows: pd.DataFrame, known: pd.Series) -> tuple[dict[str, list[str]], str]:
        usual = rows["predicted"].map(known.value_counts(normalize=True))
        chances = [
            f"{own:.0%}, up from {share:.0%}"
            if round(own, 2) > round(share, 2)
            else f"too close to call: {own:.0%}, against {share:.0%}"
            for own, share in zip(self.chance_of_call(rows), usual, strict=True)
        ]
        return {"points to": list(rows["predicted"]), "chance of that class": chances}, (
            "A gene points to the class that it makes more likely than it is among the training "
            "genes.\nA rare class can stay under 50% even so."
        )


def auroc(inside: Labels, probability: Floats) -> Fraction:
    """Return the share of pairs, a gene of a class and one outside it, in the right order.

    A tie counts half. It needs no threshold, so it is fair to candidates whose probabilities never
    reach 0.5.
    """
    members, others = probability[inside], np.sort(probability[~inside])
    below = np.searchsorted(others, members, "left")
    not_above = np.searchsorted(others, members, "right")
    return Fraction(int((below + not_above).sum()), 2 * len(members) * len(others))
