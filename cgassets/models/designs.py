"""One fit's features, as the target's linear solver takes them, and the way back to a model.

Each class here has a `basis` for the solver, and `apply`, which turns a solution into the scored
rows' linear values and a model of the original features. Only the training rows shape either.
"""

from typing import Protocol

import numpy as np
from scipy import sparse
from scipy.linalg import solve_triangular

from cgassets.models.effects import Effects
from cgassets.models.features import Features, fill_gaps
from cgassets.models.fitted import Fitted, Kernel, Linear, similarities
from cgassets.targets.base import Floats, Solution
from cgassets.targets.sparse_design import Design, SparseDesign, with_ones

MAX_LANDMARKS = 1000
BLOCK_DAMPING = 0.4  # a block of n columns counts as n ** (1 - 2 x this) single ones
JITTER = 1e-6  # identical genes would make the landmarks' similarities singular


class FitDesign(Protocol):
    """The first `training` of some `rows` of the features, and the others, which are scored."""

    basis: Design

    def __init__(self, features: Features, rows: list[int], training: int) -> None: ...

    def apply(self, solution: Solution) -> tuple[Floats, Fitted]:
        """Return the scored rows' linear values, and the model."""


def prepare(head: str, features: Features, rows: list[int], training: int) -> FitDesign:
    """Return the design for the head "linear", "kernel" or "effects"."""
    if head == "effects":
        return Effects(features, rows, training)
    if head == "kernel":
        return Similarities(features, rows, training)
    linear = SparseStandardized if sparse.issparse(features.matrix) else Standardized
    return linear(features, rows, training)


class Standardized:
    """Features that are filled and standardized.

    `basis` has the training rows with the intercept's 1, in at most `training` dimensions: the
    optimum lies in their span, and the objective does not change under rotation. The Cholesky
    factor of their inner products gives their coordinates in that span.
    """

    def __init__(self, features: Features, rows: list[int], training: int) -> None:
        matrix, self._names = np.asarray(features.matrix[rows], dtype=float), features.names
        self._fill = fill_gaps(matrix, training) if features.has_gaps else None
        self._train, self._scored = matrix[:training], matrix[training:]
        self._mean = self._train.mean(axis=0)
        matrix -= self._mean
        variance = np.einsum("ij,ij->j", self._train, self._train) / training
        self._scale = _scale(variance, self._mean, training)
        matrix /= self._scale
        self._factor = None
        if matrix.shape[1] >= training:
            products = self._train @ self._train.T + 1
            products[np.diag_indices(training)] *= 1 + 1e-10  # identical genes make it singular
            self._factor = np.linalg.cholesky(products)
        self.basis: Design = with_ones(self._train) if self._factor is None else self._factor

    def apply(self, solution: Solution) -> tuple[Floats, Fitted]:
        """Return the scored rows' linear values, and the model in the features' own units."""
        weights, intercept = solution.weights[:-1], solution.weights[-1]
        if self._factor is not None:
            per_gene = solve_triangular(self._factor.T, solution.weights, check_finite=False)
            weights, intercept = (per_gene.T @ self._train).T, per_gene.sum(axis=0)
        intercept = intercept + solution.offset
        unscaled = (weights.T / self._scale).T
        fill = self._mean if self._fill is None else self._fill
        linear = Linear(intercept - self._mean @ unscaled, self._names, unscaled, fill, self._scale)
        return self._scored @ weights + intercept, linear


class SparseStandardized:
    """The same model of features that are mostly zeros, and have no gaps."""

    def __init__(self, features: Features, rows: list[int], training: int) -> None:
        train: sparse.csr_array = features.matrix[rows[:training]]
        self._scored, self._names = features.matrix[rows[training:]], features.names
        column, width = train.indices, train.shape[1]
        self._mean = np.bincount(column, train.data, width) / training
        zeros = training - np.bincount(column, minlength=width)
        squares = np.bincount(column, (train.data - self._mean[column]) ** 2, width)
        self._scale = _scale((squares + zeros * self._mean**2) / training, self._mean, training)
        train.data /= self._scale[column]
        self.basis: Design = SparseDesign(train, self._mean / self._scale).with_ones()

    def apply(self, solution: Solution) -> tuple[Floats, Fitted]:
        """Return the scored rows' linear values, and the model in the features' own units."""
        weights = (solution.weights[:-1].T / self._scale).T
        intercept = solution.weights[-1] + solution.offset - self._mean @ weights
        linear = Linear(intercept, self._names, weights, self._mean, self._scale)
        return self._scored @ weights + intercept, linear


class Similarities:
    """A Gaussian kernel, as each row's similarity to some training rows: the landmarks.

    In `basis`, a linear model's penalty is that of the kernel model (Nyström's method). It is
    exact while every training row is a landmark.
    """

    def __init__(self, features: Features, rows: list[int], training: int) -> None:
        matrix, self._names = np.asarray(features.matrix[rows], dtype=float), features.names
        self._mean = matrix[:training].mean(axis=0)
        self._scale = _kernel_scale(matrix[:training], features)
        matrix -= self._mean
        matrix /= self._scale
        chosen = np.random.default_rng(0).permutation(training)[:MAX_LANDMARKS]
        self._landmarks = matrix[chosen]
        train, self._scored = np.split(similarities(matrix, self._landmarks), [training])
        self._factor = np.linalg.cholesky(train[chosen] + JITTER * np.eye(len(chosen)))
        self._usual = train.mean(axis=0)
        train -= self._usual
        whitened = solve_triangular(self._factor, train.T, lower=True, check_finite=False)
        self.basis: Design = with_ones(whitened.T)

    def apply(self, solution: Solution) -> tuple[Floats, Fitted]:
        """Return the scored rows' linear values, and the model as a weight for each landmark."""
        weights = solve_triangular(self._factor.T, solution.weights[:-1], check_finite=False)
        intercept = solution.weights[-1] + solution.offset - self._usual @ weights
        kernel = Kernel(self._names, self._mean, self._scale, self._landmarks, weights, intercept)
        return self._scored @ weights + intercept, kernel


def _scale(variance: Floats, mean: Floats, rows: int) -> Floats:
    """Return each column's standard deviation, or 1 if it is constant, as StandardScaler does."""
    deviation = np.sqrt(variance)
    return np.where(deviation <= rows * np.abs(mean) * np.finfo(float).eps, 1, deviation)


def _kernel_scale(train: Floats, features: Features) -> Floats:
    """Return divisors that weigh the blocks, and leave rows a mean squared distance of 2.

    A block is scaled as a whole, so that a rare word does not count as much as a common one.
    """
    block = np.arange(train.shape[1]) if features.blocks is None else features.blocks
    varies = np.ptp(train, axis=0) > 0
    variance = train.var(axis=0) * varies
    columns = np.maximum(np.bincount(block, varies), 1)
    of_block = np.sqrt(np.bincount(block, variance) / columns) * columns**BLOCK_DAMPING
    scale = np.where(varies, of_block[block], np.inf)
    return np.asarray(scale * (np.sqrt((variance / scale**2).sum()) or 1))
