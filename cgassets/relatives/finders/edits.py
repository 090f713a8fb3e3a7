"""Near copies of short or repetitive sequences, which an E-value cannot recognise.

A peptide or a miRNA is too short to be significant, and a repeat is masked or discounted. So these
are also compared from end to end, by the number of edits that turn one into the other.
"""

from collections.abc import Iterable, Iterator
from os.path import commonprefix
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyopal
from numpy.typing import ArrayLike, NDArray
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist, cpdist

from cgassets.core.resources import cores
from cgassets.relatives import dna_scores, protein_scores
from cgassets.relatives.dna_scores import either_strand, strands_of
from cgassets.relatives.finders.base import Finder
from cgassets.relatives.finders.word_screen import pairs_sharing_words
from cgassets.relatives.links import (
    Alphabet,
    Links,
    Places,
    Sequences,
    joined,
    lengths_of,
    links,
    renumbered,
)
from cgassets.relatives.masking import alignable, are_repetitive

# A longer sequence that is not repetitive has enough letters to make a near copy significant.
SHORT = {"protein": 100, "dna": 150}
# Up to this length, counting edits is so quick that every pair is tried. Others are screened first.
LONGEST_UNSCREENED = 64
LETTERS_PER_EDIT = 10  # at least, between near-identical sequences
PAIRS_AT_ONCE = 2**22  # bounds the memory
MANY_QUERIES = 50  # for fewer, trimming the targets costs more than it can save


class Copies(NamedTuple):
    """A query's place, and its near copies: their places among the targets, and their edits."""

    query: int
    places: Places
    edits: NDArray[np.int64]


class Edits(Finder):
    """Links near copies of which one is short or repetitive, or any that are `near_identical`.

    Identity is the share of the longer sequence that needs no edit, and coverage is 1. The E-value
    is that of the unmasked pair, and need not be significant.
    """

    def __init__(self, alphabet: Alphabet, *, near_identical: bool = False) -> None:
        self._alphabet, self._near_identical = alphabet, near_identical

    def allowed(self, length: ArrayLike) -> NDArray[np.int64]:
        """Return the most substitutions, insertions and deletions, by the longer one's length.

        For near copies, these limits keep the chance of an unrelated pair near one in ten million:
        one edit from 8 residues and another for every two more, up to a third of them, or one from
        15 bases and another for every three more, up to a quarter.
        """
        letters = np.asarray(length)
        if self._near_identical:
            return np.asarray(letters // LETTERS_PER_EDIT)
        if self._alphabet == "dna":
            return np.asarray(np.clip((letters - 12) // 3, 0, letters // 4))
        return np.asarray(np.clip((letters - 6) // 2, 0, letters // 3))

    def known_letters(self, sequences: Sequences) -> NDArray[np.int64]:
        """Return the letters that earn edits. N earns none, or padding would make relatives."""
        unknown = [text.count("N") for text in sequences] if self._alphabet == "dna" else 0
        return lengths_of(sequences) - np.array(unknown, dtype=np.int64)

    def find(self, queries: Sequences, targets: Sequences, limit: float) -> Links:
        is_short, is_short_too = (lengths_of(s) <= LONGEST_UNSCREENED for s in (queries, targets))
        every = np.ones(len(targets), dtype=bool)
        parts = []
        for asked, known in ((is_short, every), (~is_short, is_short_too)):
            sides = queries[asked], targets[known]
            found = self.as_links(self.among_all_pairs(*sides), *sides)
            parts.append(renumbered(found, np.flatnonzero(asked), np.flatnonzero(known)))
        long_targets = targets[~is_short_too]
        long_queries = long_targets if queries is targets else queries[~is_short]
        found = self._after_screening(long_queries, long_targets)
        parts.append(renumbered(found, np.flatnonzero(~is_short), np.flatnonzero(~is_short_too)))
        return joined(parts)

    def within(self, found: Links, limit: float) -> Links:
        return found

    def among_all_pairs(self, queries: Sequences, targets: Sequences) -> Iterator[Copies]:
        """Yield each query's near copies, by trying every target of about its length."""
        lengths, known_in_targets = lengths_of(targets), self.known_letters(targets)
        kinds = pd.DataFrame({"length": lengths_of(queries), "known": self.known_letters(queries)})
        for (length, known), alike in kinds.groupby(["length", "known"]).indices.items():
            allowed = self.allowed(np.maximum(known_in_targets, known))
            if not len(places := np.flatnonzero(abs(lengths - length) <= allowed)):
                continue
            texts, limits = list(targets[places]), allowed[places]
            for block in np.array_split(alike, -(-len(alike) * len(places) // PAIRS_AT_ONCE)):
                distances = edit_distances(
                    list(queries[block]), texts, int(limits.max()), self._alphabet
                )
                for query, edits, is_near in zip(
                    block, distances, distances <= limits, strict=True
                ):
                    if len(near := np.flatnonzero(is_near)):
                        yield Copies(query, places[near], edits[near])

    def _after_screening(self, queries: Sequences, targets: Sequences) -> Links:
        """Return the near copies among the pairs that share enough words."""
        if not (len(queries) and len(targets)):
            return links()
        sides = queries, targets
        lengths, known = list(map(lengths_of, sides)), list(map(self.known_letters, sides))
        counts = [self._could_be_missed(side) for side in sides]
        strands, parts = strands_of(queries, self._alphabet), [np.empty((3, 0), dtype=np.int64)]
        screened = pairs_sharing_words(
            strands, targets, self._alphabet, counts, self._near_identical
        )
        for strand, query, target in screened:
            allowed = self.allowed(np.maximum(known[0][query], known[1][target]))
            possible = abs(lengths[0][query] - lengths[1][target]) <= allowed
            if queries is targets:
                possible &= query <= target
            query, target, allowed = query[possible], target[possible], allowed[possible]
            edits = cpdist(
                strands[strand][query],
                targets[target],
                scorer=Levenshtein.distance,
                score_cutoff=int(allowed.max(initial=0)),
                workers=cores(),
            )
            parts.append(np.array([query, target, edits])[:, edits <= allowed])
        if queries is targets:
            parts += [part[[1, 0, 2]] for part in parts]
        query, target, edits = np.hstack(parts)
        fewest = pd.Series(edits).groupby([query, target]).min()  # of the two strands
        copies = (
            Copies(int(query), own.index.get_level_values(1).to_numpy(), own.to_numpy())
            for query, own in fewest.groupby(level=0)
        )
        return self.as_links(copies, queries, targets)

    def _could_be_missed(self, sequences: Sequences) -> NDArray[np.bool_]:
        """Return, for each sequence, whether its near copies are this finder's to find."""
        if self._near_identical:
            return np.ones(len(sequences), dtype=bool)
        oriented = map(either_strand, sequences) if self._alphabet == "dna" else sequences
        is_short = lengths_of(sequences) <= SHORT[self._alphabet]
        return is_short | are_repetitive(oriented, self._alphabet)

    def as_links(self, found: Iterable[Copies], queries: Sequences, targets: Sequences) -> Links:
        """Return these near copies as links."""
        if not (copies := list(found)):
            return links()
        query = np.repeat([one.query for one in copies], [len(one.places) for one in copies])
        target = np.concatenate([one.places for one in copies])
        edits = np.concatenate([one.edits for one in copies])
        length = lengths_of(queries)[query]
        longer = np.maximum(length, lengths_of(targets)[target])
        if self._alphabet == "dna":  # each edit counts as a mismatch: DNA can be too long to align
            scores = dna_scores.MATCH * (longer - edits) + dna_scores.MISMATCH * edits
            bits = dna_scores.bit_scores(scores)
            evalues = dna_scores.evalues(bits, length)
        else:
            database = pyopal.Database([alignable(t, "protein") for t in targets])
            by_query = [
                _protein_scores(alignable(queries[one.query], "protein"), one, database)
                for one in copies
            ]
            bits = protein_scores.bit_scores(np.concatenate(by_query))
            evalues = protein_scores.evalues(bits, length)
        whole = {"query_coverage": 1.0, "target_coverage": 1.0}
        identity = (longer - edits) / longer
        return links(query, target, evalue=evalues, bits=bits, identity=identity, **whole)


def _protein_scores(query: str, copies: Copies, targets: pyopal.Database) -> NDArray[np.int64]:
    """Return the query's alignment scores with its copies. Most proteins have only themselves."""
    if copies.edits.any() or "X" in query:
        return protein_scores.scores(query, targets.extract(copies.places.tolist()))
    return np.full(len(copies.places), protein_scores.own_score(query))


def edit_distances(
    queries: list[str], targets: list[str], most: int, alphabet: Alphabet
) -> NDArray[np.int32]:
    """Return the edits from each query to each target, on DNA's better strand, up to `most` + 1."""
    distances = [
        cdist(
            *_without_shared_ends(list(strand), targets),
            scorer=Levenshtein.distance,
            score_cutoff=int(most),
            dtype=np.int32,
            workers=cores(),
        )
        for strand in strands_of(np.array(queries, dtype=object), alphabet)
    ]
    return np.asarray(np.minimum(distances[0], distances[-1]))


def _without_shared_ends(queries: list[str], targets: list[str]) -> tuple[list[str], list[str]]:
    """Cut off the start and the end that all these sequences share, which changes no distance.

    Of a library with a few varied sites, little is left.
    """
    if len(queries) < MANY_QUERIES:
        return queries, targets
    texts = [*queries, *targets]
    start = len(commonprefix(texts))  # noqa: RUF071
    end = len(commonprefix([text[start:][::-1] for text in texts]))  # noqa: RUF071
    texts = [text[start : len(text) - end] for text in texts]
    return texts[: len(queries)], texts[len(queries) :]
