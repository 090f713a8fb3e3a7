"""Two classes, as in the paper. A model's output is the probability of the positive one."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from cgassets.config.fields import class_name
from cgassets.config.protocol import Logistic
from cgassets.inputs.sheets import Row
from cgassets.targets import newton, two_class_metrics
from cgassets.targets.base import Columns, Floats, Labels, Origin, Predictions, Solution
from cgassets.targets.calibration import Calibration, calibrate, finite_logit
from cgassets.targets.categorical import Categorical, auroc
from cgassets.targets.sparse_design import Design


class TwoClasses(Categorical):
    """An encoded label is True for the positive class. `Target` describes each method.

    Without `positive`, it can do only what treats the classes alike, as drawing folds does.
    """

    output_column = "probability"
    output_shape = ()
    without_interval = ("fold_sd", *two_class_metrics.CONFUSION)
    metrics = staticmethod(two_class_metrics.all_metrics)
    pooled_metrics = staticmethod(two_class_metrics.pooled_metrics)

    def __init__(self, positive: str | None = None, classes: tuple[str, ...] = ()) -> None:
        super().__init__(classes, 2)
        self.positive = positive
        self.as_given = {"threshold": 0.5} | Calibration(1.0, 0.0)._asdict()

    @property
    def negative(self) -> str:
        """Return the name of the other class."""
        (other,) = set(self.classes) - {self.positive}
        return other

    def encode(self, labels: pd.Series) -> Labels:
        if self.positive is None:
            raise LookupError("A step that encodes labels must declare `positive`")
        return np.asarray(labels == self.positive)

    def store_outputs(self, outputs: Floats) -> Columns:
        return {"probability": outputs}

    def outputs_in(self, rows: pd.DataFrame) -> Floats:
        return np.asarray(rows["probability"], dtype=float)

    def as_outputs(self, labels: Labels) -> Floats:
        return labels.astype(float)

    def fit_columns(self, labels: Labels) -> Columns:
        negative, positive = self.class_weights(labels)
        counts = {"positives": int(labels.sum()), "negatives": int((~labels).sum())}
        return counts | {"negative_weight": negative, "positive_weight": positive}

    def constant(self, labels: Labels, among: Labels | None = None) -> Floats:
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

    def as_features(self, outputs: Floats) -> Floats:
        return finite_logit(outputs)

    def fit_estimator(self, estimator: Any, train: Floats, labels: Labels, rows: Floats) -> Floats:
        estimator.fit(train, labels.astype(int))
        if hasattr(estimator, "predict_proba"):
            return np.asarray(estimator.predict_proba(rows)[:, 1], dtype=float)
        return np.asarray(expit(estimator.decision_function(rows)), dtype=float)

    def selection_score(self, labels: Labels, outputs: Floats, *, by_rank: bool) -> Fraction:
        """Return the AUROC, or the balanced accuracy at 0.5, which suits class-weighted fits."""
        return auroc(labels, outputs) if by_rank else self.exact_score(labels, outputs >= 0.5)

    def decide(self, labels: Labels, outputs: Floats, origin: Origin) -> Columns:
        rule = prevalence_if_any_hit if origin == "copied" else best_threshold
        return {"threshold": 0.5 if origin == "constant" else rule(labels, outputs)}

    def call(self, outputs: Floats, decision: Mapping[Any, Any]) -> Labels:
        return np.asarray(outputs >= decision["threshold"])

    def calibrate(self, labels: Labels, outputs: Floats) -> Columns:
        return calibrate(labels, outputs)._asdict()

    def read_given(self, rows: Sequence[Row]) -> Floats:
        """Return the probabilities of the positive class. A class's name counts as 0 or 1."""
        sure = {str(self.positive).lower(): 1.0, self.negative.lower(): 0.0}
        named = [sure.get(class_name(row["value"]).lower()) for row in rows]
        return np.array(list(map(self._given_probability, rows)) if None in named else named)

    def _given_probability(self, row: Row) -> float:
        with suppress(ValueError):
            if 0 <= (value := float(row["value"].replace(",", "."))) <= 1:
                return value
        raise row.error(
            f'the prediction is "{row["value"]}". Give every row either its class, '
            f'"{self.positive}" or "{self.negative}", or its probability of being the former.'
        )

    def prediction_columns(self, outputs: Floats, learned: Mapping[Any, Any]) -> Columns:
        is_positive = self.call(outputs, learned)
        calibration = Calibration(*(learned[column] for column in Calibration._fields))
        return {
            "probability": outputs,
            "calibrated_probability": calibration(outputs),
            "threshold": learned["threshold"],
            "predicted": np.where(is_positive, str(self.positive), self.negative),
        }

    def score_columns(self, labels: Labels, outputs: Floats, decision: Columns) -> Columns:
        return {
            "test_positives": int(labels.sum()),
            "test_negatives": int((~labels).sum()),
            "balanced_accuracy": float(self.exact_score(labels, self.call(outputs, decision))),
        }

    def predictions(self, rows: pd.DataFrame) -> Predictions:
        numbers = (rows[c].to_numpy() for c in ("probability", "calibrated_probability", "fold"))
        return Predictions(self.encode(rows["label"]), self.encode(rows["predicted"]), *numbers)

    def pooled_columns(self, labels: Labels) -> Columns:
        return {"positives": int(labels.sum())}

    def reference_metrics(self, genes: Predictions) -> dict[str, float]:
        # Importing scikit-learn takes longer than a fold or a prediction, which do not need it.
        from cgassets.targets.sklearn_metrics import of_two_classes

        return of_two_classes(genes)

    def confidence(self, rows: pd.DataFrame, *, calibrated: bool) -> tuple[Floats, Labels]:
        """The event is that the gene is positive."""
        column = "calibrated_probability" if calibrated else "probability"
        return rows[column].to_numpy(), self.encode(rows["label"])

    def chance_of_call(self, rows: pd.DataFrame) -> Floats:
        calibrated = rows["calibrated_probability"].to_numpy(float)
        return np.asarray(np.where(self.encode(rows["predicted"]), calibrated, 1 - calibrated))


def best_threshold(positive: Labels, probability: Floats) -> float:
    """Return the threshold with the highest balanced accuracy.

    Ties go to the value closest to 0.5, and then to the smaller.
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
