"""A linear model with an effect for each possible mutation, in which alike mutations act alike.

A free effect for each mutation could say nothing of one that training lacks. So the penalty is that
of a Gaussian process: two effects are expected to be close if their positions are alike, and closer
still if their new letters are alike too. `variants.py` says what is alike.
"""

from typing import Self

import numpy as np
from numpy.typing import DTypeLike, NDArray
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, aslinearoperator

from cgassets.models.features import EffectPrior, Features
from cgassets.models.fitted import Fitted, Linear
from cgassets.targets.base import Floats, Solution
from cgassets.targets.sparse_design import Design, SparseDesign


class Effects:
    """One fit's design for `Features` with a `prior`, as `designs.FitDesign` describes it.

    The solver sees independent weights, which the prior's bases turn into the mutations' effects.
    """

    def __init__(self, features: Features, rows: list[int], training: int) -> None:
        assert features.prior
        self._prior, self._names = features.prior, features.names
        train: sparse.csr_array = features.matrix[rows[:training]]
        self._scored = features.matrix[rows[training:]]
        self._mean = np.asarray(train.mean(axis=0))
        first_extra = train.shape[1] - len(self._prior.extra_variances)
        mutations, extras = train[:, :first_extra], train[:, first_extra:].toarray()
        spread = np.where(np.ptp(extras, axis=0) > 0, extras.std(axis=0), np.inf)
        self._scale = np.sqrt(self._prior.extra_variances) / spread
        extras = (extras - self._mean[first_extra:]) * self._scale
        centred = SparseDesign(mutations, self._mean[:first_extra])
        self._width = _count_weights(self._prior)

        def forward(weights: Floats) -> Floats:
            own, of_extras = np.split(weights.ravel(), [self._width])
            return np.asarray(centred @ _effects(self._prior, own) + extras @ of_extras)

        def backward(by_gene: Floats) -> Floats:
            by_gene = by_gene.ravel()
            return np.append(_pull_on_weights(self._prior, by_gene @ centred), by_gene @ extras)

        shape = (training, self._width + len(self._scale))
        operator = LinearOperator(shape, forward, backward, dtype=float)
        self.basis: Design = ImplicitDesign(operator, np.zeros(shape[1])).with_ones()

    def apply(self, solution: Solution) -> tuple[Floats, Fitted]:
        """Return the scored rows' linear values, and the model with an effect for each mutation."""

        def of_features(weights: Floats) -> Floats:
            own, of_extras = np.split(weights, [self._width])
            return np.append(_effects(self._prior, own), of_extras * self._scale)

        weights = np.apply_along_axis(of_features, 0, solution.weights[:-1])
        intercept = solution.weights[-1] + solution.offset - self._mean @ weights
        no_spread = np.full(len(weights), np.nan)
        linear = Linear(intercept, self._names, weights, self._mean, no_spread)
        return self._scored @ weights + intercept, linear


class ImplicitDesign(SparseDesign):
    """A design that is only ever multiplied, by a LinearOperator in place of a sparse matrix."""

    def astype(self, dtype: DTypeLike) -> Self:
        """Return it as it is, since it has only one precision."""
        return self

    def with_ones(self) -> Self:
        """Return it with one more column, which is 1 for every gene."""
        widening = aslinearoperator(sparse.eye_array(self.shape[1], self.shape[1] + 1).tocsr())
        return type(self)(self._matrix @ widening, np.append(self._centre, -1))


def basis_of(covariance: Floats, known: NDArray[np.intp]) -> Floats:
    """Return rows whose inner products are the covariances, for `covariance` [all, known].

    They are exact between any row and the `known` ones, which is all that a fit needs.
    """
    variances, axes = np.linalg.eigh(covariance[known])
    kept = variances > 1e-8 * variances.max()
    return np.asarray(covariance @ (axes[:, kept] / np.sqrt(variances[kept])))


def _count_weights(prior: EffectPrior) -> int:
    """Return how many independent weights make up the mutations' effects."""
    return int(prior.sites.shape[1] + prior.choosy_sites.shape[1] * prior.letters.shape[1])


def _effects(prior: EffectPrior, weights: Floats) -> Floats:
    """Return the effect of each position and letter, end to end."""
    of_sites, of_pairs = np.split(weights, [prior.sites.shape[1]])
    by_letter = prior.choosy_sites @ of_pairs.reshape(-1, prior.letters.shape[1]) @ prior.letters.T
    return np.asarray((by_letter + (prior.sites @ of_sites)[:, None]).ravel())


def _pull_on_weights(prior: EffectPrior, on_effects: Floats) -> Floats:
    """Return the transpose of `_effects`, applied to a number for each position and letter."""
    pull = on_effects.reshape(len(prior.sites), -1)
    return np.append(pull.sum(axis=1) @ prior.sites, prior.choosy_sites.T @ pull @ prior.letters)
