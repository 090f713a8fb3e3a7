"""Ridge regression: exact for a dense design, and by conjugate gradients for a sparse one."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.linalg import blas, cho_factor, cho_solve
from scipy.sparse.linalg import LinearOperator, cg

from cgassets.config.protocol import Logistic
from cgassets.targets.base import Floats
from cgassets.targets.newton import not_converged
from cgassets.targets.sparse_design import Design, SparseDesign


def solve_each(
    design: Design, values: Floats, strengths: Sequence[float], config: Logistic
) -> Iterator[Floats]:
    """Yield, for each C in `strengths`, the w that minimizes |w|² + C · |values - design · w|²."""
    pull = values @ design
    if isinstance(design, SparseDesign):
        weights = np.zeros(len(pull))
        for c in strengths:
            yield (weights := _by_gradients(design, pull, c, weights, config))
        return
    products = blas.dsyrk(1.0, design.T)
    for c in strengths:
        penalized = products.copy(order="F")
        penalized[np.diag_indices_from(products)] += 1 / c
        factor = cho_factor(penalized, overwrite_a=True, check_finite=False)
        yield cho_solve(factor, pull, check_finite=False)


def _by_gradients(
    design: SparseDesign, pull: Floats, c: float, start: Floats, config: Logistic
) -> Floats:
    """Return the weights for one C. Each iteration allows ten products, as a Newton step might."""
    system = LinearOperator((len(pull),) * 2, lambda w: (design @ w) @ design + w / c, dtype=float)
    weights, failed = cg(
        system, pull, start, rtol=config.tolerance, maxiter=10 * config.max_iterations
    )
    if failed:
        raise not_converged(config)
    return np.asarray(weights)
