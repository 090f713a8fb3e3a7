import numpy as np
import pandas as pd
import pytest

from cgassets.errors import InputError
from cgassets.models.feature_table import read_features

GENES = pd.DataFrame({"gene_id": ["ensembl:ENSG1", "symbol:B", "symbol:C"], "names": [["A", "ensembl:ENSG1"], ["B"], ["C"]]})  # fmt: skip
EXPECTED = {"ensembl:ENSG1": [0.5, -1], "symbol:B": [1.25, np.nan]}


def read(tmp_path, text, columns=None):
    (tmp_path / "f.csv").write_text(text)
    return read_features(tmp_path / "f.csv", GENES, columns)


@pytest.mark.parametrize(
    "text",
    [
        "gene,x,y\nA,0.5,-1\nB,1.25,\nOTHER,9,9\n",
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
    found = read_features(tmp_path / "f.parquet", GENES)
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
        ("gene,x\nA,text\n", None, "no column holds numbers"),
        ("gene,x\nA,1\n", ["pLI"], 'no column is headed "pLI". The headings are gene, x'),
        ("name,x\nA,1\n", None, 'no header with the columns "gene_id"'),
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
