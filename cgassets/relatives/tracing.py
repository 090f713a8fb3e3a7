"""The identity and coverage of a pair, which cost far more than its score."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import NamedTuple

import numpy as np
import pyopal
from Bio.Align import PairwiseAligner, substitution_matrices
from numpy.typing import NDArray

from cgassets.core.resources import cores
from cgassets.relatives.links import Links, Sequences, Trace
from cgassets.relatives.masking import alignable
from cgassets.relatives.protein_scores import FIRST_GAP, NEXT_GAP, scores_by_letter, smith_waterman

# Equally good alignments may end a little apart, and tracing may pick another one.
COVERAGE_SLACK = 0.02
MOST_CELLS = 2**22  # of one traceback by Opal, at 12 bytes each
UNTRACED = Trace(np.nan, np.nan, np.nan)


class Traceback(NamedTuple):
    """A local alignment's identical columns, all its columns, and where it starts and stops."""

    identical: int
    columns: int
    query_start: int
    query_stop: int
    target_start: int
    target_stop: int


def tracebacks(aligner: pyopal.Aligner, query: str, targets: Sequence[str]) -> Iterator[Traceback]:
    """Yield the query's best local alignment with each target."""
    # Tracing is slow, and needless where a target holds the very query.
    inexact = [target for target in targets if query not in target]
    database = pyopal.Database(inexact, alphabet=aligner.alphabet)
    found = iter(aligner.align(query, database, mode="full", overflow="simple") if inexact else ())
    for target in targets:
        if (place := target.find(query)) >= 0:
            yield Traceback(len(query), len(query), 0, len(query), place, place + len(query))
            continue
        one = next(found)
        columns = one.alignment
        ends = one.query_start, one.query_end + 1, one.target_start, one.target_end + 1
        yield Traceback(columns.count("M"), len(columns), *ends)


def traces_of(
    pairs: Links, queries: Sequences, targets: Sequences, min_coverage: float = 0
) -> NDArray[np.float64]:
    """Return a row of Trace for each pair of proteins, or NaN if it cannot cover this much of both.

    A pair is traced once, from its longer protein, so both directions agree.
    """
    both = list(zip(queries[pairs["query"]], targets[pairs["target"]], strict=True))
    is_turned = [(len(a), a) < (len(b), b) for a, b in both]
    partners = defaultdict(set)
    for (a, b), turned in zip(both, is_turned, strict=True):
        partners[b if turned else a].add(a if turned else b)

    def of_one(protein: str) -> dict[str, Trace]:
        others = {other: alignable(other, "protein") for other in partners[protein]}
        found = traces(alignable(protein, "protein"), others.values(), min_coverage)
        return {other: found.get(text, UNTRACED) for other, text in others.items()}

    with ThreadPoolExecutor(cores()) as threads:
        traced = dict(zip(partners, threads.map(of_one, partners), strict=True))
    rows = [
        traced[b][a].mirrored() if turned else traced[a][b]
        for (a, b), turned in zip(both, is_turned, strict=True)
    ]
    return np.array(rows, dtype=float).reshape(-1, len(Trace._fields))


def traces(query: str, targets: Iterable[str], min_coverage: float) -> dict[str, Trace]:
    """Return, by target, the Trace of the alignments that may cover this much of both proteins.

    The proteins are `alignable`. Few pairs need a traceback. Most are ruled out by where their
    alignment ends and starts, and the variants of one protein mostly align without a gap.
    """
    found, others = {}, sorted(set(targets))
    if query in others:
        others.remove(query)
        found[query] = Trace(1.0, 1.0, 1.0)
    least = min_coverage - COVERAGE_SLACK
    scores, stops = _ends(query, others)
    lengths = np.array([[len(query), len(target)] for target in others]).reshape(-1, 2)
    gapped = []
    reaching = np.flatnonzero(((stops / lengths).min(axis=1) >= least) & (scores > 0))
    columns, identical = _without_gaps(
        query, [others[i] for i in reaching], scores[reaching], stops[reaching]
    )
    for i, span, same in zip(reaching.tolist(), columns.tolist(), identical.tolist(), strict=True):
        if span:
            found[others[i]] = Trace(same / span, span / len(query), span / len(others[i]))
        else:
            gapped.append(i)
    # An alignment starts where that of the reversed proteins ends.
    _, from_the_end = _ends(query[::-1], [others[i][::-1] for i in gapped])
    coverages = ((stops[gapped] + from_the_end) / lengths[gapped] - 1).min(axis=1)
    for i, coverage in zip(gapped, coverages, strict=True):
        if coverage >= least or not min_coverage:
            found[others[i]] = trace(query, others[i])
    return found


def trace(query: str, target: str) -> Trace:
    """Return the identity and coverage of two `alignable` proteins' best local alignment."""
    lengths = len(query), len(target)
    if len(query) * len(target) > MOST_CELLS:  # keep only what lies between the alignment's ends
        for _ in ("its end", "its start"):
            _, ((query_stop, target_stop),) = _ends(query, [target])
            query, target = query[:query_stop][::-1], target[:target_stop][::-1]
    if len(query) * len(target) > MOST_CELLS:
        alignment = _frugal_tracer().align(query, target)[0]
        spans = alignment.coordinates[:, -1] - alignment.coordinates[:, 0]
        identity = alignment.counts().identities / alignment.length
    else:
        (one,) = tracebacks(smith_waterman(), query, [target])
        spans = one.query_stop - one.query_start, one.target_stop - one.target_start
        identity = one.identical / one.columns
    return Trace(identity, spans[0] / lengths[0], spans[1] / lengths[1])


def _ends(query: str, targets: Sequence[str]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Return each best alignment's score, and the residues of query and target up to its end."""
    database = pyopal.Database(targets)
    ends = smith_waterman().align(query, database, mode="end", overflow="simple") if targets else []
    rows = [(end.score, end.query_end + 1, end.target_end + 1) for end in ends]
    table = np.array(rows, dtype=np.int64).reshape(-1, 3)
    return table[:, 0], table[:, 1:]


def _without_gaps(
    query: str, targets: Sequence[str], scores: NDArray[np.int64], stops: NDArray[np.int64]
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Return the columns and the identical columns of the alignments that `_ends` describes.

    Each is followed back from its end. If it does not reach its score without a gap, both are 0.
    """
    width = len(query)

    def backwards(proteins: Iterable[str], ends: NDArray[np.int64]) -> NDArray[np.uint8]:
        rows = (p[:end][::-1][:width].ljust(width) for p, end in zip(proteins, ends, strict=True))
        return np.frombuffer("".join(rows).encode(), np.uint8).reshape(-1, width)

    asked, known = backwards([query] * len(targets), stops[:, 0]), backwards(targets, stops[:, 1])
    reached = scores_by_letter()[asked, known].cumsum(axis=1) == scores[:, None]
    columns = np.where(reached.any(axis=1), reached.argmax(axis=1) + 1, 0)
    return columns, ((asked == known) & (np.arange(width) < columns[:, None])).sum(axis=1)


@cache
def _frugal_tracer() -> PairwiseAligner:
    """Return an aligner that scores as `smith_waterman` does: slowly, but in less memory."""
    return PairwiseAligner(
        mode="local",
        substitution_matrix=substitution_matrices.load("BLOSUM62"),
        open_gap_score=-FIRST_GAP,
        extend_gap_score=-NEXT_GAP,
    )
