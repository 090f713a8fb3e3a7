"""The clusters of MMseqs2 and CD-HIT, as edges."""

import pandas as pd
import pytest

from cgassets.errors import InputError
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
    with pytest.raises(InputError, match=f'cut the ids to 19 characters.*"{long[-1]}".*-d 0'):
        read(tmp_path, cd_hit(GENES, long), GENES + long)


def test_a_gene_that_the_clusters_omit_is_not_taken_for_a_cut_id(tmp_path):
    assert read(tmp_path, cd_hit(["GA", "GB"]), [*GENES, "GA1"]) == [["GA", "GB"]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (cd_hit(GENES)[:-12], "line 6: .* neither"),
        (mmseqs(["X1", "X2"], ["X3", "X4"]), "4 of 4 rows name a gene"),
        ("GA\tGB\nGC\tGD\n", 'no header with the columns "gene_a"'),
    ],
)
def test_a_broken_or_foreign_file_is_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)
