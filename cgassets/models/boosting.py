"""Boosted trees, by scikit-learn's histogram method. They have nothing to choose."""

from typing import Any

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from threadpoolctl import ThreadpoolController

from cgassets.models.features import Features
from cgassets.models.fitted import LEAF, Trees
from cgassets.models.learner import Fit, Learner, Request
from cgassets.targets.base import Floats

ROUNDS = 100
MANY_GENES = 10_000  # a training set this large gets twice the rounds
GENES_PER_LEAF, MIN_LEAVES, MAX_LEAVES = 125, 8, 31  # a tree grows with the training set
MIN_ROUNDS = 20  # more classes take a tree each in every round, and so get fewer rounds
RECIPE = {
    "learning_rate": 0.11,
    "min_samples_leaf": 10,
    "max_features": 0.2,
    "max_bins": 31,
    "l2_regularization": 1.0,
    "early_stopping": False,  # its random validation rows would have relatives in training
}
_thread_pools = ThreadpoolController()


class TreesLearner(Learner):
    """Its outputs are those of classes of equal size, as a class-weighted fit's are."""

    candidates = ("trees",)

    def __init__(self, features: Features, seed: int) -> None:
        self._rows = {gene: row for row, gene in enumerate(features.genes)}
        self._features, self._seed = features, seed

    def fit(self, request: Request) -> list[Fit]:
        """Return the one fit, with its trees."""
        train, scored = (
            self._features.matrix[[self._rows[gene] for gene in genes]]
            for genes in (request.train, request.score)
        )
        target, labels = request.target, request.labels
        size = 2 if len(train) >= MANY_GENES else 1
        rounds = max(MIN_ROUNDS, size * ROUNDS * 2 // max(2, target.head_size))
        leaves = min(max(len(train) // GENES_PER_LEAF, MIN_LEAVES), MAX_LEAVES)
        kind = HistGradientBoostingClassifier if target.classes else HistGradientBoostingRegressor
        booster = kind(max_iter=rounds, max_leaf_nodes=leaves, random_state=self._seed, **RECIPE)
        with _thread_pools.limit(limits=1):  # the folds already fill the cores
            booster.fit(train, labels)
        # The trees start from the classes' shares. Leaving those out weighs the classes equally.
        start = np.zeros(target.output_shape) if target.classes else labels.mean()
        trees = as_arrays(booster, self._features.names, start)
        record: dict[str, Any] = {"seed": self._seed, "iterations": rounds}
        return [Fit({"trees": trees.outputs(scored, target)}, record, trees)]


def as_arrays(booster: Any, names: Any, intercept: Floats) -> Trees:
    """Return a fitted booster's trees. scikit-learn has no public way to them."""
    trees = [tree.nodes for by_class in booster._predictors for tree in by_class]
    sizes, nodes = np.array([len(tree) for tree in trees]), np.concatenate(trees)
    roots = np.cumsum(sizes) - sizes
    return Trees(
        names,
        roots.reshape(booster.n_iter_, -1),
        np.where(nodes["is_leaf"], LEAF, nodes["feature_idx"]),
        nodes["num_threshold"],
        np.c_[nodes["left"], nodes["right"]] + np.repeat(roots, sizes)[:, None],
        nodes["value"],
        nodes["gain"],
        intercept,
    )
