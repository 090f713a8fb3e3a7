"""scikit-learn's multinomial objective, minimized by Newton's method with conjugate gradients."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np
from scipy.linalg import blas, cho_factor, lapack
from scipy.sparse.linalg import LinearOperator, cg

from cgassets.config.protocol import Logistic
from cgassets.targets.base import Floats, Labels
from cgassets.targets.line_search import line_search
from cgassets.targets.newton import not_converged
from cgassets.targets.sparse_design import Design, SparseDesign

STEPS_PER_PRECONDITIONER = 6  # making one costs as much as a step


def solve_each(
    design: Design, labels: Labels, classes: int, all_costs: Iterable[Floats], config: Logistic
) -> Iterator[tuple[Floats, int]]:
    """Yield what `_solve` gives for each set of costs, starting from the last one's weights."""
    # Curvature only steers the search, so float32 will do, and halves the memory traffic.
    coarse = design.astype(np.float32)
    weights = np.zeros((classes, design.shape[1]))
    for costs in all_costs:
        weights, steps = _solve(design, coarse, labels, costs, weights, config)
        yield weights, steps


def _solve(
    design: Design,
    coarse: Design,
    labels: Labels,
    costs: Floats,
    start: Floats,
    config: Logistic,
) -> tuple[Floats, int]:
    """Return the [class, column] W that minimizes |W|²/2 + Σ cost · cross-entropy, and its steps.

    The design's last column is the constant 1, whose weights are not penalized.
    """
    genes, penalized = np.arange(len(labels)), np.arange(design.shape[1]) < design.shape[1] - 1
    members = np.eye(len(start))[:, labels]  # like all that follows, [class, gene]

    def objective(weights: Floats, logits: Floats) -> tuple[float, Floats]:
        """Return the loss, and the probabilities."""
        shifted = logits - logits.max(axis=0)
        totals = (powers := np.exp(shifted)).sum(axis=0)
        entropy = costs @ (np.log(totals) - shifted[labels, genes])
        return float((weights**2 @ penalized).sum() / 2 + entropy), powers / totals

    weights, logits = start, (design @ start.T).T
    loss, probabilities = objective(weights, logits)
    for iteration in range(config.max_iterations + 1):
        gradient = weights * penalized + (costs * (probabilities - members)) @ design
        if np.abs(gradient).max() <= config.tolerance * costs.sum():  # scikit-learn's rule
            return weights, iteration
        if iteration % STEPS_PER_PRECONDITIONER == 0:
            precondition = _preconditioner(coarse, costs, probabilities)
        step = _newton_step(coarse, costs, probabilities, gradient, precondition)
        shift, slope = (design @ step.T).T, float(np.vdot(gradient, step))
        if not (found := line_search(objective, (weights, logits), (step, shift), loss, slope)):
            return weights, iteration
        (weights, logits), loss, probabilities = found
    raise not_converged(config)


def _preconditioner(
    design: Design, costs: Floats, probabilities: Floats
) -> Callable[[Floats], Floats]:
    """Return a solver for the Hessian as it would be if all classes had their mean curvature.

    Features such as an encoder's are so correlated that plain gradients converge slowly. Sparse
    ones are not, and their Hessian would be far larger than they are.
    """
    if isinstance(design, SparseDesign):
        return lambda flat: flat
    bend = costs * (probabilities * (1 - probabilities)).sum(axis=0) / (len(probabilities) - 1)
    hessian = blas.ssyrk(1.0, (design * np.sqrt(bend, dtype=np.float32)[:, None]).T)
    # The second term keeps it positive definite despite float32's rounding.
    hessian[np.diag_indices_from(hessian)] += 1 + 1e-6 * np.trace(hessian)
    inverse, _ = lapack.spotri(cho_factor(hessian, overwrite_a=True, check_finite=False)[0])
    inverse += np.triu(inverse, 1).T

    def solve_for(flat: Floats) -> Floats:
        by_class = flat.reshape(len(probabilities), -1).astype(np.float32)
        return np.asarray((by_class @ inverse).ravel(), dtype=float)

    return solve_for


def _newton_step(
    design: Design,
    costs: Floats,
    probabilities: Floats,
    gradient: Floats,
    precondition: Callable[[Floats], Floats],
) -> Floats:
    """Return the Newton step, nearly."""
    shares, weighted = probabilities.astype(np.float32), (costs * probabilities).astype(np.float32)

    def hessian_times(flat: Floats) -> Floats:
        direction = flat.reshape(gradient.shape)
        shift = (design @ direction.astype(np.float32).T).T
        product = ((weighted * (shift - (shares * shift).sum(axis=0))) @ design).astype(float)
        product[:, :-1] += direction[:, :-1]
        # Raising every intercept alike changes nothing. Curvature there keeps the system regular.
        product[:, -1] += direction[:, -1].sum()
        return np.asarray(product.ravel())

    hessian, inverse = (
        LinearOperator((gradient.size,) * 2, apply, dtype=float)
        for apply in (hessian_times, precondition)
    )
    step, _ = cg(hessian, -gradient.ravel(), rtol=0.25, maxiter=200, M=inverse)
    return np.asarray(step.reshape(gradient.shape))
