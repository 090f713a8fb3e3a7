"""Each kind of relative is found, and what merely looks alike is not."""

import numpy as np
import pandas as pd
import pytest
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

from benchmarks.kinds_of_relative import RELATIVES, STRANGERS, found_and_false
from cgassets.config.protocol import Homology
from cgassets_tests.relatives.proteins import align_all, random_protein, table_of


@pytest.mark.parametrize("kind", RELATIVES)
def test_each_kind_of_relative_is_found(kind):
    found, false = found_and_false(*RELATIVES[kind])
    # Two unrelated proteins that are nothing but a repeat can pass the rule for repeats.
    assert found == 20 and false <= (10 if "residues," in kind else 0)


@pytest.mark.parametrize("kind", STRANGERS)
def test_a_shared_repeat_or_chance_links_nothing(kind):
    assert found_and_false(*STRANGERS[kind]) == (0, 0)


@pytest.mark.parametrize(("alphabet", "letters"), [("dna", "ACGT"), ("protein", "ACDEFGHIKLMNPQRSTVWY")])  # fmt: skip
def test_constant_flanks_make_no_relatives_and_hide_none(alphabet, letters):
    left, right, *inserts = (random_protein(seed, 30, letters) for seed in range(42))
    inserts[1] = inserts[0][3:] + inserts[1][:3]
    genes = table_of(**{f"g{n}": left + insert + right for n, insert in enumerate(inserts)})
    hits = align_all(genes, Homology(), alphabet=alphabet).query("query < target")
    assert hits[["query", "target"]].to_numpy().tolist() == [["g0", "g1"]]


def test_given_edges_part_no_near_identical_peptides(shared, project):
    sheets = [pd.read_excel(shared / f"published/peptides/main_ACP_{side}.xlsx") for side in ("train", "test")]  # fmt: skip
    peptides = pd.concat(sheets, ignore_index=True)["sequence"]
    project.write("all.csv", "id,sequence,label\n" + "".join(f"g{n},{text},{n % 2}\n" for n, text in peptides.items()))  # fmt: skip
    project.write("edges.csv", "gene_a,gene_b\ng0,g1\n")
    del project.settings["reference"]
    project.configure(labels=[{"path": "all.csv"}], positive="1", homology={"edges": "edges.csv"})
    project.compute(until="homology_components")
    genes = project.sql("FROM proteins JOIN homology_components USING (gene_id)")
    texts, component = genes["sequence"].to_list(), pd.factorize(genes["component"])[0]
    alike = cdist(texts, texts, scorer=Levenshtein.normalized_similarity) >= 0.9
    a, b = np.nonzero(np.triu(alike, 1))
    assert len(a) > 500 and (component[a] == component[b]).all()
