"""The baselines' features. They use no label and nothing of any other gene."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from cgassets.models.decision import Floats
from cgassets.study.models import Baseline, Kmer

BASES = "ACGT"
RESIDUES = "ACDEFGHIKLMNPQRSTVWY"


class Features(NamedTuple):
    genes: Sequence[str]
    matrix: Floats


def kmer_frequencies(sequence: str, k: int, alphabet: str = BASES) -> Floats:
    """Overlapping k-mers in the alphabet's order, over L - k + 1. Other letters match none."""
    size, count = len(alphabet) ** k, len(sequence) - k + 1
    if count < 1:
        return np.zeros(size)
    digits = np.full(256, size)
    digits[list(alphabet.encode())] = range(len(alphabet))
    letters = digits[np.frombuffer(sequence.encode(), dtype=np.uint8)]
    codes = letters[:count]
    for offset in range(1, k):
        codes = codes * len(alphabet) + letters[offset : offset + count]
    return np.bincount(np.minimum(codes, size), minlength=size + 1)[:size] / count


def length_and_gc(sequence: str) -> Floats:
    gc = (sequence.count("G") + sequence.count("C")) / len(sequence)
    return np.array([np.log(len(sequence)), gc])


def _describer(model: Baseline | Kmer) -> Callable[[str], Floats]:
    if isinstance(model, Kmer):
        alphabet = RESIDUES if model.input == "protein" else BASES
        return lambda sequence: kmer_frequencies(sequence, model.k, alphabet)
    return length_and_gc if model.kind == "length_gc" else lambda s: np.log([len(s)])


def sequence_features(model: Baseline | Kmer, regions: pd.DataFrame) -> Features:
    """A gene with several regions gets the mean of their features."""
    describe, sequences = _describer(model), list(regions["sequence"])
    rows = regions.groupby("gene_id").indices
    matrix = np.zeros((len(rows), len(describe(sequences[0]))))
    for vector, members in zip(matrix, rows.values(), strict=True):
        for member in members:
            vector += describe(sequences[member]) / len(members)
    return Features([str(gene) for gene in rows], matrix)
