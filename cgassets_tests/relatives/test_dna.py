"""Relatives of DNA and RNA are found on both strands, at any length, and chance makes none."""

import numpy as np
import pandas as pd
import pytest
from Bio.Seq import reverse_complement

from benchmarks.rnas import close_pairs, read_nrc, shuffled
from cgassets.config.protocol import Homology
from cgassets.relatives import graph
from cgassets.relatives.finders.edits import Edits
from cgassets_tests.relatives.proteins import (
    align_all,
    both_aligners,
    found_by,
    random_protein,
    search,
    table_of,
)


def random_dna(seed, length, letters="ACGT"):
    return random_protein(seed, length, letters)


def diverged(dna, share, seed=0):
    """Edit this share of the bases. One edit in five is an insertion or a deletion."""
    generator, bases = np.random.default_rng(seed), list(dna)
    for place in generator.choice(len(dna), round(share * len(dna)), replace=False):
        others = sorted(set("ACGT") - {dna[place]})
        bases[place] = generator.choice(
            [*others, "", dna[place] + "T"], p=[0.8 / 3] * 3 + [0.1] * 2
        )
    return "".join(bases)


def related(aligner, sequences):
    alignments = align_all(sequences, Homology(aligner=aligner), alphabet="dna")
    found = graph.edges_from_alignments(alignments, sequences, 0.3, 0.8, "dna")
    return alignments.query("query != target"), found.to_numpy().tolist()


@both_aligners
def test_relatives_of_any_length_are_joined_on_either_strand(aligner):
    sequences, wanted = {}, []
    for length in (15, 20, 40, 120, 400, 1001, 6000, 30_000):
        for strand, turned in {"+": str, "-": reverse_complement}.items():
            name, dna = f"{length:06}{strand}", random_dna([length, ord(strand)], length)
            sequences[name] = dna
            sequences[f"{name} kin"] = turned(diverged(dna, 0.2 if length > 20 else 1 / length))
            wanted.append([name, f"{name} kin"])
    hits, found = related(aligner, table_of(**sequences))
    assert found == wanted
    assert len(hits) == 2 * len(wanted)
    assert hits.loc[hits["query"] > "000400", "identity"].between(0.77, 0.85).all()


@both_aligners
def test_a_shared_stretch_is_a_hit_and_an_edge_only_if_it_is_most_of_both(aligner):
    dna = random_dna(0, 3000)
    hits, found = related(aligner, table_of(
        whole=dna, most=random_dna(1, 1200) + reverse_complement(diverged(dna[:1800], 0.15)),
        stretch=dna[2500:] + random_dna(2, 2500), fragment=dna[2000:2100],
        repeated="".join(dna[2150:2450] + random_dna(i, 700) for i in (3, 4, 5)),
    ))  # fmt: skip
    assert found == [["most", "whole"]]
    others = {"most", "stretch", "fragment", "repeated"}
    assert set(hits.query("query == 'whole'")["target"]) == others
    assert set(hits.query("target == 'whole'")["query"]) == others


@both_aligners
@pytest.mark.parametrize("letters", ["ACGT", "AAAATTTTCG", "A" * 9 + "T" * 9 + "CG", "GGGGCCCCAT"])
def test_random_dna_is_unrelated_whatever_its_composition(aligner, letters):
    sequences = table_of(**{f"g{i}": random_dna(i, 100 + 20 * i, letters) for i in range(40)})
    assert related(aligner, sequences)[0].empty


@both_aligners
def test_repeats_and_padding_make_no_relatives_but_their_near_copies_are_joined(aligner):
    stretches = {"poly_a": "A" * 150, "tandem": "CAG" * 50, "padded": "N" * 900}
    sequences = {
        f"{name}{i}": random_dna([n, i], 100) + stretch + random_dna([n, i, 1], 100)
        for n, (name, stretch) in enumerate(stretches.items()) for i in range(3)
    }  # fmt: skip
    satellite = "GGAAT" * 100
    sequences |= {"satellite": satellite, "satellite kin": reverse_complement(diverged(satellite, 0.02))}  # fmt: skip
    hits, found = related(aligner, table_of(**sequences))
    assert found == [["satellite", "satellite kin"]]
    assert len(hits) == 2


@both_aligners
def test_ambiguous_bases_are_no_error(aligner):
    dna = random_dna(0, 300)
    sequences = table_of(a=dna, b=dna[:99] + "RYKMSWBDHVN" + dna[110:], c="N" * 15, d="N" * 15)
    assert related(aligner, sequences)[1] == [["a", "b"], ["c", "d"]]
    assert search(sequences[2:], sequences[:2], Homology(aligner=aligner), alphabet="dna").empty  # fmt: skip


@both_aligners
def test_neither_the_strand_given_nor_the_kind_of_search_changes_the_hits(aligner):
    sequences = table_of(**{
        f"g{length} {seed}": diverged(random_dna(length, length), 0.05, seed)
        for length in (22, 90, 700, 2500) for seed in range(3)
    })  # fmt: skip
    turned = sequences.assign(sequence=sequences["sequence"].map(reverse_complement))
    hits = related(aligner, sequences)[0]
    mixed = pd.concat([sequences[::2], turned[1::2]]).sort_index()
    pd.testing.assert_frame_equal(hits, related(aligner, mixed)[0])
    searched = search(turned, sequences, Homology(aligner=aligner), alphabet="dna")
    both = hits.merge(searched.query("query != target"), on=["query", "target"], how="outer")
    assert len(both) == 24
    assert np.allclose(both["bits_x"], both["bits_y"], rtol=0.05)


def test_copies_on_the_other_strand_are_found_without_aligning():
    dna = random_dna(0, 500) + "RY"
    sequences = table_of(
        a=dna, b=reverse_complement(dna), c=random_dna(1, 500), d=reverse_complement(diverged(random_dna(1, 500), 0.05)),
    )  # fmt: skip
    assert graph.undirected(graph.identical_pairs(sequences, "dna")).to_numpy().tolist() == [["a", "b"]]  # fmt: skip
    assert graph.undirected(graph.identical_pairs(sequences)).empty
    near = graph.undirected(found_by(Edits("dna", near_identical=True), sequences, "dna"))
    assert near.to_numpy().tolist() == [["a", "b"], ["c", "d"]]


@pytest.mark.slow
@both_aligners
def test_published_rnas_that_are_alike_share_a_component_and_shuffled_ones_none(aligner, shared):
    rnas = read_nrc(shared)[::10]
    found = graph.undirected(related(aligner, rnas)[1])
    component = graph.components_of(rnas["gene_id"], found).set_index("gene_id")["component"]
    close = close_pairs(rnas[::2], rnas).query("coverage >= 0.8")
    assert len(close) > 500
    assert (close["query"].map(component) == close["target"].map(component)).all()
    assert search(shuffled(rnas), rnas, Homology(aligner=aligner), alphabet="dna").empty
