"""The difference between two models' cross-validated scores, and its standard error.

The folds' scores alone are too few to give a variance, so it is what sampling the test genes
implies (Bayle et al. 2020), widened because the folds train on each other's genes (Nadeau and
Bengio 2003). If the folds' scores spread clearly more, as when training is unstable, the excess is
added. Repeats earn only the precision that they show: each gene's influence is averaged over them.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import chdtri, stdtr, stdtrit

from cgassets.statistics.units import supports_interval
from cgassets.targets.base import Codes, Floats, FoldScores, Labels, Target

BY_CHANCE = 0.1  # a spread between folds that sampling gives more often than this is no excess

# A half is unbiased, but gave a false yes too often with large components. 1 is the jackknife,
# which lost half of the true ones.
LEVERAGE_POWER = 0.75


class HeldOut(NamedTuple):
    """One model's outer-test predictions in one setting and subset, by gene in the order of ids."""

    gene_id: NDArray[np.str_]
    label: Labels
    unit: Codes
    fold: Codes  # [repeat, gene]
    predicted: Labels  # [repeat, gene]
    target: Target
    training_genes: int

    @property
    def strata(self) -> Codes:
        """Return each gene's stratum."""
        return self.target.strata(self.label)

    def on(self, genes: NDArray[np.str_]) -> HeldOut:
        """Return the predictions for those of its genes that are among `genes`."""
        if np.array_equal(self.gene_id, genes):
            return self
        kept = np.isin(self.gene_id, genes)
        return HeldOut(
            self.gene_id[kept],
            self.label[kept],
            self.unit[kept],
            self.fold[:, kept],
            self.predicted[:, kept],
            self.target,
            self.training_genes,
        )

    def scores(self) -> list[FoldScores]:
        """Return each repeat's fold scores."""
        repeats = zip(self.predicted, self.fold, strict=True)
        return [self.target.scorer.influence(self.label, *repeat) for repeat in repeats]


class Difference(NamedTuple):
    """Two models' scores on the genes that both scored. What those cannot support is NaN."""

    genes: int
    score_a: float = np.nan
    score_b: float = np.nan
    error: float = np.nan  # the standard error of `estimate`
    freedom: float = np.nan  # its degrees of freedom
    unstable: bool = False  # whether the fits, rather than the genes, cause most of the error
    lowest: float = -1.0  # that the true difference can be
    highest: float = 1.0

    @property
    def estimate(self) -> float:
        """Return the first model's score minus the second's."""
        return self.score_a - self.score_b

    def low(self, alpha: float) -> float:
        """Return the bound that exceeds the true difference with a chance of `alpha`."""
        bound = self.estimate + stdtrit(self.freedom, alpha) * self.error
        return float(np.maximum(self.lowest, bound))

    def high(self, alpha: float) -> float:
        """Return the bound that the true difference exceeds with a chance of `alpha`."""
        bound = self.estimate - stdtrit(self.freedom, alpha) * self.error
        return float(np.minimum(self.highest, bound))

    @property
    def p_value(self) -> float:
        """Return the one-sided p-value for "the first model is better"."""
        return float(stdtr(self.freedom, -self.estimate / self.error))


def held_out_by_model(predictions: pd.DataFrame, target: Target) -> dict[str, HeldOut]:
    """Return each model's arrays, from one setting and subset of `fold_predictions` with `unit`."""
    gene, names = pd.factorize(predictions["gene_id"], sort=True)
    label, predicted = target.codec.encode_for_influence(predictions)
    unit, _ = pd.factorize(predictions["unit"])
    fold, repeat = predictions["fold"].to_numpy(int), predictions["repeat"].to_numpy(int)
    model, models = pd.factorize(predictions["model"])
    gene_id, found = names.to_numpy(str), {}
    for number, name in enumerate(models):
        own = np.flatnonzero(model == number)
        rows = own[np.lexsort((gene[own], repeat[own]))].reshape(len(np.unique(repeat[own])), -1)
        first = rows[0]
        found[name] = HeldOut(
            gene_id[gene[first]],
            label[first],
            unit[first],
            fold[rows],
            predicted[rows],
            target,
            int(predictions["training_genes"].iloc[first[0]]),
        )
    return found


def difference_between(a: HeldOut, b: HeldOut) -> Difference:
    """Return a minus b on the genes that both scored, each model in its own folds.

    If their units differ, one model's must be unions of the other's. The coarser ones then count.
    """
    a, b = a.on(b.gene_id), b.on(a.gene_id)
    genes = len(a.gene_id)
    if not genes:
        return Difference(genes)
    of_a, of_b = a.scores(), b.scores()
    score_a, score_b = (float(np.mean([one.by_fold for one in own])) for own in (of_a, of_b))
    designs = ((own.strata, fold, own.unit) for own in (a, b) for fold in own.fold)
    if not all(supports_interval(*one, a.target, fewest_in_fold=1) for one in designs):
        return Difference(genes, score_a, score_b)

    unit = min(a.unit, b.unit, key=lambda units: len(np.unique(units)))
    unit = np.unique(unit, return_inverse=True)[1]
    folds_a, by_unit_a = _stack_repeats(of_a, a.unit, unit)
    folds_b, by_unit_b = _stack_repeats(of_b, b.unit, unit)
    by_unit = by_unit_a - by_unit_b
    # Two models that never disagree here still could on one more gene.
    floor = float(np.mean([one.weight.max() for one in of_a + of_b])) ** 2 / folds_a.shape[1]
    if np.array_equal(a.fold, b.fold):
        excess = _excess_variance(folds_a - folds_b, by_unit, floor)
    else:  # the folds do not pair up
        excess = _excess_variance(folds_a, by_unit_a, 0) + _excess_variance(folds_b, by_unit_b, 0)

    factor = _training_factor(folds_a.shape[1], genes, min(a.training_genes, b.training_genes))
    squares = factor * by_unit.mean(axis=0) ** 2
    sampling = max(squares.sum(), factor * floor)
    # Satterthwaite's degrees of freedom, by which a few large components count as few
    # observations. A normal term's fourth power averages three times its squared variance.
    uncertainty = (squares**2).sum() / 3 + excess**2 / max(1, folds_a.size - 1)
    freedom = min((sampling + excess) ** 2 / max(uncertainty, 1e-300), len(squares) - 1)
    error = float(np.sqrt(sampling + excess))
    (worst_a, best_a), (worst_b, best_b) = _possible_scores(a), _possible_scores(b)
    limits = worst_a - best_b, best_a - worst_b
    return Difference(genes, score_a, score_b, error, freedom, excess > sampling, *limits)


def _possible_scores(model: HeldOut) -> tuple[float, float]:
    """Return the lowest and highest that a model's true score can be.

    One that gives each fold a single prediction is exactly at chance. So a correlation's lead over
    it is that correlation, and cannot pass 1.
    """
    target = model.target
    for predicted, fold in zip(model.predicted, model.fold, strict=True):
        _, first, place = np.unique(fold, return_index=True, return_inverse=True)
        if (predicted != predicted[first][place]).any():
            return 1 - target.widest_difference, 1.0
    return target.chance, target.chance


def _stack_repeats(repeats: list[FoldScores], own: Codes, unit: Codes) -> tuple[Floats, Floats]:
    """Return the scores by [repeat, fold], and by [repeat, unit] the influence on their mean.

    One of the model's `own` units that fills much of its fold pulls the fold's scores towards
    itself, and so seems to deviate less than it does. That is undone, as leverage is in a fit.
    """
    by_fold, by_unit = np.array([one.by_fold for one in repeats]), []
    for one in repeats:
        leverage = np.bincount(own, one.weight)[own]
        by_unit.append(np.bincount(unit, one.influence / (1 - leverage) ** LEVERAGE_POWER))
    return by_fold, np.array(by_unit) / by_fold.shape[1]


def _excess_variance(by_fold: Floats, by_unit: Floats, floor: float) -> float:
    """Return the mean score's variance from folds that spread more than their genes explain."""
    if by_fold.size == 1:
        return 0.0
    repeats, folds = by_fold.shape
    of_one_fold = folds * max((by_unit**2).sum() / repeats, floor)
    spread, freedom = by_fold.var(ddof=1), by_fold.size - 1
    if spread * freedom <= of_one_fold * chdtri(freedom, BY_CHANCE):
        return 0.0
    return float((spread - of_one_fold) / by_fold.size)


def _training_factor(folds: int, tested: int, training_genes: int) -> float:
    """Return by how much the luck of the training genes multiplies the test genes' variance.

    A chance likeness of two genes in different folds counts twice, since each trains the model that
    tests the other. A single test set cannot show that luck at all, and gets Nadeau and Bengio's
    allowance.
    """
    return 2 if folds > 1 else 1 + tested / training_genes
