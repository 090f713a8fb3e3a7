import numpy as np
import pandas as pd
import pytest

from cgassets.core.errors import InputError
from cgassets.inputs.feature_table import read_features

GENES = pd.DataFrame({"gene_id": ["ensembl:ENSG1", "symbol:B", "symbol:C"], "names": [["A", "ensembl:ENSG1"], ["B"], ["C"]]})  # fmt: skip
EXPECTED = {"ensembl:ENSG1": [0.5, -1], "symbol:B": [1.25, np.nan]}


def read(tmp_path, text, columns=None):
    (tmp_path / "f.csv").write_text(text)
    return read_features(tmp_path / "f.csv", GENES, columns)[0]


@pytest.mark.parametrize(
    "text",
    [
        "gene,x,y\nA,0.5,-1\nB,1.25,\nOTHER,9,9\n",
        "id,x,y\nA,0.5,-1\nB,1.25,\n",
        ",x,y\nA,0.5,-1\nB,1.25,\n",
        "\ufeffMy numbers\n\nSYMBOL;x;y;label;note\n a ;0,5;\N{MINUS SIGN}1;1;text\n\nb;1,25;NA;0\n",
        ",gene_id,gene,chromosome,x,y\n0,ENSG1.7,OLD,1,5e-1,-1\n1,ENSG2,A,X,7,7\n2,ENSG3,B,2,1.25,inf\n",
        "gene_id,gene,x,y\nENSG1,A,.5,-1\nENSG1,A,.5,-1\nENSG2,B,1.25,NaN\nENSG3,C,1,1\nENSG4,C,2,2\n",
    ],
)
def test_a_table_reads_alike_however_it_was_saved(tmp_path, text):
    found = read(tmp_path, text)
    assert found.names == ["x", "y"]
    np.testing.assert_equal(dict(zip(found.genes, found.matrix.tolist(), strict=True)), EXPECTED)


def test_parquet_lists_become_columns(tmp_path):
    pd.DataFrame({"symbol": ["A", "B"], "v": list(EXPECTED.values())}).set_index(
        "symbol"
    ).to_parquet(tmp_path / "f.parquet")
    found, _ = read_features(tmp_path / "f.parquet", GENES)
    assert found.names == ["v_0", "v_1"]
    np.testing.assert_equal(found.matrix, list(EXPECTED.values()))


@pytest.mark.parametrize(
    ("text", "columns", "message"),
    [
        ("gene,x\nA,1\nB,high\n", None, 'line 3: x is "high", not a number'),
        (
            "gene;x\nA;1,234\nB;5\n",
            None,
            'line 2: x is "1,234", which may have decimals or thousands',
        ),
        ("gene;x\nA;0,5\nB;1.200\n", None, 'line 3: x is "1.200", which may have'),
        ("gene,x\nA,1\nA,2\n", None, "line 3: ensembl:ENSG1 is already on line 2"),
        ("gene,x,x\nA,1,2\n", None, 'line 1: two columns are headed "x"'),
        ("gene,x\nA,5%\nB,7\n", None, 'line 3: x is "7", but other cells of that column are perc'),
        ("gene,x\nA,text\n", None, "no column holds numbers"),
        ("gene,x\nA,1\n", ["pLI"], 'no column is headed "pLI". The headings are gene, x'),
        ("thing,y\nA,1\n", None, "no header that fits.*a column of names"),
    ],
)
def test_what_is_wrong_or_ambiguous_is_named(tmp_path, text, columns, message):
    with pytest.raises(InputError, match=f"f.csv.*{message}"):
        read(tmp_path, text, columns)


def test_gnomads_table_serves_as_it_comes(project, shared):
    project.with_paper_data(shared, protein="real/proteins694.fasta")
    table = {"kind": "features", "path": shared / "real/gnomad_v2_constraint.tsv.gz"}
    project.configure(
        models={"gnomad": table}, splits={"settings": ["grouped"]}, bootstrap={"draws": 20}
    ).compute()
    missing = dict(project.values("SELECT name, missing FROM feature_columns"))
    assert len(missing) == 12
    assert 0 < missing["pLI"] < 40
    assert project.values("SELECT count(*) FROM fold_predictions WHERE model = 'gnomad'") == [[694]]


RANDOM = np.random.default_rng(0)
MANY = pd.DataFrame({"gene_id": [f"symbol:G{n}" for n in range(100)], "names": [[f"G{n}", f"ncbigene:{n**3 % 1009 * 977 + n + 1}"] for n in range(100)]})  # fmt: skip
SPARSE = RANDOM.choice(20_000, 100, replace=False)


def read_beside_noise(tmp_path, heading, values, columns=None):
    table = pd.DataFrame({"gene": MANY["names"].str[0], heading: values, "a": np.sin(range(100))})
    table.to_csv(tmp_path / "f.csv", index=False)
    return read_features(tmp_path / "f.csv", MANY, columns)


@pytest.mark.parametrize(
    ("heading", "values", "kind"),
    [
        ("n", np.arange(100), "a row number"),
        ("n", np.arange(100.0, 0, -1), "a row number"),
        ("n", np.sort(SPARSE), "a row number"),
        ("n", RANDOM.permutation(100), "a row number"),
        ("n", RANDOM.permutation(250)[:100], "a row number"),
        ("n", np.r_[:20, :80], "a row number"),
        ("Unnamed: 0.1", SPARSE, "a row number"),
        ("HGNC ID", SPARSE, "an id"),
        ("omim", SPARSE, "an id"),
    ],
)
def test_a_numbering_is_left_out_and_refused_if_named(tmp_path, heading, values, kind):
    found, left_out = read_beside_noise(tmp_path, heading, values)
    assert (found.names, left_out) == (["a"], {"gene": "the gene's name", heading: kind})
    with pytest.raises(InputError, match=f'"{heading}" looks like {kind}'):
        read_beside_noise(tmp_path, heading, values, ["a", heading])


def test_the_genes_own_entrez_ids_are_no_feature_under_any_heading(tmp_path):
    ids = MANY["names"].str[1].str.removeprefix("ncbigene:")
    assert read_beside_noise(tmp_path, "locus", ids)[1]["locus"] == "an id"


@pytest.mark.parametrize(
    "values",
    [
        np.sort(RANDOM.lognormal(10, 0.5, 100).astype(int)),
        np.sort(RANDOM.normal(size=100)),
        np.sort(RANDOM.integers(100, size=100)),
        SPARSE,
    ],
)
def test_a_sorted_score_sorted_counts_and_lengths_are_features(tmp_path, values):
    assert read_beside_noise(tmp_path, "lipid", values)[0].names == ["lipid", "a"]


@pytest.mark.parametrize("writer", ["csv", "excel", "parquet"])
def test_flags_and_percentages_are_read(tmp_path, writer):
    path = tmp_path / f"f.{writer.replace('excel', 'xlsx')}"
    cells = {"gene": list("ABC"), "flag": [True, None, False], "word": ["no", "Yes", "NA"]}
    cells |= {"%": ["12.5%", "0", "50 %"], "note": ["yes", "maybe", "5 or 6%"]}
    getattr(pd.DataFrame(cells), f"to_{writer}")(path, index=False)
    found, left_out = read_features(path, GENES)
    np.testing.assert_equal(found.matrix, [[1, 0, 0.125], [np.nan, 1, 0], [0, np.nan, 0.5]])
    assert left_out == {"gene": "the gene's name", "note": 'text, such as "maybe"'}


def test_every_column_is_listed_as_used_or_as_left_out(project):
    rows = [f"{n},{n},{g.symbol},{len(g.cds) / 7},\n" for n, g in enumerate(project.genes, 1)]
    project.write("f.csv", ",X,gene,a,b\n" + "".join(rows))
    project.configure(models={"f": {"kind": "features", "path": "f.csv"}}).compute("features.f")
    assert project.values("SELECT name FROM feature_columns") == [["a"]]
    left_out = dict(project.values("SELECT name, reason FROM ignored_columns"))
    assert left_out == {
        "": "no heading",
        "X": "a row number",
        "gene": "the gene's name",
        "b": "empty",
    }


def test_a_gene_does_not_get_the_row_of_its_twin_in_another_letter_case(tmp_path):
    (tmp_path / "f.csv").write_text("gene,x\nb,1\nB,2\n")
    found, _ = read_features(tmp_path / "f.csv", GENES.assign(symbol=list("ABC")))
    assert (found.genes, found.matrix.tolist()) == (["symbol:B"], [[2]])


def test_spaces_may_part_thousands(tmp_path):
    found = read(tmp_path, "gene;x\nA;1 234 567,5\nB;81\xa0274\n")
    assert found.matrix.tolist() == [[1234567.5], [81274]]
