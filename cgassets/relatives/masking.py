"""Hide tandem repeats and low-complexity stretches, by tantan (Frith 2011).

Such stretches align well between unrelated sequences, which E-values do not allow for.
"""

import re
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray
from pydustmasker import TantanMasker

from cgassets.relatives.links import Alphabet

UNKNOWN = {"protein": "X", "dna": "N"}
RARE_RESIDUES = str.maketrans("UOJ", "CKX")  # BLOSUM62 has no row for these three
REPETITIVE = 0.2  # the masked share above which an aligner could miss a sequence's relatives


def alignable(sequence: str, alphabet: Alphabet) -> str:
    """Return the sequence in the letters that the aligners score."""
    if alphabet == "dna":
        return re.sub("[^ACGT]", "N", sequence)
    return sequence.translate(RARE_RESIDUES)


def mask_repeats(sequences: Iterable[str], alphabet: Alphabet) -> list[str]:
    """Return the sequences as `alignable` does, with X or N for each letter of a repeat."""
    plain = (alignable(sequence, alphabet) for sequence in sequences)
    return [TantanMasker(text, protein=alphabet == "protein").mask(hard=True) for text in plain]


def repeats_in_lower_case(dna: str) -> str:
    """Return a sequence of bases and N with its repeats in lower case."""
    return TantanMasker(dna).mask(hard=False)


def are_repetitive(sequences: Iterable[str], alphabet: Alphabet) -> NDArray[np.bool_]:
    """Return, for each sequence, whether masking hides a large part of it."""
    masked, unknown = mask_repeats(sequences, alphabet), UNKNOWN[alphabet]
    return np.array([text.count(unknown) > REPETITIVE * len(text) for text in masked], dtype=bool)
