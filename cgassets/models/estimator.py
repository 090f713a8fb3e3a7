"""The user's own scikit-learn estimator, as a learner."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from sklearn.base import clone

from cgassets.core.errors import InputError
from cgassets.models.decision import ESTIMATOR_RULES
from cgassets.models.features import Features, fill_gaps
from cgassets.models.learner import Fit, Learner, Request
from cgassets.targets.base import Floats


class EstimatorLearner(Learner):
    """It reads all the sets of features side by side, with gaps filled but nothing scaled."""

    rules = ESTIMATOR_RULES

    def __init__(
        self, features: Sequence[Features], estimators: Mapping[str, Any], seed: int
    ) -> None:
        self._rows = {gene: row for row, gene in enumerate(features[0].genes)}
        self._matrix = np.hstack([one.dense for one in features])
        self._has_gaps = any(one.has_gaps for one in features)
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

    def _outputs(self, name: str, request: Request, rows: Floats) -> Floats:
        """Fit one candidate on the first of `rows`, and return the outputs of the rest."""
        estimator = clone(self._estimators[name])
        unseeded = [
            key
            for key, value in estimator.get_params().items()
            if key.rpartition("__")[2] == "random_state" and value is None
        ]
        estimator.set_params(**dict.fromkeys(unseeded, self._seed))
        train, scored = np.split(rows.copy(), [len(request.train)])  # it may work in place
        try:
            return request.target.fit_estimator(estimator, train, request.labels, scored)
        except Exception as error:  # the user's own code
            raise InputError(f"{estimator!r} failed: {type(error).__name__}: {error}") from error
