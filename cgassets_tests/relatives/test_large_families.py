"""A large family of variants costs hits in proportion to its size, and stays one component."""

import numpy as np
import pytest
from Bio.Seq import reverse_complement
from rapidfuzz.distance import Levenshtein

from cgassets.config.protocol import Homology
from cgassets.models.letters import RESIDUES
from cgassets.relatives import graph, large_families
from cgassets.relatives.closest import best_first
from cgassets_tests.relatives.proteins import (
    align_all,
    mutated,
    protein_aligners,
    random_protein,
    search,
    table_of,
)


@pytest.fixture(autouse=True)
def small_limits(monkeypatch):
    for name, limit in {"LARGE": 50, "GENES_PER_TRY": 5, "LANDMARKS": 3, "NEAREST": 4}.items():
        monkeypatch.setattr(large_families, name, limit)


def variants(parent, count, letters=RESIDUES):
    sites = (random_protein(i, 4, letters[:4]) for i in range(count))
    return {f"v{i:03}": parent[:40] + site + parent[44:] for i, site in enumerate(sites)}


def components(hits, sequences, alphabet="protein"):
    found = graph.edges_from_alignments(hits, sequences, 0.3, 0.8, alphabet)
    return graph.components_of(sequences["gene_id"], found)


@protein_aligners
def test_a_family_keeps_the_components_and_closest_hits_of_aligning_every_pair(
    aligner, monkeypatch
):
    parent, rule = random_protein(0, 120), Homology(aligner=aligner)
    family = variants(parent, 80)
    sequences = table_of(
        **family, cousin=mutated(parent, 2), domain=parent[60:] + random_protein(1, 150), stranger=random_protein(2, 120),
    )  # fmt: skip
    train = list(family)[::8]
    hits = align_all(sequences, rule, train=train)
    searched = search(sequences[:10], sequences[10:], rule)
    monkeypatch.setattr(large_families, "LARGE", 10**6)
    every = align_all(sequences, rule)

    assert len(hits) < len(every) / 3
    assert components(hits, sequences).equals(components(every, sequences))
    assert graph.flag_partial_self_alignments(hits, sequences).empty
    assert set(hits.query("target == 'domain'")["query"]) == {*family, "domain", "cousin"} & set(every.query("target == 'domain'")["query"])  # fmt: skip
    same = hits.merge(every, on=["query", "target"]).query("target == 'domain'")
    slack = {"opal": 1e-9, "diamond": 1e-9, "mmseqs2": 0.1}[
        aligner
    ]  # MMseqs2 discounts a small database's ends
    assert np.allclose(np.log(same["evalue_x"]), np.log(same["evalue_y"]), rtol=slack)
    for table, among in ((hits, train), (hits, list(family)), (searched, list(family)[10:])):
        usable = table[table["query"].isin(family) & table["target"].isin(among)]
        closest = best_first(usable.query("query != target")).groupby("query")["target"].agg(list)
        assert len(closest) == (10 if table is searched else 80)
        for gene, kept in closest.items():
            edits = {other: Levenshtein.distance(family[gene], family[other]) for other in among if other != gene}  # fmt: skip
            assert min(edits[other] for other in kept) == min(edits.values())


def test_a_family_of_dna_may_lie_on_both_strands():
    family = variants(random_protein(0, 200, "ACGT"), 90, "ACGT")
    sequences = table_of(**{g: reverse_complement(dna) if g[-1] < "5" else dna for g, dna in family.items()})  # fmt: skip
    hits = align_all(sequences, Homology(), alphabet="dna")
    assert len(hits) < 90 * 15
    assert components(hits, sequences, "dna")["component"].nunique() == 1


def test_a_family_below_the_limit_keeps_every_pair():
    sequences = table_of(**variants(random_protein(0, 50), 49), stranger=random_protein(1, 50))
    assert len(align_all(sequences, Homology())) == 49 * 49 + 1
