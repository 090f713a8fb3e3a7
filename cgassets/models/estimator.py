"""The user's own scikit-learn estimator, as a learner."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone

from cgassets.core.errors import InputError
from cgassets.models.decision import ESTIMATOR_RULES
from cgassets.models.features import Features, fill_gaps
from cgassets.models.learner import Fit, Learner, Request
from cgassets.targets.base import Floats


class Rows(NamedTuple):
    """What an estimator reads of each gene: a row of numbers, or its sequence."""

    genes: list[str]
    values: NDArray[Any]
    has_gaps: bool = False

    @classmethod
    def side_by_side(cls, features: Sequence[Features]) -> Self:
        """Return all the sets of features as one."""
        if not (sets := [one for one in features if one.genes]):
            return cls([], np.empty(0))
        values = np.hstack([one.dense for one in sets])
        return cls(list(sets[0].genes), values, any(one.has_gaps for one in sets))

    def followed_by(self, other: Rows) -> Rows:
        values = np.concatenate([self.values, other.values])
        return Rows([*self.genes, *other.genes], values, self.has_gaps or other.has_gaps)


class EstimatorLearner(Learner):
    """It reads a list of sequences, or else features with their gaps filled but nothing scaled."""

    rules = ESTIMATOR_RULES

    def __init__(
        self, given: Rows | Sequence[Features], estimators: Mapping[str, Any], seed: int
    ) -> None:
        rows = given if isinstance(given, Rows) else Rows.side_by_side(given)
        self._rows = {gene: row for row, gene in enumerate(rows.genes)}
        self._matrix, self._has_gaps = rows.values, rows.has_gaps
        self._estimators, self._seed = estimators, seed
        self.candidates = list(estimators)

    def fit(self, request: Request) -> list[Fit]:
        """Fit a fresh copy of each requested candidate, and return their outputs."""
        rows = self._matrix[[self._rows[gene] for gene in (*request.train, *request.score)]]
        if self._has_gaps:
            fill_gaps(rows, len(request.train))
        return [
            Fit({name: self._outputs(name, request, rows)}, {"seed": self._seed})
            for name in request.candidates
        ]

    def _outputs(self, name: str, request: Request, rows: NDArray[Any]) -> Floats:
        """Fit one candidate on the first of `rows`, and return the outputs of the rest."""
        estimator = clone(self._estimators[name])
        unseeded = [
            key
            for key, value in estimator.get_params().items()
            if key.rpartition("__")[2] == "random_state" and value is None
        ]
        estimator.set_params(**dict.fromkeys(unseeded, self._seed))
        parts = np.split(rows.copy(), [len(request.train)])  # it may work in place
        train, scored = (part.tolist() if part.ndim == 1 else part for part in parts)
        try:
            return request.target.fit_estimator(estimator, train, request.labels, scored)
        except Exception as error:  # the user's own code
            raise InputError(f"{estimator!r} failed: {type(error).__name__}: {error}") from error
