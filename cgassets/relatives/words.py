"""Many sequences as one array of letters, whose words are numbers."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from cgassets.relatives.links import Alphabet, Places

LETTERS = {"protein": "ACDEFGHIKLMNPQRSTVWY", "dna": "ACGT"}
BITS_PER_LETTER = {"protein": 5, "dna": 2}
NO_LETTER = 255  # the code of an unknown letter, and of the padding
PADDING = 16  # before the first sequence, and after each one


class Text:
    """Sequences end to end, with padding between them. A place is an index into `codes`."""

    def __init__(self, sequences: Iterable[str], alphabet: Alphabet) -> None:
        texts, gap, letters = list(sequences), " " * PADDING, LETTERS[alphabet].encode()
        table = np.full(256, NO_LETTER, dtype=np.uint8)
        table[list(letters)] = range(len(letters))
        joined = gap.join(["", *texts, gap]).encode("ascii", "replace")
        self.codes: NDArray[np.uint8] = table[np.frombuffer(joined, np.uint8)]
        self.lengths = np.array([len(text) for text in texts], dtype=np.int64)
        self.starts = np.cumsum(self.lengths + PADDING) - self.lengths
        self._bits = BITS_PER_LETTER[alphabet]

    @property
    def row(self) -> NDArray[np.int32]:
        """Return the sequence that each place belongs to, with the padding that is before it."""
        return np.repeat(np.arange(len(self.lengths), dtype=np.int32), self.lengths + PADDING)

    def words(self, pattern: Sequence[int]) -> tuple[Places, NDArray[np.int64]]:
        """Return the place and the code of each word of known letters, at these offsets."""
        count = max(0, len(self.codes) - pattern[-1])
        words, is_whole = np.zeros(count, dtype=np.int64), np.ones(count, dtype=bool)
        for offset in pattern:
            letters = self.codes[offset : offset + count]
            is_whole &= letters != NO_LETTER
            words <<= self._bits
            words |= letters
        places = np.flatnonzero(is_whole)
        return places, words[places]


def ranges(firsts: Places, counts: Places) -> Places:
    """Return the numbers of several ranges, end to end: `counts` of them from each of `firsts`."""
    return np.asarray(
        np.arange(counts.sum()) + np.repeat(firsts - counts.cumsum() + counts, counts)
    )
