"""Large families of near-identical sequences, such as the variants of one protein.

Ten thousand variants make a hundred million hits. So only a few members, the landmarks, go to the
finders with the other sequences, and each one keeps its nearest members by the number of edits.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cgassets.core.files import text_sha256
from cgassets.relatives.finders.base import Finder
from cgassets.relatives.finders.edits import Copies, Edits, edit_distances
from cgassets.relatives.links import (
    Alphabet,
    Links,
    Places,
    Sequences,
    lengths_of,
    merged,
    mirrored,
    renumbered,
)

LARGE = 500  # members, at least
LONGEST = 10_000  # letters; longer sequences are too slow to compare from end to end
GENES_PER_TRY = 50  # one gene in so many is tried as a centre, so ten of the smallest family
LANDMARKS = 20
NEAREST = 50


class Families(NamedTuple):
    """The places of all large families' members, and of some of them."""

    members: Places
    centres: list[int]
    landmarks: list[int]  # with the centres


class SparingLargeFamilies(Finder):
    """A finder that spares another the pairs within large families among the targets.

    A query also keeps its nearest members among the targets that are `in_train`.
    """

    def __init__(
        self, finder: Finder, alphabet: Alphabet, min_coverage: float, in_train: NDArray[np.bool_]
    ) -> None:
        self._finder, self._alphabet = finder, alphabet
        self._min_coverage, self._in_train = min_coverage, in_train

    def find(self, queries: Sequences, targets: Sequences, limit: float) -> Links:
        families = large_families(targets, self._alphabet)
        if not len(left_out := np.setdiff1d(families.members, families.landmarks)):
            return self._finder.find(queries, targets, limit)
        rest = np.setdiff1d(np.arange(len(targets)), left_out)
        nearest, others = self._nearest_members(queries, targets, families), targets[rest]
        if queries is not targets:
            found = self._finder.find(queries, others, limit)
            found = renumbered(found, np.arange(len(queries)), rest)
            return merged([found, nearest], self._min_coverage)

        found, added = renumbered(self._finder.find(others, others, limit), rest, rest), [nearest]
        # A member's relatives outside the families are sought among the landmarks' best hits.
        is_landmark = found[["query", "target"]].isin(families.landmarks)
        outside = found[is_landmark["query"] & ~is_landmark["target"]]
        best = outside.sort_values("bits", ascending=False, kind="stable").groupby("query")
        if len(relatives := np.unique(best.head(NEAREST)["target"])):
            distant = self._finder.find(targets[left_out], targets[relatives], limit)
            added.append(renumbered(distant, left_out, relatives))
        backwards = [mirrored(part, lengths_of(targets)) for part in added]
        return merged([found, *added, *backwards], self._min_coverage)

    def _nearest_members(self, queries: Sequences, targets: Sequences, families: Families) -> Links:
        """Return links to some of each query's near copies among the members.

        These are the nearest, the nearest in training, the centres, and the query itself.
        """
        members, edits = families.members, Edits(self._alphabet)
        is_centre, in_train = np.isin(members, families.centres), self._in_train[members]

        def nearest(copies: Copies) -> Copies:
            query, places, distances = copies
            keep = is_centre[places] | ((members[places] == query) & (queries is targets))
            order = np.argsort(distances.astype(np.int16), kind="stable")  # 16 bits sort by radix
            keep[order[:NEAREST]] = True
            keep[order[in_train[places[order]]][:NEAREST]] = True
            return Copies(query, places[keep], distances[keep])

        kept = map(nearest, edits.among_all_pairs(queries, targets[members]))
        found = edits.as_links(kept, queries, targets[members]).assign(method="edits")
        return renumbered(found, np.arange(len(queries)), members)


def large_families(sequences: Sequences, alphabet: Alphabet) -> Families:
    """Return the large families, whose members are 90% identical to their centre.

    Sequences are taken in the order of their hashes, which follows neither labels nor files.
    """
    usable = np.flatnonzero(lengths_of(sequences) <= LONGEST)
    shuffled = usable[np.argsort([text_sha256(text) for text in sequences[usable]], kind="stable")]
    texts, free = sequences[shuffled], np.ones(len(shuffled), dtype=bool)
    identical, copies = Edits(alphabet, near_identical=True), Edits(alphabet)
    known = copies.known_letters(texts)
    radii = np.minimum(identical.allowed(known), copies.allowed(known))
    centres, landmarks = [], []
    for centre in range(0, len(texts), GENES_PER_TRY):
        if not free[centre] or free.sum() < LARGE:
            continue
        most = int(radii[centre])
        (edits,) = edit_distances([texts[centre]], list(texts[free]), most, alphabet)
        if len(members := np.flatnonzero(free)[edits <= most]) >= LARGE:
            free[members] = False
            centres.append(int(shuffled[centre]))
            landmarks += [centres[-1], *shuffled[members[:LANDMARKS]]]
    return Families(shuffled[~free], centres, landmarks)
