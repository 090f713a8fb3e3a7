"""How a pair of proteins is scored: BLOSUM62, gap costs, masked repeats, bits and identity."""

import math
from collections.abc import Iterable
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
import pyopal
import pytantan
from numpy.typing import ArrayLike, NDArray

Alphabet = Literal["protein", "dna"]

# As in MMseqs2, a gap's first residue costs 11 and each further one 1.
FIRST_GAP, NEXT_GAP = 11, 1
# The Karlin-Altschul parameters for those costs. BLAST tabulates them as 10/1, since it charges
# a gap's first residue both for the opening and for an extension.
LAMBDA, K = 0.243, 0.024
# BLOSUM62 has no row for these three.
RARE_RESIDUES = str.maketrans("UOJ", "CKX")
REPETITIVE = 0.2  # the masked share above which a protein counts as repetitive


class Trace(NamedTuple):
    """What the edge rule asks of an alignment."""

    identity: float
    query_coverage: float
    target_coverage: float

    def mirrored(self) -> Trace:
        """Return the same alignment with query and target swapped."""
        return Trace(self.identity, self.target_coverage, self.query_coverage)


COLUMNS = ["query", "target", "evalue", "bits", *Trace._fields]  # those of `alignments`


def typed(alignments: pd.DataFrame) -> pd.DataFrame:
    """Return `alignments` with the types of its columns, which a table without rows lacks."""
    return alignments.astype(dict.fromkeys(COLUMNS, float) | {"query": str, "target": str})


def mirrored(alignments: pd.DataFrame, lengths: pd.Series) -> pd.DataFrame:
    """Return `alignments` with query and target swapped. `lengths` is indexed by gene_id."""
    query, target = (lengths[alignments[side]].to_numpy() for side in ("query", "target"))
    return alignments.assign(
        query=alignments["target"],
        target=alignments["query"],
        evalue=alignments["evalue"] * target / query,
        query_coverage=alignments["target_coverage"],
        target_coverage=alignments["query_coverage"],
    )


def mask_repeats(proteins: Iterable[str]) -> list[str]:
    """Return the proteins with an X for each residue of a tandem repeat or low-complexity stretch.

    Such stretches align well between unrelated proteins, which E-values do not allow for.
    """
    finder = pytantan.RepeatFinder(pytantan.default_scoring_matrix(protein=True), protein=True)
    return [finder.mask_repeats(protein.translate(RARE_RESIDUES), mask="X") for protein in proteins]


def is_repetitive(masked: str, mask: str = "X") -> bool:
    """Return whether masking hid so much of a sequence that its relatives could be missed."""
    return masked.count(mask) > REPETITIVE * len(masked)


def smith_waterman() -> pyopal.Aligner:
    """Return an aligner that scores one protein against a database of others."""
    return pyopal.Aligner("BLOSUM62", gap_open=FIRST_GAP, gap_extend=NEXT_GAP)


def bit_scores(scores: ArrayLike) -> NDArray[np.float64]:
    """Convert Smith-Waterman scores to bits."""
    return np.asarray((LAMBDA * np.asarray(scores) - math.log(K)) / math.log(2))


def evalues(bits: ArrayLike, query_length: ArrayLike, target_residues: int) -> NDArray[np.float64]:
    """Return how many alignments this good a query would have by chance among all the targets."""
    return np.asarray(np.exp2(-np.asarray(bits)) * query_length * target_residues)
