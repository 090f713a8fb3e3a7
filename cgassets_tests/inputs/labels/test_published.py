"""Labels that carry their sequences or a split. The sequences here are made up."""

import json

import pytest
from pydantic import ValidationError

from cgassets.config.labels import LabelSource
from cgassets.core.errors import InputError
from cgassets.inputs.labels.audit import audit
from cgassets.inputs.labels.classes import LabelRules
from cgassets.inputs.labels.sources import read_labels
from cgassets.inputs.labels.with_sequences import read_with_sequences
from cgassets.inputs.names import GeneIndex
from cgassets.inputs.references.carried import transcripts_from_labels

FASTA = {"format": "fasta"}
TRAIN, TEST = {"split": "train"}, {"split": "test"}


@pytest.fixture
def read(tmp_path):
    """Each file is its text, or its text and its source's keys. They are called a, b and so on."""

    def read(*files, with_sequences=True):
        sources = []
        for name, file in zip("abc", files, strict=False):
            text, keys = (file, {}) if isinstance(file, str) else file
            (tmp_path / name).write_text(text)
            sources.append((LabelSource(path=tmp_path / name, **keys), tmp_path / name))
        return read_labels(sources, LabelRules("1"), with_sequences=with_sequences)

    return read


def genes(tables, input="protein"):
    """The label and sequence of each eligible gene."""
    cohort = audit(*tables).query("status == 'eligible'")
    found = cohort.merge(transcripts_from_labels(cohort, tables[0], input).table, on="gene_id")
    assert cohort["group_id"].is_unique and cohort["gene_id"].is_unique
    return {gene["gene_id"]: (gene["label"], gene[input]) for _, gene in found.iterrows()}


@pytest.mark.parametrize(
    "file",
    [
        "id,sequence,label\nx,MKL,1\ny,MEE,0\n",
        "Entry;AA_seq;Target\nx;mk-l*;1.0\ny;ME E.;0\n",
        ",toxin_name,peptide,label\n0,x,MKL,1\n1,y,MEE,0\n",
        "id,gene,sequence,label\n1,x,MKL,1\n2,y,MEE,0\n",
        '"sequence" "label"\n"x" "MKL" 1\n"y" "MEE" 0\n',
        ("k,строка,y\nx,MKL,1\ny,MEE,0\n", {"columns": {"id": "k", "sequence": "строка", "label": "y"}}),
        (">x|Kingdom=Animal|label=1\nMK\nL\n>y|label=0|exp=1\nMEE\n", FASTA),
        (">sp|x|X_HUMAN TARGET=1 VALIDATION=False\nMKL\n>y target=0\nMEE\n", FASTA),
        (">x [toxic=1]\nMKL\n>y [toxic=0]\nMEE\n", FASTA | {"columns": {"label": "toxic"}}),
        (">1_x\nMKL\n>0_y\nMEE\n", FASTA | {"header": r"(?P<label>\d)_(?P<id>.+)"}),
    ],
)  # fmt: skip
def test_each_layout_gives_the_same_genes(read, file):
    assert genes(read(file)) == {"x": ("1", "MKL"), "y": ("0", "MEE")}


@pytest.mark.parametrize(
    ("heading", "first", "second"),
    [("note", "u", "v"), ("", 17, 4), ("Unnamed: 0", 17, 4), ("id", 2, 1), ("id", "", "NA")],
)
def test_a_row_without_an_id_is_named_by_its_sequence(read, heading, first, second):
    found = genes(read(f"{heading},sequence,label\n{first},MKL,1\n{second},mee,0\n"))
    assert found == {"MKL": ("1", "MKL"), "MEE": ("0", "MEE")}


def test_an_id_is_kept_as_written_and_a_sequence_is_stored_once(read):
    tables = read("id,sequence,label\n45352,MKL,1\nSep-05,MEE,0\n7,MEF,0\n")
    assert set(genes(tables)) == {"45352", "Sep-05", "7"}
    assert json.loads(tables[0]["raw"][0]) == {"id": "45352", "label": "1"}


def test_a_label_in_a_header_may_hold_spaces(read):
    records, _ = read((">x label=1\nMKL\n>y label=cell wall len=3\nMEE\n", FASTA))
    assert list(records["role"]) == ["1", "cell wall"]


def test_one_id_with_two_sequences_names_two_things(read):
    top = "id,sequence,label\n"
    found = genes(read(top + "x,ACGT,1\ny,GGCC,0\ny,ggcc,0\nz,ACCU,1\n", top + "x,TTTT,0\nz,ACCT,1\n"), "dna")  # fmt: skip
    assert sorted((name.partition("@")[0], *gene) for name, gene in found.items()) == [
        ("x", "0", "TTTT"),
        ("x", "1", "ACGT"),
        ("y", "0", "GGCC"),
        ("z", "1", "ACCT"),
    ]


@pytest.mark.parametrize("with_sequences", [True, False])
def test_a_training_row_and_a_test_row_are_never_one_gene(read, with_sequences):
    top = "id,sequence,label\nx,MKL,1\n"
    cohort = audit(*read((top + "y,MEE,0\n", TRAIN), (top, TEST), with_sequences=with_sequences))
    sides = dict(zip(cohort["gene_id"], cohort["split"], strict=True))
    assert sides == {"x@train": "train", "x@test": "test", "y": "train"}
    assert GeneIndex(cohort).find("x") is None
    assert GeneIndex(cohort).find("x@test") == GeneIndex(cohort[:1]).find("x") == "x@test"


SETS = "sequence,label,set\nMKL,1,Train\nMEE,0,valid\nMEF,1,test\nMEG,,\n"
FIELDS = ">x TARGET=1 SET=train\nMKL\n>y TARGET=0 SET=val\nMEE\n>z TARGET=1 SET=test\nMEF\n"


@pytest.mark.parametrize(
    "file",
    [
        (SETS, {"columns": {"split": "set"}}),
        (FIELDS, FASTA | {"columns": {"split": "set"}}),
        (FIELDS, FASTA | {"header": r".* SET=(?P<split>\w+)"}),
    ],
)
def test_validation_rows_are_training_rows(read, file):
    assert LabelSource(path="a", **file[1]).names_split
    assert list(read(file)[0]["split"].dropna()) == ["train", "train", "test"]


@pytest.mark.parametrize("heading", ["symbol", "gene_id"])
@pytest.mark.parametrize("kind", ["fasta", "genome"])
def test_a_gene_on_both_sides_gets_its_sequence_twice(project, kind, heading):
    if kind == "genome":
        project.with_genome(project.genes)
    project.write("l.csv", f"{heading},label,set\nSYN1,OG,train\nSYN2,TSG,train\nSYN1,OG,test\n")
    project.configure(labels=[{"path": "l.csv", "columns": {"split": "set"}}]).compute(until="cds")
    found = project.values("SELECT split, sequence FROM cds JOIN cohort USING (gene_id) ORDER BY gene_id")  # fmt: skip
    first, second = (gene.cds for gene in project.genes[:2])
    assert found == [["test", first], ["train", first], ["train", second]]


def test_beside_a_reference_other_columns_stay_unread(read):
    records, _ = read("symbol,sequence,label,set\nA,MKL,1,train\nB,MEE,0,test\n", with_sequences=False)  # fmt: skip
    assert list(records["gene_id"]) == ["symbol:A", "symbol:B"]
    assert records[["sequence", "split"]].isna().all(axis=None)


def test_a_row_outside_the_split_is_set_aside(read):
    cohort = audit(*read((SETS + "MEH,0,unused\n", {"columns": {"split": "set"}}))).set_index(
        "gene_id"
    )
    assert cohort.loc["MEH", "reason"].startswith('outside the published split, which has "unused"')
    assert list(cohort.query("status == 'eligible'").index) == ["MEE", "MEF", "MKL"]


PLAIN = "sequence,label\nMKL,1\nMEE,0\n"


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ([SETS], 'Put `columns = { split = "set" }`'),
        ([(FIELDS, FASTA)], 'Put `columns = { split = "SET" }`'),
        ([SETS + "MK,1,a\nMK,0,b\nMK,0,c\n"], 'split = "set"'),
        ([(SETS, TRAIN), (PLAIN, TEST)], "in place of `split`"),
        ([SETS.replace("test", "train"), "sequence,label,set\nMKL,1,test\n"], 'split = "set"'),
        (
            [("sequence,label,k\nMKL,1,1\nMEE,0,2\n", {"columns": {"split": "k"}})],
            "`published_folds = 2`",
        ),
        (
            [(SETS.replace("test", "tset"), {"columns": {"split": "set"}})],
            'a test row. Its column has .*"tset"',
        ),
        (
            ["sequence,label\nMK,a\nME,b\nMF,a;b\n"],
            '"a;b" lists several labels.*--class a --class b',
        ),
        ([(PLAIN, TRAIN), PLAIN], "b: other labels name a split"),
        ([(PLAIN, TRAIN)], "no labelled row is a test row"),
        (["symbol,label\nA,1\n"], r"none of the columns .* holds sequences.*Add a \[reference\]"),
        ([(PLAIN, {"columns": {"id": "key"}})], 'no header with the columns .* and "key"'),
        (["seq,cds,label\nMK,ATGAAA,1\n"], '"seq", "cds" each hold sequences'),
        ([(">toxin-1\nMKL\n", FASTA)], 'line 1: no header has a field "label=".*`header = '),
        ([(">a-1\nMK\n>b\nMK\n", FASTA | {"header": "(?P<label>.+)-"})], "line 3: the pattern"),
        ([PLAIN + "".join(f"MK,{n / 7}\n" for n in range(30))], "the labels are numbers"),
    ],
)
def test_a_faulty_file_is_refused(read, files, message):
    with pytest.raises(InputError, match=message):
        read(*files)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"header": "(?P<label>.+)"}, 'needs format = "fasta"'),
        (FASTA | {"header": "(?P<label"}, "no regular expression"),
        (FASTA | {"header": "(?P<class>.+)"}, "needs groups named"),
        (TRAIN | {"columns": {"split": "set"}}, "Keep one"),
        ({"format": "cosmic", "columns": {"id": "x"}}, "fixed headings"),
    ],
)
def test_keys_that_contradict_each_other_are_refused(keys, message):
    with pytest.raises(ValidationError, match=message):
        LabelSource(path="a", **keys)


@pytest.mark.parametrize(
    ("sequence", "input", "advice"),
    [("ACGUACGU", "protein", "dna"), ("MKLE", "dna", "protein"), ("MKLE", "cds", "protein"),
     ("CCCTAACCCTGACCC", "cds", "dna")],
)  # fmt: skip
def test_sequences_of_another_kind_than_the_input_are_refused(read, sequence, input, advice):
    with pytest.raises(InputError, match=f'set `input = "{advice}"`'):
        genes(read(f"sequence,label\n{sequence},1\n{sequence},0\n"), input)


@pytest.mark.parametrize(
    ("text", "eligible"),
    [
        ("symbol,label\nsep-1,1\nunc-54,0\nOct-01,0\n", ["symbol:SEP-1", "symbol:UNC-54"]),
        ("gene_id,label\nsep-1,1\nunc-54,0\n", ["sep-1", "unc-54"]),
        ("symbol,label\nsep-10,1\nTP53,0\nMYC,1\n", ["symbol:MYC", "symbol:TP53"]),
        ("symbol,label\nnan,1\ndl,0\n", ["symbol:DL", "symbol:NAN"]),
        ("name,label\nx,1\ny,0\n", ["x", "y"]),
        ('"label"\n"x"\t1\n"y"\t0\n', ["x", "y"]),
        ("id,symbol,label\nx,A,1\ny,B,0\n", ["symbol:A", "symbol:B"]),
    ],
)
def test_the_file_shows_what_names_a_gene(read, text, eligible):
    cohort = audit(*read(text, with_sequences=False))
    assert list(cohort.query("status == 'eligible'")["gene_id"]) == eligible


def test_nan_is_no_symbol_where_it_stands_for_a_gap(read):
    records, _ = read("gene_id,symbol,label\n1,nan,1\n5,B,0\n", with_sequences=False)
    assert list(records["symbol"].isna()) == [True, False]
    with pytest.raises(InputError, match="line 2: this row names no gene"):
        read("symbol,label\nnan,1\nnan,0\n", with_sequences=False)
    with pytest.raises(InputError, match="a row number"):
        read(",label\n0,1\n1,0\n", with_sequences=False)


@pytest.mark.parametrize(
    ("file", "keys", "rows", "classes"),
    [
        ("esol/eSol_train.csv.gz", {"columns": {"label": "solubility"}}, 2364, None),
        ("gb1/three_vs_rest.csv.gz", {"columns": {"split": "set"}}, 8733, None),
        ("deepsece/Train-2918.fasta.gz", FASTA | {"header": r"(?P<label>.+)-\d+"}, 2918, 6),
        ("peptides/main_ACP_train.xlsx", {}, 1378, 2),
        ("graphpart/netgpi_dataset.fasta.gz", FASTA, 3618, 2),
        ("graphpart/nRC_all.fasta.gz", FASTA, 6500, 13),
    ],
)
def test_published_benchmarks_load_as_they_are(shared, file, keys, rows, classes):
    path = shared / "published" / file
    records = read_with_sequences(path, LabelSource(path=path, **keys)).records
    assert len(records) == rows and all(r.sequence and r.role.label for r in records)
    assert classes in (None, len({record.role.label for record in records}))
