"""How a pair of DNA sequences is scored: strands, costs, bits and E-values."""

import math
from collections.abc import Iterable
from functools import cache

import numpy as np
import pandas as pd
import pyopal
from Bio.Seq import reverse_complement
from numpy.typing import ArrayLike, NDArray
from scoring_matrices.lib import ScoringMatrix

from cgassets.relatives.links import Alphabet, Links, Sequences, lengths_of, links
from cgassets.relatives.masking import alignable

BASES = "ACGT"
IN_A_REPEAT = "WXYZ"  # the same bases, for the aligner, which knows no lower case
MARK_REPEATS = str.maketrans("acgtn", IN_A_REPEAT + "N")
# The costs of BLASTN and MMseqs2. A gap's first base costs 7 and each further one 2.
MATCH, MISMATCH, UNKNOWN, FIRST_GAP, NEXT_GAP = 2, -3, -1, 7, 2
K = 0.41
# Sequences that are both rich in the same bases score higher by chance, so the Karlin-Altschul
# lambda falls with the chance that two of their bases are equal. The first value is BLAST's. The
# others are rounded down from the spread of scores between random sequences rich in A and T.
LAMBDA_BY_CHANCE_OF_A_MATCH = {0.25: 0.625, 0.29: 0.51, 0.34: 0.36, 0.41: 0.11, 0.45: 0.04}
# A significant alignment by chance is about this long, so short sequences have little room for one.
CHANCE_COLUMNS, LEAST_ROOM = 50, 0.1
# A part is one local alignment of two sequences. Long ones, which are aligned piece by piece,
# have several. Starts count from 0 and stops are exclusive.
PART = ["bits", "identical", "columns", "query_start", "query_stop", "target_start", "target_stop"]


def either_strand(sequence: str) -> str:
    """Return the one text that a sequence and its reverse complement share."""
    return min(sequence, str(reverse_complement(sequence)))


def strands_of(sequences: Sequences, alphabet: Alphabet) -> list[Sequences]:
    """Return the sequences, and if they are DNA their reverse complements too."""
    if alphabet != "dna":
        return [sequences]
    return [sequences, np.array([reverse_complement(dna) for dna in sequences], dtype=object)]


def oriented(sequence: str) -> str:
    """Return the sequence as it is aligned, which is the same whichever strand was given."""
    return alignable(either_strand(sequence), "dna")


def smith_waterman() -> pyopal.Aligner:
    """Return an aligner that scores one strand against a `database`."""
    return _aligner(MATCH, MISMATCH, FIRST_GAP, NEXT_GAP)


def tracer() -> pyopal.Aligner:
    """Return an aligner with milder costs, to find how far a significant pair is alike.

    The costs that tell relatives from chance end an alignment early, at a long gap or a loose end.
    """
    return _aligner(match=1, mismatch=-1, first_gap=3, next_gap=1)


@cache
def _aligner(match: int, mismatch: int, first_gap: int, next_gap: int) -> pyopal.Aligner:
    """Return an aligner with these scores and costs.

    A match earns nothing if both bases lie in repeats. A repeat's first unit is not marked, so a
    long unit still counts, once on each side.
    """
    plain = np.where(np.eye(len(BASES)), match, mismatch)
    scores = np.block([[plain, plain], [plain, np.minimum(plain, 0)]])
    scores = np.pad(scores, (0, 1), constant_values=UNKNOWN)
    matrix = ScoringMatrix(scores.tolist(), alphabet=BASES + IN_A_REPEAT + "N")
    return pyopal.Aligner(matrix, gap_open=first_gap, gap_extend=next_gap)


def database(sequences: Iterable[str]) -> pyopal.Database:
    """Return sequences of bases, marked bases and N as the targets of either aligner."""
    return pyopal.Database(sequences, alphabet=smith_waterman().alphabet)


def composition(sequence: str) -> NDArray[np.float64]:
    """Return the share of each base among a sequence's known bases outside repeats."""
    counts = np.array([sequence.count(base) for base in BASES])
    return np.asarray(counts / max(int(counts.sum()), 1))


def bit_scores(scores: ArrayLike, chance_of_a_match: ArrayLike = 0.25) -> NDArray[np.float64]:
    """Convert Smith-Waterman scores to bits. The chance is the product of two compositions."""
    chances, lambdas = zip(*LAMBDA_BY_CHANCE_OF_A_MATCH.items(), strict=True)
    scale = np.interp(np.asarray(chance_of_a_match, dtype=float), chances, lambdas)
    return np.asarray((scale * np.asarray(scores) - math.log(K)) / math.log(2))


def evalues(bits: ArrayLike, query_length: ArrayLike) -> NDArray[np.float64]:
    """Return how many alignments this good chance gives a query, per letter and on both strands."""
    return np.asarray(np.exp2(-np.asarray(bits)) * query_length * 2)


def room(query_length: ArrayLike, target_length: ArrayLike) -> NDArray[np.float64]:
    """Return the factor by which the sequences' ends lower an E-value: BLAST's edge correction."""
    a, b = (
        np.maximum(1 - CHANCE_COLUMNS / np.asarray(n), 0) for n in (query_length, target_length)
    )
    return np.asarray(np.maximum(a * b, LEAST_ROOM))


def joined_parts(parts: pd.DataFrame, queries: Sequences, targets: Sequences) -> Links:
    """Return links from `parts`: query, target, reverse (the strand), and the columns of PART.

    A pair takes its better strand. Bases that several parts cover count once, as in a repeat that
    one sequence has more often than the other.
    """
    strand = ["query", "target", "reverse"]
    parts = parts.astype(dict.fromkeys(PART, float) | dict.fromkeys(strand, int))
    for side in ("query", "target"):
        ordered = parts.sort_values(f"{side}_start")
        keys = [ordered[key] for key in strand]
        reached = ordered.groupby(keys)[f"{side}_stop"].cummax().groupby(keys).shift(fill_value=0)
        new_start = np.maximum(parts[f"{side}_start"], reached.reindex(parts.index))
        parts[f"{side}_covered"] = (parts[f"{side}_stop"] - new_start).clip(lower=0)
        parts[f"{side}_span"] = parts[f"{side}_stop"] - parts[f"{side}_start"]
    sums = parts.groupby(strand).sum().reset_index()
    once = np.minimum(*(sums[f"{s}_covered"] / sums[f"{s}_span"] for s in ("query", "target")))
    sums["bits"] *= once
    best = sums.sort_values("bits", ascending=False, kind="stable").drop_duplicates(strand[:2])
    query_lengths = lengths_of(queries)[best["query"]]
    target_lengths = lengths_of(targets)[best["target"]]
    return links(
        best["query"],
        best["target"],
        evalue=evalues(best["bits"], query_lengths) * room(query_lengths, target_lengths),
        bits=best["bits"],
        identity=best["identical"] / best["columns"],
        query_coverage=best["query_covered"] / query_lengths,
        target_coverage=best["target_covered"] / target_lengths,
    )
