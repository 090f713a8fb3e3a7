"""Three or more classes. A model's output is each class's probability."""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import softmax

from cgassets.config.fields import class_name
from cgassets.config.protocol import Logistic
from cgassets.inputs.number_cells import numbers_in
from cgassets.inputs.sheets import Row
from cgassets.targets import class_metrics, multinomial
from cgassets.targets.base import Columns, Floats, Labels, Metrics, Origin, Predictions, Solution
from cgassets.targets.by_class import as_map, as_map_column, from_map, from_map_column
from cgassets.targets.calibration import calibrate_classes, finite_logs
from cgassets.targets.categorical import Categorical, auroc
from cgassets.targets.sparse_design import Design, with_ones


class Classes(Categorical):
    """An encoded label is its class's place in `classes`. `Target` describes each method."""

    output_column = "probabilities"
    without_interval = ("fold_sd",)
    pooled_metrics = staticmethod(class_metrics.pooled_metrics)

    def __init__(self, classes: tuple[str, ...]) -> None:
        super().__init__(classes, len(classes))
        self.output_shape = (len(classes),)
        self._even = np.full(len(classes), self.chance)
        self.as_given = {
            "thresholds": as_map(self._even, classes),
            "calibration_slope": 1.0,
            "calibration_intercepts": dict.fromkeys(classes, 0.0),
        }

    def encode(self, labels: pd.Series) -> Labels:
        return np.asarray(pd.Index(self.classes).get_indexer(pd.Index(labels)))

    def store_outputs(self, outputs: Floats) -> Columns:
        return {"probabilities": as_map_column(outputs, self.classes)}

    def outputs_in(self, rows: pd.DataFrame) -> Floats:
        return from_map_column(rows["probabilities"], self.classes)

    def as_outputs(self, labels: Labels) -> Floats:
        return np.asarray(np.eye(len(self.classes))[labels])

    def fit_columns(self, labels: Labels) -> Columns:
        weights = as_map(self.class_weights(labels), self.classes)
        return {"genes": len(labels), "class_weights": weights}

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
        return finite_logs(outputs)

    def fit_estimator(self, estimator: Any, train: Floats, labels: Labels, rows: Floats) -> Floats:
        estimator.fit(train, labels)
        if hasattr(estimator, "predict_proba"):
            outputs = np.asarray(estimator.predict_proba(rows), dtype=float)
            return np.asarray(outputs / outputs.sum(axis=1, keepdims=True))  # it may be float32
        return self.from_linear(np.asarray(estimator.decision_function(rows), dtype=float))

    def selection_score(self, labels: Labels, outputs: Floats, *, by_rank: bool) -> Fraction:
        """Return the classes' mean AUROC, or the balanced accuracy of the likeliest class."""
        if not by_rank:
            return self.exact_score(labels, outputs.argmax(axis=1))
        areas = (auroc(labels == number, column) for number, column in enumerate(outputs.T))
        return sum(areas, Fraction()) / len(self.classes)

    def decide(self, labels: Labels, outputs: Floats, origin: Origin) -> Columns:
        """Return even thresholds, which suit class-weighted fits, or else the classes' shares.

        A copied label's outputs are not weighted, and an estimator's may or may not be.
        """
        shares = self.constant(labels)
        options = {"copied": [shares], "foreign": [self._even, shares]}.get(origin, [self._even])
        decisions = [{"thresholds": as_map(option, self.classes)} for option in options]
        return max(decisions, key=lambda one: self.exact_score(labels, self.call(outputs, one)))

    def call(self, outputs: Floats, decision: Mapping[Any, Any]) -> Labels:
        """Return the class with the highest probability for its threshold; of equals, the first."""
        return np.asarray((outputs / from_map(decision["thresholds"])).argmax(axis=1))

    def calibrate(self, labels: Labels, outputs: Floats) -> Columns:
        slope, intercepts = calibrate_classes(labels, outputs)
        by_class = as_map(intercepts, self.classes)
        return {"calibration_slope": slope, "calibration_intercepts": by_class}

    def read_given(self, rows: Sequence[Row]) -> Floats:
        """Return the probabilities in a column per class, or else each named class's 1."""
        if all(f"probability of {name}" in rows[0].cells for name in self.classes):
            return self._given_probabilities(rows)
        places = {name.lower(): place for place, name in enumerate(self.classes)}
        for row in rows:
            if class_name(row["value"]).lower() not in places:
                raise row.error(
                    f'the prediction is "{row["value"]}". Give every row one of the classes '
                    f"{', '.join(self.classes)}, or a column of probabilities for each of them."
                )
        return self.as_outputs(np.array([places[class_name(r["value"]).lower()] for r in rows]))

    def _given_probabilities(self, rows: Sequence[Row]) -> Floats:
        columns = [f"probability of {name}" for name in self.classes]
        advice = "give only each row's class"
        outputs = np.transpose([numbers_in(rows, c, f"the {c}", advice) for c in columns])
        for row, own in zip(rows, outputs, strict=True):
            if own.min() < 0 or abs(own.sum() - 1) > 0.01 * len(own):  # they may be rounded
                raise row.error(
                    f"the classes' probabilities sum to {own.sum():g}, or one is below 0."
                )
        return np.asarray(outputs / outputs.sum(axis=1, keepdims=True))

    def prediction_columns(self, outputs: Floats, learned: Mapping[Any, Any]) -> Columns:
        logits = learned["calibration_slope"] * finite_logs(outputs)
        calibrated = self.from_linear(logits + from_map(learned["calibration_intercepts"]))
        return self.store_outputs(outputs) | {
            "calibrated_probabilities": as_map_column(calibrated, self.classes),
            "predicted": np.array(self.classes)[self.call(outputs, learned)],
        }

    def score_columns(self, labels: Labels, outputs: Floats, decision: Columns) -> Columns:
        score = self.exact_score(labels, self.call(outputs, decision))
        return {"test_genes": len(labels), "balanced_accuracy": float(score)}

    def predictions(self, rows: pd.DataFrame) -> Predictions:
        labels, predicted = self.encode_for_influence(rows)
        outputs, calibrated = self.outputs_in(rows), self._calibrated_in(rows)
        return Predictions(labels, predicted, outputs, calibrated, rows["fold"].to_numpy())

    def _calibrated_in(self, rows: pd.DataFrame) -> Floats:
        return from_map_column(rows["calibrated_probabilities"], self.classes)

    def metrics(self, genes: Predictions, counts: Floats) -> Metrics:
        return class_metrics.all_metrics(genes, counts, self.classes)

    def pooled_columns(self, labels: Labels) -> Columns:
        return {}

    def reference_metrics(self, genes: Predictions) -> dict[str, float]:
        from cgassets.targets.sklearn_metrics import of_classes  # slow to import

        return of_classes(genes, self.classes)

    def confidence(self, rows: pd.DataFrame, *, calibrated: bool) -> tuple[Floats, Labels]:
        """The event is that the gene has its likeliest class."""
        outputs = self._calibrated_in(rows) if calibrated else self.outputs_in(rows)
        return outputs.max(axis=1), outputs.argmax(axis=1) == self.encode(rows["label"])

    def chance_of_call(self, rows: pd.DataFrame) -> Floats:
        return self._calibrated_in(rows)[np.arange(len(rows)), self.encode(rows["predicted"])]
