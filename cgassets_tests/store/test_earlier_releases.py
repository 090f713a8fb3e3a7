"""Homes that the releases b9bac41 (format 1) and d223b23 (format 2) wrote.

Each archive is a project after `cgassets run study.toml` and `cgassets clean mine`, without its
run history. Its genes are synthetic, and its encoder has random weights.
"""

import shutil
import tarfile
from pathlib import Path

import duckdb
import pandas as pd
import pytest

from cgassets import api
from cgassets.store.home import Home


@pytest.fixture(params=[1, 2])
def old(project, monkeypatch, request):
    """The project, unpacked at another place than where it ran."""
    shutil.rmtree(project.folder)
    with tarfile.open(Path(__file__).with_name(f"format{request.param}.tar.xz")) as archive:
        archive.extractall(project.folder, filter="data")
    project.format = request.param
    project.home = Home(project.folder / "data")
    monkeypatch.setenv("CGASSETS_HOME", str(project.home.root))
    return project


def stored_tables(home):
    files = (home.current / "mine.txt").read_text().split()
    return {
        table: pd.concat(
            pd.read_parquet(home.tables / f) for f in files if f.startswith(f"{table}/")
        )
        for table in {file.partition("/")[0] for file in files}
    }


@pytest.mark.parametrize("has_its_files", [True, False])
def test_every_row_stays_in_sql_and_is_marked(old, has_its_files):
    stored = stored_tables(old.home)
    if not has_its_files:
        old.path.unlink()
    for _ in range(2):
        assert "from an earlier release" in old.cli("status")[0]
    with duckdb.connect(old.home.database) as user:
        for table, rows in stored.items():
            shown = user.sql(f"FROM {table}").df()
            assert len(shown) == len(rows.drop_duplicates() if table == "windows" else rows), table
            assert set(rows.columns) < set(shown.columns) and shown["earlier_release"].all()
    query = "SELECT count(DISTINCT model), bool_and(earlier_release) FROM leaderboard"
    assert old.cli("sql", query, "--csv")[0].endswith("\n9,True\n")
    if has_its_files:
        assert len(api.load("mine")["verdicts"]) == len(stored["verdicts"])
        assert "from an earlier release" in old.home.report("mine").read_text()
        assert "cgassets run mine" in old.cli("verify", "mine")[1]


@pytest.mark.slow
def test_a_run_redoes_only_what_changed(old):
    neural = "FROM fold_predictions WHERE model = 'finetuned' ORDER BY ALL"
    old.cli("status")
    before = old.sql(neural).drop(columns="earlier_release")
    worked = old.compute(until=None)
    assert {"alignments", "answers", "report"} <= worked
    fits = {f"{step}.{model}" for step in ("embeddings", "fold_predictions", "final_models") for model in ("frozen", "finetuned", "kmer6")}  # fmt: skip
    # A linear final model gains its standardized weights, and a frozen model a second head.
    refitted = {"fold_predictions.frozen", "final_models.frozen"}
    assert worked & fits == refitted | ({"final_models.kmer6"} if old.format == 1 else set())
    after = old.sql(neural)
    assert not after.pop("earlier_release").any()
    pd.testing.assert_frame_equal(before, after)
    assert "earlier release" not in old.cli("status")[0] + old.home.report("mine").read_text()
    assert old.cli("verify", "mine")[1] is None
    assert old.cli("predict", "mine", "--model", "finetuned", "SYN1")[1] is None
