"""Projects and homes that are copied, moved, renamed or parted from their files."""

import shutil

import duckdb
import pytest

from cgassets.core.errors import InputError
from cgassets.defs.instance import open_instance
from cgassets.store.home import Home
from cgassets.study.registry import load_known, load_studies

STUDIES = "SELECT DISTINCT study FROM summary ORDER BY 1"


def use_home(monkeypatch, root):
    monkeypatch.setenv("CGASSETS_HOME", str(root))
    return Home(root)


def test_a_copied_project_reads_its_own_files(project, tmp_path_factory, monkeypatch):
    project.finished()
    copy = shutil.copytree(project.folder, tmp_path_factory.mktemp("copy") / "project")
    use_home(monkeypatch, copy / "home")
    (copy / "labels.tsv").write_text("symbol\tlabel\nSYN1\tOG\n")
    assert "outdated" in project.cli("status", "mine")[0]
    assert project.cli("status", copy / "study.toml")[1] is None
    assert project.compute() == set()


def test_a_moved_project_keeps_its_status_and_its_views(project, tmp_path_factory, monkeypatch):
    project.finished()
    project.cli("status")
    moved = shutil.move(project.folder, tmp_path_factory.mktemp("moved") / "project")
    home = use_home(monkeypatch, moved / "home")
    printed = project.cli("status", "mine")[0]
    assert "summary" in printed and "outdated" not in printed and "gone" not in printed
    with duckdb.connect(home.database) as user:
        assert user.sql(STUDIES).fetchall() == [("mine",)]


@pytest.mark.slow
def test_a_home_alone_can_be_verified_and_predicts(project, tmp_path_factory, monkeypatch):
    project.with_encoders("frozen", "finetuned")
    project.write(
        "x.csv", "gene,x\n" + "".join(f"{g.symbol},{len(g.cds)}\n" for g in project.genes)
    )
    models = project.settings["models"] | {"table": {"kind": "features", "path": "x.csv"}}
    project.configure(models=models).compute(until=None)
    commands = [("predict", "mine", "--csv", "--model", m, "SYN3") for m in ("kmer3", *models)]
    before = [project.cli(*command) for command in commands]

    root = shutil.move(project.home.root, tmp_path_factory.mktemp("alone") / "home")
    shutil.rmtree(project.folder)
    use_home(monkeypatch, root)
    assert "Its file is gone" in project.cli("status")[0]
    assert project.cli("verify", "mine")[1] is None
    assert [project.cli(*command) for command in commands] == before
    assert {error for _, error in before} == {None}


@pytest.mark.slow
def test_a_renamed_study_is_in_status_for_as_long_as_it_is_in_sql(project):
    project.configure(name="old", schedule="0 2 * * *").compute()
    project.configure(name="new").compute()
    assert project.values(STUDIES) == [["new"], ["old"]]
    assert "so old is as that file last described it" in project.cli("status")[0]
    assert load_known(project.home, "old").schedule is None
    assert project.cli("clean", "old", "--all", "--yes")[1] is None
    assert project.values(STUDIES) == [["new"]]
    assert project.home.study_names() == ["new"]


def test_of_two_names_that_dagster_would_confuse_one_is_refused(project):
    project.home.studies.mkdir(parents=True)
    for name in ("2024_run", "2024-run"):
        shutil.copy(project.configure(name=name).path, project.home.studies / f"{name}.toml")
    studies, faults = load_studies(project.home)
    assert (list(studies), list(faults)) == (["2024-run"], ["2024_run"])
    with pytest.raises(InputError, match='too like that of the study "2024-run"'):
        project.configure(name="2024-RUN").plan()


@pytest.mark.slow
def test_a_home_may_have_signs_of_a_url_in_its_path(project, monkeypatch):
    home = project.home = Home(project.folder / "odd" / "why?a=b 100%41 #1")
    monkeypatch.setenv("CGASSETS_HOME", str(home.root))
    assert project.run()[1] is None
    assert project.cli("verify", "mine")[1] is None
    query = "SELECT count(DISTINCT model) FROM summary"
    assert project.cli("sql", query, "--csv")[0].split()[-1] == "5"
    with duckdb.connect(home.database, read_only=True) as user:
        assert user.sql(query).fetchall() == [(5,)]
    with open_instance(home) as instance:
        assert [run.status.value for run in instance.get_runs()] == ["SUCCESS"]
    assert list(home.root.parent.iterdir()) == [home.root]

    project.configure(slurm={}, bootstrap={"draws": 21})
    assert "a link to a shared folder" in project.run()[1]
