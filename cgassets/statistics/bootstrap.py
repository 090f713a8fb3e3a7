"""The paper's paired bootstrap, whose intervals are conditional on the fitted models."""

from collections.abc import Callable, Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd
from threadpoolctl import ThreadpoolController

from cgassets.config.protocol import Bootstrap
from cgassets.folds.drawing import by_arm
from cgassets.statistics.units import has_enough_genes, supports_interval
from cgassets.targets.base import Codes, Floats, Metrics, Predictions, Target

CELLS_AT_ONCE = 100_000  # genes x draws: small enough for the processor's cache
FEWEST_DRAWS_AT_ONCE = 50  # each block of draws sorts the genes anew
NO_WIDTH = 1e-12
_THREAD_POOLS = ThreadpoolController()


class Paired(NamedTuple):
    """Models with the same genes, folds and units, which can therefore share their resamples."""

    models: dict[str, Predictions]
    unit: Codes  # by gene, numbered in the order of the units' names
    strata: Codes
    fold: Codes  # every draw keeps each stratum in each of these

    @property
    def genes(self) -> Predictions:
        """Return any one model's predictions, for the labels and folds that all share."""
        return next(iter(self.models.values()))


def summarize(
    predictions: pd.DataFrame, target: Target, config: Bootstrap
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the tables `summary` and `comparisons`, from `fold_predictions` with `unit`."""
    summary, comparisons = [], []
    for arm, rows in by_arm(predictions).items():
        for paired in _pair_models(rows, target):
            metrics = _resample(paired, config, target, target.scorer.metrics)
            blind = {model for model, genes in paired.models.items() if _ignores_genes(genes)}
            for model, values in metrics.items():
                head = {"model": model, **arm._asdict(), "genes": len(paired.unit)}
                intervals = _intervals(values, target, config.level, can_be_exact=model in blind)
                summary += [head | row for row in intervals]
            for a, b in combinations(metrics, 2):
                names = [name for name in metrics[a] if name not in target.scorer.without_interval]
                differences = {name: metrics[a][name] - metrics[b][name] for name in names}
                head = {"model_a": a, "model_b": b, **arm._asdict()}
                intervals = _intervals(
                    differences, target, config.level, can_be_exact={a, b} <= blind
                )
                comparisons += [head | row for row in intervals]
    return pd.DataFrame(summary), pd.DataFrame(comparisons)


def pooled_scores(predictions: pd.DataFrame, target: Target, config: Bootstrap) -> pd.DataFrame:
    """Return each model's metrics on these genes, which may be few in any one fold.

    `predictions` has one arm's or the external predictions, with `unit`. The result has `model` and
    the columns of `POOLED_SCORE`, with no estimate if a class has only a handful of genes. The
    primary metric is the mean over the folds that can be scored, and the others ignore folds.
    """

    def measure(genes: Predictions, counts: Floats) -> Metrics:
        by_fold = np.ma.masked_invalid(target.scorer.fold_scores(genes, counts))
        primary = by_fold.mean(axis=0).filled(np.nan)
        return {target.wording.primary: primary} | target.scorer.pooled_metrics(genes, counts)

    has_folds, scores = "fold" in predictions, []
    names = [target.wording.primary, *target.scorer.pooled] if has_folds else target.scorer.pooled
    for paired in _pair_models(predictions if has_folds else predictions.assign(fold=0), target):
        paired = paired._replace(fold=np.zeros_like(paired.fold))  # a draw may empty a fold
        enough = has_enough_genes(paired.strata, target)
        columns = target.codec.pooled_columns(paired.genes.labels)
        metrics = _resample(paired, config, target, measure) if enough else {}
        for model, genes in paired.models.items():
            values = {
                name: metrics[model][name] if enough else np.array([np.nan]) for name in names
            }
            head = {"model": model, "genes": len(paired.unit), **columns}
            intervals = _intervals(values, target, config.level, can_be_exact=_ignores_genes(genes))
            scores += [head | row for row in intervals]
    return pd.DataFrame(scores)


def _pair_models(rows: pd.DataFrame, target: Target) -> list[Paired]:
    """Return one arm's models in sets that can be paired. An input may lack some genes."""
    sets: dict[tuple[tuple[object, ...], ...], Paired] = {}
    for model, unsorted in rows.groupby("model", sort=False):
        own = unsorted.sort_values("gene_id")
        _, unit = np.unique(own["unit"].to_numpy(str), return_inverse=True)
        design = tuple(tuple(column.tolist()) for column in (own["gene_id"], own["fold"], unit))
        genes = target.codec.predictions(own)
        strata = target.strata(genes.labels).astype(int)
        paired = sets.setdefault(design, Paired({}, unit, strata, genes.fold))
        paired.models[str(model)] = genes
    return list(sets.values())


def _ignores_genes(genes: Predictions) -> bool:
    """Return whether each fold gives all its genes one prediction, as the prior does."""
    return all(len(np.unique(genes.predicted[genes.fold == f])) == 1 for f in np.unique(genes.fold))


def _draw_counts(paired: Paired, config: Bootstrap) -> Iterator[Floats]:
    """Yield blocks of [gene, draw] multiplicities. A draw where a fold lacks a class is redrawn."""
    unit, units = paired.unit, paired.unit.max() + 1
    cell = (paired.strata.max() + 1) * paired.fold + paired.strata
    cells = (np.unique(cell)[:, None] == cell).astype(float)
    generator, uniform = np.random.default_rng(config.seed), np.full(units, 1 / units)
    needed = config.draws
    while needed:
        size = min(needed, max(FEWEST_DRAWS_AT_ONCE, CELLS_AT_ONCE // len(unit)))
        counts = generator.multinomial(units, uniform, size).T.astype(float)[unit]
        usable = (cells @ counts > 0).all(axis=0)
        needed -= int(usable.sum())
        if usable.any():
            yield counts.compress(usable, axis=1)


def _resample(
    paired: Paired,
    config: Bootstrap,
    target: Target,
    measure: Callable[[Predictions, Floats], Metrics],
) -> dict[str, Metrics]:
    """Return each model's metrics as observed, then per draw if the units support an interval."""
    observed = np.ones((len(paired.unit), 1))
    blocks = {model: [measure(genes, observed)] for model, genes in paired.models.items()}
    if supports_interval(paired.strata, paired.fold, paired.unit, target):
        with _THREAD_POOLS.limit(limits=1):  # for such small products, threads only wait
            for counts in _draw_counts(paired, config):
                for model, genes in paired.models.items():
                    blocks[model].append(measure(genes, counts))
    return {
        model: {name: np.concatenate([block[name] for block in parts]) for name in parts[0]}
        for model, parts in blocks.items()
    }


def _intervals(
    metrics: Metrics, target: Target, level: float, *, can_be_exact: bool
) -> Iterator[dict[str, object]]:
    """Yield each metric's estimate and percentile interval, whose ends are NaN if it has none.

    An interval of no width is true only of a model that ignores the genes (`can_be_exact`). For any
    other, such as one with no error yet, it shows only that resampling cannot see the uncertainty.
    """
    values = np.array(list(metrics.values()))
    bounds = np.full((2, len(values)), np.nan)
    if values.shape[1] > 1:
        bounds = np.quantile(values[:, 1:], [(1 - level) / 2, (1 + level) / 2], axis=1)
    for name, estimate, low, high in zip(metrics, values[:, 0], *bounds, strict=True):
        if name in target.scorer.without_interval or (high - low < NO_WIDTH and not can_be_exact):
            low = high = np.nan
        yield {"metric": name, "estimate": estimate, "low": low, "high": high}
