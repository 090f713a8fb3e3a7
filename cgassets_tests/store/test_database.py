import shutil

import duckdb

from cgassets import tables
from cgassets.commands.query import show_query
from cgassets.store.analysis_views import ANALYSIS_VIEWS
from cgassets.store.database import write_views
from cgassets.store.home import Home

MODELS = "SELECT count(DISTINCT model) FROM fold_predictions"


def test_an_open_connection_blocks_nothing_and_sees_only_current_results(project):
    write_views(project.home)
    with duckdb.connect(project.home.database) as user:
        assert user.sql("SHOW TABLES").fetchall() == [
            (name,) for name in sorted([*tables.ALL, *(view.name for view in ANALYSIS_VIEWS)])
        ]
        assert user.sql(MODELS).fetchall() == [(0,)]
        project.configure(models={"kmer2": {"kind": "kmer", "k": 2}}).compute()
        assert user.sql(MODELS).fetchall() == [(6,)]

        project.configure(models={}).cli("status")
        assert user.sql(MODELS).fetchall() == [(5,)]
        project.configure(logistic={"c": [5]}).cli("status")
        assert user.sql("SELECT DISTINCT model FROM fold_predictions ORDER BY 1").fetchall() == [
            ("best_hit",),
            ("prior",),
        ]
        assert user.sql("SELECT count(*) FROM summary").fetchall() == [(0,)]


def test_a_moved_home_keeps_its_views_and_the_users_tables(project, tmp_path):
    project.finished()
    write_views(project.home)
    with duckdb.connect(project.home.database) as user:
        user.sql("CREATE TABLE notes AS SELECT 42 AS answer")
    moved = Home(tmp_path / "it's=[moved]")
    shutil.move(project.home.root, moved.root)
    write_views(moved)
    with duckdb.connect(moved.database, read_only=True) as user:
        assert user.sql(MODELS).fetchall() == [(5,)]
        assert user.sql("FROM notes").fetchall() == [(42,)]
        assert user.sql(
            "SELECT comment FROM duckdb_views() WHERE view_name = 'cds'"
        ).fetchall() == [(tables.CDS.meaning,)]
    project.home = moved
    assert project.values(MODELS) == [[5]]


def test_a_truncated_file_fails_no_query_after_the_next_command(project):
    project.finished()
    for path in project.home.tables.glob("fold_predictions/*kmer3*"):
        path.write_bytes(path.read_bytes()[:100])
    assert "2 damaged" in project.cli("status")[0]
    with duckdb.connect(project.home.database) as user:
        assert user.sql(MODELS).fetchall() == [(4,)]


def test_the_ready_views_answer_and_every_column_has_a_comment(project):
    project.append("labels.tsv", "GONE\tOG\nLOST\tOG\nBLANK\t\n")
    project.compute()
    write_views(project.home)
    with duckdb.connect(project.home.database) as user:
        assert (
            user.sql("FROM duckdb_columns() WHERE NOT internal AND comment IS NULL").fetchall()
            == []
        )
        board, genes, cost = (
            user.sql(f"FROM {name}").df() for name in ("leaderboard", "hardest_genes", "cost")
        )
        attrition = user.sql("SELECT stage, cause, genes FROM attrition").fetchall()
    assert board["balanced_accuracy"].is_monotonic_decreasing
    assert (board["rank"][0], len(board)) == (1, 5)
    assert genes["error_rate"].is_monotonic_decreasing
    assert [[genes["wrong"].sum()]] == project.values(
        "SELECT count(*) FROM fold_predictions WHERE predicted <> label AND model <> 'prior'"
    )
    assert dict(cost[["model", "fits"]].to_numpy()) == {
        "prior": 6,
        "best_hit": 6,
        "length_gc": 14,
        "kmer3": 14,
        "kmer6": 14,
    }
    assert attrition == [("labels", "unannotated", 1), ("reference", "not in the FASTA file", 2)]


def test_a_database_that_cannot_be_written_gets_a_warning_and_stops_no_query(project, capsys):
    project.finished().home.database.write_text("not a database")
    show_query(project.home, MODELS, as_csv=True)
    printed, warned = capsys.readouterr()
    assert printed.split()[-1] == "5"
    assert f"warning: {project.home.database}: its views were not updated" in warned
    assert "not a valid DuckDB database" in warned

    project.home.database.unlink()
    project.cli("status")
    with duckdb.connect(project.home.database) as user:
        assert user.sql(MODELS).fetchall() == [(5,)]
