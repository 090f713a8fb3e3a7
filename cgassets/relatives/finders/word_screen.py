"""A quick screen for the pairs of longer sequences that can be near copies.

Counting edits takes minutes for a proteome. But even with a third of its residues edited, a copy
keeps an eighth to a fifth of the other's words, and strangers share about one in a hundred.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from cgassets.relatives.links import Alphabet, Places, Sequences, lengths_of
from cgassets.relatives.words import Text

# The places of a word's letters. Its holes let it survive more substitutions.
PATTERNS = {"protein": (0, 1, 3, 4), "dna": (0, 1, 2, 4, 5, 7, 9, 10, 11)}
# Near-identical sequences keep longer words, which far fewer strangers share.
PATTERNS_IF_NEAR_IDENTICAL = {"protein": (0, 1, 2, 4, 5, 7), "dna": (*range(6), *range(7, 13))}
LEAST_SHARED = {"protein": 0.04, "dna": 0.019}  # words per letter of the longer sequence
PAIRS_AT_ONCE = 2**24  # bounds the memory
OCCURRENCE_BITS = 18


def pairs_sharing_words(
    strands: Sequence[Sequences],
    targets: Sequences,
    alphabet: Alphabet,
    wanted: Sequence[NDArray[np.bool_]],
    near_identical: bool,
) -> Iterator[tuple[int, Places, Places]]:
    """Yield a strand's number, and some of its queries with targets that share enough words.

    `wanted` marks some queries and some targets. A pair needs one of them.
    """
    pattern = (PATTERNS_IF_NEAR_IDENTICAL if near_identical else PATTERNS)[alphabet]
    least, least_of_target = (LEAST_SHARED[alphabet] * lengths_of(s) for s in (strands[0], targets))
    everything = np.arange(len(targets))
    for asked, known in ((wanted[0], everything), (~wanted[0], everything[wanted[1]])):
        if not (asked.any() and len(known)):
            continue
        row, word = _words(targets[known], alphabet, pattern)
        vocabulary, column = np.unique(word, return_inverse=True)
        by_word = _ones(column, row, (len(vocabulary), len(known)))
        blocks = -(-asked.sum() * len(known) // PAIRS_AT_ONCE)
        for block in np.array_split(np.flatnonzero(asked), blocks) if len(vocabulary) else ():
            for number, queries in enumerate(strands):
                row, word = _words(queries[block], alphabet, pattern)
                column = vocabulary.searchsorted(word).clip(max=len(vocabulary) - 1)
                is_known = vocabulary[column] == word
                own = _ones(row[is_known], column[is_known], (len(block), len(vocabulary)))
                shared = (own @ by_word).tocoo()
                enough = shared.data >= least[block][shared.row]
                query, target = block[shared.row[enough]], known[shared.col[enough]]
                enough = shared.data[enough] >= least_of_target[target]
                yield number, query[enough], target[enough]


def _words(
    sequences: Sequences, alphabet: Alphabet, pattern: Sequence[int]
) -> tuple[Places, NDArray[np.int64]]:
    """Return the sequence and the code of each occurrence of a word.

    A word's second occurrence in a sequence has another code than its first. So two sequences
    share a repeat as often as both have it.
    """
    text = Text(sequences, alphabet)
    places, words = text.words(pattern)
    keys = np.sort(text.row[places].astype(np.int64) << 32 | words)
    occurrence = np.arange(len(keys)) - keys.searchsorted(keys)
    return keys >> 32, (keys & (2**32 - 1)) << OCCURRENCE_BITS | occurrence


def _ones(rows: Places, columns: Places, shape: tuple[int, int]) -> sparse.csr_array:
    """Return a sparse matrix with a 1 at each of these cells."""
    cells = rows.astype(np.int32), columns.astype(np.int32)
    return sparse.csr_array((np.ones(len(rows), dtype=np.int32), cells), shape)
