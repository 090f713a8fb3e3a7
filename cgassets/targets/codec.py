"""The columns in which the tables keep each target's arrays. `Codec` describes each method.

Two classes have plain columns, as in the paper. More classes have a map by class in their place.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from cgassets.targets.base import Codec, Columns, Floats, Labels, Predictions, Target
from cgassets.targets.by_class import as_map, as_map_column, from_map, from_map_column
from cgassets.targets.calibration import Calibration
from cgassets.targets.class_scores import class_weights, exact_score
from cgassets.targets.number_metrics import spearman


class ClassCodec(Codec):
    """`names` are those of the classes, in the order of their encoded labels."""

    output_column = "probabilities"
    calibrated_column = "calibrated_probabilities"

    def __init__(self, target: Target, names: Sequence[str]) -> None:
        self._target, self._names = target, names
        even = self.store_thresholds(np.full(len(names), 1 / len(names)))
        self.as_given = even | self.store_calibration(Calibration(1.0, np.zeros(len(names))))

    def store_outputs(self, outputs: Floats) -> Columns:
        return {self.output_column: self._as_column(outputs)}

    def outputs_in(self, rows: pd.DataFrame) -> Floats:
        return self._from_column(rows[self.output_column])

    def calibrated_in(self, rows: pd.DataFrame) -> Floats:
        return self._from_column(rows[self.calibrated_column])

    def label_columns(self, labels: Labels) -> Columns:
        return {}

    def prediction_columns(self, outputs: Floats, learned: Mapping[Any, Any]) -> Columns:
        called = self._target.call(outputs, learned).astype(int)
        return self.store_outputs(outputs) | {
            self.calibrated_column: self._as_column(self._calibration_in(learned)(outputs)),
            "predicted": np.array(self._names)[called],
        }

    def score_columns(self, labels: Labels, outputs: Floats, decision: Columns) -> Columns:
        score = exact_score(labels, self._target.call(outputs, decision), len(self._names))
        sizes = {f"test_{name}": size for name, size in self._sizes(labels).items()}
        return sizes | {"balanced_accuracy": float(score)}

    def predictions(self, rows: pd.DataFrame) -> Predictions:
        labels, predicted = (self._target.encode(rows[c]) for c in ("label", "predicted"))
        outputs, calibrated = self.outputs_in(rows), self.calibrated_in(rows)
        return Predictions(labels, predicted, outputs, calibrated, rows["fold"].to_numpy())

    def encode_for_influence(self, rows: pd.DataFrame) -> tuple[Labels, Labels]:
        classes = pd.Index(self._target.classes or np.sort(rows["label"].unique()))
        labels, predicted = (classes.get_indexer(pd.Index(rows[c])) for c in ("label", "predicted"))
        return labels, predicted

    # Two classes store the rest in other columns.

    def fit_columns(self, labels: Labels) -> Columns:
        weights = class_weights(labels, len(self._names))
        return self._sizes(labels) | {"class_weights": as_map(weights, self._names)}

    def pooled_columns(self, labels: Labels) -> Columns:
        return {}

    def store_thresholds(self, thresholds: Floats) -> Columns:
        """Return the decision that has these thresholds, by class."""
        return {"thresholds": as_map(thresholds, self._names)}

    def store_calibration(self, calibration: Calibration) -> Columns:
        """Return the columns of a calibration."""
        by_class = as_map(calibration.intercepts, self._names)
        return {"calibration_slope": calibration.slope, "calibration_intercepts": by_class}

    def _calibration_in(self, row: Mapping[Any, Any]) -> Calibration:
        return Calibration(row["calibration_slope"], from_map(row["calibration_intercepts"]))

    def _sizes(self, labels: Labels) -> Columns:
        return {"genes": len(labels)}

    def _as_column(self, outputs: Floats) -> Any:
        return as_map_column(outputs, self._names)

    def _from_column(self, column: pd.Series) -> Floats:
        return from_map_column(column, self._names)


class TwoClassCodec(ClassCodec):
    """It stores the positive class's numbers, from which the other's follow."""

    output_column = "probability"
    calibrated_column = "calibrated_probability"

    def prediction_columns(self, outputs: Floats, learned: Mapping[Any, Any]) -> Columns:
        columns = super().prediction_columns(outputs, learned)
        predicted = columns.pop("predicted")
        return columns | {"threshold": learned["threshold"], "predicted": predicted}

    def fit_columns(self, labels: Labels) -> Columns:
        negative, positive = class_weights(labels, 2)
        return self._sizes(labels) | {"negative_weight": negative, "positive_weight": positive}

    def pooled_columns(self, labels: Labels) -> Columns:
        return {"positives": int(labels.sum())}

    def store_thresholds(self, thresholds: Floats) -> Columns:
        return {"threshold": float(thresholds[1])}

    def store_calibration(self, calibration: Calibration) -> Columns:
        slope, (intercept, *_) = calibration
        return {"calibration_slope": slope, "calibration_intercept": float(intercept)}

    def _calibration_in(self, row: Mapping[Any, Any]) -> Calibration:
        return Calibration(row["calibration_slope"], np.array([row["calibration_intercept"]]))

    def _sizes(self, labels: Labels) -> Columns:
        return {"positives": int(labels.sum()), "negatives": int((~labels).sum())}

    def _as_column(self, outputs: Floats) -> Any:
        return outputs

    def _from_column(self, column: pd.Series) -> Floats:
        return np.asarray(column, dtype=float)


class NumberCodec(Codec):
    output_column = calibrated_column = "predicted_value"

    def __init__(self) -> None:
        self.as_given = {}

    def store_outputs(self, outputs: Floats) -> Columns:
        return {self.output_column: outputs}

    def outputs_in(self, rows: pd.DataFrame) -> Floats:
        return np.asarray(rows[self.output_column], dtype=float)

    def calibrated_in(self, rows: pd.DataFrame) -> Floats:
        return self.outputs_in(rows)

    def fit_columns(self, labels: Labels) -> Columns:
        return {"genes": len(labels), "mean_value": float(labels.mean())}

    def label_columns(self, labels: Labels) -> Columns:
        return {"value": labels}

    def prediction_columns(self, outputs: Floats, learned: Mapping[Any, Any]) -> Columns:
        return self.store_outputs(outputs)

    def score_columns(self, labels: Labels, outputs: Floats, decision: Columns) -> Columns:
        (score,) = spearman(labels, outputs, np.ones((len(labels), 1)))
        return {"test_genes": len(labels), "spearman": float(score)}

    def pooled_columns(self, labels: Labels) -> Columns:
        return {}

    def predictions(self, rows: pd.DataFrame) -> Predictions:
        values, outputs = self.encode_for_influence(rows)
        return Predictions(values, outputs, outputs, outputs, rows["fold"].to_numpy())

    def encode_for_influence(self, rows: pd.DataFrame) -> tuple[Labels, Labels]:
        return np.asarray(rows["label"].to_numpy(), dtype=float), self.outputs_in(rows)
