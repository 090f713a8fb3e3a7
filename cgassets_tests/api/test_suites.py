"""One suite of three made-up sets of peptides, whose label follows the order of two residues."""

import shutil
import sys

import dagster as dg
import numpy as np
import pytest
from scipy.stats import ttest_1samp

from cgassets.commands import cli
from cgassets.defs.assets import study_assets
from cgassets.defs.instance import open_instance
from cgassets.defs.suite_mirror import update_suites
from cgassets.defs.suites import suite_definitions
from cgassets.engine.listing import refresh
from cgassets.store.database import connect
from cgassets.store.home import Home
from cgassets.study.registry import load_studies

pytestmark = pytest.mark.slow
STUDY = """
name = "{name}"
suite = "trio"
positive = "yes"
labels = [{{ path = "{name}.csv" }}]
splits = {{ outer_folds = 2, inner_folds = 2, settings = ["domain"] }}
bootstrap = {{ draws = 20 }}
baselines = {{ strong = false }}
score_set_aside = false
models.pairs = {{ kind = "kmer", k = 2 }}
"""


def write_set(folder, name, seed, rows=80):
    random, lines = np.random.default_rng(seed), ["id,sequence,label"]
    for row in range(rows):
        parts = ["".join(random.choice(list("ADEFGHIKLMNPQRSTV"), 4)) for _ in range(5)]
        pair = ("WC", "CW")[(row + (row < 4 * seed)) % 2]  # some labels are wrong
        lines.append(f"p{row},{pair.join(parts)},{('no', 'yes')[row % 2]}")
    (folder / f"{name}.csv").write_text("\n".join(lines))
    (folder / f"{name}.toml").write_text(STUDY.format(name=name))


def command(folder, *arguments):
    """The command's error message, if it fails."""
    with pytest.MonkeyPatch.context() as patch, pytest.raises(SystemExit) as stop:
        patch.chdir(folder)
        patch.setenv("CGASSETS_HOME", str(folder / "home"))
        patch.setattr(sys, "argv", ["cgassets", *map(str, arguments)])
        cli.main()
    return stop.value.code or None


def query(folder, sql):
    home = Home(folder / "home")
    update_suites(home, {n: refresh(home, s) for n, s in load_studies(home)[0].items()})
    with connect(home, sql) as database:
        return database.sql(sql).df()


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("suite")
    for seed, name in enumerate("abc"):
        write_set(folder, name, seed)
    write_set(folder, "tiny", 0, rows=3)
    error = command(folder, "run", "tiny.toml", "a.toml", "b.toml", "c.toml", "--jobs", 2)
    return folder, error


@pytest.fixture
def folder(finished, tmp_path):
    return shutil.copytree(finished[0], tmp_path / "copy")


def test_a_study_that_fails_stops_no_other_and_the_rest_are_pooled_in_one_run(finished):
    folder, error = finished
    assert error.startswith("error: tiny: ") and "Too few components" in error
    (row,) = query(folder, "FROM suite_answers").to_dict("records")
    scores = query(folder, "FROM leaderboard").pivot(index="study", columns="model", values="score")
    leads = scores["pairs"] - scores[row["rival"]]
    assert scores[row["rival"]].mean() == scores.drop(columns="pairs").mean().max()
    assert [row[key] for key in ("suite", "answer", "studies", "wins")] == ["trio", "yes", 3, 3]
    assert row["difference"] == pytest.approx(leads.mean())
    plain = ttest_1samp(leads, 0, alternative="greater").confidence_interval(0.95)
    assert 0 < row["low"] <= plain.low + 1e-9
    stored = query(folder, f"FROM suite_leads WHERE baseline = '{row['rival']}'")
    assert dict(stored[["study", "difference"]].to_numpy()) == pytest.approx(leads.to_dict())

    home = Home(folder / "home")
    page = home.report("trio").read_text()
    assert "Yes: pairs beats every baseline across 3 sets, when no test sequence has" in page
    assert "Left out, for lack of a current answer: tiny." in page
    assert all(f'href="{name}.html"' in page and home.report(name).exists() for name in "abc")
    assert "Pooled" in (home.report_folder("trio") / "answer.svg").read_text()
    with open_instance(home) as instance:
        assert [run.job_name for run in instance.get_runs()] == ["run_trio"]


def test_a_change_to_one_study_outdates_the_suite_until_its_job_has_run(folder, capsys):
    home = Home(folder / "home")
    (folder / "tiny.toml").write_text(STUDY.format(name="tiny").replace('suite = "trio"', ""))
    assert query(folder, "FROM suite_answers").empty
    assert "This report is outdated" in home.report("trio").read_text()

    studies = load_studies(home)[0]
    assets = dg.Definitions(assets=[study_assets(home, studies[name]) for name in "abc"])
    whole = dg.Definitions.merge(suite_definitions(home, studies), assets)
    key = dg.AssetKey(["trio", "suite_answers"])
    assert {parent.path[0] for parent in whole.resolve_asset_graph().get(key).parent_keys} == set("abc")  # fmt: skip
    with open_instance(home) as instance:

        def tick():
            with dg.build_schedule_context(instance) as context:
                return whole.resolve_schedule_def("refresh_trio").evaluate_tick(context)

        assert "state" in instance.get_latest_materialization_event(key).asset_materialization.metadata  # fmt: skip
        assert tick().run_requests
        assert whole.resolve_job_def("run_trio").execute_in_process(instance=instance).success
        assert "fresh" in tick().skip_message
        shown = instance.get_latest_materialization_event(key).asset_materialization.metadata
    assert shown["studies"].value == "a b c"
    assert list(query(folder, "FROM suite_answers")["answer"]) == ["yes"]

    capsys.readouterr()
    assert command(folder, "run", "trio", "--only", "pairs", "length") is None
    printed = capsys.readouterr().out
    assert "nothing to do" in printed and "It is ahead on 3 of 3 sets." in printed
    (folder / "other.toml").write_text(STUDY.format(name="trio").replace('suite = "trio"', ""))
    assert 'the name "trio" belongs to a suite' in command(folder, "run", "other.toml")
