import shutil

import duckdb

from cgassets import tables
from cgassets.store.database import write_views
from cgassets.store.home import Home

MODELS = "SELECT count(DISTINCT model) FROM fold_predictions"


def test_an_open_connection_blocks_nothing_and_sees_only_current_results(project):
    write_views(project.home)
    with duckdb.connect(project.home.database) as user:
        assert user.sql("SHOW TABLES").fetchall() == [(name,) for name in sorted(tables.ALL)]
        assert user.sql(MODELS).fetchall() == [(0,)]
        project.configure(models={"kmer2": {"kind": "kmer", "k": 2}}).compute()
        assert user.sql(MODELS).fetchall() == [(5,)]

        project.configure(models={}).cli("status")
        assert user.sql(MODELS).fetchall() == [(4,)]
        project.configure(logistic={"c": [5]}).cli("status")
        assert user.sql("SELECT DISTINCT model FROM fold_predictions").fetchall() == [("prior",)]
        assert user.sql("SELECT count(*) FROM summary").fetchall() == [(0,)]


def test_a_moved_home_keeps_its_views_and_the_users_tables(project, tmp_path):
    project.compute()
    write_views(project.home)
    with duckdb.connect(project.home.database) as user:
        user.sql("CREATE TABLE notes AS SELECT 42 AS answer")
    moved = Home(tmp_path / "it's=[moved]")
    shutil.move(project.home.root, moved.root)
    write_views(moved)
    with duckdb.connect(moved.database, read_only=True) as user:
        assert user.sql(MODELS).fetchall() == [(4,)]
        assert user.sql("FROM notes").fetchall() == [(42,)]
        assert user.sql(
            "SELECT comment FROM duckdb_views() WHERE view_name = 'cds'"
        ).fetchall() == [(tables.CDS.meaning,)]
    project.home = moved
    assert project.values(MODELS) == [[4]]
