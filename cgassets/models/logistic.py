"""The target's L2-penalized linear model, logistic or ridge, on standardized features."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from scipy.linalg import solve_triangular
from threadpoolctl import ThreadpoolController

from cgassets.config.protocol import Logistic
from cgassets.models.features import Features, fill_gaps
from cgassets.models.learner import Fit, Learner, Linear, Request, candidate_name
from cgassets.targets.base import Floats, Solution

_thread_pools = cache(ThreadpoolController)


class LogisticLearner(Learner):
    """The candidates are each C with each set of features, which all list the same genes.

    `remember` suits fits that meet the same genes again under other labels.
    """

    def __init__(
        self, features: Sequence[Features], config: Logistic, *, remember: bool = False
    ) -> None:
        self._rows = {gene: row for row, gene in enumerate(features[0].genes)}
        self._features, self._config = features, config
        self._choices = {
            candidate_name({"C": c} if one.layer is None else {"layer": one.layer, "C": c}): (
                index,
                c,
            )
            for c in sorted(config.c)
            for index, one in enumerate(features)
        }
        self.candidates = list(self._choices)
        self._remember = remember
        self._designs: dict[tuple[int, ...], _Design] = {}

    def fit(self, request: Request) -> list[Fit]:
        """Return one fit per requested candidate. Each C starts from the previous one's weights."""
        wanted = [(name, *self._choices[name]) for name in request.candidates]
        target, fits = request.target, []
        # More threads would reorder sums, and the result would depend on where it ran.
        with _thread_pools().limit(limits=1, user_api="blas"):
            for index in dict.fromkeys(index for _, index, _ in wanted):
                design = self._design(index, request)
                strengths = {name: c for name, own, c in wanted if own == index}
                solutions = target.fit_linear(
                    design.basis, request.labels, list(strengths.values()), self._config
                )
                for name, solution in zip(strengths, solutions, strict=True):
                    values, linear = design.apply(solution)
                    outputs = {name: target.from_linear(values)}
                    fits.append(Fit(outputs, {"iterations": solution.steps}, linear))
        return fits

    def _design(self, index: int, request: Request) -> _Design:
        """Return one set of features prepared for this request, remembered if that was asked."""
        rows = [self._rows[gene] for gene in (*request.train, *request.score)]
        key = (index, len(request.train), *rows)
        design = self._designs.get(key) or _Design(self._features[index], rows, len(request.train))
        if self._remember:
            self._designs[key] = design
        return design


class _Design:
    """Features filled and standardized by the first `training` of the rows alone.

    `basis` has the training rows with the intercept's 1, in at most `training` dimensions: the
    optimum lies in their span, and the objective does not change under rotation. The Cholesky
    factor of their inner products gives their coordinates in that span.
    """

    def __init__(self, features: Features, rows: list[int], training: int) -> None:
        matrix, self._names = features.matrix[rows], features.names
        self._fill = fill_gaps(matrix, training) if features.has_gaps else None
        self._train, self._scored = matrix[:training], matrix[training:]
        self._mean = self._train.mean(axis=0)
        matrix -= self._mean
        deviation = np.sqrt(np.einsum("ij,ij->j", self._train, self._train) / training)
        constant = deviation <= training * np.abs(self._mean) * np.finfo(float).eps
        self._scale = np.where(constant, 1, deviation)  # as StandardScaler would
        matrix /= self._scale
        self._rotated = matrix.shape[1] >= training
        if self._rotated:
            products = self._train @ self._train.T + 1
            products[np.diag_indices(training)] *= 1 + 1e-10  # identical genes make it singular
            self.basis = np.asarray(np.linalg.cholesky(products), dtype=np.float64)
        else:
            self.basis = np.c_[self._train, np.ones(training)]

    def apply(self, solution: Solution) -> tuple[Floats, Linear]:
        """Return the scored rows' linear values, and the model in the features' own units."""
        in_basis = solution.weights
        weights, intercept = in_basis[:-1], in_basis[-1]
        if self._rotated:
            per_gene = solve_triangular(self.basis.T, in_basis, check_finite=False)
            weights, intercept = (per_gene.T @ self._train).T, per_gene.sum(axis=0)
        intercept = intercept + solution.offset
        unscaled, fill = (
            (weights.T / self._scale).T,
            self._mean if self._fill is None else self._fill,
        )
        linear = Linear(intercept - self._mean @ unscaled, self._names, unscaled, fill, self._scale)
        return self._scored @ weights + intercept, linear
