"""Many sequences as one array of letters, whose words are numbers."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from cgassets.relatives.links import Alphabet, Places

LETTERS = {"protein": "ACDEFGHIKLMNPQRSTVWY", "dna": "ACGT"}
BITS_PER_LETTER = {"protein": 5, "dna": 2}
NO_LETTER = 255  # the code of an unknown letter, and of the padding
PADDING = 16  # before the first sequence, and after each one
PAIRS_AT_ONCE = 2**20  # bounds the memory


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
        self.bits = BITS_PER_LETTER[alphabet]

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
            words <<= self.bits
            words |= letters
        places = np.flatnonzero(is_whole)
        return places, words[places]


def ranges(firsts: Places, counts: Places) -> Places:
    """Return the numbers of several ranges, end to end: `counts` of them from each of `firsts`."""
    return np.asarray(
        np.arange(counts.sum()) + np.repeat(firsts - counts.cumsum() + counts, counts)
    )


def shared_stretches(
    queries: Text, targets: Text, shortest: int, one_way: bool
) -> Iterator[tuple[Places, Places, Places]]:
    """Yield each whole stretch that a query shares with a target: its two starts, and its length.

    With `one_way`, a query meets only the targets that come after its own number.
    """

    # A stretch starts with a shared word that different letters precede. So the words are sorted
    # with the letter before them, and each meets the targets on either side of its own kind.
    def keyed(text: Text) -> tuple[Places, NDArray[np.int64]]:
        places, words = text.words(range(shortest))
        words <<= 5
        words |= np.minimum(text.codes[places - 1], 31)
        order = np.argsort(words)
        return places[order], words[order]

    there, known = keyed(targets)
    here, asked = (there, known) if queries is targets else keyed(queries)
    first, stop = known.searchsorted(asked & ~31), known.searchsorted(asked | 31, "right")
    has_any = stop - first > (queries is targets)
    here, asked, first, stop = here[has_any], asked[has_any], first[has_any], stop[has_any]
    own_first, own_stop = known.searchsorted(asked), known.searchsorted(asked, "right")
    own_first = np.where(asked & 31 == 31, own_stop, own_first)  # no letter is unlike any other
    here, firsts = np.tile(here, 2), np.concatenate([first, own_stop])
    counts = np.concatenate([own_first - first, stop - own_stop])
    query_row, target_row = queries.row, targets.row
    ends = np.flatnonzero(np.diff(counts.cumsum() // PAIRS_AT_ONCE)) + 1
    for block in map(slice, [0, *ends], [*ends, len(counts)], strict=True):
        a, b = np.repeat(here[block], counts[block]), there[ranges(firsts[block], counts[block])]
        if one_way:
            is_later = query_row[a] < target_row[b]
            a, b = a[is_later], b[is_later]
        yield a, b, shortest + _matching(queries, targets, a + shortest, b + shortest)


def _matching(queries: Text, targets: Text, here: Places, there: Places) -> Places:
    """Return for how many letters the two texts go on alike from these places."""
    # Eight letters are compared at once. The padding of one side is made unlike the other's.
    asked, known = (
        np.ndarray(len(codes) - 7, "<u8", codes, strides=(1,))
        for codes in (np.minimum(queries.codes, NO_LETTER - 1), targets.codes)
    )
    length, going = np.zeros(len(here), dtype=np.intp), np.arange(len(here))
    while len(going):
        differing = asked[here[going] + length[going]] ^ known[there[going] + length[going]]
        length[going] += np.bitwise_count(~differing & (differing - np.uint64(1))) // 8
        going = going[differing == 0]
    return length
