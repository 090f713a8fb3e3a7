"""Fitted models as plain arrays, which score new genes with no library's object and no pickle."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from safetensors import safe_open
from safetensors.numpy import save_file
from scipy import sparse

from cgassets.core.files import replacing
from cgassets.targets.base import Floats, Target

LEAF = -1  # as a node's feature


class Linear(NamedTuple):
    """All that a fitted model needs, if it is linear in its features.

    With more than two classes, the intercept and each feature's weight have one value per class.
    """

    intercept: Floats
    names: Sequence[str] = ()
    weights: Floats = np.empty(0)
    fill: Floats = np.empty(0)  # for missing values
    spread: Floats | None = None  # each feature's standard deviation in training

    def outputs(self, rows: Floats, target: Target) -> Floats:
        """Return the output for each row of features, in which NaN is a gap."""
        filled = rows if sparse.issparse(rows) else np.where(np.isnan(rows), self.fill, rows)
        weights = self.weights.reshape(len(self.fill), *target.output_shape)
        return target.from_linear(filled @ weights + self.intercept)

    def as_table(self, target: Target) -> pd.DataFrame:
        """Return the columns of `final_weights` but for the model, the intercept last."""
        classes = target.classes if target.output_shape else [None]
        weights = np.append(self.weights, self.intercept)
        spread = np.append([] if self.spread is None else self.spread, np.nan)
        return pd.DataFrame(
            {
                "feature": np.repeat([*self.names, "intercept"], len(classes)),
                "weight": weights,
                "standardized_weight": weights * np.repeat(spread, len(classes)),
                "fill": np.repeat(np.append(self.fill, 1), len(classes)),
                "class": list(classes) * (len(self.fill) + 1),
            }
        )

    @classmethod
    def from_table(cls, rows: pd.DataFrame, target: Target) -> Self:
        """Return the model that one model's rows of `final_weights` describe."""
        weights = rows["weight"].to_numpy().reshape(-1, *target.output_shape)
        features = rows[:: len(rows) // len(weights)][:-1]
        return cls(
            weights[-1], list(features["feature"]), weights[:-1], features["fill"].to_numpy()
        )


class Kernel(NamedTuple):
    """A model that is linear in a gene's similarity to some training genes, the landmarks."""

    names: Sequence[str]
    mean: Floats
    scale: Floats
    landmarks: Floats  # centred and scaled
    weights: Floats
    intercept: Floats

    def outputs(self, rows: Floats, target: Target) -> Floats:
        """Return the output for each row of features."""
        alike = similarities((rows - self.mean) / self.scale, self.landmarks)
        return target.from_linear(alike @ self.weights + self.intercept)

    def as_table(self, target: Target) -> pd.DataFrame:
        """Return no rows of `final_weights`, since no feature has a weight of its own."""
        return pd.DataFrame()


def similarities(rows: Floats, landmarks: Floats) -> Floats:
    """Return exp(-distance²) from each row to each landmark."""
    exponents = rows @ (2 * landmarks.T)
    exponents -= np.einsum("ij,ij->i", rows, rows)[:, None]
    exponents -= np.einsum("ij,ij->i", landmarks, landmarks)
    return np.asarray(np.exp(exponents, out=exponents))


class Trees(NamedTuple):
    """Trees whose leaves add up to a linear value. Their nodes stand end to end."""

    names: Sequence[str]
    roots: NDArray[np.int64]  # by round, and with more than two classes by class
    feature: NDArray[np.int64]  # by node, as are the next four
    threshold: Floats  # the highest value that goes left
    children: NDArray[np.int64]  # left and right
    value: Floats  # of a leaf
    gain: Floats  # by how much a split lowered the loss
    intercept: Floats

    def outputs(self, rows: Floats, target: Target) -> Floats:
        """Return the output for each row of features."""
        total = np.zeros((len(rows), self.roots.shape[1]))
        for roots in self.roots:
            node = np.tile(roots, (len(rows), 1))
            while (moving := np.nonzero(self.feature[node] != LEAF))[0].size:
                split = node[moving]
                goes_right = rows[moving[0], self.feature[split]] > self.threshold[split]
                node[moving] = self.children[split, goes_right.astype(int)]
            total += self.value[node]
        return target.from_linear(total.reshape(len(rows), *target.output_shape) + self.intercept)

    def as_table(self, target: Target) -> pd.DataFrame:
        """Return the columns of `final_weights` but for the model: each used feature's gain."""
        splits = self.feature != LEAF
        gains = pd.Series(self.gain[splits]).groupby(self.feature[splits]).sum()
        names = [self.names[feature] for feature in gains.index]
        return pd.DataFrame({"feature": names, "importance": gains.to_numpy() / gains.sum()})


type Fitted = Linear | Kernel | Trees
STORED_AS_FILES: dict[str, type[Kernel | Trees]] = {"Kernel": Kernel, "Trees": Trees}


def save(model: Kernel | Trees, path: Path) -> None:
    """Write the model as a safetensors file, atomically."""
    arrays = {name: np.array(value, order="C") for name, value in model._asdict().items()}
    del arrays["names"]
    about = json.dumps([type(model).__name__, list(model.names)])
    with replacing(path) as scratch:
        save_file(arrays, scratch, metadata={"model": about})


def load(path: Path) -> Kernel | Trees:
    """Return the model that `save` wrote."""
    with safe_open(path, "numpy") as file:
        kind, names = json.loads(file.metadata()["model"])
        arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    return STORED_AS_FILES[kind](names, **arrays)
