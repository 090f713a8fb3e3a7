"""liblinear's objective and stopping rule, minimized by Newton's method with dense products."""

import numpy as np
from scipy.sparse.linalg import LinearOperator, cg
from scipy.special import expit

from cgassets.config.protocol import Logistic
from cgassets.core.errors import InputError
from cgassets.targets.base import Floats, Labels
from cgassets.targets.line_search import line_search
from cgassets.targets.sparse_design import Design

WIDEST_SOLVED_DIRECTLY = 100  # beyond it, forming the Hessian costs more than conjugate gradients


def solve(
    design: Design, labels: Labels, costs: Floats, start: Floats, config: Logistic
) -> tuple[Floats, int]:
    """Return the w that minimizes |w|²/2 + Σ cost · log(1 + exp(-sign · x·w)), and its steps."""
    signs = np.where(labels, 1.0, -1.0)
    at_zero = np.linalg.norm((costs * signs / 2) @ design)
    goal = max(config.tolerance * min(labels.mean(), 1 - labels.mean()) * at_zero, 1e-12)
    # Curvature only steers the search, so float32 will do, and halves the memory traffic.
    coarse = design.astype(np.float32) if design.shape[1] > WIDEST_SOLVED_DIRECTLY else design

    def objective(weights: Floats, margins: Floats) -> tuple[float, Floats]:
        """Return the loss, and each gene's probability of the wrong class."""
        return float(weights @ weights / 2 + costs @ np.logaddexp(0, -margins)), expit(-margins)

    weights, margins = start, signs * (design @ start)
    loss, wrong = objective(weights, margins)
    for iteration in range(config.max_iterations + 1):
        gradient = weights - (costs * signs * wrong) @ design
        if np.linalg.norm(gradient) <= goal:
            return weights, iteration
        step = _newton_step(coarse, costs * wrong * (1 - wrong), gradient)
        shift, slope = signs * (design @ step), float(gradient @ step)
        if not (found := line_search(objective, (weights, margins), (step, shift), loss, slope)):
            return weights, iteration
        (weights, margins), loss, wrong = found
    raise not_converged(config)


def not_converged(config: Logistic) -> InputError:
    """Return the error for a fit that has used up its iterations."""
    return InputError(
        f"A linear fit did not converge in {config.max_iterations} iterations. Raise "
        "max_iterations under [logistic], or lower c."
    )


def _newton_step(design: Design, curvature: Floats, gradient: Floats) -> Floats:
    """Return the Newton step: exact for a narrow design, by conjugate gradients for a wide one."""
    width = len(gradient)
    if width <= WIDEST_SOLVED_DIRECTLY and isinstance(design, np.ndarray):
        return np.asarray(np.linalg.solve(np.eye(width) + design.T * curvature @ design, -gradient))
    bend = curvature.astype(np.float32)

    def hessian_times(direction: Floats) -> Floats:
        return np.asarray(direction + (bend * (design @ direction.astype(np.float32))) @ design)

    hessian = LinearOperator((width, width), hessian_times, dtype=float)
    return np.asarray(cg(hessian, -gradient, rtol=0.2)[0])
