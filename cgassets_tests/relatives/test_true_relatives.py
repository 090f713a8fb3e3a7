"""Repeats make no relatives, and near copies are relatives however short or repetitive."""

import numpy as np
import pandas as pd
import pytest
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

from cgassets.config.protocol import Homology
from cgassets.inputs.references.fasta import read_fasta
from cgassets.relatives import graph
from cgassets.relatives.finders import word_screen
from cgassets.relatives.finders.edits import Edits
from cgassets.relatives.finders.stretches import LENIENCY
from cgassets_tests.relatives.proteins import (
    align_all,
    edges_of,
    found_by,
    mutated,
    protein_aligners,
    random_protein,
    search,
    table_of,
)

COLLAGEN = "".join("G" + random_protein(i, 2, "PPPPAE") for i in range(120))
REPEATS = {
    "collagen": COLLAGEN,
    "poly_q": "M" + "Q" * 150,
    "tandem": "SPTYSPS" * 50,
    "long_period": random_protein(5, 28) * 12,
    "short_head": random_protein(6, 15) + "KE" * 100,
}


def pairs_of(alignments):
    return {(q, t) for q, t in alignments[["query", "target"]].to_numpy() if q != t}


def test_a_shared_repeat_makes_no_relatives():
    proteins = table_of(**{
        f"{name}{i}": random_protein(10 * n + i, 150) + REPEATS[name][:90] + random_protein(99 + 10 * n + i, 150)
        for n, name in enumerate(["collagen", "poly_q", "tandem"], 1) for i in range(3)
    })  # fmt: skip
    assert pairs_of(align_all(proteins, Homology())) == set()


def test_a_family_of_repeats_is_joined_and_other_repeats_are_not():
    fingers = "".join(
        f"YKC{random_protein(i, 2)}CGKAF{random_protein(50 + i, 5)}L{random_protein(99 + i, 2)}HQRIHTGEKP" for i in range(12)
    )  # fmt: skip
    proteins = table_of(
        a=fingers, b=mutated(fingers[56:], 3), reversed=fingers[::-1], collagen=COLLAGEN,
        other_collagen="".join("G" + random_protein(500 + i, 2, "PPPPAE") for i in range(90)) + random_protein(0, 90),
    )  # fmt: skip
    assert not found_by(Edits("protein"), proteins)
    assert edges_of("opal", proteins)[1] == [["a", "b"]]


def test_e_values_are_as_frequent_as_they_say():
    """At E ≤ 1 a query should have about one chance hit."""
    human = "A" * 7 + "C" * 2 + "D" * 5 + "E" * 7 + "F" * 4 + "G" * 7 + "H" * 3 + "I" * 4 + "K" * 6 + "L" * 10 + "M" * 2 + "N" * 4 + "P" * 6 + "Q" * 5 + "R" * 6 + "S" * 8 + "T" * 5 + "V" * 6 + "W" + "YYY"  # fmt: skip
    proteins = table_of(**{f"g{i}": random_protein(i, 1000, human) for i in range(120)})
    hits = search(proteins[:60], proteins[60:], Homology(max_evalue=1))
    assert 0.6 < (hits["method"] == "opal").sum() / 60 < 1.3
    assert (hits["method"] == "stretch").sum() / 60 < LENIENCY


@protein_aligners
def test_near_copies_of_repetitive_proteins_are_joined(aligner):
    changes = {
        "same": lambda protein: protein,
        "substituted": lambda protein: mutated(protein, 25),
        "indel": lambda protein: protein[:60] + protein[81:],
    }
    proteins = table_of(**REPEATS, **{
        f"{name} {kind}": change(protein) for name, protein in REPEATS.items() for kind, change in changes.items()
    })  # fmt: skip
    alignments, found = edges_of(aligner, proteins)
    wanted = {(name, f"{name} {kind}") for name in REPEATS for kind in changes}
    assert wanted <= pairs_of(alignments) & set(map(tuple, found))
    assert all(a.split()[0] == b.split()[0] for a, b in found)


@protein_aligners
def test_a_peptide_may_differ_in_as_many_places_as_chance_allows(aligner):
    sequences, wanted = {}, []
    for length, edits in {3: 0, 7: 0, 8: 1, 9: 1, 10: 2, 12: 3, 18: 6, 30: 10}.items():
        peptide = random_protein(length, length, "ACDEFHIKLMNPQRSTVY")
        sequences[f"{length:02}"] = peptide
        sequences[f"{length:02} near"] = "W" * edits + peptide[edits:]
        sequences[f"{length:02} far"] = peptide[: -edits - 1] + "G" * (edits + 1)
        if length < 18:  # spread out, since a long shared stretch would make relatives too
            places = {(n + 1) * length // (edits + 2) for n in range(edits + 1)}
            far = ("G" if place in places else letter for place, letter in enumerate(peptide))
            sequences[f"{length:02} far"] = "".join(far)
        wanted.append([f"{length:02}", f"{length:02} near"])
    sequences["08 shorter"] = sequences["08"][:3] + sequences["08"][4:]
    alignments, found = edges_of(aligner, table_of(**sequences))
    assert found == sorted([*wanted, ["08", "08 shorter"]])
    assert {(b, a) for a, b in found} | set(map(tuple, found)) <= pairs_of(alignments)


@protein_aligners
def test_searching_and_aligning_all_agree_on_what_is_a_hit(aligner):
    originals = [random_protein(n, n) for n in (5, 9, 14, 25, 60, 300)] + list(REPEATS.values())
    proteins = table_of(**{
        f"g{i} {every}": mutated(protein, every) for i, protein in enumerate(originals) for every in (1, 3, 9)
    })  # fmt: skip
    rule = Homology(aligner=aligner)
    among, searched = (
        hits.query("query != target")[["query", "target", "evalue", "bits"]].reset_index(drop=True)
        for hits in (align_all(proteins, rule), search(proteins, proteins, rule))
    )
    assert len(among) > 40
    pd.testing.assert_frame_equal(among, searched)


@protein_aligners
def test_peptides_too_short_for_any_alignment_are_no_error(aligner):
    proteins = table_of(a="MKV", b="ACD", c="X")
    assert edges_of(aligner, proteins)[1] == []
    assert search(table_of(d="WW"), proteins, Homology(aligner=aligner)).empty


def test_comparing_in_blocks_misses_no_pair(monkeypatch):
    monkeypatch.setattr("cgassets.relatives.finders.edits.PAIRS_AT_ONCE", 500)
    proteins = table_of(**{f"g{i}": random_protein(i, 6 + i % 12, "KL") for i in range(120)})
    rows = proteins[["gene_id", "sequence"]].to_numpy()
    assert found_by(Edits("protein"), proteins) == {
        (a, b) for a, x in rows for b, y in rows
        if a != b and Levenshtein.distance(x, y) <= Edits("protein").allowed(max(len(x), len(y)))
    } != set()  # fmt: skip


def test_the_screen_of_long_proteins_loses_no_near_copy(monkeypatch):
    generator, proteins = np.random.default_rng(0), {}
    for name, repeat in REPEATS.items():
        original = proteins[name] = repeat * 2 + random_protein(len(repeat), 200)
        proteins |= {f"{name} every {n}": mutated(original, n) for n in (3, 4, 5)}
        for n in range(8):  # substitutions, deletions and insertions, up to the limit
            edits = generator.choice(4, len(original), p=[0.67, 0.11, 0.11, 0.11])
            others = random_protein(n, len(original))
            proteins[f"{name} {n}"] = "".join([a, b, "", a + b][e] for a, b, e in zip(original, others, edits, strict=True))  # fmt: skip
    table = table_of(**proteins)
    screened = found_by(Edits("protein"), table)
    collagen, tandem = (np.array([proteins[name]], dtype=object) for name in ("collagen", "tandem"))
    passed = word_screen.pairs_sharing_words([collagen], tandem, "protein", np.ones((2, 1), bool), False)  # fmt: skip
    assert [len(queries) for _, queries, _ in passed] == [0]
    monkeypatch.setattr("cgassets.relatives.finders.edits.LONGEST_UNSCREENED", 10**6)
    assert screened == found_by(Edits("protein"), table)
    assert len(screened) > 80


def test_a_family_of_peptides_is_one_component_and_its_leakage_shows(project):
    roots = [random_protein(family, 12) for family in range(12)]
    peptides = {f"P{f}M{m}": root[: 2 * m] + "W" + root[2 * m + 1 :] for f, root in enumerate(roots) for m in range(5)}  # fmt: skip
    project.write_labels({name: ["OG", "TSG"][i // 5 % 2] for i, name in enumerate(peptides)})
    project.write("p.fa", "".join(f">{name}\n{peptide}\n" for name, peptide in peptides.items()))
    project.configure(
        reference={"kind": "fasta", "protein": "p.fa"},
        splits={"outer_folds": 2, "inner_folds": 2},
    ).compute(until="leakage")
    assert project.values("SELECT count(DISTINCT component) FROM homology_components") == [[12]]
    hits = dict(project.values("SELECT setting, count(hit_gene_id) FROM leakage GROUP BY setting"))
    assert hits["grouped"] == 0
    assert hits["stratified"] >= 50


@protein_aligners
@pytest.mark.slow
def test_published_peptides_one_edit_apart_are_joined_and_random_ones_are_not(aligner, shared):
    files = sorted((shared / "published/peptides").glob("*.xlsx"))
    peptides = [p for file in files for p in pd.read_excel(file, engine="calamine")["sequence"]]
    proteins = table_of(**{f"p{i:04}": peptide for i, peptide in enumerate(peptides)})
    found = graph.undirected(edges_of(aligner, proteins)[1])
    component = graph.components_of(proteins["gene_id"], found)["component"].to_numpy()
    long = proteins["length"].to_numpy() >= 8
    close = cdist(peptides, peptides, scorer=Levenshtein.distance) <= 1
    a, b = np.nonzero(np.triu(close & long & long[:, None], 1))
    assert len(a) > 100
    assert (component[a] == component[b]).all()

    residues = "".join(peptides)[::20]
    random = table_of(**{f"r{i}": random_protein(i, len(p), residues) for i, p in enumerate(peptides)})  # fmt: skip
    linked = search(random, proteins, Homology(aligner=aligner))["query"].nunique()
    assert linked < 0.01 * len(peptides)


@pytest.mark.slow
def test_the_default_aligner_invents_no_relatives_among_real_proteins(shared):
    proteins = table_of(**{e.name: e.sequence for e in read_fasta(shared / "real/proteins809.fasta")})  # fmt: skip
    backwards = proteins.assign(sequence=proteins["sequence"].str[::-1])
    assert len(search(proteins[::4], backwards, Homology())) <= 5

    alignments, found = edges_of("opal", proteins)
    published = pd.read_csv(shared / "paper/homology_edges.tsv", sep="\t")
    published = set(map(tuple, graph.undirected(published.to_numpy()).to_numpy()))
    assert len(published) == 205
    assert published <= pairs_of(alignments.query("evalue <= 1e-5"))
    assert len(published & set(map(tuple, found))) >= 202
    domain = graph.every_alignment(alignments, graph.undirected(found))
    assert graph.components_of(proteins["gene_id"], domain)["component"].value_counts().max() < 200
