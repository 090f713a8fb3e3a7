"""The embedded aligner for DNA: Smith-Waterman on both strands, wherever there is a seed.

As for proteins, pairs are scored with their repeats masked, and traced without the masks. A long
query is aligned piece by piece, each with one window of a target, which bounds time and memory.
"""

import math
import operator
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from itertools import pairwise

import numpy as np
import pandas as pd
from Bio.Seq import reverse_complement
from joblib import cpu_count
from numpy.typing import NDArray

from cgassets.config.protocol import Homology
from cgassets.homology import nucleotides
from cgassets.homology.nucleotides import PART, bit_scores, database, evalues, smith_waterman
from cgassets.homology.scoring import mirrored
from cgassets.homology.seeds import SeedIndex
from cgassets.progress import Progress, silent

PIECE = 1000  # bases of a query, at most
MARGIN = 250  # bases of a target on each side of a piece, for insertions
WORDS_PER_QUERY = 4000  # a longer query has words to spare, and looks up only about this many
PART_COLUMNS = ["query", "target", "reverse", *PART]


def align_all(sequences: pd.DataFrame, rule: Homology, progress: Progress = silent) -> pd.DataFrame:
    """Return the significant ordered pairs of `sequences` (gene_id, sequence) as `alignments`.

    Each sequence is aligned only with itself and the longer ones.
    """
    lengths = sequences.set_index("gene_id")["sequence"].str.len()
    ordered = sequences.assign(length=lengths.to_numpy()).sort_values(["length", "gene_id"])
    hits = _hits(ordered, ordered, rule, progress, from_own_place=True)
    back = mirrored(hits.query("query != target"), lengths)
    return pd.concat([hits, back[back["evalue"] <= rule.max_evalue]], ignore_index=True)


def search(queries: pd.DataFrame, targets: pd.DataFrame, rule: Homology) -> pd.DataFrame:
    """Return each query's significant hits as `alignments`. Both have gene_id and sequence."""
    return _hits(queries, targets, rule, silent, from_own_place=False)


def identity(query: str, target: str) -> float:
    """Return the identity of two sequences' parts on their better strand, or NaN without any."""
    shorter, longer = sorted([query, target], key=len)
    parts = _Targets([longer], max_evalue=1, min_length_ratio=0).parts(0, shorter, 0)
    strands = pd.DataFrame(parts, columns=PART_COLUMNS).groupby("reverse").sum().sort_values("bits")
    return float((strands["identical"] / strands["columns"]).iloc[-1]) if len(parts) else math.nan


def _hits(
    queries: pd.DataFrame,
    targets: pd.DataFrame,
    rule: Homology,
    progress: Progress,
    from_own_place: bool,
) -> pd.DataFrame:
    """Return `alignments`. With `from_own_place`, a query skips the targets before its position."""
    # A sequence below this share of another's length cannot have an edge with it.
    known = _Targets(list(targets["sequence"]), rule.max_evalue, rule.min_coverage / 2)

    def parts_of(place: int, query: str) -> NDArray[np.float64]:
        return known.parts(place, query, place if from_own_place else 0)

    parts = [np.empty((0, len(PART_COLUMNS)))]
    with ThreadPoolExecutor(cpu_count()) as threads:
        searches = threads.map(parts_of, range(len(queries)), queries["sequence"])
        for done, found in enumerate(searches, 1):
            parts.append(found)
            progress(done / len(queries))
    table = pd.DataFrame(np.concatenate(parts), columns=PART_COLUMNS)
    return nucleotides.joined_parts(table, queries, targets)


class _Targets:
    """Sequences to align with. A pair below `min_length_ratio` is scored but not traced."""

    def __init__(self, sequences: list[str], max_evalue: float, min_length_ratio: float) -> None:
        self._plain = [nucleotides.oriented(sequence) for sequence in sequences]
        self._masked = nucleotides.mask_repeats(self._plain)
        self._index = SeedIndex(self._masked)
        self._lengths = np.array([len(sequence) for sequence in sequences])
        self._bases = int(self._lengths.sum())
        self._max_evalue = max_evalue
        self._min_length_ratio = min_length_ratio
        self._composition = lru_cache(2**16)(nucleotides.composition)

    def parts(self, place: int, query: str, first_target: int) -> NDArray[np.float64]:
        """Return the query's significant parts, a row each, with the columns of PART_COLUMNS."""
        plain = nucleotides.oriented(query)
        (masked,) = nucleotides.mask_repeats([plain])
        strands = [(plain, masked), (reverse_complement(plain), reverse_complement(masked))]
        cuts = np.linspace(0, len(query), math.ceil(len(query) / PIECE) + 1).astype(int)
        rows = [
            (place, target, reverse, *part)
            for reverse, strand in enumerate(strands)
            for start, stop in pairwise(cuts)
            for target, *part in self._parts_of_piece(*strand, start, stop, first_target)
        ]
        return np.array(rows, dtype=float).reshape(-1, len(PART_COLUMNS))

    def _parts_of_piece(
        self, plain: str, masked: str, start: int, stop: int, first_target: int
    ) -> Iterator[tuple[float, ...]]:
        """Yield the target and the PART of each significant alignment of a piece of one strand."""
        piece = masked[start:stop]
        seeds = self._index.seeds(piece, math.ceil(len(plain) / WORDS_PER_QUERY), first_target)
        targets, windows = self._windows(*seeds, len(piece))
        if not len(targets):
            return
        texts = [
            self._masked[target][window] for target, window in zip(targets, windows, strict=True)
        ]
        results = smith_waterman().align(piece, database(texts), overflow="simple")
        chances = np.array([self._composition(text) for text in texts]) @ self._composition(piece)
        bits = bit_scores([result.score for result in results], chances)
        significant = evalues(bits, len(plain), self._bases) <= self._max_evalue
        lengths = self._lengths[targets]
        ratios = np.minimum(lengths, len(plain)) / np.maximum(lengths, len(plain))
        # Parts of several pieces are traced in any case, to see whether they overlap.
        needed = (ratios >= self._min_length_ratio) | (len(plain) > PIECE)
        for i in np.flatnonzero(significant & ~needed):
            yield targets[i], bits[i], *[math.nan] * (len(PART) - 1)
        traced = np.flatnonzero(significant & needed)
        traces = _traces(plain[start:stop], [self._plain[targets[i]][windows[i]] for i in traced])
        for i, trace in zip(traced, traces, strict=True):
            offsets = 0, 0, start, start, windows[i].start, windows[i].start
            yield targets[i], bits[i], *map(operator.add, trace, offsets, strict=True)

    def _windows(
        self, targets: NDArray[np.int64], diagonals: NDArray[np.int64], length: int
    ) -> tuple[NDArray[np.int64], list[slice]]:
        """Return each target that has seeds, and its window for a piece of this `length`.

        That is all of a short target, and otherwise the stretch with the most seeds.
        """
        bands = (diagonals + PIECE) // MARGIN  # never negative
        keys, seeds = np.unique(targets << 32 | bands, return_counts=True)
        keys = keys[np.argsort(-seeds, kind="stable")]
        targets, best = np.unique(keys >> 32, return_index=True)
        starts = (keys[best] & (2**32 - 1)) * MARGIN - PIECE
        short = self._lengths[targets] <= PIECE
        firsts = np.where(short, 0, np.maximum(starts - MARGIN, 0))
        stops = np.where(short, PIECE, starts + length + 2 * MARGIN)
        return targets, list(map(slice, firsts.tolist(), stops.tolist(), strict=True))


def _traces(piece: str, windows: list[str]) -> Iterator[tuple[int, ...]]:
    """Yield the PART, without its bits, of the piece's best alignment with each window."""
    # Tracing is slow, and needless where a window holds the very piece, as its own sequence does.
    inexact = database([window for window in windows if piece not in window])
    traces = iter(nucleotides.tracer().align(piece, inexact, mode="full", overflow="simple"))
    for window in windows:
        if (place := window.find(piece)) >= 0:
            yield len(piece), len(piece), 0, len(piece), place, place + len(piece)
            continue
        trace = next(traces)
        ends = trace.query_start, trace.query_end + 1, trace.target_start, trace.target_end + 1
        yield trace.alignment.count("M"), len(trace.alignment), *ends
