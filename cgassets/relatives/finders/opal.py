"""The embedded aligner: exact Smith-Waterman on every pair of proteins.

Pairs are scored with their repeats masked, so that only relatives are significant. Identity and
coverage are those of the whole proteins, since relatives share their repeats too.
"""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyopal
from numpy.typing import NDArray

from cgassets.config.protocol import Homology
from cgassets.core.progress import Progress, silent
from cgassets.core.resources import cores
from cgassets.relatives.finders.base import Finder
from cgassets.relatives.links import (
    TRACE,
    Links,
    Places,
    Sequences,
    joined,
    lengths_of,
    links,
    mirrored,
)
from cgassets.relatives.masking import mask_repeats
from cgassets.relatives.protein_scores import bit_scores, evalues, own_score, scores
from cgassets.relatives.tracing import traces_of


class Opal(Finder):
    """Links proteins that align significantly. It traces those that could be an edge."""

    def __init__(self, rule: Homology, progress: Progress = silent) -> None:
        self._rule, self._progress = rule, progress

    def find(self, queries: Sequences, targets: Sequences, limit: float) -> Links:
        found, rule = self._significant(queries, targets, limit), self._rule
        lengths = lengths_of(queries)[found["query"]], lengths_of(targets)[found["target"]]
        least = rule.lowest_identity * rule.min_coverage
        possible = np.minimum(*lengths) >= least * np.maximum(*lengths)
        found.loc[possible, TRACE] = traces_of(found[possible], queries, targets, rule.min_coverage)
        return found

    def _significant(self, queries: Sequences, targets: Sequences, limit: float) -> Links:
        """Return the links, without identity and coverage.

        Scores are symmetric, so among one set each protein meets only itself and the longer ones.
        """
        is_symmetric, lengths = queries is targets, lengths_of(queries)
        masked = mask_repeats(targets, "protein")
        asked = masked if is_symmetric else mask_repeats(queries, "protein")
        # A protein scores best against itself. Leaving out those that fail even then, for the
        # shortest query there is, spares a study of short peptides nearly all its pairs.
        own = np.array([own_score(protein) for protein in masked])
        known = np.flatnonzero(evalues(bit_scores(own), lengths.min()) <= limit)
        known = known[np.argsort(lengths_of(targets)[known], kind="stable")]
        order = known if is_symmetric else np.arange(len(queries))
        if not len(known):
            return links()
        database = pyopal.Database([masked[place] for place in known])

        def hits_of(turn: int) -> tuple[Places, NDArray[np.float64]]:
            query, start = order[turn], (turn + 1) * is_symmetric
            places, found = known[start:], scores(asked[query], database, start)
            if is_symmetric:
                places, found = np.append(query, places), np.append(own[query], found)
            significant = evalues(bits := bit_scores(found), lengths[query]) <= limit
            return places[significant], bits[significant]

        later = np.cumsum(lengths[order][::-1], dtype=float)[::-1] if is_symmetric else 1
        work, hits = np.cumsum(lengths[order] * later), []
        with ThreadPoolExecutor(cores()) as threads:
            for done, own_hits in zip(work, threads.map(hits_of, range(len(order))), strict=True):
                hits.append(own_hits)
                self._progress(done / work[-1])
        query = np.repeat(order, [len(places) for places, _ in hits])
        target, bits = map(np.concatenate, zip(*hits, strict=True))
        found = links(query, target, bits=bits)
        found = joined([found, mirrored(found, lengths)]) if is_symmetric else found
        found["evalue"] = evalues(found["bits"], lengths[found["query"]])
        return self.within(found, limit).reset_index(drop=True)
