"""The backtracking line search that both logistic solvers use."""

from collections.abc import Callable

import numpy as np

from cgassets.targets.base import Floats

STEP_SIZES = 0.5 ** np.arange(30)
SUFFICIENT_DECREASE = 0.01  # of what the slope promises, as in liblinear

type Point = tuple[Floats, Floats]  # weights, and the linear values that they give the genes


def line_search(
    objective: Callable[[Floats, Floats], tuple[float, Floats]],
    start: Point,
    direction: Point,
    loss: float,
    slope: float,
) -> tuple[Point, float, Floats] | None:
    """Return the first point that lowers `loss` enough, as the step along `direction` is halved.

    `objective` gives a point's loss and probabilities, which are returned with it. None means that
    no step lowers the loss in floating point, so the solver has gone as far as it can.
    """
    for size in STEP_SIZES:
        trial = start[0] + size * direction[0], start[1] + size * direction[1]
        lowered, probabilities = objective(*trial)
        if lowered < loss + SUFFICIENT_DECREASE * size * slope:
            return trial, lowered, probabilities
    return None
