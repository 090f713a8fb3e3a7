"""A number, such as a solubility. A model's output is its prediction, with nothing to decide."""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cgassets.config.protocol import Logistic
from cgassets.inputs.number_cells import numbers_in
from cgassets.inputs.sheets import Row
from cgassets.targets import number_metrics, ridge
from cgassets.targets.base import Columns, Floats, Labels, Origin, Predictions, Solution, Target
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
    output_column = "predicted_value"
    pooled = ("spearman", "r2")
    without_interval = ("fold_sd",)
    metrics = staticmethod(number_metrics.all_metrics)
    pooled_metrics = staticmethod(number_metrics.pooled_metrics)
    fold_scores = staticmethod(number_metrics.fold_scores)
    influence = staticmethod(number_metrics.fold_scores_and_influence)

    def __init__(self) -> None:
        self.as_given = {}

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

    def store_outputs(self, outputs: Floats) -> Columns:
        return {"predicted_value": outputs}

    def outputs_in(self, rows: pd.DataFrame) -> Floats:
        return np.asarray(rows["predicted_value"], dtype=float)

    def scale(self, labels: Labels) -> tuple[float, float]:
        return float(labels.mean()), float(labels.std())

    def weights(self, labels: Labels) -> Floats:
        return np.ones(len(labels))

    def fit_columns(self, labels: Labels) -> Columns:
        return {"genes": len(labels), "mean_value": float(labels.mean())}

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

    def label_columns(self, labels: Labels) -> Columns:
        return {"value": labels}

    def read_given(self, rows: Sequence[Row]) -> Floats:
        return np.array(numbers_in(rows, "value", "the prediction", "name another `column`"))

    def prediction_columns(self, outputs: Floats, learned: Mapping[Any, Any]) -> Columns:
        return self.store_outputs(outputs)

    def score_columns(self, labels: Labels, outputs: Floats, decision: Columns) -> Columns:
        return {"test_genes": len(labels), "spearman": _spearman(labels, outputs)}

    def predictions(self, rows: pd.DataFrame) -> Predictions:
        values, outputs = self.encode_for_influence(rows)
        return Predictions(values, outputs, outputs, outputs, rows["fold"].to_numpy())

    def pooled_columns(self, labels: Labels) -> Columns:
        return {}

    def reference_metrics(self, genes: Predictions) -> dict[str, float]:
        from cgassets.targets.sklearn_metrics import of_numbers  # slow to import

        return of_numbers(genes)

    def encode_for_influence(self, rows: pd.DataFrame) -> tuple[Labels, Labels]:
        return self.encode(rows["label"]), self.outputs_in(rows)

    def show(self, rows: pd.DataFrame, known: pd.Series) -> tuple[dict[str, list[str]], str]:
        values = self.encode(known)
        return {"predicted": [f"{value:.4g}" for value in self.outputs_in(rows)]}, (
            f"The training genes run from {values.min():.4g} to {values.max():.4g}, with a mean "
            f"of {values.mean():.4g}."
        )


def _spearman(values: Labels, predicted: Floats) -> float:
    return float(number_metrics.spearman(values, predicted, np.ones((len(values), 1)))[0])
