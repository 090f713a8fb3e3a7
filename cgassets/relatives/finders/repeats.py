"""Families that consist of repeats, such as zinc-finger proteins, and that masking would part."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyopal
from numpy.typing import NDArray

from cgassets.core.resources import cores
from cgassets.relatives.finders.base import Finder
from cgassets.relatives.links import TRACE, Links, Places, Sequences, lengths_of, links
from cgassets.relatives.masking import alignable, are_repetitive
from cgassets.relatives.protein_scores import bit_scores, evalues, scores
from cgassets.relatives.tracing import traces_of

MIN_COVERAGE = 0.8  # of both; less would be a shared repeat, which makes no relatives
MIN_LENGTH_RATIO = 0.7  # proteins that differ more in length are not tried


class Repeats(Finder):
    """Links repetitive proteins that align from end to end without their masks.

    A reversed protein keeps its composition and its period, so an unmasked score counts only by
    its lead over the reversed query's.
    """

    def find(self, queries: Sequences, targets: Sequences, limit: float) -> Links:
        asked, known = (np.flatnonzero(are_repetitive(s, "protein")) for s in (queries, targets))
        lengths = lengths_of(targets[known])
        database = pyopal.Database([alignable(protein, "protein") for protein in targets[known]])

        def hits_of(place: int) -> tuple[Places, NDArray[np.float64]]:
            query = alignable(queries[place], "protein")

            def is_significant(score: NDArray[np.int64]) -> NDArray[np.bool_]:
                return evalues(bit_scores(score), len(query)) <= limit

            ratios = np.minimum(lengths, len(query)) / np.maximum(lengths, len(query))
            alike = np.flatnonzero(ratios >= MIN_LENGTH_RATIO)
            forward = scores(query, database.extract(alike.tolist()))
            possible = is_significant(forward)  # a lead is never more than the score itself
            backward = scores(query[::-1], database.extract(alike[possible].tolist()))
            lead = np.maximum(forward[possible] - backward, 0)
            kept = is_significant(lead)
            return known[alike[possible][kept]], bit_scores(lead[kept])

        if not len(asked):
            return links()
        with ThreadPoolExecutor(cores()) as threads:
            hits = list(threads.map(hits_of, asked))
        query = np.repeat(asked, [len(places) for places, _ in hits])
        target, bits = map(np.concatenate, zip(*hits, strict=True))
        found = links(query, target, bits=bits, evalue=evalues(bits, lengths_of(queries)[query]))
        found[TRACE] = traces_of(found, queries, targets, MIN_COVERAGE)
        return found[np.minimum(found["query_coverage"], found["target_coverage"]) >= MIN_COVERAGE]
