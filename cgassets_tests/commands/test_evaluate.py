"""`cgassets evaluate`, on made-up sequences."""

import tomllib
from pathlib import Path

import pandas as pd
import pytest

from cgassets.commands import evaluating
from cgassets.commands.survey import Flags, survey
from cgassets.core.errors import InputError
from cgassets_tests.folds.scans import make_scan

PLAIN = "sequence,label\nMKLE,1\nMEEF,0\n"
CODING, OTHER = "ATGGCCAAATAA", "GGCUUAGC"


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def look(*texts, **flags):
    paths = [Path(name) for name in "ab"[: len(texts)]]
    for path, text in zip(paths, texts, strict=True):
        path.write_text(text)
    return survey(paths, Flags(**flags))


def table(*sequences):
    return "seq,label\n" + "".join(f"{s},{n % 2}\n" for n, s in enumerate(sequences))


@pytest.mark.parametrize(
    ("text", "flags", "keys", "positive", "input"),
    [
        (PLAIN, {}, {}, "1", "protein"),
        ("Sequences\n\n,gene,seq,Toxic\n0,a,MK,No\n1,b,ME,Yes\n", {}, {"columns": {"label": "Toxic"}}, "Yes", "protein"),
        ("seq,target,set\nMK,TRUE,train\nME,FALSE,test\n", {}, {"columns": {"split": "set"}}, "TRUE", "protein"),
        ("\n>a TARGET=1 SET=train\nMK\n>b TARGET=0 SET=test\nME\n", {}, {"format": "fasta", "columns": {"split": "SET"}}, "1", "protein"),
        (">on-1\nMK\n>off-1\nME\n", {"header": "(?P<label>.+)-", "positive": "ON"}, {"format": "fasta", "header": "(?P<label>.+)-"}, "on", "protein"),
        ("s,u,v\nMK,1,a\nME,0,a\n", {"sequence": "s", "label": "u"}, {"columns": {"sequence": "s", "label": "u"}}, "1", "protein"),
        (table(CODING, CODING), {}, {}, "1", "cds"),
        (table(OTHER, OTHER), {}, {}, "1", "dna"),
        (table("GAG", "MKL"), {"input": "protein"}, {}, "1", "protein"),
    ],
)  # fmt: skip
def test_what_is_found_in_a_file(text, flags, keys, positive, input):
    assert look(text, **flags)[:3] == ([{"path": "a"} | keys], {"positive": positive}, input)


@pytest.mark.parametrize(
    ("texts", "flags", "message"),
    [
        (["seq,u,v\nMK,1,a\nME,0,b\n"], {}, 'one of "u", "v" with --label'),
        ([PLAIN], {"label": "y"}, '--label is "y", but there are only "sequence", "label"'),
        ([">on-1\nMK\n"], {}, "line 1: which part.*--header"),
        ([">on-1\nMK\n"], {"header": "(?P<"}, "--header is no regular expression"),
        ([PLAIN], {"header": "(?P<label>.)"}, "the flags do not fit the file"),
        (["seq,label\nMK,on\nME,off\n"], {}, 'one of "on", "off" with --positive'),
        ([PLAIN], {"positive": "2"}, 'no class is called "2"'),
        ([table("GAG", "MKL")], {}, "50% of the sequences look like DNA.*--input"),
        ([table(CODING, CODING, OTHER)], {}, "67% .* coding sequences.*--input"),
        (["gene,label\nA,1\n"], {}, "--sequence.*cgassets init"),
        (["seq,label,set\nMK,1,train\nME,0,test\n", PLAIN], {}, "Give it alone"),
        (["seq,label,s,t\nMK,1,train,test\nME,0,test,train\n"], {}, "Choose one with --split"),
    ],
)
def test_a_doubt_names_what_settles_it(texts, flags, message):
    with pytest.raises(InputError, match=message):
        look(*texts, **flags)


def test_the_users_text_is_escaped():
    odd = 'a"\\\n[models.x]\x7f😀'
    found = look(PLAIN)._replace(
        target={"positive": odd}, labels=[{"path": odd, "columns": {"label": odd}}]
    )
    options = evaluating.Options(encoders=[odd, "x/e", "y/E"], predictions=Path(odd))
    study = tomllib.loads(evaluating.study_text("s", found, options, []))
    assert (study["positive"], study["labels"]) == (odd, found.labels)
    frozen = {name: m["encoder"] for name, m in study["models"].items() if "encoder" in m}
    assert list(frozen.values()) == [odd, "x/e", "y/E"]
    assert study["verdicts"] == {"models": [*frozen, "theirs"]}
    assert study["models"]["e_joined"] == {"kind": "stack", "models": ["e", "blend"]}
    assert study["models"]["theirs"] == {"kind": "predictions", "path": odd}


def test_two_scans_with_one_heading_are_two_studies(project, monkeypatch):
    monkeypatch.setattr(evaluating, "run_and_show", lambda *_: None)
    scan = make_scan()[1][["sequence", "label"]].rename(columns={"label": "DMS_score"})
    for name in ("lactamase", "kinase"):
        project.write(f"{name}.csv", scan.to_csv(index=False))
        assert project.cli("evaluate", f"{name}.csv", "--label", "DMS_score")[1] is None
        assert "variants = true" in Path(f"{name}.toml").read_text()


def test_only_an_unedited_study_of_the_same_files_is_replaced(project, monkeypatch):
    monkeypatch.setattr(evaluating, "run_and_show", lambda *_: None)
    for name in ("toxins_train.csv", "toxins_test.csv"):
        project.write(name, PLAIN)
    both, study = ["evaluate", "toxins_train.csv", "toxins_test.csv"], Path("toxins.toml")
    assert "toxins_test.csv is for testing." in project.cli(*both)[0]
    assert project.cli(*both, "--encoder", "some/encoder")[1] is None
    assert "[models.encoder]" in study.read_text()
    assert "a study of other files" in project.cli(*both[:2])[1]
    project.append(study, "# mine\n")
    assert "has been edited" in project.cli(*both)[1]
    assert study.read_text().endswith("# mine\n")


@pytest.mark.slow
def test_two_tables_run_to_a_report(project):
    rows = [f"{gene.cds},{gene.label}\n" for gene in project.genes]
    project.write("train.csv", "sequence,role\n" + "".join(rows[:-6]))
    project.write("test.csv", "sequence,role\n" + "".join(rows[-7:]))
    printed, error = project.cli("evaluate", "train.csv", "test.csv", "--positive", "OG")
    assert error is None and "The input is cds" in printed
    project.path = Path("role.toml")
    assert project.values("SELECT count(*) FROM cds") == [[len(rows) + 1]]
    assert (project.home.root / "reports/role.html").exists()


def test_published_benchmarks_need_no_flag(shared):
    folder = shared / "published"
    peptides = [folder / f"peptides/main_ACP_{side}.xlsx" for side in ("train", "test")]
    for paths in (peptides, [folder / "graphpart/netgpi_dataset.fasta.gz"]):
        assert survey(paths, Flags())[1:3] == ({"positive": "1"}, "protein")


@pytest.mark.parametrize(
    ("names", "sides"),
    [
        ("test.csv train.csv", "test train"),
        ("x_Train.csv x_valid.csv x_TEST.csv", "train train test"),
        ("train.csv dev.csv", "train test"),
        ("holdout.csv val.csv train.csv", "test train train"),
        ("test/data.csv train/data.csv", "test train"),
        ("contest_a.csv contest_b.csv", "train test"),
        ("a.csv b.csv c.csv", "- - -"),
    ],
)
def test_sides_are_told_by_the_files_names(names, sides):
    paths = [Path(name) for name in names.split()]
    for path in paths:
        path.parent.mkdir(exist_ok=True)
        path.write_text(PLAIN)
    assert [keys.get("split", "-") for keys in survey(paths, Flags()).labels] == sides.split()


def test_each_class_and_side_may_have_a_file_of_bare_sequences():
    paths = [
        Path(f"{side}_{name}.txt") for side in ("train", "test") for name in ("toxic", "nontoxic")
    ]
    for number, path in enumerate(paths):
        path.write_text(f"MKLEEFWQ{'H' * number}\nMKLEWWDDC{'H' * number}\n")
    found = survey(paths, Flags())
    assert found.target == {"positive": "toxic"}
    assert found.tables[0].groupby(["split", "role"]).size().to_list() == [2] * 4


@pytest.mark.parametrize("suffix", ["csv", "parquet", "json", "jsonl", "xlsx"])
def test_every_format_gives_the_same_rows(suffix):
    frame = pd.DataFrame({"primary": ["MKLEEFWQ", "MKLEWWDD"], "y": [1.0, 0.0]})
    path = Path(f"rows.{suffix}")
    if "json" in suffix:
        frame.to_json(path, orient="records", lines=suffix == "jsonl")
    else:
        getattr(frame, f"to_{suffix.replace('xlsx', 'excel')}")(path)
    records = survey([path], Flags()).tables[0]
    assert records[["gene_id", "role"]].to_numpy().tolist() == [
        ["MKLEEFWQ", "1"],
        ["MKLEWWDD", "0"],
    ]
