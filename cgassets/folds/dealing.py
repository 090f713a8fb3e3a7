"""Deal genes to folds: one by one, in groups as the paper does, or the largest group first."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

Assignment = NDArray[np.int64]


def gene_by_gene(bins: NDArray[Any], folds: int, seed: int) -> Assignment:
    """Return each gene's fold, whatever its relatives."""
    splitter = StratifiedKFold(folds, shuffle=True, random_state=seed)
    return _as_assignment(splitter.split(bins, bins), len(bins))


def by_stratified_groups(
    components: pd.Series, bins: NDArray[Any], folds: int, seed: int
) -> Assignment:
    """Return each gene's fold, as scikit-learn's StratifiedGroupKFold gives it."""
    splitter = QuickStratifiedGroupKFold(folds, shuffle=True, random_state=seed)
    return _as_assignment(splitter.split(bins, bins, components.to_numpy(str)), len(bins))


def largest_first(components: pd.Series, bins: NDArray[Any], folds: int, seed: int) -> Assignment:
    """Return each gene's fold. Each component goes to the fold that most lacks genes like its own.

    scikit-learn starts with the components of the most unequal classes instead, so a large one
    with equal classes comes last, and overfills a fold.
    """
    component, stratum = pd.factorize(components, sort=True)[0], pd.factorize(bins, sort=True)[0]
    counts = np.zeros((component.max() + 1, stratum.max() + 1), dtype=np.int64)
    np.add.at(counts, (component, stratum), 1)
    shuffled = np.random.default_rng(seed).permutation(len(counts))
    shares, filled = counts / counts.sum(axis=0), np.zeros((folds, counts.shape[1]), dtype=np.int64)
    fold_of = np.empty(len(counts), dtype=np.int64)
    for one in shuffled[np.argsort(-counts[shuffled].sum(axis=1), kind="stable")]:
        crowding = (filled * shares[one]).sum(axis=1)
        fold_of[one] = np.lexsort((filled.sum(axis=1), crowding))[0]
        filled[fold_of[one]] += counts[one]
    return np.asarray(fold_of[component])


def _as_assignment(parts: Iterable[tuple[Any, Any]], genes: int) -> Assignment:
    """Return each gene's fold, from a splitter's training and held-out genes."""
    assignment = np.empty(genes, dtype=np.int64)
    for fold, (_, held_out) in enumerate(parts):
        assignment[held_out] = fold
    return assignment


class QuickStratifiedGroupKFold(StratifiedGroupKFold):  # type: ignore[misc]
    """Gives scikit-learn's very folds, but tries a group in all of them at once."""

    def _find_best_fold(
        self,
        y_counts_per_fold: NDArray[np.float64],
        y_cnt: NDArray[np.int64],
        group_y_counts: NDArray[np.float64],
    ) -> int:
        """Return the fold where the group leaves the classes most even, or else the smaller one."""
        tried = y_counts_per_fold + np.eye(self.n_splits)[:, :, None] * group_y_counts
        spreads = (tried / y_cnt).std(axis=1).mean(axis=1).tolist()
        sizes, best = y_counts_per_fold.sum(axis=1).tolist(), 0
        for fold, spread in enumerate(spreads):
            is_tied = abs(spread - spreads[best]) <= 1e-8 + 1e-5 * spreads[best]  # as np.isclose
            if spread < spreads[best] or (is_tied and sizes[fold] < sizes[best]):
                best = fold
        return best
