import pandas as pd
import pytest

from cgassets.core.errors import InputError
from cgassets.relatives import graph
from cgassets.relatives.tracing import trace
from cgassets.statistics.leakage import closest_training_hits
from cgassets_tests.relatives.proteins import (
    edges_of,
    mutated,
    needs_mmseqs,
    protein_aligners,
    random_protein,
    table_of,
)


@protein_aligners
def test_relatives_get_an_edge_and_a_shared_domain_only_an_alignment(aligner):
    a = random_protein(0, 300)
    proteins = table_of(
        a=a, b=mutated(a, 3) + "UX", domain=a[:120] + random_protein(1, 200), far=random_protein(2, 300),
        tiny="MKV", tiny_twin="MKV",
    )  # fmt: skip
    alignments, found = edges_of(aligner, proteins)
    assert found == [["a", "b"], ["tiny", "tiny_twin"]]
    assert set(alignments.loc[alignments["query"] == "a", "target"]) == {"a", "b", "domain"}
    assert {"tiny", "tiny_twin"} <= set(
        graph.flag_partial_self_alignments(alignments, proteins)["gene_id"]
    )


@protein_aligners
@pytest.mark.slow
def test_two_long_near_identical_proteins_share_a_component(aligner):
    giant = random_protein(0, 8500)
    proteins = table_of(a=giant, b=mutated(giant, 200))
    alignments, found = edges_of(aligner, proteins)
    assert found == [["a", "b"]]
    assert len(graph.flag_partial_self_alignments(alignments, proteins)) == (
        2 if aligner == "mmseqs2" else 0
    )


def test_skipping_tracebacks_loses_no_edge():
    core = random_protein(0, 200)
    proteins = table_of(**{
        f"g{i:02}": random_protein(i + 1, 7 * (i % 5)) + mutated(core, 3 + i % 4) + random_protein(i + 99, 3 * i)
        for i in range(24)
    })  # fmt: skip
    alignments, found = edges_of("opal", proteins)
    sequence = proteins.set_index("gene_id")["sequence"]
    traced = [
        trace(sequence[q], sequence[t])
        for q, t in zip(alignments["query"], alignments["target"], strict=True)
    ]
    everything = alignments[["query", "target"]].join(pd.DataFrame(traced))
    assert alignments["identity"].isna().any()
    assert (
        found
        == graph.edges_from_alignments(everything, proteins, 0.3, 0.8).to_numpy().tolist()
        != []
    )


def test_the_rule_is_inclusive_and_either_direction_counts():
    rows = [
        ("b", "a", 30 / 100, 80 / 100, 1),
        ("a", "b", 0.29, 1, 1),
        ("a", "c", 1, 1, 0.79),
        ("b", "d", 1, 1, 1),
    ]
    alignments = pd.DataFrame(
        rows, columns=["query", "target", "identity", "query_coverage", "target_coverage"]
    )
    found = graph.edges_from_alignments(alignments, table_of(a="A", b="B", c="C", d="D"), 0.3, 0.8)
    assert graph.describe_graph(found, {"a": "OG", "b": "OG", "c": "OG", "d": "TSG"}) == {
        "edges": 2, "components": 2, "singletons": 1, "mixed_label": 1, "largest": 3,
    }  # fmt: skip


def test_given_edges_are_cut_to_the_retained_genes_and_must_name_some(project):
    project.write("edges.csv", "gene_a,gene_b\nsyn2,SYN1\nSYN1,SYN2\nSYN3,GONE\nSYN4,SYN4\n")
    project.configure(homology={"edges": "edges.csv"}).compute(until="homology_diagnostics")
    assert project.values("SELECT gene_a, gene_b FROM homology_edges") == [
        ["symbol:SYN1", "symbol:SYN2"]
    ]
    project.write("edges.csv", "gene_a,gene_b\nSYN1,P2\n")
    with pytest.raises(InputError, match=r"edges\.csv: 1 of 1 rows name a gene .*P2"):
        project.compute()


@needs_mmseqs
@pytest.mark.slow
def test_the_prefilter_finds_the_same_close_relatives(project):
    project.configure(homology={"aligner": "mmseqs2"}).compute(until="homology_components")
    exhaustive = project.values("FROM homology_edges")
    project.configure(homology={"aligner": "mmseqs2", "prefilter": True})
    assert "alignments" in project.compute(until="homology_components")
    assert project.values("FROM homology_edges") == exhaustive != []


def test_a_missing_mmseqs_is_an_error_not_a_change_of_aligner(project, monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(InputError, match="no `mmseqs` on PATH"):
        project.configure(homology={"aligner": "mmseqs2"}).compute()


@needs_mmseqs
@pytest.mark.slow
def test_mmseqs_finds_exactly_the_published_edges(project, shared):
    project.with_paper_data(shared, protein="real/proteins694.fasta").compute(
        until="homology_components"
    )
    published = project.values("SELECT * FROM homology_edges")
    project.configure(homology={"aligner": "mmseqs2"}).compute(until="homology_diagnostics")
    assert project.values("SELECT * FROM homology_edges") == published
    counts = list(
        project.sql("SELECT edges FROM homology_diagnostics ORDER BY min_identity")["edges"]
    )
    assert counts[0] == len(published) == 166 > counts[1] > counts[2] > counts[3] > 0
    assert project.plan().task("alignments").published.software["mmseqs2"]

    project.configure(splits={"settings": ["grouped", "domain"]}).compute(until="splits")
    aligned = graph.undirected(project.values("SELECT query, target FROM alignments WHERE method = 'mmseqs2'"))  # fmt: skip
    sizes = graph.components_of(project.sql("FROM proteins")["gene_id"], aligned)["component"].value_counts()  # fmt: skip
    assert (len(sizes), sizes.max()) == (294, 144)
    ((piece,),) = project.values("SELECT largest_component FROM split_diagnostics WHERE setting = 'domain'")  # fmt: skip
    assert piece <= 694 / 5 / 2
    project.configure(splits={"settings": ["grouped"], "path": shared / "paper/splits.tsv"})
    project.compute(until="splits")
    read = [project.sql(f"FROM {table}") for table in ("splits", "alignments WHERE method = 'mmseqs2'", "proteins")]  # fmt: skip
    hits = closest_training_hits(*read, "protein")
    related = hits.dropna(subset="hit_label")
    copied = (related["hit_label"] == related["label"]).groupby(related["label"]).mean().mean()
    assert (len(related), round(copied, 2)) == (381, 0.71)
