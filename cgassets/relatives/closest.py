"""Each gene's closest relative among others."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from rapidfuzz.distance import Hamming
from rapidfuzz.process import cdist

NO_HIT = -1
ABSENT = -1  # as an index, it takes the last element


def best_first(alignments: pd.DataFrame) -> pd.DataFrame:
    """Sort `alignments` by query and falling bits. Ties go by gene_id, which knows no label."""
    order = {"query": True, "bits": False, "target": True}
    return alignments.sort_values(list(order), ascending=list(order.values()), ignore_index=True)


class Hits:
    """The alignments between genes that a fold could part: those of different `units`."""

    def __init__(self, alignments: pd.DataFrame, units: pd.Series) -> None:
        """Keep the rows of `alignments` between genes whose `units`, indexed by gene_id, differ."""
        self._position_of_gene = {gene: place for place, gene in enumerate(units.index.to_list())}
        unit = np.append(pd.factorize(units)[0], ABSENT)
        query, target = (unit[self._of_column(alignments[side])] for side in ("query", "target"))
        apart = (query != ABSENT) & (target != ABSENT) & (query != target)
        self.table = best_first(alignments[apart])
        self._query_positions = self._of_column(self.table["query"])
        self._target_positions = self._of_column(self.table["target"])

    def closest(self, genes: Sequence[str], among: Sequence[str]) -> tuple[NDArray[np.intp], ...]:
        """Return each gene's best hit, as a row of `table` and a place in `among`, or NO_HIT."""
        place = np.full(len(self._position_of_gene), NO_HIT)
        place[self._positions(among)] = range(len(among))
        usable = np.flatnonzero(place[self._target_positions] != NO_HIT)
        queries, first = np.unique(self._query_positions[usable], return_index=True)
        found = np.full((2, len(self._position_of_gene)), NO_HIT)
        found[:, queries] = usable[first], place[self._target_positions[usable[first]]]
        return tuple(found[:, self._positions(genes)])

    def _positions(self, genes: Sequence[str]) -> NDArray[np.intp]:
        """Return each gene's position in the index of `units`."""
        return np.array([self._position_of_gene[gene] for gene in genes], dtype=np.intp)

    def _of_column(self, genes: pd.Series) -> NDArray[np.intp]:
        """Return the same for a long column of few genes, with ABSENT where `units` lacks one."""
        codes, distinct = genes.factorize()
        positions = [self._position_of_gene.get(gene, ABSENT) for gene in distinct.to_list()]
        return np.asarray(np.take(np.array(positions, dtype=np.intp), codes))


def nearest_synonyms(
    closest: NDArray[np.intp], asked: pd.DataFrame, known: pd.DataFrame
) -> NDArray[np.intp]:
    """Return the `closest` hits, each moved to the gene of that very protein with the nearest CDS.

    Genes of one protein tie as hits. `closest` has a place in `known`, or NO_HIT, for each row of
    `asked`. `known` has sequence; nothing moves unless both tables have cds.
    """
    if "cds" not in asked or "cds" not in known:
        return closest
    protein, moved = pd.factorize(known["sequence"])[0], closest.copy()
    hit = np.where((closest == NO_HIT) | asked["cds"].isna(), ABSENT, protein[closest])
    by_gene_id = np.argsort(known["gene_id"].to_numpy(str))  # which settles the ties that are left
    for shared in np.intersect1d(hit, np.flatnonzero(np.bincount(protein) > 1)):
        rows, synonyms = np.flatnonzero(hit == shared), by_gene_id[protein[by_gene_id] == shared]
        texts = asked["cds"].iloc[rows].to_list(), known["cds"].iloc[synonyms].to_list()
        moved[rows] = synonyms[cdist(*texts, scorer=Hamming.distance).argmin(axis=1)]
    return moved
