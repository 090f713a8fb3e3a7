"""L2 logistic regression on standardized features, with liblinear's objective.

As in liblinear, the intercept is a weight on a constant 1 and is penalized like the others. The
trust-region Newton method and the stopping rule are liblinear's too; dense matrix products and
solving in the span of the training genes are what make this faster.
"""

from collections.abc import Callable
from functools import cache

import numpy as np
from scipy.linalg import solve_triangular
from scipy.optimize import minimize
from scipy.special import expit
from threadpoolctl import ThreadpoolController

from cgassets.errors import InputError
from cgassets.models.decision import Floats, Labels
from cgassets.models.features import Features
from cgassets.models.learner import Fit, Learner, Request
from cgassets.study.protocol import Logistic

_thread_pools = cache(ThreadpoolController)


class LogisticLearner(Learner):
    def __init__(self, features: Features, settings: Logistic) -> None:
        self._rows = {gene: row for row, gene in enumerate(features.genes)}
        self._matrix, self._settings = features.matrix, settings
        self._strengths = {f"C={c!r}".removesuffix(".0"): c for c in sorted(settings.c)}
        self.candidates = list(self._strengths)

    def fit(self, request: Request) -> list[Fit]:
        # More threads would reorder sums, and the result would depend on where it ran.
        with _thread_pools().limit(limits=1, user_api="blas"):
            return self._fit(request)

    def _fit(self, request: Request) -> list[Fit]:
        rows = [self._rows[gene] for gene in (*request.train, *request.score)]
        design = _standardize(self._matrix[rows], len(request.train))
        train, log_odds = _smaller_basis(design, len(request.train))
        fits, weights = [], np.zeros(train.shape[1])
        for candidate in request.candidates:
            costs = self._strengths[candidate] * request.gene_weights
            weights, iterations = _solve(train, request.positive, costs, weights, self._settings)
            fits.append(Fit({candidate: expit(log_odds(weights))}, {"iterations": iterations}))
        return fits


def _standardize(rows: Floats, training: int) -> Floats:
    """In place, by the first `training` rows alone, as StandardScaler would."""
    mean = rows[:training].mean(axis=0)
    rows -= mean
    deviation = np.sqrt(np.einsum("ij,ij->j", rows[:training], rows[:training]) / training)
    constant = deviation <= training * np.abs(mean) * np.finfo(float).eps
    rows /= np.where(constant, 1, deviation)
    return rows


def _smaller_basis(design: Floats, training: int) -> tuple[Floats, Callable[[Floats], Floats]]:
    """The training rows with the intercept's 1, in at most `training` dimensions, and a function
    from weights in those dimensions to the other rows' log odds.

    The optimum lies in the span of the training rows, and the objective does not change under
    rotation. The Cholesky factor of their inner products gives their coordinates in that span.
    """
    train, scored = design[:training], design[training:]
    if design.shape[1] < training:
        return np.c_[train, np.ones(training)], lambda weights: scored @ weights[:-1] + weights[-1]
    products = train @ train.T + 1
    products[np.diag_indices(training)] *= 1 + 1e-10  # identical genes would make it singular
    factor = np.asarray(np.linalg.cholesky(products), dtype=np.float64)

    def log_odds(weights: Floats) -> Floats:
        per_gene = solve_triangular(factor.T, weights, check_finite=False)
        return np.asarray(scored @ (per_gene @ train) + per_gene.sum())

    return factor, log_odds


def _solve(
    design: Floats, positive: Labels, costs: Floats, start: Floats, settings: Logistic
) -> tuple[Floats, int]:
    """Minimize |w|²/2 + Σ cost · log(1 + exp(-sign · x·w))."""
    signs = np.where(positive, 1.0, -1.0)
    # Curvature only steers the search, so float32 will do, and halves the memory traffic.
    coarse = design.astype(np.float32)
    curvatures: dict[bytes, Floats] = {}

    def objective(weights: Floats) -> tuple[float, Floats]:
        margins = signs * (design @ weights)
        wrong = expit(-margins)
        curvatures[weights.tobytes()] = costs * wrong * (1 - wrong)
        loss = weights @ weights / 2 + costs @ np.logaddexp(0, -margins)
        return float(loss), weights - (costs * signs * wrong) @ design

    def hessian_times(weights: Floats, direction: Floats) -> Floats:
        along = curvatures[weights.tobytes()] * (coarse @ direction.astype(np.float32))
        return direction + along.astype(np.float32) @ coarse

    at_zero = np.linalg.norm(objective(np.zeros_like(start))[1])
    goal = settings.tolerance * min(positive.mean(), 1 - positive.mean()) * at_zero
    options = {"gtol": max(goal, 1e-12), "maxiter": settings.max_iterations}
    result = minimize(
        objective, start, jac=True, hessp=hessian_times, method="trust-ncg", options=options
    )
    # Status 2: no step can lower the objective in floating point, where liblinear stops as well.
    if result.status not in (0, 2):
        raise InputError(
            f"A logistic fit did not converge in {result.nit} iterations. Raise max_iterations "
            "under [logistic], or lower c."
        )
    return result.x, result.nit
