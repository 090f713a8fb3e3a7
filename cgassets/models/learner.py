"""What a model must provide to be evaluated."""

import resource
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from cgassets.models.decision import PRIOR_RULES, Rules
from cgassets.models.fitted import Fitted, Linear
from cgassets.targets.base import Floats, Labels, Target


@dataclass(frozen=True)
class Request:
    """Fit on some genes and score others, whose labels are not here."""

    train: Sequence[str]
    labels: Labels
    score: Sequence[str]
    candidates: Sequence[str]
    inner_fold: int | None  # None for the refit
    target: Target


@dataclass
class Fit:
    """One fit. A neural fit passes through several candidates, and is named after its last."""

    outputs: dict[str, Floats]
    record: dict[str, str | int | float | None] = field(default_factory=dict)  # columns of `fits`
    fitted: Fitted | None = None  # the model itself, unless it is neural or the user's


class Learner(Protocol):
    """A model as the nested loop sees it: candidates, selection rules and a way to fit."""

    candidates: Sequence[str]  # simplest first: ties go to the earlier one
    rules: Rules = Rules()

    def fit(self, request: Request) -> list[Fit]:
        """Train on the request's genes, and return fits that cover all its candidates."""


class PriorLearner(Learner):
    """The target's constant, such as the share of positives, whatever the gene."""

    candidates = ("prior",)
    rules = PRIOR_RULES

    def fit(self, request: Request) -> list[Fit]:
        """Return the training genes' constant for every scored gene."""
        constant = request.target.constant(request.labels)
        linear = Linear(request.target.to_linear(constant))
        outputs = np.full((len(request.score), *constant.shape), constant)
        return [Fit({"prior": outputs}, fitted=linear)]


def candidate_name(config: Mapping[str, object]) -> str:
    """Return a candidate's name in the tables, such as "layer=3 C=0.1"."""
    return " ".join(f"{name}={value!r}".removesuffix(".0") for name, value in config.items())


def process_peak_memory() -> int:
    """Return the most memory that this process has held, in bytes."""
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak if sys.platform == "darwin" else peak * 1024
