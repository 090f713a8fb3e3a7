"""Edges and groups from the user's own files."""

import numpy as np
import pandas as pd
import pytest

from cgassets.core.errors import InputError
from cgassets.relatives.given.edges import read_edges
from cgassets.relatives.given.groups import read_groups
from cgassets_tests.relatives.proteins import mutated, random_protein

GENOME = [f"G{i}" for i in range(4000)]  # in families of four


def read(tmp_path, kind, names, study):
    """The edges that a study gets from a file of these genes' families."""
    cohort = pd.DataFrame({"gene_id": study, "names": [[gene] for gene in study]})
    path = tmp_path / "given.csv"
    if kind == "groups":
        path.write_text("gene,group\n" + "".join(f"{g},{i // 4}\n" for i, g in enumerate(names)))
        return read_groups(path, "family", cohort, set(study))
    pairs = (f"{names[i - 1]},{names[i]}\n" for i in range(len(names)) if i % 4)
    path.write_text("gene_a,gene_b\n" + "".join(pairs))
    return read_edges(path, cohort, set(study))


@pytest.mark.parametrize("kind", ["edges", "groups"])
@pytest.mark.parametrize(("genome", "in_families"), [(4000, 4000), (4000, 1000), (800, 400)])
def test_a_file_may_cover_more_genes_than_the_study(tmp_path, kind, genome, in_families):
    study = list(np.random.default_rng(0).choice(GENOME[8:genome], 192, replace=False))
    found = read(tmp_path, kind, GENOME[:in_families], GENOME[:8] + study)
    assert ["G0", "G1"] in found.to_numpy().tolist()


@pytest.mark.parametrize("kind", ["edges", "groups"])
@pytest.mark.parametrize(
    ("size", "right", "spelling"),
    [(200, 4, "{}_HUMAN"), (200, 80, "sp_P1_{}"), (200, 20, "X{}"), (4000, 4, "X{}"), (4000, 80, "{}.1")],
)  # fmt: skip
def test_a_file_that_spells_most_genes_otherwise_is_refused(tmp_path, kind, size, right, spelling):
    names = GENOME[:right] + [spelling.format(gene) for gene in GENOME[right:size]]
    wrong, rows = (n if kind == "groups" else n * 3 // 4 for n in (size - right, size))
    with pytest.raises(InputError, match=f"given.csv: {wrong:,} of {rows:,} rows name a gene"):
        read(tmp_path, kind, names, GENOME[:200])


@pytest.mark.parametrize("kind", ["edges", "groups"])
def test_a_name_inside_a_fasta_id_is_found(tmp_path, kind):
    names = GENOME[:200]
    found = read(tmp_path, kind, [f"sp|P1|{gene}" for gene in names], names)
    assert found.equals(read(tmp_path, kind, names, names))


def test_identical_proteins_share_a_component_whatever_is_given(project):
    first, *others, last = project.genes
    records = [(first.symbol, last.cds), *((gene.symbol, gene.cds) for gene in [*others, last])]
    project.write("cds.fasta", "".join(f">{name}\n{cds}\n" for name, cds in records))
    project.write("edges.csv", "gene_a,gene_b\n")
    project.write("bands.csv", "gene,band\nSYN3,p1\nSYN4,p1\n")
    project.configure(homology={"edges": "edges.csv"}, groups={"band": "bands.csv"})
    project.compute(until="homology_components")
    twins = [f"symbol:{first.symbol}", f"symbol:{last.symbol}"]
    assert project.values("SELECT setting, gene_a, gene_b FROM homology_edges ORDER BY ALL") == [
        ["band", *twins],
        ["band", "symbol:SYN3", "symbol:SYN4"],
        ["grouped", *twins],
    ]


def test_near_identical_proteins_are_joined_though_the_given_edges_omit_them(project):
    proteins = {
        f"F{family}M{every}": mutated(random_protein(family, 120), every)
        for family in range(10) for every in (1, 2, 11, 30)
    }  # fmt: skip
    project.write_labels({name: ["OG", "TSG"][i // 4 % 2] for i, name in enumerate(proteins)})
    project.write("p.fa", "".join(f">{name}\n{protein}\n" for name, protein in proteins.items()))
    project.write("edges.csv", "gene_a,gene_b\n")
    project.configure(
        reference={"kind": "fasta", "protein": "p.fa"}, homology={"edges": "edges.csv"}
    )
    project.compute(until="homology_components")
    together = "SELECT string_agg(gene_id[8:], ' ' ORDER BY gene_id) FROM homology_components GROUP BY component HAVING count(*) > 1 ORDER BY 1"
    assert project.values(together) == [[f"F{f}M1 F{f}M11 F{f}M30"] for f in range(10)]


def test_a_group_is_not_parted_by_how_its_name_is_typed(tmp_path):
    path, study = tmp_path / "groups.csv", GENOME[:3]
    path.write_text("gene,group\nG0,ras\nG1,Ras.\nG2,\uff52as\n", encoding="utf-8")
    cohort = pd.DataFrame({"gene_id": study, "names": [[gene] for gene in study]})
    found = read_groups(path, "family", cohort, set(study))
    assert found.to_numpy().tolist() == [["G0", "G1"], ["G1", "G2"]]
