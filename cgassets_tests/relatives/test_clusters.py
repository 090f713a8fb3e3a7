"""The clusters of MMseqs2 and CD-HIT, as edges."""

import pandas as pd
import pytest

from cgassets.core.errors import InputError
from cgassets.relatives.given.edges import read_edges

GENES = ["GA", "GB", "GC", "GD", "GE"]


def read(tmp_path, text, genes=GENES):
    path = tmp_path / "clusters.txt"
    path.write_text(text)
    cohort = pd.DataFrame({"gene_id": genes, "names": [[gene] for gene in genes]})
    return read_edges(path, cohort, set(genes)).to_numpy().tolist()


def mmseqs(*clusters):
    return "".join(f"{names[0]}\t{name}\n" for names in clusters for name in names)


def cd_hit(*clusters, unit="aa", strand=""):
    lines = []
    for number, names in enumerate(clusters):
        lines.append(f">Cluster {number}")
        for place, name in enumerate(names):
            likeness = f"at {strand}91.50%" if place else "*"
            lines.append(f"{place}\t200{unit}, >{name[:19]}... {likeness}")
    return "\n".join(lines) + "\n"


@pytest.mark.parametrize("write", [mmseqs, cd_hit, lambda *c: cd_hit(*c, unit="nt", strand="-/")])
def test_a_cluster_is_joined_even_if_the_study_lacks_its_representative(tmp_path, write):
    text = write(["GB", "GA"], ["OTHER", "GC", "GD"], ["GE"])
    assert read(tmp_path, text) == [["GA", "GB"], ["GC", "GD"]]


def test_a_uniprot_header_is_found_by_its_accession_even_if_it_is_cut(tmp_path):
    text = cd_hit(["sp|P00001|LONGNAME_HUMAN", "sp|P00002|B_HUMAN"])
    assert read(tmp_path, text, ["P00001", "P00002"]) == [["P00001", "P00002"]]


@pytest.mark.parametrize("long", [["A_VERY_LONG_GENE_NAME"], ["NINETEEN_LETTERS_19", "NINETEEN_LETTERS_190"]])  # fmt: skip
def test_even_one_id_that_cd_hit_cut_short_is_refused_with_the_cause(tmp_path, long):
    with pytest.raises(InputError, match=f'no cluster, such as "{long[-1]}".*-d 0'):
        read(tmp_path, cd_hit(GENES, long), GENES + long)


def test_ids_that_mmseqs_cut_to_an_accession_or_at_a_space_are_found(tmp_path):
    genes = ["sp|P1|A_HUMAN", "sp|P2|B_HUMAN", "tr|Q3|C_HUMAN", "plain with words"]
    text = mmseqs(["P1", "P2"], ["Q3", "plain"])
    assert read(tmp_path, text, genes) == [[genes[3], genes[2]], genes[:2]]


@pytest.mark.parametrize("write", [mmseqs, cd_hit])
def test_clusters_that_omit_a_retained_gene_are_refused(tmp_path, write):
    with pytest.raises(InputError, match='5 genes are in no cluster, such as "GE"'):
        read(tmp_path, write(["GA", "GB"], ["GC", "GD"]))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (cd_hit(GENES)[:-12], "line 6: .* neither"),
        (mmseqs(["X1", "X2"], ["X3", "X4"]), "5 of the study's 5 genes are in no cluster"),
        ("GA\tGB\nGC\tGD\n", 'no header with the columns "gene_a"'),
    ],
)
def test_a_broken_or_foreign_file_is_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)
