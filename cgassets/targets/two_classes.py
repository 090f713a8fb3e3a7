"""The case of two classes, as in the paper.

It differs from `Classes` in the paper's threshold rule and penalized intercept, and in keeping one
number per gene: a model's output is the probability of the positive class.
"""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from cgassets.config.protocol import Logistic
from cgassets.targets import newton
from cgassets.targets.base import Columns, Floats, Labels, Origin, Solution
from cgassets.targets.classes import Classes
from cgassets.targets.codec import TwoClassCodec
from cgassets.targets.sparse_design import Design
from cgassets.targets.two_class_metrics import TwoClassScorer


class TwoClasses(Classes):
    """An encoded label is True for the positive class. `Target` describes each method.

    Without `positive`, it can do only what treats the classes alike, as drawing folds does.
    """

    def __init__(self, positive: str | None = None, classes: tuple[str, ...] = ()) -> None:
        self.positive = positive
        self.negative = next((name for name in classes if name != positive), "")
        names = (self.negative, str(positive))
        super().__init__(names)
        self.classes, self.output_shape = classes, ()
        self.codec, self.scorer = TwoClassCodec(self, names), TwoClassScorer()

    def encode(self, labels: pd.Series) -> Labels:
        if self.positive is None:
            raise LookupError("A step that encodes labels must declare `positive`")
        return np.asarray(labels == self.positive)

    def constant(self, labels: Labels, among: Labels | None = None) -> Floats:
        """It is exact, since best_hit's threshold is this share and may tie with it."""
        share = Fraction(int(labels.sum()), len(labels))
        if among is not None:
            share = (int(among.sum()) + share) / (len(among) + 1)
        return np.asarray(float(share))

    def fit_linear(
        self, design: Design, labels: Labels, strengths: Sequence[float], config: Logistic
    ) -> Iterator[Solution]:
        """As in liblinear, the intercept is the weight of the constant 1, and is penalized."""
        weights = np.zeros(design.shape[1])
        for c in strengths:
            weights, steps = newton.solve(design, labels, c * self.weights(labels), weights, config)
            yield Solution(weights, 0.0, steps)

    def from_linear(self, values: Floats) -> Floats:
        return np.asarray(expit(values))

    def to_linear(self, outputs: Floats) -> Floats:
        return np.asarray(logit(outputs))

    def decide(self, labels: Labels, outputs: Floats, origin: Origin) -> Columns:
        rule = prevalence_if_any_hit if origin == "copied" else best_threshold
        return {"threshold": 0.5 if origin == "constant" else rule(labels, outputs)}

    def call(self, outputs: Floats, decision: Mapping[Any, Any]) -> Labels:
        return np.asarray(outputs >= decision["threshold"])

    def _from_probabilities(self, probabilities: Floats) -> Floats:
        return probabilities[:, 1]

    def _likeliest(self, outputs: Floats) -> Labels:
        return outputs >= 0.5


def best_threshold(positive: Labels, probability: Floats) -> float:
    """Return the threshold with the highest balanced accuracy.

    Ties go to the value closest to 0.5, and then to the smaller.

    >>> best_threshold(np.array([False, False, True]), np.array([0.1, 0.2, 0.3]))
    0.3
    """
    candidates = np.unique([*probability, 0, 0.5, 1, np.nextafter(1, 2)])
    positives, negatives = np.sort(probability[positive]), np.sort(probability[~positive])
    found = len(positives) - np.searchsorted(positives, candidates)
    cleared = np.searchsorted(negatives, candidates)
    score = found * len(negatives) + cleared * len(positives)
    return float(min(candidates[score == score.max()], key=lambda t: (abs(t - 0.5), t)))


def prevalence_if_any_hit(positive: Labels, probability: Floats) -> float:
    """Return best_hit's threshold: the share of positives, or 0.5 if no gene has a hit.

    A copied label is 0 or 1, so this only decides the genes without a hit. They go to the class
    that is commoner among such genes than overall, which is best for balanced accuracy.
    """
    return float(positive.mean()) if np.isin(probability, (0, 1)).any() else 0.5
