"""A number, such as a solubility. A model's output is its prediction, with nothing to decide."""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cgassets.config.protocol import Logistic
from cgassets.targets import ridge
from cgassets.targets.base import Columns, Floats, Labels, Origin, Solution, Target
from cgassets.targets.codec import NumberCodec
from cgassets.targets.number_metrics import NumberScorer
from cgassets.targets.sparse_design import Design
from cgassets.targets.wording import NUMBER

MOST_BINS = 5  # in each half of the values
FEWEST_PER_FOLD = 2  # genes of each bin


class Number(Target):
    """The strata are the lower and the upper half. `Target` describes each method."""

    wording = NUMBER
    classes = ()
    chance = 0.0
    widest_difference = 2.0
    stratum_count = 2
    output_shape = ()
    head_size = 1
    codec = NumberCodec()
    scorer = NumberScorer()

    def encode(self, labels: pd.Series) -> Labels:
        return np.asarray(labels.to_numpy(), dtype=float)

    def strata(self, labels: Labels) -> Labels:
        """Return 1 for the upper half. Genes at the median join the side that is the smaller."""
        middle = np.median(labels) if len(labels) else 0.0
        above, below = labels > middle, labels < middle
        return np.asarray(above if above.sum() >= below.sum() else ~below, dtype=int)

    def name_strata(self, labels: pd.Series) -> pd.Series:
        names = np.array(["the lower half", "the upper half"])
        return pd.Series(names[self.strata(self.encode(labels))], labels.index)

    def bins(self, labels: pd.Series, folds: int) -> NDArray[np.str_]:
        """Return up to ten bins, which cut each half into equal parts by rank."""
        values = self.encode(labels)
        halves = pd.Series(values).groupby(half := self.strata(values))
        sizes, place = halves.transform("size"), halves.rank(method="first").astype(int) - 1
        count = (sizes // (FEWEST_PER_FOLD * folds)).clip(1, MOST_BINS)
        return np.asarray(MOST_BINS * half + place * count // sizes).astype(str)

    def scale(self, labels: Labels) -> tuple[float, float]:
        return float(labels.mean()), float(labels.std())

    def weights(self, labels: Labels) -> Floats:
        return np.ones(len(labels))

    def constant(self, labels: Labels, among: Labels | None = None) -> Floats:
        mean = labels.mean()
        return np.asarray(mean if among is None else (among.sum() + mean) / (len(among) + 1))

    def fit_linear(
        self, design: Design, labels: Labels, strengths: Sequence[float], config: Logistic
    ) -> Iterator[Solution]:
        """It is ridge regression with alpha = 1 / C, whose intercept is not penalized."""
        mean = float(labels.mean())
        for weights in ridge.solve_each(design, labels - mean, strengths, config):
            yield Solution(weights, mean, 1)

    def from_linear(self, values: Floats) -> Floats:
        return values

    def to_linear(self, outputs: Floats) -> Floats:
        return outputs

    def as_features(self, outputs: Floats) -> Floats:
        return outputs

    def as_outputs(self, labels: Labels) -> Floats:
        return labels

    def fit_estimator(self, estimator: Any, train: Floats, labels: Labels, rows: Floats) -> Floats:
        from sklearn.base import is_classifier

        if is_classifier(estimator):
            raise TypeError("it is a classifier, but the target is a number; give a regressor")
        return np.asarray(estimator.fit(train, labels).predict(rows), dtype=float).ravel()

    def selection_score(self, labels: Labels, outputs: Floats, *, by_rank: bool) -> Fraction:
        """Return minus the mean squared error.

        Ranks cannot choose a penalty: predictions that it shrinks to a constant keep their order.
        """
        return -Fraction(float(np.mean((outputs - labels) ** 2)))

    def decide(self, labels: Labels, outputs: Floats, origin: Origin) -> Columns:
        return {}

    def call(self, outputs: Floats, decision: Mapping[Any, Any]) -> Labels:
        return outputs

    def calibrate(self, labels: Labels, outputs: Floats) -> Columns:
        return {}
