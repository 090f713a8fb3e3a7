"""How a pair of proteins is scored: BLOSUM62, gap costs, bits and E-values."""

import math
from functools import cache

import numpy as np
import pyopal
from numpy.typing import ArrayLike, NDArray

# As in MMseqs2, a gap's first residue costs 11 and each further one 1.
FIRST_GAP, NEXT_GAP = 11, 1
# The Karlin-Altschul parameters for those costs. BLAST tabulates them as 10/1, since it charges
# a gap's first residue both for the opening and for an extension.
LAMBDA, K = 0.243, 0.024


@cache
def smith_waterman() -> pyopal.Aligner:
    """Return an aligner that scores one protein against a database of others."""
    return pyopal.Aligner("BLOSUM62", gap_open=FIRST_GAP, gap_extend=NEXT_GAP)


def scores(query: str, targets: pyopal.Database, start: int = 0) -> NDArray[np.int64]:
    """Return the query's Smith-Waterman score against each target, from the one at `start`."""
    if start >= len(targets):
        return np.empty(0, dtype=np.int64)
    results = smith_waterman().align(query, targets, overflow="simple", start=start)
    return np.array([result.score for result in results], dtype=np.int64)


@cache
def scores_by_letter() -> NDArray[np.int64]:
    """Return the scoring matrix, indexed by ASCII codes. Anything but a residue scores 0."""
    matrix, table = smith_waterman().scoring_matrix, np.zeros((128, 128), dtype=np.int64)
    codes = list(matrix.alphabet.encode())
    table[np.ix_(codes, codes)] = np.asarray(matrix)
    return table


def own_score(protein: str) -> int:
    """Return a protein's score against itself: that of its best stretch, since X costs."""
    letters = np.frombuffer(f" {protein}".encode(), np.uint8)
    totals = scores_by_letter()[letters, letters].cumsum()
    return int((totals - np.minimum.accumulate(totals)).max())


def bit_scores(scores: ArrayLike) -> NDArray[np.float64]:
    """Convert Smith-Waterman scores to bits."""
    return np.asarray((LAMBDA * np.asarray(scores) - math.log(K)) / math.log(2))


def evalues(bits: ArrayLike, query_length: ArrayLike) -> NDArray[np.float64]:
    """Return how many alignments this good a query would have by chance, per letter of targets."""
    return np.asarray(np.exp2(-np.asarray(bits)) * query_length)
