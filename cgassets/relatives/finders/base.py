"""What a finder provides, and the finder that is made of several."""

from collections.abc import Sequence
from typing import Protocol

from cgassets.relatives.links import Links, Sequences, merged


class Finder(Protocol):
    """One rule for linking two sequences."""

    def find(self, queries: Sequences, targets: Sequences, limit: float) -> Links:
        """Return the links from the queries to the targets.

        All against all is `find(x, x, limit)`, which a finder may do in half the time. `limit` is
        the largest E-value, per letter of the targets, at which an alignment is significant.
        """

    def within(self, found: Links, limit: float) -> Links:
        """Return those of its links that it would also make under this `limit`."""
        return found[found["evalue"] <= limit]


class AnyOf(Finder):
    """Links a pair if any of its finders does, and names the first that did as its `method`."""

    def __init__(self, finders: Sequence[tuple[str, Finder]], min_coverage: float) -> None:
        self._finders, self._min_coverage = finders, min_coverage

    def find(self, queries: Sequences, targets: Sequences, limit: float) -> Links:
        parts: list[Links] = []
        for method, finder in self._finders:
            found = finder.find(queries, targets, limit).assign(method=method)
            # A sequence's link with itself stays the first finder's, to show how much it sees.
            if parts and queries is targets:
                found = found[found["query"] != found["target"]]
            parts.append(found)
        return merged(parts, self._min_coverage)
