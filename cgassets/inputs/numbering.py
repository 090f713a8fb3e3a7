"""Recognise columns that number or identify a table's rows, and so measure nothing.

In a file that was once sorted by class, such a column gives the class away.
"""

import re

import numpy as np

from cgassets.inputs.sheets import normalize_heading
from cgassets.targets.base import Floats

FEWEST_ROWS = 10  # in fewer, counts look like a numbering by chance
# Two independent counts are equal half as often as they differ by one. So this many neighbours
# without one tie arise by chance with a probability of about (2/3) ** 15, or 0.002.
FEWEST_NEIGHBOURS = 15
ROW_HEADING = re.compile(r"(unnamed|index|indexlevel|level|idx|row|rownames?|rownum(ber)?)\d*")
ID_HEADING = re.compile(
    r"(?i:(^|[^a-z])(id|uid|pmid|identifier)$|entrez|^(hgnc|o?mim|mgi|rgd|ncbi)(.?(id|number))?$)"
    r"|[a-z]I[Dd]$"
)


def numbering_kind(heading: str, column: Floats) -> str | None:
    """Return "a row number" or "an id" if the column, in the file's order, is one."""
    values = column[~np.isnan(column)]
    if len(values) < FEWEST_ROWS or (values % 1).any():
        return None
    distinct, steps = np.unique(values), np.diff(values)
    if ID_HEADING.search(heading) and len(distinct) >= 0.9 * len(values):
        return "an id"
    # Counting up or down, perhaps starting again where tables were joined or rows repeated.
    if max(np.mean(steps == 1), np.mean(steps == -1)) >= 0.8:
        return "a row number"
    if len(distinct) < len(values):
        return None
    filtered = (steps > 0).all() or (steps < 0).all()
    shuffled = np.sum(np.diff(distinct) == 1) >= min(FEWEST_NEIGHBOURS, len(values) - 1)
    headed_so = heading == "X" or ROW_HEADING.fullmatch(
        normalize_heading(heading)
    )  # X is R's heading
    return "a row number" if filtered or shuffled or headed_so else None
