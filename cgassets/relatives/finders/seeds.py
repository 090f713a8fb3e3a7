"""Where two DNA sequences may align: a shared word whose surroundings are alike too."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from cgassets.relatives.links import Places
from cgassets.relatives.words import NO_LETTER, Text, ranges

WORD_LENGTH = 8
FLANK = 16  # bases on each side of a word; both flanks fill 64 bits
# Mismatches in the flanks, without gaps. Unrelated flanks pass these limits 6 times in 10,000 and
# 4 times in 100,000. A long query has more chances of a true seed, and pays more for a false one.
MOST_MISMATCHES, MOST_MISMATCHES_IF_LONG = 15, 13
LONG_QUERY = 400  # bases
PLACE_BITS = 40  # a key of the index is a word, followed by its place
LOW_BIT_OF_EACH_BASE = np.uint64(0x5555_5555_5555_5555)
A, C = 0, 1  # as `Text` codes them


class SeedIndex:
    """The words of sequences, sorted for look-up. A query looks up none that is in lower case."""

    def __init__(self, sequences: Sequence[str]) -> None:
        text = Text(sequences, "dna")
        places, words = text.words(range(WORD_LENGTH))
        self._starts, self._keys = text.starts, np.sort(words << PLACE_BITS | places)
        self._flanks = _flanks(sequences, self._keys & (2**PLACE_BITS - 1), unknown_as=A)

    def seeds(
        self, queries: Sequence[str], steps: Places, first_targets: Places
    ) -> tuple[Places, Places, Places]:
        """Return each seed's query, target and diagonal: the place there of the query's first base.

        A query looks up every n-th word by its `steps`, in the targets from its `first_targets` on.
        """
        text = Text(queries, "dna")
        places, words = text.words(range(WORD_LENGTH))
        query = text.row[places]
        looked_up = (np.arange(len(query)) - query.searchsorted(query)) % steps[query] == 0
        places, words, query = places[looked_up], words[looked_up], query[looked_up]
        firsts = self._keys.searchsorted(words << PLACE_BITS | self._starts[first_targets[query]])
        counts = self._keys.searchsorted((words + 1) << PLACE_BITS) - firsts
        matches = ranges(firsts, counts)
        # A query's unknown bases are unlike the targets'.
        differing = self._flanks[matches] ^ np.repeat(_flanks(queries, places, C), counts)
        mismatches = np.bitwise_count((differing | differing >> 1) & LOW_BIT_OF_EACH_BASE)
        most = np.where(text.lengths > LONG_QUERY, MOST_MISMATCHES_IF_LONG, MOST_MISMATCHES)
        alike = np.flatnonzero(mismatches <= np.repeat(most[query].astype(np.uint8), counts))
        word = counts.cumsum().searchsorted(alike, side="right")
        found = self._keys[matches[alike]] & (2**PLACE_BITS - 1)
        target = self._starts.searchsorted(found, side="right") - 1
        in_query = places[word] - text.starts[query[word]]
        return query[word].astype(np.intp), target, found - self._starts[target] - in_query


def _flanks(sequences: Sequence[str], places: Places, unknown_as: int) -> NDArray[np.uint64]:
    """Return the bases on both sides of the word at each place, at two bits each."""
    text = Text(map(str.upper, sequences), "dna")
    packed = np.where(text.codes == NO_LETTER, unknown_as, text.codes).astype(np.uint32)
    for width in (1, 2, 4, 8):  # each place comes to hold the next FLANK bases
        packed = packed[:-width] << np.uint32(2 * width) | packed[width:]
    before, after = packed[places - FLANK], packed[places + WORD_LENGTH]
    return np.asarray(before.astype(np.uint64) << np.uint64(2 * FLANK) | after)
