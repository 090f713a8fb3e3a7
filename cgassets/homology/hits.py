"""Each gene's closest relative among others."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

NO_HIT = -1


def best_first(alignments: pd.DataFrame) -> pd.DataFrame:
    """Equal scores go by gene_id, which knows no label."""
    order = {"query": True, "bits": False, "target": True}
    return alignments.sort_values(list(order), ascending=list(order.values()), ignore_index=True)


class Hits:
    """The alignments between genes that a fold could part: those of different `units`."""

    def __init__(self, alignments: pd.DataFrame, units: pd.Series) -> None:
        query, target = (alignments[side].map(units) for side in ("query", "target"))
        self.table = best_first(alignments[query.notna() & target.notna() & (query != target)])
        self._place = {gene: place for place, gene in enumerate(units.index)}
        self._query, self._target = (self._places(self.table[s]) for s in ("query", "target"))

    def closest(self, genes: Sequence[str], among: Sequence[str]) -> tuple[NDArray[np.intp], ...]:
        """For each gene, its best hit's row in `table` and place in `among`, or else NO_HIT."""
        place = np.full(len(self._place), NO_HIT)
        place[self._places(among)] = range(len(among))
        usable = np.flatnonzero(place[self._target] != NO_HIT)
        queries, first = np.unique(self._query[usable], return_index=True)
        found = np.full((2, len(self._place)), NO_HIT)
        found[:, queries] = usable[first], place[self._target[usable[first]]]
        return tuple(found[:, self._places(genes)])

    def _places(self, genes: Sequence[str]) -> NDArray[np.intp]:
        return np.array([self._place[gene] for gene in genes], dtype=np.intp)
