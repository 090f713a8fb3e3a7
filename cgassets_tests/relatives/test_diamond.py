"""What only DIAMOND has to show. The tests of every protein aligner cover the rest."""

import pandas as pd
import pytest

from cgassets.config.protocol import Homology
from cgassets.core.errors import InputError
from cgassets.inputs.references.fasta import read_fasta
from cgassets.relatives import graph
from cgassets_tests.relatives.proteins import (
    align_all,
    needs_diamond,
    random_protein,
    search,
    table_of,
)

RULE = Homology(aligner="diamond")


def test_a_missing_diamond_is_an_error_not_a_change_of_aligner(project, monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(InputError, match=r"no `diamond` on PATH\. Install DIAMOND"):
        project.configure(homology={"aligner": "diamond"}).compute()


def test_diamond_refuses_dna():
    with pytest.raises(InputError, match="aligns only proteins, but the study's input is dna"):
        align_all(table_of(a="ACGT" * 30), RULE, alphabet="dna")


@needs_diamond
def test_every_hit_is_kept_however_many_a_query_has():
    domain = random_protein(0, 60)
    # Half of the targets lack the domain. If all had it, it would be left out as a tag is.
    targets = table_of(**{f"t{i}": random_protein(i + 1, 40) + domain * (i % 2) for i in range(1400)})  # fmt: skip
    assert len(search(table_of(q=domain), targets, RULE)) == 700


@needs_diamond
def test_a_protein_in_the_letters_of_dna_is_a_protein():
    proteins = table_of(**dict.fromkeys("ab", random_protein(0, 200, "ACGTN")))
    assert ["a", "b"] in align_all(proteins, RULE)[["query", "target"]].to_numpy().tolist()


@needs_diamond
@pytest.mark.slow
def test_diamond_finds_every_published_edge_among_real_proteins(shared):
    proteins = table_of(**{e.name: e.sequence for e in read_fasta(shared / "real/proteins809.fasta")})  # fmt: skip
    published = pd.read_csv(shared / "paper/homology_edges.tsv", sep="\t")
    published, hits = graph.undirected(published.to_numpy()), align_all(proteins, RULE)
    assert len(published.merge(graph.undirected(hits[["query", "target"]].to_numpy()))) == 205
    assert len(published.merge(graph.edges_from_alignments(hits, proteins, 0.3, 0.8))) >= 203
