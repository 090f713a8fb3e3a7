"""The paper's edge rule, connected components and their diagnostics."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from cgassets.core.files import text_sha256
from cgassets.relatives.dna_scores import either_strand
from cgassets.relatives.links import Alphabet

ENDS = ["gene_a", "gene_b"]


def edges_from_alignments(
    alignments: pd.DataFrame,
    sequences: pd.DataFrame,
    min_identity: float,
    min_coverage: float,
    alphabet: Alphabet = "protein",
) -> pd.DataFrame:
    """Return the edges (gene_a, gene_b) that the paper's rule draws from `alignments`.

    A pair is an edge if either direction passes, or if its `sequences` are identical. DNA
    diverges sooner, and an RNA's loops before its stems. So it also passes if its identical bases
    alone make half of `min_coverage`: by default, 80% identity over half of both.
    """
    coverage = alignments[["query_coverage", "target_coverage"]].min(axis=1)
    long_enough = coverage >= min_coverage
    if alphabet == "dna":
        long_enough |= coverage * alignments["identity"] >= min_coverage / 2
    passing = alignments[(alignments["identity"] >= min_identity) & long_enough]
    return every_alignment(passing, undirected(identical_pairs(sequences, alphabet)))


def identical_pairs(
    sequences: pd.DataFrame, alphabet: Alphabet = "protein"
) -> list[tuple[str, str]]:
    """Pair each gene of `sequences` (gene_id, sha256) with the first that has its sequence.

    For "dna" the table has sequence, and a reverse complement counts as the same.
    """
    same = sequences["sequence"].map(either_strand) if alphabet == "dna" else sequences["sha256"]
    first_twin = sequences["gene_id"].groupby(same.to_numpy()).transform("first")
    return list(zip(first_twin, sequences["gene_id"], strict=True))


def connecting(
    edges: pd.DataFrame, pairs: Iterable[tuple[str, str]], genes: Iterable[str]
) -> pd.DataFrame:
    """Return `edges` (gene_a, gene_b), with those `pairs` that they do not already connect."""
    component = dict(components_of(genes, edges).to_numpy())
    apart = [(a, b) for a, b in pairs if component[a] != component[b]]
    return undirected([*zip(edges["gene_a"], edges["gene_b"], strict=True), *apart])


def every_alignment(alignments: pd.DataFrame, edges: pd.DataFrame) -> pd.DataFrame:
    """Return the `domain` graph (gene_a, gene_b): `edges`, and every pair in `alignments`."""
    aligned = alignments[["query", "target"]].set_axis(ENDS, axis="columns")
    return undirected(pd.concat([aligned, edges[ENDS]]))


def undirected(pairs: Iterable[tuple[str, str]] | pd.DataFrame) -> pd.DataFrame:
    """Return each pair of different genes once, sorted, as gene_a and gene_b.

    `pairs` may be a table with those columns.
    """
    table = pairs if isinstance(pairs, pd.DataFrame) else pd.DataFrame(list(pairs), columns=ENDS)
    codes, genes = pd.concat([table[end].astype(str) for end in ENDS]).factorize(sort=True)
    low, high = np.sort(codes.reshape(2, -1), axis=0)
    low, high = np.divmod(np.unique((low * len(genes) + high)[low != high]), max(1, len(genes)))
    return pd.DataFrame({"gene_a": genes.take(low), "gene_b": genes.take(high)}, dtype=str)


def components_of(genes: Iterable[str], edges: pd.DataFrame) -> pd.DataFrame:
    """Return each gene_id with its connected component, which is named after its members."""
    ordered = pd.Index(sorted(set(genes)), dtype=str)
    a, b = (ordered.get_indexer(pd.Index(edges[end], dtype=str)) for end in ENDS)
    graph = sparse.coo_array((np.ones(len(a), dtype=bool), (a, b)), shape=(len(ordered),) * 2)
    _, numbers = connected_components(graph, directed=False)
    return named_after_members(pd.Series(numbers, ordered))


def named_after_members(groups: pd.Series) -> pd.DataFrame:
    """Return gene_id and component, from each gene's group. `groups` is indexed by gene_id."""
    groups, members = groups.sort_index(), defaultdict(list)
    for gene, group in zip(groups.index.to_list(), groups.to_list(), strict=True):
        members[group].append(gene)
    names = {g: "homology:" + text_sha256("\n".join(genes))[:20] for g, genes in members.items()}
    return pd.DataFrame({"gene_id": groups.index, "component": groups.map(names).array}, dtype=str)


def describe_graph(edges: pd.DataFrame, labels: Mapping[str, str]) -> dict[str, int]:
    """Return a row of `homology_diagnostics` for these `edges` (gene_a, gene_b)."""
    members = components_of(labels, edges)
    classes = members["gene_id"].map(labels).groupby(members["component"])
    sizes = classes.size()
    return {
        "edges": len(edges),
        "components": len(sizes),
        "singletons": int((sizes == 1).sum()),
        "mixed_label": int((classes.nunique() > 1).sum()),
        "largest": int(sizes.max()),
    }


def flag_partial_self_alignments(alignments: pd.DataFrame, proteins: pd.DataFrame) -> pd.DataFrame:
    """Return `flags` for the `proteins` that `alignments` does not match wholly to themselves.

    An aligner that cannot do that may miss their relatives too.
    """
    own = alignments[alignments["query"] == alignments["target"]].set_index("query")
    coverage = proteins["gene_id"].map(own["query_coverage"]).astype(float).fillna(0.0)
    rows = [
        (gene, "partial_self_alignment", f"{round(share * length)} of {length} residues")
        for gene, share, length in zip(
            proteins["gene_id"], coverage, proteins["length"], strict=True
        )
        if share < 1
    ]
    return pd.DataFrame(rows, columns=["gene_id", "flag", "detail"])


def within(groups: pd.Series, edges: pd.DataFrame) -> pd.DataFrame:
    """Return the `edges` (gene_a, gene_b) inside one of the `groups`, which are by gene_id."""
    return edges.loc[edges["gene_a"].map(groups) == edges["gene_b"].map(groups), ENDS]


def graphs_by_setting(homology_edges: pd.DataFrame) -> Mapping[str, pd.DataFrame]:
    """Return each setting's edges (gene_a, gene_b). One that the table lacks has none."""
    graphs = {str(name): rows[ENDS] for name, rows in homology_edges.groupby("setting")}
    return defaultdict(lambda: homology_edges[ENDS][:0], graphs)
