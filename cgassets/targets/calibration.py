"""Platt scaling (Platt 1999) for any number of classes: from a model's logits to real shares."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from cgassets.targets.base import Floats, Labels
from cgassets.targets.by_class import per_class

SUREST = 1e-6  # a probability of 0 or 1 has no logit


class Calibration(NamedTuple):
    """A line from a model's logits to the calibrated ones."""

    slope: float
    intercepts: Floats  # by class

    def __call__(self, outputs: Floats) -> Floats:
        """Return the calibrated probabilities, in the shape of `outputs`."""
        logits = self.slope * finite_logs(per_class(outputs)) + self.intercepts
        calibrated: Floats = softmax(logits, axis=1)
        return calibrated[:, 1] if outputs.ndim == 1 else calibrated


def finite_logs(probabilities: Floats) -> Floats:
    """Return the logarithms of [gene, class] probabilities, centred on each gene's mean."""
    logs = np.log(np.maximum(probabilities, SUREST))
    return np.asarray(logs - logs.mean(axis=-1, keepdims=True))


def calibrate(labels: Labels, outputs: Floats) -> Calibration:
    """Return the Platt scaling that best fits these held-out outputs.

    It is unweighted, unlike the fits, so that the result reflects the classes' real shares. The
    slope is never negative: a model that ranks worse than chance gets the prior, not a reversed
    order.

    >>> one_in_four, undecided = np.arange(400) % 4 == 0, np.full(400, 0.5)
    >>> calibrate(one_in_four, undecided)(undecided[:1]).round(2).tolist()
    [0.25]
    """
    # All that follows is [class, gene], since numpy is slow to sum along a short last axis.
    logs = np.ascontiguousarray(finite_logs(per_class(outputs)).T)
    classes, genes = logs.shape
    members = np.arange(classes)[:, None] == labels
    class_size = members.sum(axis=1) @ members  # by gene
    targets = (members * class_size + 1) / (class_size + classes)  # Platt's softened ones
    centre = logs.mean(axis=1, keepdims=True)
    if (scale := (logs - centre).std()) < 1e-9:
        return Calibration(0.0, finite_logs(targets.mean(axis=1)))
    standard = (logs - centre) / scale

    def cross_entropy(line: Floats) -> tuple[float, Floats]:
        fitted = log_softmax(line[0] * standard + line[1:, None], axis=0)
        error = np.exp(fitted) - targets
        gradient = np.append((error * standard).sum(), error.sum(axis=1))
        return float(-(targets * fitted).sum() / genes), gradient / genes

    bounds = [(0, None), *[(None, None)] * classes]
    line = minimize(cross_entropy, np.zeros(1 + classes), jac=True, bounds=bounds, tol=1e-12).x
    return Calibration(float(line[0] / scale), line[1:] - line[0] * centre[:, 0] / scale)
