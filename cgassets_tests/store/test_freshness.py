import json
import re
import shutil
from dataclasses import replace

import pytest

from cgassets.core.errors import InputError
from cgassets.core.files import stamp
from cgassets.engine import runner
from cgassets.pipeline import sequences
from cgassets.steps.step import Step
from cgassets.store.home import Home
from cgassets.study.registry import register

RESULTS = {"summary", "answers", "verdicts", "reliability", "leakage", "manifest"}


def with_windows_raised(*arguments, **keywords):
    step = Step(*arguments, **keywords)
    return replace(step, version=99) if step.name == "windows" else step


@pytest.mark.slow
def test_a_change_reruns_only_what_it_touches(project, monkeypatch):
    project.with_encoders("frozen").finished()
    (project.folder / "cds.fasta").touch()
    assert project.compute() == set()

    project.configure(models=project.settings["models"] | {"kmer2": {"kind": "kmer", "k": 2}})
    assert project.compute() == {"fold_predictions.kmer2", *RESULTS}

    project.configure(bootstrap={"draws": 21})
    assert project.compute() == RESULTS - {"reliability", "answers"}

    monkeypatch.setattr(sequences, "Step", with_windows_raised)
    assert project.compute() == {"windows"}  # its result is the same

    project.configure(splits=project.settings["splits"] | {"settings": ["stratified", "grouped"]})
    project.compute(until="splits")
    states = {(t.fold.arm.setting, t.status) for t in project.plan().tasks if t.fold}
    assert states == {("stratified", "missing"), ("grouped", "current")}

    project.compute()
    project.configure(homology={"min_identity": 0.75, "diagnostic_identities": [0.3]}).compute(
        until="splits"
    )
    states = {
        (t.fold.arm.setting, t.status)
        for t in project.plan().tasks
        if t.fold and t.step.model == "frozen"
    }
    assert states == {("stratified", "current"), ("grouped", "outdated")}

    project.write_labels({g.symbol: g.label for g in project.genes} | {"SYN1": "OG"})
    worked = project.compute()
    assert "fold_predictions.frozen" in worked
    assert not worked & {"alignments", "tokens.frozen", "embeddings.frozen"}
    assert len(list(project.home.tables.glob("cohort/mine.*"))) == 1


@pytest.mark.parametrize(
    "damage", [lambda p: p.write_bytes(p.read_bytes()[:-9]), lambda p: p.unlink()]
)
@pytest.mark.slow
def test_a_damaged_file_is_hidden_and_computed_again(project, damage):
    project.finished()
    clean = project.predictions()
    damage(next(project.home.tables.glob("fold_predictions/*kmer3*")))
    assert project.sql("SELECT * FROM summary").empty
    assert project.compute() == {"fold_predictions.kmer3"}
    assert project.predictions() == clean


def test_a_kill_before_the_receipt_publishes_nothing(project, monkeypatch):
    def killed(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(runner, "write_receipt", killed)
        project.compute()
    assert project.sql("SELECT * FROM label_records").empty
    assert project.compute(until="label_records") == {"label_records"}


@pytest.mark.slow
def test_the_identity_follows_the_results_not_the_place(project, tmp_path):
    def identity():
        project.compute()
        ((found,),) = project.values("SELECT DISTINCT identity FROM manifest")
        return found

    project.finished()
    first = identity()
    assert {"source", "artifact", "software"} == set(
        project.sql("SELECT kind FROM manifest")["kind"]
    )
    project.home = Home(tmp_path / "elsewhere")
    assert identity() == first
    project.configure(bootstrap={"draws": 21})
    assert identity() != first


def test_results_outlast_their_inputs_and_a_newer_format_is_refused(project):
    project.with_encoders("frozen").finished()
    project.append("encoder/config.json", "\n")
    assert "checkpoints.frozen" in project.compute()
    (project.folder / "cds.fasta").unlink()
    shutil.rmtree(project.folder / "encoder")
    assert not project.sql("SELECT * FROM summary WHERE model = 'frozen'").empty
    receipt = project.home.root / "receipts/mine/cds.json"
    receipt.write_text(json.dumps({"format": 3}))
    with pytest.raises(InputError, match=r"cds\.json: stored in format 3"):
        project.plan()


def test_a_second_file_cannot_take_over_a_studys_name(project):
    project.plan()
    other = shutil.copy(project.path, project.folder / "copy.toml")
    with pytest.raises(InputError, match=r'the name "mine" belongs to .*study\.toml'):
        register(project.home, other)
    project.path.unlink()  # then it has only moved
    assert register(project.home, other).name == "mine"


def test_another_file_with_the_same_size_and_times_is_read(project, monkeypatch):
    project.compute(until="cohort")
    project.write("other.tsv", (project.folder / "labels.tsv").read_text().replace("SYN1\t", "SYM1\t"))  # fmt: skip
    same = stamp(project.folder / "labels.tsv")
    monkeypatch.setattr("cgassets.engine.planner.stamp", lambda path: same)
    project.configure(labels=[{"path": "other.tsv"}])
    assert project.compute(until="cohort") == {"label_records", "cohort"}


def test_naming_a_file_that_does_not_exist_outdates_the_study(project):
    project.finished()
    project.configure(labels=[{"path": "typo.tsv"}])
    assert project.sql("FROM summary").empty
    assert "label_records is outdated" in project.cli("verify", "mine")[1]
    assert re.search(
        r"typo.tsv: no such.*study.toml names it under labels.0.path", project.run()[1]
    )

    (project.folder / "labels.tsv").rename(project.folder / "typo.tsv")  # so it had only moved
    assert not project.sql("FROM summary").empty
    (project.folder / "typo.tsv").unlink()
    assert project.cli("verify", "mine")[1] is None


@pytest.mark.slow
def test_an_outdated_report_says_so_until_the_edit_is_undone(project):
    project.finished(until=None)
    report, splits = project.home.report("mine"), project.settings["splits"]
    written = report.read_bytes()
    project.configure(splits=splits | {"seed": 7}).cli("status")
    project.cli("status")
    assert report.read_text().count("This report is outdated") == 1
    project.configure(splits=splits).cli("status")
    assert report.read_bytes() == written
    assert project.compute(until="report") == set()
