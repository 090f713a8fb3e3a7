"""A stretch that two sequences share letter for letter, and that is too long for chance.

It finds what an alignment's score is too cautious for: overlapping peptides, guides and windows, a
fragment inside a longer sequence, and repeats that masking hides from the aligner.
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cgassets.relatives import dna_scores, protein_scores
from cgassets.relatives.finders.base import Finder
from cgassets.relatives.links import Alphabet, Links, Places, Sequences, lengths_of, links
from cgassets.relatives.masking import mask_repeats
from cgassets.relatives.words import LETTERS, NO_LETTER, Text, shared_stretches

# An exact match needs no model of scores, so it may be this many times likelier than an alignment.
LENIENCY = 10
MOST_OF_A_SEQUENCE = 0.5  # a stretch that is this much of the shorter one counts with its repeats
# How many letters of other sequences steady a composition: the cohort's, and one sequence's own.
COHORT_PRIOR, OWN_PRIOR = 1000, 100
MAX_BITS_PER_LETTER = {"protein": 4.8, "dna": 2.2}  # in any stretch worth looking for
LONGEST_WORD = {"protein": 11, "dna": 28}  # whose code leaves room for one more letter
UNITS_PER_BIT = 100  # sums of whole numbers do not depend on what comes before a stretch


class Stretches(Finder):
    """Links sequences that share a stretch which chance would not give a cohort of this size.

    Its chance is the product of its letters' frequencies. Within longer sequences, the letters of
    a repeat do not count, so a shared poly-A or poly-Q makes no relatives.
    """

    def __init__(self, alphabet: Alphabet) -> None:
        self._alphabet = alphabet

    def find(self, queries: Sequences, targets: Sequences, limit: float) -> Links:
        alphabet, is_symmetric = self._alphabet, queries is targets
        if alphabet == "dna":  # masks depend on the strand, so they must not depend on the file
            queries, targets = (
                np.array(list(map(dna_scores.oriented, s)), dtype=object)
                for s in (queries, targets)
            )
        chance = Chance(lengths_of(targets), limit * LENIENCY, alphabet)
        masked = np.array(mask_repeats(targets, alphabet), dtype=object)
        known = Side(targets, masked, alphabet)
        if not is_symmetric:
            masked = np.array(mask_repeats(queries, alphabet), dtype=object)
        strands = zip(*(dna_scores.strands_of(s, alphabet) for s in (queries, masked)), strict=True)
        word, parts = chance.shortest_stretch(lengths_of(queries)), [np.empty((4, 0), dtype=int)]
        for strand, its_masks in strands:
            is_same = is_symmetric and strand is queries
            asked = known if is_same else Side(strand, its_masks, alphabet, known.frequencies)
            for here, there, length in shared_stretches(asked.text, known.text, word, is_symmetric):
                query, target = asked.row[here], known.row[there]
                shorter = np.minimum(asked.text.lengths[query], known.text.lengths[target])
                bits = _evidence(asked, known, here, there, length, shorter)
                kept = bits >= chance.bits_needed(shorter, length)
                parts.append(np.array([query, target, length, asked.score(here, length)])[:, kept])
        if is_symmetric:
            parts += [part[[1, 0, 2, 3]] for part in parts]
        found = pd.DataFrame(np.hstack(parts).T, columns=["query", "target", "length", "score"])
        best = found.sort_values(["score", "length"]).drop_duplicates(
            ["query", "target"], keep="last"
        )
        query_lengths = lengths_of(queries)[best["query"]]
        scores = dna_scores if alphabet == "dna" else protein_scores
        bits = scores.bit_scores(best["score"])
        return links(
            best["query"],
            best["target"],
            evalue=scores.evalues(bits, query_lengths),
            bits=bits,
            identity=1.0,
            query_coverage=best["length"] / query_lengths,
            target_coverage=best["length"] / lengths_of(targets)[best["target"]],
        )


class Chance:
    """How surprising a stretch must be, among targets of these `lengths`."""

    def __init__(self, lengths: NDArray[np.int64], limit: float, alphabet: Alphabet) -> None:
        self._lengths, self._alphabet = lengths, alphabet
        self._allowed = limit * lengths.sum() / (2 if alphabet == "dna" else 1)  # for each strand
        at_least = np.bincount(lengths)[::-1].cumsum()  # sequences of each length, longest first
        self._places = at_least.cumsum()[::-1]  # where a stretch of each length could lie

    def bits_needed(
        self, shorter: NDArray[np.int64], length: NDArray[np.int64]
    ) -> NDArray[np.float64]:
        """Return the evidence that a stretch needs, by its length and the shorter sequence's."""
        return np.asarray(np.log2((shorter - length + 1.0) * self._places[length] / self._allowed))

    def shortest_stretch(self, query_lengths: NDArray[np.int64]) -> int:
        """Return a length that every significant stretch has at least."""
        lengths = np.union1d(self._lengths, query_lengths)
        for length in range(1, min(LONGEST_WORD[self._alphabet], int(self._lengths.max()) + 1)):
            needed = self.bits_needed(lengths[lengths >= length][:1], np.array(length))
            if length * MAX_BITS_PER_LETTER[self._alphabet] >= needed[0]:
                return length
        return LONGEST_WORD[self._alphabet]


class Side:
    """Queries or targets, with running sums from which any stretch's evidence follows.

    Each sum is in bits: by the cohort's `frequencies`, by those of the letter's own sequence, and
    by the latter for the letters outside repeats.
    """

    def __init__(
        self,
        sequences: Sequences,
        masked: Sequences,
        alphabet: Alphabet,
        frequencies: NDArray[np.float64] | None = None,
    ) -> None:
        self.text, size = Text(sequences, alphabet), len(LETTERS[alphabet])
        self.row = self.text.row
        codes = np.minimum(self.text.codes[: len(self.row)], size)  # the last is no letter
        cells = np.bincount(self.row * (size + 1) + codes, minlength=len(sequences) * (size + 1))
        counts = cells.reshape(-1, size + 1)[:, :size]
        if frequencies is None:
            totals = counts.sum(axis=0) + COHORT_PRIOR / size
            frequencies = totals + totals[::-1] * (alphabet == "dna")  # on both strands
        self.frequencies = frequencies / frequencies.sum()
        own = (counts + OWN_PRIOR * self.frequencies) / (counts.sum(axis=1)[:, None] + OWN_PRIOR)
        own_bits = _in_units(np.pad(-np.log2(own), ((0, 0), (0, 1))))[self.row, codes]
        in_repeat = Text(masked, alphabet).codes[: len(codes)] == NO_LETTER
        self.by_cohort = _running(_in_units(np.append(-np.log2(self.frequencies), 0))[codes])
        self.by_own, self.outside_repeats = _running(own_bits), _running(own_bits * ~in_repeat)
        letters = list(LETTERS["protein"].encode())
        self_scores = np.append(protein_scores.scores_by_letter()[letters, letters], 0)
        self._scores = None if alphabet == "dna" else _running(self_scores.astype(np.uint8)[codes])

    def score(self, start: Places, length: Places) -> Places:
        """Return the score that an aligner would give each stretch."""
        if self._scores is None:
            return dna_scores.MATCH * length
        return _over(self._scores, start, length)


def _in_units(bits: NDArray[np.float64]) -> NDArray[np.uint16]:
    return np.asarray(np.round(bits * UNITS_PER_BIT), dtype=np.uint16)


def _running(values: NDArray[np.unsignedinteger]) -> NDArray[np.uint32]:
    """Return the sums up to each place. They may wrap around, which leaves differences right."""
    return np.cumulative_sum(values, dtype=np.uint32, include_initial=True)


def _over(sums: NDArray[np.uint32], start: Places, length: Places) -> Places:
    """Return the sum over each stretch."""
    return (sums[start + length] - sums[start]).astype(np.intp)


def _evidence(
    asked: Side, known: Side, here: Places, there: Places, length: Places, shorter: Places
) -> NDArray[np.float64]:
    """Return how surprising each shared stretch is, in bits.

    A letter may be in a repeat on one side alone, and then it counts.
    """
    sides = (asked, here), (known, there)
    by_own = np.minimum(*(_over(side.by_own, start, length) for side, start in sides))
    unique = np.maximum(*(_over(side.outside_repeats, start, length) for side, start in sides))
    is_most = length >= MOST_OF_A_SEQUENCE * shorter
    units = np.where(is_most, _over(known.by_cohort, there, length), np.minimum(by_own, unique))
    return units / UNITS_PER_BIT
