"""What a model must provide to be evaluated."""

import resource
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from cgassets.models.decision import Choice, Floats, Labels, Scores, best_on_average


@dataclass(frozen=True)
class Request:
    """Fit on some genes and score others, whose labels are not here."""

    train: Sequence[str]
    positive: Labels
    score: Sequence[str]
    candidates: Sequence[str]
    inner_fold: int | None  # None for the refit

    @property
    def class_weights(self) -> Floats:
        """Of the negative and the positive class: genes / (2 x genes in the class)."""
        return np.asarray(len(self.positive) / (2 * np.bincount(self.positive, minlength=2)))

    @property
    def gene_weights(self) -> Floats:
        negative, positive = self.class_weights
        weights: Floats = np.where(self.positive, positive, negative)
        return weights


@dataclass
class Fit:
    """One fit. A neural fit passes through several candidates, and is named after its last."""

    probabilities: dict[str, Floats]
    record: dict[str, str | int | float | None] = field(default_factory=dict)  # columns of `fits`


class Learner(Protocol):
    candidates: Sequence[str]  # simplest first: ties go to the earlier one
    fixed_threshold: float | None = None

    def fit(self, request: Request) -> list[Fit]: ...

    def choose(self, scores: Scores) -> Choice:
        return best_on_average(scores)


class Prior(Learner):
    """The training genes' share of positives, whatever the gene."""

    candidates = ("prior",)
    fixed_threshold = 0.5

    def fit(self, request: Request) -> list[Fit]:
        probabilities = np.full(len(request.score), request.positive.mean())
        return [Fit({"prior": probabilities})]


def process_peak_memory() -> int:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak if sys.platform == "darwin" else peak * 1024
