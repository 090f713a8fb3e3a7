"""Many sequences as flat arrays, in which words are counted for all of them at once."""

from collections.abc import Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

BASES = "ACGT"  # each base's complement is as far from the other end
RESIDUES = "ACDEFGHIKLMNPQRSTVWY"
UNKNOWN = -1

Mask = NDArray[np.bool_]


class Columns(NamedTuple):
    """Some numbers for each sequence, and what each is called."""

    values: Any  # a dense or a sparse matrix
    names: list[str]


class Letters:
    """Sequences end to end. `lengths` and `starts` are by sequence, the other arrays by letter."""

    def __init__(self, sequences: Sequence[str]) -> None:
        self.sequences = sequences
        self.lengths = np.array([len(sequence) for sequence in sequences], dtype=np.int32)
        self.starts = np.cumsum(self.lengths) - self.lengths
        self._bytes = np.frombuffer("".join(sequences).encode("ascii", "replace"), np.uint8)
        self.row = np.repeat(np.arange(len(sequences), dtype=np.int32), self.lengths)
        self.from_start = (np.arange(len(self.row)) - self.starts[self.row]).astype(np.int32)
        self.from_end = self.lengths[self.row] - 1 - self.from_start

    def codes(self, alphabet: Sequence[str]) -> NDArray[np.int8]:
        """Return each letter's place in the alphabet, or UNKNOWN. A place may hold several."""
        table = np.full(256, UNKNOWN, dtype=np.int8)
        for place, letters in enumerate(alphabet):
            table[list(letters.encode())] = place
        return table[self._bytes]

    def values(self, alphabet: str, by_letter: Sequence[float]) -> NDArray[np.float32]:
        """Return each letter's value, or 0 for a letter outside the alphabet."""
        return np.array([*by_letter, 0], dtype=np.float32)[self.codes(alphabet)]

    def totals(self, values: NDArray[np.floating] | Mask) -> NDArray[Any]:
        """Return each sequence's sum of these values of its letters."""
        return np.bincount(self.row, values, len(self.lengths))

    def word_counts(
        self,
        alphabet: Sequence[str],
        offsets: Sequence[int],
        *,
        starting: Mask | None = None,
        both_strands: bool = False,
    ) -> Columns:
        """Return, as a sparse matrix, how often each sequence has each word.

        A word is the letters at these `offsets`, so (0, 1, 3) counts words such as "AC.G". Only
        those `starting` at the marked letters count. With `both_strands`, a word of bases and its
        reverse complement are one word, which takes offsets that read the same backwards.
        """
        codes, size = self.codes(alphabet), len(alphabet)
        usable = self.from_end >= offsets[-1]
        if starting is not None:
            usable &= starting
        words = np.zeros(len(codes), dtype=np.int32)
        for offset in offsets:
            letter = np.roll(codes, -offset)
            usable &= letter != UNKNOWN
            words = words * size + letter
        words, names = words[usable], _word_names(alphabet, offsets)
        if both_strands:
            every = np.arange(len(names))
            backwards = every.reshape([size] * len(offsets)).T.ravel()[::-1]
            kept, column = np.unique(np.minimum(every, backwards), return_inverse=True)
            words, names = column.astype(np.int32)[words], [names[word] for word in kept]
        ones, shape = np.ones(len(words), dtype=np.float32), (len(self.lengths), len(names))
        return Columns(sparse.csr_array((ones, (self.row[usable], words)), shape), names)

    def frequencies(
        self,
        alphabet: Sequence[str],
        offsets: Sequence[int],
        *,
        starting: Mask | None = None,
        both_strands: bool = False,
    ) -> Columns:
        """Return `word_counts` over the number of places where such a word could start."""
        counts, names = self.word_counts(
            alphabet, offsets, starting=starting, both_strands=both_strands
        )
        places = np.maximum(self.lengths - offsets[-1], 0)
        if starting is not None:
            places = self.totals(starting & (self.from_end >= offsets[-1]))
        shares = sparse.csr_array(counts, dtype=float)
        shares.data /= np.repeat(places, np.diff(shares.indptr))
        return Columns(shares, names)

    def one_hot(self, alphabet: str, positions: Sequence[int]) -> Columns:
        """Return, as a sparse matrix, which letter each sequence has at each of the `positions`.

        They count from 1, or from -1 for the last letter.
        """
        wanted, lengths = np.array(positions, dtype=int), self.lengths[:, None]
        index = np.where(wanted > 0, wanted - 1, lengths + wanted)
        row, position = np.nonzero((index >= 0) & (index < lengths))
        letter = self.codes(alphabet)[self.starts[row] + index[row, position]]
        known = letter != UNKNOWN
        cells = row[known], (position * len(alphabet) + letter)[known]
        names = [f"{letter} at {position}" for position in positions for letter in alphabet]
        shape = (len(self.lengths), len(names))
        return Columns(sparse.csr_array((np.ones(known.sum()), cells), shape), names)


def _word_names(alphabet: Sequence[str], offsets: Sequence[int]) -> list[str]:
    """Return every word as a regular expression, in the alphabet's order."""
    symbols = [letters if len(letters) == 1 else f"[{letters}]" for letters in alphabet]
    places = (symbols if place in offsets else ["."] for place in range(offsets[-1] + 1))
    return list(map("".join, product(*places)))
