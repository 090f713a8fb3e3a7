import csv
import io
import re

import dagster as dg
import pytest

from cgassets.core.progress import Ticker
from cgassets.study import load_study
from cgassets_tests.defs.in_process import after_a_run


def count_runs(project):
    with dg.DagsterInstance.from_config(str(project.home.root / "dagster")) as instance:
        return instance.get_runs_count()


@pytest.mark.slow
def test_run_prints_the_scores_and_a_second_run_does_no_work(project):
    project.configure(models={f"kmer{k}": {"kind": "kmer", "k": k} for k in (1, 2, 4)})
    printed, error = project.run("--only", "kmer1", "kmer2")
    assert error is None
    assert re.search(r"prior +baseline +50\.0\n", printed)
    prior = "FROM summary WHERE model = 'prior' AND metric = 'balanced_accuracy'"
    assert project.values(f"SELECT estimate, low, high {prior}") == [[0.5, 0.5, 0.5]]
    assert "Pending: kmer4" in printed
    assert len(project.sql("SELECT DISTINCT model FROM summary")) == 7
    assert "2 missing" in project.cli("status", "mine")[0]

    finished, runs = project.cli("run", "mine")[0], count_runs(project)
    assert "Pending" not in finished
    assert project.run()[0] == "mine is up to date; nothing to do.\n" + finished
    assert count_runs(project) == runs


def keep_genes(*numbers):
    return lambda p: p.write_labels({g.symbol: g.label for g in p.genes if g.number in numbers})


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda p: p.configure(colour=1), 'study.toml, line 8: unknown key "colour"'),
        (lambda p: p.append("labels.tsv", "X\tOncogen\n"), 'labels.tsv, line 48: the label "Oncogen" is neither'),
        (lambda p: p.append("cds.fasta", ">SYN1\nATG\n"), 'cds.fasta, line 93: the id "SYN1" is already on line 1'),
        (lambda p: p.write("cds.fasta", ">P1\nATG\n"), "cds.fasta: the labels and the sequences share no gene"),
        (lambda p: p.configure(labels=[{"path": "labels.tsv", "sha256": "f" * 64}]), "labels.tsv: its SHA-256 is"),
        (lambda p: (p.folder / "cds.fasta").unlink(), "cds.fasta: no such file"),
        (keep_genes(1, 2, 3, 4, 5), "There can be no grouped folds, because 3 of the 5 genes are one family"),
        (lambda p: keep_genes(1, 2, 3, 4, 5)(p.configure(splits={})), "Too few genes for the 5 stratified outer folds"),
    ],
)  # fmt: skip
@pytest.mark.slow
def test_bad_input_gets_a_message_and_loses_nothing(project, spoil, message):
    after_a_run(project)
    inputs = {path: path.read_bytes() for path in project.folder.glob("*.*")}
    results = sorted(project.home.tables.glob("summary/mine.*"))
    spoil(project)
    _, error = project.run()
    assert message in error
    assert "Traceback" not in error
    for path, content in inputs.items():
        path.write_bytes(content)
    assert not any(step.startswith("fold_") for step in project.compute())
    assert sorted(project.home.tables.glob("summary/mine.*")) == results != []


def test_unknown_names_are_listed_against_the_known(project):
    assert (
        "not one of the studies cancermine, demo, oncogenes, paper" in project.cli("run", "nope")[1]
    )
    assert 'no model "x", only prior, length_gc' in project.run("--only", "x")[1]
    assert "No study" not in project.cli("status")[0]


def test_sql_answers_and_keeps_the_users_text_as_text(project):
    project.append("labels.tsv", "=cmd()\tOG\n[red]x\tOG\n")
    project.compute(until="cohort")
    query = "SELECT symbol, -1 AS n FROM cohort WHERE symbol NOT LIKE 'SYN%' ORDER BY 1"
    assert "[red]x" in project.cli("sql", query)[0]
    rows = list(csv.reader(io.StringIO(project.cli("sql", query, "--csv")[0])))
    assert rows == [["symbol", "n"], ["'=cmd()", "-1"], ["[red]x", "-1"]]
    assert "nope does not exist" in project.cli("sql", "FROM nope")[1]


def test_init_writes_a_valid_study_and_overwrites_nothing(project, monkeypatch):
    monkeypatch.chdir(project.folder)
    assert project.cli("init", "my-genes")[1] is None
    assert load_study(project.folder / "my-genes.toml").name == "my-genes"
    assert "exists already" in project.cli("init", "study")[1]
    assert "cannot name a study" in project.cli("init", "my genes")[1]


def test_long_work_reports_the_time_remaining(monkeypatch):
    clock, lines = iter([0, 0, 10, 60]), []
    monkeypatch.setattr(
        "cgassets.core.progress.time", type("Clock", (), {"monotonic": lambda: next(clock)})
    )
    ticker = Ticker("fit", lines.append)
    for fraction in (0.5, 0.51, 0.6):  # resumed halfway
        ticker(fraction)
    assert lines == ["fit: 60.0% done, about 0:04:00 left"]


@pytest.mark.slow
def test_clean_says_what_will_go_asks_and_spares_other_studies(project, monkeypatch):
    project.configure(name="mine-too").compute()
    project.path = project.folder / "other.toml"
    project.with_encoders("finetuned").configure(name="mine").compute(until=None)

    def weights():
        return list(project.home.root.rglob("refit.safetensors"))

    monkeypatch.setattr("sys.stdin", io.StringIO("n\n"))
    assert "fine-tuned weights: 11 files" in project.cli("clean", "mine")[0]
    for work in (project.home.lock("mine.summary.all"), project.home.running("mine")):
        with work:
            assert "mine is running" in project.cli("clean", "mine", "--yes")[1]
    assert len(weights()) == 2

    assert project.cli("clean", "mine", "--yes")[1] is None
    assert (weights(), project.compute(until=None)) == ([], set())
    assert project.cli("clean", "mine", "--all", "--yes")[1] is None
    assert project.values("SELECT DISTINCT study FROM summary") == [["mine-too"]]
    assert not [*project.home.tables.glob("*/mine.*"), *project.home.root.glob("[mr]*/mine[!-]*")]
    assert not project.home.final_weights("mine", "finetuned").parent.exists()
    assert "holds nothing" in project.cli("clean", "../tables", "--all", "--yes")[1]


@pytest.mark.slow
def test_clean_deletes_nothing_that_no_receipt_names(project):
    project.finished(until=None)
    theirs = [
        project.home.root / folder / "mine" / "model.safetensors"
        for folder in ("models", "checkpoints", "reports", "slurm")
    ]
    theirs.append(project.home.tables / "summary" / "mine.my_copy.csv")
    for file in theirs:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch()
    assert project.cli("clean", "mine", "--all", "--yes")[1] is None
    assert project.sql("FROM summary").empty
    assert all(file.exists() for file in theirs)
