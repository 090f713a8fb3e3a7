"""The identity and coverage of one pair's best local alignment, with no limit on its score."""

from functools import cache
from typing import NamedTuple

from Bio.Align import PairwiseAligner, substitution_matrices

# As in MMseqs2, a gap's first residue costs 11 and each further one 1.
FIRST_GAP, NEXT_GAP = 11, 1
# BLOSUM62 has no row for these three.
RARE_RESIDUES = str.maketrans("UOJ", "CKX")


class Trace(NamedTuple):
    identity: float
    query_coverage: float
    target_coverage: float


@cache
def _aligner() -> PairwiseAligner:
    return PairwiseAligner(
        mode="local",
        substitution_matrix=substitution_matrices.load("BLOSUM62"),
        open_gap_score=-FIRST_GAP,
        extend_gap_score=-NEXT_GAP,
    )


def trace(query: str, target: str) -> Trace:
    if query == target and "X" not in query:  # every other residue scores best against itself
        return Trace(1.0, 1.0, 1.0)
    alignment = _aligner().align(query.translate(RARE_RESIDUES), target.translate(RARE_RESIDUES))[0]
    query_span, target_span = alignment.coordinates[:, -1] - alignment.coordinates[:, 0]
    identity = alignment.counts().identities / alignment.length
    return Trace(identity, query_span / len(query), target_span / len(target))
