"""The embedded aligner for DNA: Smith-Waterman on both strands, wherever there is a seed.

Pairs are scored with their repeats marked, and traced without the marks. A long
query is aligned piece by piece, each with one window of a target, which bounds time and memory.
"""

import math
import operator
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd
from Bio.Seq import reverse_complement
from numpy.typing import NDArray

from cgassets.config.protocol import Homology
from cgassets.core.progress import Progress, silent
from cgassets.core.resources import cores
from cgassets.relatives import dna_scores
from cgassets.relatives.dna_scores import PART, bit_scores, database, evalues, smith_waterman
from cgassets.relatives.finders.base import Finder
from cgassets.relatives.finders.seeds import WORD_LENGTH, SeedIndex
from cgassets.relatives.links import (
    Links,
    Places,
    Sequences,
    joined,
    lengths_of,
    mirrored,
    renumbered,
)
from cgassets.relatives.masking import repeats_in_lower_case
from cgassets.relatives.tracing import tracebacks

PIECE = 1000  # bases of a query, at most
MARGIN = 250  # bases of a target on each side of a piece, for insertions
WORDS_PER_QUERY = 4000  # a longer query has words to spare, and looks up only about this many
MATCHES_AT_ONCE = 500_000  # of words, about; it bounds the memory
MAX_BASES_AT_ONCE = 50_000
PART_COLUMNS = ["query", "target", "reverse", *PART]


class Piece(NamedTuple):
    """A stretch of one strand of a query."""

    query: int
    query_length: int
    reverse: int
    start: int
    plain: str
    masked: str  # with its repeats in lower case


class OpalDna(Finder):
    """Links DNA sequences that align significantly on either strand."""

    def __init__(self, rule: Homology, progress: Progress = silent) -> None:
        self._progress = progress

    def find(self, queries: Sequences, targets: Sequences, limit: float) -> Links:
        if queries is not targets:
            return self._search(queries, targets, limit)
        # Each sequence is aligned only with itself and the longer ones.
        order = np.argsort(lengths := lengths_of(targets), kind="stable")
        ordered = targets[order]
        found = renumbered(self._search(ordered, ordered, limit), order, order)
        return joined([found, self.within(mirrored(found, lengths), limit)])

    def _search(self, queries: Sequences, targets: Sequences, limit: float) -> Links:
        """Return the links. Among one set of sequences, a query skips the targets before it."""
        known = _Targets(targets, limit, skips_earlier=queries is targets)
        matches_per_base = 1 + lengths_of(targets).sum() / 4**WORD_LENGTH
        at_once = min(MAX_BASES_AT_ONCE, max(PIECE, MATCHES_AT_ONCE // matches_per_base))
        ends = np.flatnonzero(np.diff(lengths_of(queries).cumsum() // at_once)) + 1
        blocks = np.split(np.arange(len(queries)), ends)

        def parts_of(block: Places) -> NDArray[np.float64]:
            return known.parts([piece for n in block for piece in _pieces(int(n), queries[n])])

        parts = []
        with ThreadPoolExecutor(cores()) as threads:
            for found in threads.map(parts_of, blocks):
                parts.append(found)
                self._progress(len(parts) / len(blocks))
        table = pd.DataFrame(np.concatenate(parts), columns=PART_COLUMNS)
        return dna_scores.joined_parts(table, queries, targets)


def _pieces(place: int, query: str) -> Iterator[Piece]:
    """Yield the pieces of both strands of a query."""
    plain = dna_scores.oriented(query)
    masked = repeats_in_lower_case(plain)
    strands = [(plain, masked), (reverse_complement(plain), reverse_complement(masked))]
    count = math.ceil(len(query) / PIECE)
    for reverse, (plain, masked) in enumerate(strands):
        for start, stop in pairwise(n * len(query) // count for n in range(count + 1)):
            yield Piece(place, len(query), reverse, start, plain[start:stop], masked[start:stop])


class _Targets:
    """Sequences to align with."""

    def __init__(self, sequences: Sequences, limit: float, *, skips_earlier: bool) -> None:
        self._plain = [dna_scores.oriented(sequence) for sequence in sequences]
        masked = map(repeats_in_lower_case, self._plain)
        self._marked = [text.translate(dna_scores.MARK_REPEATS) for text in masked]
        self._index, self._lengths = SeedIndex(self._plain), lengths_of(sequences)
        self._limit, self._skips_earlier = limit, skips_earlier
        self._composition = lru_cache(2**16)(dna_scores.composition)

    def parts(self, pieces: Sequence[Piece]) -> NDArray[np.float64]:
        """Return the pieces' significant alignments, a row each, as PART_COLUMNS."""
        piece, target, diagonal = self._index.seeds(
            [one.masked for one in pieces],
            np.array([math.ceil(one.query_length / WORDS_PER_QUERY) for one in pieces], dtype=int),
            np.array([one.query * self._skips_earlier for one in pieces], dtype=int),
        )
        # A piece meets each target once, in the band of diagonals that has the most seeds.
        bands = (diagonal + PIECE) // MARGIN  # never negative
        keys, seeds = np.unique((piece << 24 | target) << 16 | bands, return_counts=True)
        keys = keys[np.argsort(-seeds, kind="stable")]
        pairs, best = np.unique(keys >> 16, return_index=True)
        starts = (keys[best] & (2**16 - 1)) * MARGIN - PIECE
        numbers, firsts = np.unique(pairs >> 24, return_index=True)
        rows = [
            row
            for number, own in zip(numbers.tolist(), pairwise([*firsts, len(pairs)]), strict=True)
            for row in self._align(pieces[number], pairs[slice(*own)] % 2**24, starts[slice(*own)])
        ]
        return np.array(rows, dtype=float).reshape(-1, len(PART_COLUMNS))

    def _align(self, piece: Piece, targets: Places, starts: Places) -> Iterator[tuple[float, ...]]:
        """Yield the piece's significant alignments with targets where it may start at `starts`.

        It meets all of a short target, and otherwise a window.
        """
        short = self._lengths[targets] <= PIECE
        firsts = np.where(short, 0, np.maximum(starts - MARGIN, 0)).tolist()
        stops = np.where(short, PIECE, starts + len(piece.plain) + 2 * MARGIN).tolist()
        windows = list(zip(targets.tolist(), firsts, stops, strict=True))
        texts = [self._marked[target][first:stop] for target, first, stop in windows]
        query = piece.masked.translate(dna_scores.MARK_REPEATS)
        results = smith_waterman().align(query, database(texts), overflow="simple")
        chances = np.array(list(map(self._composition, texts))) @ self._composition(query)
        bits = bit_scores([result.score for result in results], chances)
        room = dna_scores.room(piece.query_length, self._lengths[targets])
        significant = np.flatnonzero(evalues(bits, piece.query_length) * room <= self._limit)
        kept = [windows[i] for i in significant]
        plain = [self._plain[target][first:stop] for target, first, stop in kept]
        traces = tracebacks(dna_scores.tracer(), piece.plain, plain)
        for (target, first, _), score, trace in zip(kept, bits[significant], traces, strict=True):
            offsets = 0, 0, piece.start, piece.start, first, first
            shifted = map(operator.add, trace, offsets, strict=True)
            yield piece.query, target, piece.reverse, score, *shifted
