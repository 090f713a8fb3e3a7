"""Rows keep their names and their meaning, in labels and in the tables that are keyed by them."""

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cgassets.config.labels import LabelSource
from cgassets.core.errors import InputError
from cgassets.inputs.keyed import GeneFinder, match_rows
from cgassets.inputs.labels.audit import audit, record_of_each_gene
from cgassets.inputs.labels.classes import LabelRules
from cgassets.inputs.labels.sources import read_labels

SEQUENCES = st.sampled_from(["MKL", "MEE", "DW", "MKLE" * 9, "MKLF" * 9])
ROWS = st.lists(st.tuples(SEQUENCES, st.sampled_from("01")), min_size=1, max_size=8)
ALWAYS = [("CCC", "0"), ("DDD", "1")]  # so that both classes stay


def genes_of(path, rows):
    path.write_text("sequence,label\n" + "".join(f"{s},{label}\n" for s, label in [*rows, *ALWAYS]))
    tables = read_labels([(LabelSource(path=path), path)], LabelRules("1"), with_sequences=True)
    cohort = audit(*tables)
    return cohort.assign(sequence=cohort["gene_id"].map(record_of_each_gene(*tables)["sequence"]))


def meanings(genes):
    return {row.gene_id: (row.sequence, row.label) for row in genes.itertuples()}


@given(ROWS, st.data())
def test_reordering_or_deleting_rows_never_changes_what_another_row_means(
    tmp_path_factory, rows, data
):
    folder = tmp_path_factory.getbasetemp()
    before, shuffled = genes_of(folder / "a.csv", rows), data.draw(st.permutations(rows))
    assert len(before) == len(rows) + 2
    assert meanings(genes_of(folder / "b.csv", shuffled)) == meanings(before)

    after = genes_of(folder / "b.csv", shuffled[data.draw(st.integers(0, len(rows))) :])
    for name in meanings(after).keys() & meanings(before):
        assert meanings(after)[name] == meanings(before)[name]
    # A table that was made for the whole file still gives each remaining gene its own row.
    cells = before[["gene_id"]].assign(made_of=before["sequence"])
    table = match_rows(folder, cells, after)
    assert table.rows.keys() == set(after["gene_id"])
    for gene, places in table.rows.items():
        assert set(cells.loc[places, "made_of"]) == {meanings(after)[gene][0]}


GENES = pd.DataFrame({"gene_id": ["a.1", "ncbigene:2"], "names": [["A.1"], ["ncbigene:2", "B"]], "sequence": ["MKL", "MEE"]})  # fmt: skip


@pytest.mark.parametrize(
    ("cells", "rows"),
    [
        ({"ID": ["a.1", "b"]}, {"a.1": [0], "ncbigene:2": [1]}),
        ({"": ["a.1", "b"]}, {"a.1": [0], "ncbigene:2": [1]}),
        ({"sample_name": ["a_1", "sp|B|X"]}, {"a.1": [0], "ncbigene:2": [1]}),
        ({"seq": ["mee", "MKL*"]}, {"a.1": [1], "ncbigene:2": [0]}),
        ({"entrez": ["1", "2"]}, {"ncbigene:2": [1]}),
        ({"id": ["1", "2"]}, {}),  # row numbers are no Entrez ids
        ({"": ["1", "2"], "gene": ["B", "Z"]}, {"ncbigene:2": [0]}),
    ],
)
def test_any_usual_column_names_the_genes(tmp_path, cells, rows):
    assert match_rows(tmp_path, pd.DataFrame(cells), GENES).rows == rows


def test_an_id_and_a_sequence_must_agree(tmp_path):
    cells = pd.DataFrame({"id": ["a.1", "B"], "sequence": ["MKL", "MKL"]}, ["line 2", "line 3"])
    with pytest.raises(InputError, match="line 3: this row names ncbigene:2, but has another seq"):
        match_rows(tmp_path, cells, GENES)


def test_headers_name_long_isoforms_and_no_variant_label():
    genes = pd.DataFrame({"gene_id": ["A0A0B4J2F0", "X1"], "names": [["A0A0B4J2F0"], ["X1"]]})
    headers = ["sp|A0A0B4J2F0-2|PIOS1_HUMAN", "XP_1.1 ABC [organism=Homo] [transcript=X1]"]
    assert list(map(GeneFinder(genes, headers).find, headers)) == ["A0A0B4J2F0", None]
