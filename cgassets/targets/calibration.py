"""Platt scaling (Platt 1999) for any number of classes: from a model's logits to real shares.

Of two classes, the outputs have only the second. The first one's logit is then 0.
"""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_softmax, logit, softmax

from cgassets.targets.base import Floats, Labels

SUREST = 1e-6  # a probability of 0 or 1 has no logit


class Calibration(NamedTuple):
    """A line from a model's logits to the calibrated ones."""

    slope: float
    intercepts: Floats  # one for each class that the outputs have

    def __call__(self, outputs: Floats) -> Floats:
        """Return the calibrated probabilities, in the shape of `outputs`."""
        logits = self.slope * finite_logits(outputs) + self.intercepts
        return np.asarray(expit(logits) if outputs.ndim == 1 else softmax(logits, axis=1))


def finite_logits(outputs: Floats) -> Floats:
    """Return the genes' logits. For more than two classes, each gene's are centred on 0."""
    if outputs.shape[1:] in ((), (1,)):
        return np.asarray(logit(np.clip(outputs, SUREST, 1 - SUREST)))
    logs = np.log(np.maximum(outputs, SUREST))
    return np.asarray(logs - logs.mean(axis=1, keepdims=True))


def calibrate(labels: Labels, outputs: Floats) -> Calibration:
    """Return the Platt scaling that best fits these held-out outputs.

    It is unweighted, unlike the fits, so that the result reflects the classes' real shares. The
    slope is never negative: a model that ranks worse than chance gets the prior, not a reversed
    order.

    >>> one_in_four, undecided = np.arange(400) % 4 == 0, np.full(400, 0.5)
    >>> calibrate(one_in_four, undecided)(undecided[:1]).round(2).tolist()
    [0.25]
    """
    logits = finite_logits(outputs).reshape(len(labels), -1)
    genes, given = logits.shape
    classes = max(2, given)
    members = np.eye(classes)[labels.astype(int)]
    class_size = (members @ members.sum(axis=0))[:, None]
    targets = (members * class_size + 1) / (class_size + classes)  # Platt's softened ones
    centre = logits.mean(axis=0)
    if (scale := (logits - centre).std()) < 1e-9:
        shares = targets[:, -given:].mean(axis=0)[None]
        return Calibration(0.0, finite_logits(shares)[0])
    standard = (logits - centre) / scale

    def cross_entropy(line: Floats) -> tuple[float, Floats]:
        fitted = line[0] * standard + line[1:]
        if given == 1:  # a class to a row in memory, since numpy is slow to sum short rows
            fitted = np.array([np.zeros(genes), fitted[:, 0]]).T
        logs = log_softmax(fitted, axis=1)
        error = np.exp(logs[:, -given:]) - targets[:, -given:]
        gradient = np.append((error * standard).sum(), error.sum(axis=0))
        return float(-(targets * logs).sum() / genes), gradient / genes

    bounds = [(0, None), *[(None, None)] * given]
    line = minimize(cross_entropy, np.zeros(1 + given), jac=True, bounds=bounds, tol=1e-12).x
    return Calibration(float(line[0] / scale), line[1:] - line[0] * centre / scale)
