"""Recognise columns that number or identify a table's rows, and so measure nothing.

A row number names no gene. In a file that was once sorted by class, it also gives the class away.
"""

import re

import numpy as np
from numpy.typing import NDArray

from cgassets.inputs.headings import ENDS_AS_AN_ID, heading_key

FEWEST_ROWS = 10  # in fewer, counts look like a numbering by chance
# Two independent counts are equal half as often as they differ by one. So this many neighbours
# without one tie arise by chance with a probability of about (2/3) ** 15, or 0.002.
FEWEST_NEIGHBOURS = 15
INDEX_HEADING = re.compile(
    r"(unnamed|index|indexlevel|level|idx|row|rownames?|rownum(ber)?)\d*|1?"  # readr writes ...1
)
DATABASE_HEADING = re.compile(
    r"(?i)(^|[^a-z])(uid|pmid|identifier)$|entrez|^(hgnc|o?mim|mgi|rgd|ncbi)"
)


def are_row_numbers(heading: str, values: NDArray[np.float64]) -> bool:
    """Return whether whole numbers, in any order, are an index or count up by one."""
    if heading == "X" or INDEX_HEADING.fullmatch(heading_key(heading)):  # X is R's heading
        return True
    return bool(np.sum(np.diff(np.unique(values)) == 1) >= 0.8 * (len(np.unique(values)) - 1))


def numbering_kind(heading: str, column: NDArray[np.float64]) -> str | None:
    """Return "a row number" or "an id" if a column of features, in the file's order, is one."""
    values = column[~np.isnan(column)]
    if len(values) < FEWEST_ROWS or (values % 1).any():
        return None
    distinct, steps = np.unique(values), np.diff(values)
    is_headed_as_id = ENDS_AS_AN_ID.search(heading) or DATABASE_HEADING.search(heading)
    if is_headed_as_id and len(distinct) >= 0.9 * len(values):
        return "an id"
    # Counting up or down, perhaps starting again where tables were joined or rows repeated.
    if max(np.mean(steps == 1), np.mean(steps == -1)) >= 0.8:
        return "a row number"
    if len(distinct) < len(values):
        return None
    crowded = np.sum(np.diff(distinct) == 1) >= FEWEST_NEIGHBOURS
    filtered = ((steps > 0).all() or (steps < 0).all()) and _spread_evenly_from_zero(distinct)
    return "a row number" if crowded or filtered or are_row_numbers(heading, values) else None


def _spread_evenly_from_zero(rising: NDArray[np.float64]) -> bool:
    """Return whether the numbers could be a sample of 0, 1, 2 and so on, unlike a mass."""
    # Kolmogorov's distance from an even spread, which chance exceeds once in a thousand.
    distance = np.abs(rising / (rising[-1] or 1) - np.arange(1, len(rising) + 1) / len(rising))
    return bool(distance.max() < 1.95 / np.sqrt(len(rising)))
