"""Cut the components that are too large for a fold into pieces, where they are weakest."""

import heapq
from collections import Counter, defaultdict

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import DisjointSet

from cgassets.relatives.graph import ENDS, named_after_members
from cgassets.relatives.large_families import LARGE


def cut_components(
    families: pd.Series, edges: pd.DataFrame, most: int, *, join_large: bool = True
) -> pd.DataFrame:
    """Return gene_id and component, with the components of more than `most` genes cut into pieces.

    `edges` (gene_a, gene_b) make the components. `families` gives, by gene_id, the groups that are
    never cut, so a piece is larger than `most` only because of these.

    The families are joined by average linkage: next come the two groups between which the largest
    share of the pairs are edges, unless they would be too large together. No label has a say.
    With `join_large`, a large family is never cut from its relatives.
    """
    families = families.sort_index()
    number = pd.Series(pd.factorize(families)[0], families.index)
    sizes: list[int] = np.bincount(number).tolist()
    pairs = Counter(zip(*(edges[end].map(number).to_list() for end in ENDS), strict=True))
    links: dict[int, Counter[int]] = defaultdict(Counter)
    for (a, b), count in pairs.items():
        if a != b:
            links[a][b] += count
            links[b][a] += count
    joined = DisjointSet(range(len(sizes)))

    def weakness(a: int, b: int) -> float:
        return sizes[a] * sizes[b] / links[a][b]

    def join(a: int, b: int) -> None:
        """Make group b a part of group a."""
        joined.merge(a, b)
        sizes[a] += sizes[b]
        for other, count in links.pop(b).items():
            del links[other][b]
            if other != a:
                links[a][other] += count
                links[other][a] += count

    # Of a large family not every hit is known, so neither would be every gene to drop.
    large = [family for family, size in enumerate(sizes) if join_large and size >= LARGE]
    for family, others in [(family, list(links[family])) for family in large]:
        for other in others:
            a, b = (min(joined.subset(one)) for one in (family, other))
            if a != b:
                join(min(a, b), max(a, b))

    queue = [(weakness(a, b), a, b) for a, others in links.items() for b in others if a < b]
    heapq.heapify(queue)
    while queue:
        queued, a, b = heapq.heappop(queue)
        if b in links.get(a, ()) and queued == weakness(a, b) and sizes[a] + sizes[b] <= most:
            join(a, b)
            for other in links[a]:
                heapq.heappush(queue, (weakness(a, other), min(a, other), max(a, other)))
    return named_after_members(number.map(joined.__getitem__))


def cut_edges(components: pd.DataFrame, edges: pd.DataFrame) -> pd.DataFrame:
    """Return the `edges` (gene_a, gene_b) between different `components` (gene_id, component)."""
    component = components.drop_duplicates("gene_id").set_index("gene_id")["component"]
    return edges.loc[edges["gene_a"].map(component) != edges["gene_b"].map(component), ENDS]


def neighbours(genes: pd.Series, edges: pd.DataFrame) -> pd.Series:
    """Return for each gene the other ends of its `edges` (gene_a, gene_b), or else None."""
    others = defaultdict(list)
    for a, b in edges[ENDS].to_numpy():
        others[a].append(b)
        others[b].append(a)
    found = [sorted(others[gene]) if gene in others else None for gene in genes]
    return pd.Series(found, genes.index, dtype=object)
