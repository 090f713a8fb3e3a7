"""Classes, which all count alike. A model's output is each class's probability."""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import softmax

from cgassets.config.protocol import Logistic
from cgassets.targets import multinomial
from cgassets.targets.base import (
    Columns,
    Floats,
    Labels,
    Origin,
    Solution,
    Target,
)
from cgassets.targets.by_class import from_map
from cgassets.targets.calibration import calibrate, finite_logits
from cgassets.targets.class_metrics import ClassScorer
from cgassets.targets.class_scores import auroc, class_weights, each_against_the_rest, exact_score
from cgassets.targets.codec import ClassCodec
from cgassets.targets.sparse_design import Design, with_ones
from cgassets.targets.wording import CLASSES


class Classes(Target):
    """Each class is a stratum. An encoded label is its class's place in `classes`.

    `Target` describes each method.
    """

    wording = CLASSES
    widest_difference = 1.0
    output_shape: tuple[int, ...]
    codec: ClassCodec

    def __init__(self, classes: tuple[str, ...]) -> None:
        self.classes, self.output_shape = classes, (len(classes),)
        self.stratum_count = self.head_size = len(classes)
        self.chance = 1 / len(classes)
        self.codec, self.scorer = ClassCodec(self, classes), ClassScorer(classes)

    def encode(self, labels: pd.Series) -> Labels:
        return np.asarray(pd.Index(self.classes).get_indexer(pd.Index(labels)))

    def strata(self, labels: Labels) -> Labels:
        return labels

    def name_strata(self, labels: pd.Series) -> pd.Series:
        return labels

    def bins(self, labels: pd.Series, folds: int) -> NDArray[np.str_]:
        return np.asarray(labels.to_numpy(), dtype=str)

    def as_outputs(self, labels: Labels) -> Floats:
        return self._from_probabilities(np.eye(self.stratum_count)[labels.astype(int)])

    def scale(self, labels: Labels) -> tuple[float, float]:
        return 0.0, 1.0

    def weights(self, labels: Labels) -> Floats:
        return np.asarray(class_weights(labels, self.stratum_count)[labels.astype(int)])

    def constant(self, labels: Labels, among: Labels | None = None) -> Floats:
        shares = np.bincount(labels, minlength=len(self.classes)) / len(labels)
        if among is not None:
            shares = (np.bincount(among, minlength=len(self.classes)) + shares) / (len(among) + 1)
        return shares

    def fit_linear(
        self, design: Design, labels: Labels, strengths: Sequence[float], config: Logistic
    ) -> Iterator[Solution]:
        """As in scikit-learn's multinomial model, the intercepts are not penalized."""
        design = with_ones(design)
        costs = (c * self.weights(labels) for c in strengths)
        for weights, steps in multinomial.solve_each(
            design, labels, len(self.classes), costs, config
        ):
            yield Solution(weights[:, :-1].T, weights[:, -1], steps)

    def from_linear(self, values: Floats) -> Floats:
        return np.asarray(softmax(values, axis=-1))

    def to_linear(self, outputs: Floats) -> Floats:
        return np.log(outputs)

    def as_features(self, outputs: Floats) -> Floats:
        return finite_logits(outputs)

    def fit_estimator(self, estimator: Any, train: Floats, labels: Labels, rows: Floats) -> Floats:
        estimator.fit(train, labels.astype(int))
        if hasattr(estimator, "predict_proba"):
            return self._from_probabilities(np.asarray(estimator.predict_proba(rows), dtype=float))
        return self.from_linear(np.asarray(estimator.decision_function(rows), dtype=float))

    def selection_score(self, labels: Labels, outputs: Floats, *, by_rank: bool) -> Fraction:
        """Return the classes' mean AUROC, or the balanced accuracy of the likeliest class."""
        if not by_rank:
            return exact_score(labels, self._likeliest(outputs), self.stratum_count)
        areas = [auroc(*one) for one in each_against_the_rest(labels, outputs)]
        return sum(areas, Fraction()) / len(areas)

    def decide(self, labels: Labels, outputs: Floats, origin: Origin) -> Columns:
        """Return even thresholds, which suit class-weighted fits, or else the classes' shares.

        A copied label's outputs are not weighted, and an estimator's may or may not be.
        """
        shares, even = self.constant(labels), np.full(self.stratum_count, self.chance)
        options = {"copied": [shares], "foreign": [even, shares]}.get(origin, [even])
        return max(
            map(self.codec.store_thresholds, options),
            key=lambda one: exact_score(labels, self.call(outputs, one), self.stratum_count),
        )

    def call(self, outputs: Floats, decision: Mapping[Any, Any]) -> Labels:
        """Return the class with the highest probability for its threshold; of equals, the first."""
        return np.asarray((outputs / from_map(decision["thresholds"])).argmax(axis=1))

    def calibrate(self, labels: Labels, outputs: Floats) -> Columns:
        return self.codec.store_calibration(calibrate(labels, outputs))

    def _from_probabilities(self, probabilities: Floats) -> Floats:
        """Return the outputs for [gene, class] probabilities, which may have been float32."""
        return np.asarray(probabilities / probabilities.sum(axis=1, keepdims=True))

    def _likeliest(self, outputs: Floats) -> Labels:
        """Return each gene's likeliest class."""
        return np.asarray(outputs.argmax(axis=1))
