"""Families that consist of repeats, such as zinc-finger proteins, and that masking would part."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyopal

from cgassets.core.resources import cores
from cgassets.relatives.finders.base import Finder
from cgassets.relatives.links import TRACE, Links, Sequences, joined, lengths_of, links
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

        def links_of(place: int) -> Links:
            query = alignable(queries[place], "protein")
            ratios = np.minimum(lengths, len(query)) / np.maximum(lengths, len(query))
            alike = np.flatnonzero(ratios >= MIN_LENGTH_RATIO)
            some = database.extract(alike.tolist())
            bits = bit_scores(np.maximum(scores(query, some) - scores(query[::-1], some), 0))
            found = links(place, known[alike], bits=bits, evalue=evalues(bits, len(query)))
            return self.within(found, limit)

        with ThreadPoolExecutor(cores()) as threads:
            found = joined(threads.map(links_of, asked))
        found[TRACE] = traces_of(found, queries, targets, MIN_COVERAGE)
        return found[np.minimum(found["query_coverage"], found["target_coverage"]) >= MIN_COVERAGE]
