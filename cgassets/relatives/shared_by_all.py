"""What every row shares, such as an adapter or a constant flank, says nothing of who is related."""

from collections import Counter
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from cgassets.core.files import text_sha256
from cgassets.relatives.links import Alphabet, Sequences
from cgassets.relatives.words import Text

WORD_LENGTH = {"protein": 5, "dna": 10}  # a shorter constant stretch is left in
NEARLY_ALL = 0.9  # of the rows; a few may have an error in it
MIN_ROWS, SAMPLE = 20, 200  # different sequences
# Rows that differ by fewer letters than this are variants of one sequence, and not inserts.
MIN_INSERT = {"protein": 7, "dna": 15}
MAX_LENGTH = 5000  # letters; in longer DNA, many words are in every row by chance


class SharedByAll(NamedTuple):
    """The words that nearly all of a cohort's sequences have, and the stretches that they make."""

    alphabet: Alphabet
    words: NDArray[np.int64]
    stretches: list[str]

    @classmethod
    def among(cls, cohort: Sequences, alphabet: Alphabet) -> Self:
        """Return what these sequences share. That is nothing if they share nearly everything."""
        nothing = cls(alphabet, np.empty(0, dtype=np.int64), [])
        sample = np.array(sorted(set(cohort), key=text_sha256)[:SAMPLE], dtype=object)
        if len(sample) < MIN_ROWS or np.median(list(map(len, sample))) > MAX_LENGTH:
            return nothing
        text = Text(sample, alphabet)
        places, words = text.words(range(WORD_LENGTH[alphabet]))
        once_a_row = np.unique(words * SAMPLE + text.row[places]) // SAMPLE
        words, rows = np.unique_counts(once_a_row)
        shared = cls(alphabet, words[rows >= NEARLY_ALL * len(sample)], [])
        parts = shared._parts(sample)
        longest_insert = [max(map(len, own), default=0) for own, _ in parts]
        if np.median(longest_insert) < MIN_INSERT[alphabet]:
            return nothing
        counts = Counter(stretch for _, stretches in parts for stretch in dict.fromkeys(stretches))
        usual = [stretch for stretch, rows in counts.most_common() if 4 * rows >= len(sample)]
        return shared._replace(stretches=usual) if usual else nothing

    def left_out_of(self, sequences: Sequences) -> Sequences:
        """Return the sequences without the shared stretches. One that has nothing else stays."""
        if not self.stretches:
            return sequences
        parts = zip(self._parts(sequences), sequences, strict=True)
        return np.array(["".join(own) or whole for (own, _), whole in parts], dtype=object)

    def _parts(self, sequences: Sequences) -> list[tuple[list[str], list[str]]]:
        """Return each sequence's own stretches, and its shared ones."""
        text, size = Text(sequences, self.alphabet), WORD_LENGTH[self.alphabet]
        places, words = text.words(range(size))
        is_shared = np.zeros(len(text.codes), dtype=bool)
        is_shared[places[np.isin(words, self.words), None] + np.arange(size)] = True
        edges = np.flatnonzero(np.diff(is_shared)) + 1  # a shared stretch's start, then its stop
        firsts = edges.searchsorted(np.append(text.starts, len(is_shared)))
        found = []
        for row, sequence in enumerate(sequences):
            cuts = (edges[firsts[row] : firsts[row + 1]] - text.starts[row]).tolist()
            pieces = [sequence[a:b] for a, b in zip([0, *cuts], [*cuts, None], strict=True)]
            found.append((pieces[::2], pieces[1::2]))
        return found
