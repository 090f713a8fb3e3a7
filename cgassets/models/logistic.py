"""The target's L2-penalized model, logistic or ridge, on the features or on a kernel of them."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from threadpoolctl import ThreadpoolController

from cgassets.config.protocol import Logistic
from cgassets.models.designs import FitDesign, prepare
from cgassets.models.features import Features
from cgassets.models.learner import Fit, Learner, Request, candidate_name

# A kernel's similarities have one scale whatever the features, so these suit every study.
KERNEL_C = (1.0, 10.0)
EFFECTS_C = (0.3, 2.0, 12.0)  # likewise: the effects' variance over that of the noise
_thread_pools = cache(ThreadpoolController)


class Candidate(NamedTuple):
    """A head, the place of a set of features, and a penalty."""

    head: str
    feature_set: int
    c: float


class LogisticLearner(Learner):
    """The candidates are each head with each C and each set of features, which list the same genes.

    A set with a `prior` has only the head "effects", which no other set has.

    `remember` suits fits that meet the same genes again under other labels.
    """

    def __init__(
        self,
        features: Sequence[Features],
        config: Logistic,
        *,
        heads: Sequence[str] = ("linear",),
        remember: bool = False,
    ) -> None:
        self._rows = {gene: row for row, gene in enumerate(features[0].genes)}
        self._features, self._config, self._remember = features, config, remember
        # The simpler head first.
        strengths = {"linear": sorted(config.c), "kernel": KERNEL_C, "effects": EFFECTS_C}
        choices = (
            Candidate(head, index, c)
            for head, candidates_for_c in strengths.items()
            for c in candidates_for_c
            for index, one in enumerate(features)
            if head in (["effects"] if one.prior else heads)
        )
        self._choices = {self._name(choice): choice for choice in choices}
        self.candidates = list(self._choices)
        self._designs: dict[tuple[object, ...], FitDesign] = {}

    def fit(self, request: Request) -> list[Fit]:
        """Return one fit per requested candidate. Each C starts from the previous one's weights."""
        by_design: dict[tuple[str, int], dict[str, float]] = {}
        for name in request.candidates:
            head, index, c = self._choices[name]
            by_design.setdefault((head, index), {})[name] = c
        target, fits = request.target, []
        # More threads would reorder sums, and the result would depend on where it ran.
        with _thread_pools().limit(limits=1, user_api="blas"):
            for (head, index), strengths in by_design.items():
                design = self._design(head, index, request)
                solutions = target.fit_linear(
                    design.basis, request.labels, list(strengths.values()), self._config
                )
                for name, solution in zip(strengths, solutions, strict=True):
                    values, fitted = design.apply(solution)
                    outputs = {name: target.from_linear(values)}
                    fits.append(Fit(outputs, {"iterations": solution.steps}, fitted))
        return fits

    def _name(self, choice: Candidate) -> str:
        """Return a candidate's name in the tables, such as "kernel layer=3 C=10"."""
        layer = self._features[choice.feature_set].layer
        name = candidate_name({"C": choice.c} if layer is None else {"layer": layer, "C": choice.c})
        return name if choice.head == "linear" else f"{choice.head} {name}"

    def _design(self, head: str, index: int, request: Request) -> FitDesign:
        """Return one set of features prepared for this request, remembered if that was asked."""
        rows = [self._rows[gene] for gene in (*request.train, *request.score)]
        key = (head, index, training := len(request.train), *rows)
        design = self._designs.get(key) or prepare(head, self._features[index], rows, training)
        if self._remember:
            self._designs[key] = design
        return design
