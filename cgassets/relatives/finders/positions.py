"""Variants of one sequence are relatives if they are mutated at the same position."""

from collections.abc import Iterator
from functools import cache

import numpy as np
import pandas as pd
from Bio.Align import substitution_matrices
from numpy.typing import NDArray

from cgassets.relatives.finders.base import Finder
from cgassets.relatives.links import Alphabet, Links, Places, Sequences, lengths_of, links
from cgassets.relatives.words import ranges
from cgassets.sequences.mutations import as_bytes, mutations_in

REACH = 19  # variants on each side, so that all the single mutants of a position are linked
LETTERS_AT_ONCE = 2**22  # bounds the memory


class MutatedPositions(Finder):
    """Links each variant to some of those that share a mutated position, with no alignment.

    All such pairs would be too many. So a position's variants are lined up with the most alike side
    by side, and each is linked to its neighbours in the line and to the simplest variant there.
    That connects them all. The same is done again among the targets that are `in_train`.

    >>> variants = np.array(["AKV", "CKV", "MKA"], dtype=object)
    >>> found = MutatedPositions("MKV", "protein").find(variants, variants, limit=0)
    >>> found[["query", "target"]].to_numpy().tolist()
    [[0, 1], [1, 0]]
    """

    def __init__(
        self, wild_type: str, alphabet: Alphabet, in_train: NDArray[np.bool_] | None = None
    ) -> None:
        self._wild_type, self._alphabet, self._in_train = wild_type, alphabet, in_train

    def find(self, queries: Sequences, targets: Sequences, limit: float) -> Links:
        """Return the links. A sequence of another length than the wild type's has none."""
        asked, known = self._in_lines(queries, targets)
        lines = [known]
        if self._in_train is not None and self._in_train.any():
            lines.append(known[self._in_train[known["variant"]]])
        pairs = np.concatenate([pair for line in lines for pair in _neighbours(asked, line)])
        query, target = np.divmod(np.unique(pairs), 2**32)
        if queries is targets:
            query, target = query[query != target], target[query != target]
        bits, identity = self._compare(queries, targets, query, target)
        whole = {"query_coverage": 1.0, "target_coverage": 1.0}
        return links(query, target, bits=bits, identity=identity).assign(evalue=0.0, **whole)

    def _in_lines(self, *sides: Sequences) -> list[pd.DataFrame]:
        """Return each side's mutations: variant, place (in all the lines), start, stop and reach.

        A position's line has the places from start to stop.
        """
        texts, numbers = np.unique(np.concatenate(sides), return_inverse=True)
        usable = np.flatnonzero(lengths_of(texts) == len(self._wild_type))
        found = mutations_in(texts[usable], self._wild_type)
        count = np.bincount(found.variant)[found.variant]
        # Sorted texts that are neighbours have the same first mutations.
        order = np.lexsort((found.variant, count, found.position))
        position = found.position[order]
        every = pd.DataFrame(
            {
                "text": usable[found.variant[order]],
                "place": np.arange(len(order)),
                "start": position.searchsorted(position),
                "stop": position.searchsorted(position, "right"),
                "reach": np.maximum(REACH // count[order] ** 2, 1),
            }
        )
        return [
            every.merge(pd.DataFrame({"text": own, "variant": np.arange(len(own))}))
            for own in np.split(numbers, [len(sides[0])])
        ]

    def _compare(
        self, queries: Sequences, targets: Sequences, query: Places, target: Places
    ) -> NDArray[np.float64]:
        """Return each pair's bits and identity, letter by letter from end to end."""
        length, scores = len(self._wild_type), bits_by_letters(self._alphabet)
        wild = as_bytes([self._wild_type], length)[0]
        asked, known = (
            as_bytes((text if len(text) == length else self._wild_type for text in side), length)
            for side in (queries, targets)
        )
        varies = (asked != wild).any(axis=0) | (known != wild).any(axis=0)
        asked, known, constant = asked[:, varies], known[:, varies], wild[~varies]
        found, step = np.empty((2, len(query))), LETTERS_AT_ONCE // max(1, varies.sum())
        for block in (slice(start, start + step) for start in range(0, len(query), step)):
            a, b = asked[query[block]], known[target[block]]
            found[0, block] = scores[a, b].sum(axis=1) + scores[constant, constant].sum()
            found[1, block] = 1 - (a != b).sum(axis=1) / length
        return found


def _neighbours(asked: pd.DataFrame, known: pd.DataFrame) -> Iterator[NDArray[np.int64]]:
    """Yield pairs of variants as query * 2**32 + target, from the mutations of `_in_lines`."""
    start, place, stop = (
        known["place"].to_numpy().searchsorted(asked[name].to_numpy())
        for name in ("start", "place", "stop")
    )
    reach, query = asked["reach"].to_numpy(), asked["variant"].to_numpy() << 32
    nearby = np.maximum(start, place - reach), np.minimum(stop, place + reach + 1)
    for first, last in (nearby, (start, np.minimum(stop, start + 1))):
        targets = known["variant"].to_numpy()[ranges(first, last - first)]
        yield np.repeat(query, last - first) | targets


@cache
def bits_by_letters(alphabet: Alphabet) -> NDArray[np.float32]:
    """Return the score of each pair of ASCII codes: BLOSUM62's, or that of a match or mismatch."""
    bits = np.where(np.eye(128, dtype=bool), 2, -3).astype(np.float32)
    if alphabet == "protein":
        blosum = substitution_matrices.load("BLOSUM62")
        letters = list(blosum.alphabet.encode())
        bits[np.ix_(letters, letters)] = np.asarray(blosum) / 2  # it counts half bits
    return bits
