"""The paper's paired bootstrap, whose intervals are conditional on the fitted models."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import combinations

import numpy as np
import pandas as pd

from cgassets.errors import InputError
from cgassets.models.decision import Floats
from cgassets.splits import by_arm, units_of
from cgassets.statistics.metrics import (
    POOLED,
    WITHOUT_INTERVAL,
    Predictions,
    all_metrics,
    pooled_metrics,
)
from cgassets.study.protocol import Bootstrap

CELLS_AT_ONCE = 100_000  # genes x draws: small enough for the processor's cache
MOST_TRIES_PER_DRAW = 1000

Metrics = dict[str, Floats]  # the observed value, then one per draw


def summarize(
    predictions: pd.DataFrame, splits: pd.DataFrame, positive: str, settings: Bootstrap
) -> tuple[pd.DataFrame, pd.DataFrame]:
    summary, comparisons = [], []
    folds = by_arm(splits)
    for arm, rows in by_arm(predictions).items():
        units = units_of(folds[arm])
        for genes, models in _by_gene_set(rows, positive).items():
            metrics = _resample(models, units[list(genes)].to_numpy(str), settings, all_metrics)
            for model, values in metrics.items():
                head = {"model": model, **arm._asdict(), "genes": len(genes)}
                summary += [head | row for row in _intervals(values, settings.level)]
            for a, b in combinations(metrics, 2):
                paired = [name for name in metrics[a] if name not in WITHOUT_INTERVAL]
                differences = {name: metrics[a][name] - metrics[b][name] for name in paired}
                head = {"model_a": a, "model_b": b, **arm._asdict()}
                comparisons += [head | row for row in _intervals(differences, settings.level)]
    return pd.DataFrame(summary), pd.DataFrame(comparisons)


def pooled_scores(
    predictions: pd.DataFrame, units: pd.Series, positive: str, settings: Bootstrap
) -> pd.DataFrame:
    """Each model's metrics over all these genes, whatever their folds."""
    scores = []
    for genes, models in _by_gene_set(predictions.assign(fold=0), positive).items():
        positives = int(next(iter(models.values())).positive.sum())
        metrics = {}
        if 0 < positives < len(genes):
            metrics = _resample(models, units[list(genes)].to_numpy(str), settings, pooled_metrics)
        for model in models:
            undefined = [{"metric": name} for name in POOLED]
            rows = _intervals(metrics[model], settings.level) if metrics else undefined
            head = {"model": model, "genes": len(genes), "positives": positives}
            scores += [{**head, **row} for row in rows]
    return pd.DataFrame(scores)


def _by_gene_set(
    rows: pd.DataFrame, positive: str
) -> dict[tuple[str, ...], dict[str, Predictions]]:
    """Models can be paired only if they scored the same genes, and an input may lack some."""
    sets: defaultdict[tuple[str, ...], dict[str, Predictions]] = defaultdict(dict)
    for model, unsorted in rows.groupby("model", sort=False):
        own = unsorted.sort_values("gene_id")
        sets[tuple(own["gene_id"].tolist())][str(model)] = Predictions.of(own, positive)
    return sets


def draw_counts(genes: Predictions, units: np.ndarray, settings: Bootstrap) -> Iterator[Floats]:
    """Blocks of [gene, draw] multiplicities. A draw where a fold lacks a class is redrawn."""
    names, unit = np.unique(units, return_inverse=True)
    cell = 2 * genes.fold + genes.positive
    cells = (np.unique(cell)[:, None] == cell).astype(float)
    generator, uniform = np.random.default_rng(settings.seed), np.full(len(names), 1 / len(names))
    needed, tries = settings.draws, 0
    while needed:
        size = min(needed, max(16, CELLS_AT_ONCE // len(unit)))
        counts = generator.multinomial(len(names), uniform, size).T.astype(float)[unit]
        usable = (cells @ counts > 0).all(axis=0)
        needed, tries = needed - int(usable.sum()), tries + size
        if tries > MOST_TRIES_PER_DRAW * (settings.draws - needed + 10):
            raise InputError(
                "Too few genes for the bootstrap: nearly every resample leaves a fold without one "
                "of the classes. Add genes, or lower outer_folds under [splits]."
            )
        if usable.any():
            yield counts.compress(usable, axis=1)


def _resample(
    models: dict[str, Predictions],
    units: np.ndarray,
    settings: Bootstrap,
    measure: Callable[[Predictions, Floats], Metrics],
) -> dict[str, Metrics]:
    observed = np.ones((len(units), 1))
    blocks = {model: [measure(genes, observed)] for model, genes in models.items()}
    for counts in draw_counts(next(iter(models.values())), units, settings):
        for model, genes in models.items():
            blocks[model].append(measure(genes, counts))
    return {
        model: {name: np.concatenate([block[name] for block in parts]) for name in parts[0]}
        for model, parts in blocks.items()
    }


def _intervals(metrics: Metrics, level: float) -> Iterator[dict[str, object]]:
    values = np.array(list(metrics.values()))
    bounds = np.quantile(values[:, 1:], [(1 - level) / 2, (1 + level) / 2], axis=1)
    for name, estimate, low, high in zip(metrics, values[:, 0], *bounds, strict=True):
        interval = {} if name in WITHOUT_INTERVAL else {"low": low, "high": high}
        yield {"metric": name, "estimate": estimate} | interval
