"""Find a table's missing values, and the genes among which they say nothing of the class."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from cgassets.targets.base import Floats

Mask = NDArray[np.bool_]
Classes = NDArray[np.intp]

SENTINELS = (-99, -999, -9999, -99999, 999, 9999, 99999)
PERMUTATIONS = 399
ALPHA = 0.025  # for each of four tests; generous, since a false alarm only costs genes
MOST_ROUNDS = 8


def find_gaps(matrix: Floats) -> Mask:
    """Return which cells are NaN, or hold a filler that stands for a missing value.

    A filler is a sentinel such as -999 beyond a column's other values, or one value that keeps
    recurring amid a continuous column. At the edge of a column, as 0 often is, such a value may
    be a true measurement. It then counts only where whole rows consist of such values.
    """
    gaps, at_spike = np.isnan(matrix), {}
    for number, column in enumerate(matrix.T):
        values, counts = np.unique(column[~gaps[:, number]], return_counts=True)
        if len(values) < 2:
            continue
        for edge, neighbour in (values[:2], values[:-3:-1]):
            if edge in SENTINELS and abs(edge) > 2 * abs(neighbour):
                gaps[:, number] |= column == edge
        runner_up, most = map(int, np.sort(counts)[-2:])
        if len(values) > 10 and most >= max(5 * runner_up, 0.02 * len(column)):
            spike = values[counts.argmax()]
            at_spike[number] = column == spike
            if values[0] < spike < values[-1] and (values % 1).any():
                gaps[:, number] |= at_spike[number]
    if len(at_spike) > 1:
        spikes = np.array(list(at_spike.values()))
        filled_rows = spikes.all(axis=0)
        if filled_rows.sum() >= 0.8 * np.median(spikes.sum(axis=1)):
            gaps[filled_rows] = True
    return gaps


def fair_rows(gaps: Mask, classes: Classes, names: Sequence[str]) -> tuple[Mask, list[str]]:
    """Return the rows among which the gaps do not follow the class, and what did follow it.

    Each round sets aside the rows that the most telling gaps mark, and tests the rest again.
    """
    fair: Mask = np.ones(len(gaps), dtype=bool)
    causes = []
    empty = np.asarray(gaps.all(axis=1))
    if _following_the_class(empty[:, None], classes)[1]:
        fair = ~empty
        causes.append(f"which genes have no values at all ({empty.sum():,} of {len(gaps):,})")
    for _ in range(MOST_ROUNDS):
        column, alone, together = _following_the_class(gaps[fair], classes[fair])
        if not (alone or together):
            return fair, causes
        if not alone:
            causes.append("the gaps in many columns together")
            break
        causes.append(f'the gaps in "{names[column]}"')
        sides = [fair & ~gaps[:, column], fair & gaps[:, column] & ~empty]
        fair = max(sides, key=lambda side: _rarest_class_size(classes, side))
    # No single column is to blame, so keep the largest set of rows with the very same gaps.
    _, pattern = np.unique(np.packbits(gaps, axis=1), axis=0, return_inverse=True)
    return fair & (pattern == np.bincount(pattern[fair & ~empty], minlength=1).argmax()), causes


def _rarest_class_size(classes: Classes, rows: Mask) -> int:
    """Return how many of `rows` belong to the class that has the fewest there."""
    return int(np.bincount(classes[rows], minlength=classes.max() + 1).min())


def _following_the_class(gaps: Mask, classes: Classes) -> tuple[int, bool, bool]:
    """Return the column whose gaps follow the class most, whether they do so beyond chance, and
    whether those of all columns together do.

    Permuting the classes allows for the number of columns, however alike they are.
    """
    varying = np.flatnonzero(gaps.any(axis=0) & ~gaps.all(axis=0))
    if not len(varying) or len(np.unique(classes)) < 2:
        return 0, False, False
    cells = gaps[:, varying].astype(np.float32)
    cells = np.column_stack([cells, cells.sum(axis=1)])  # last, each row's number of gaps
    cells = (cells - cells.mean(axis=0)) / np.maximum(cells.std(axis=0), 1e-6)
    generator = np.random.default_rng(0)
    draws = np.array([classes, *(generator.permutation(classes) for _ in range(PERMUTATIONS))])
    chi_squares = np.zeros((len(draws), cells.shape[1]))
    for number, size in zip(*np.unique(classes, return_counts=True), strict=True):
        chi_squares += ((draws == number).astype(np.float32) @ cells) ** 2 / size
    by_column, by_count = chi_squares[:, :-1], chi_squares[:, -1]
    statistics = np.array([by_column.max(axis=1), by_column.sum(axis=1), by_count])
    # The margin keeps rounding from breaking ties with the observed classes, which come first.
    largest, summed, counted = np.mean(statistics >= statistics[:, :1] * 0.999, axis=1) <= ALPHA
    return int(varying[by_column[0].argmax()]), bool(largest), bool(summed or counted)
