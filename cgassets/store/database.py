"""DuckDB views over the Parquet files. The database holds no data, so no reader blocks a run."""

import glob
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

import duckdb

from cgassets import tables
from cgassets.files import replacing, text_sha256, write_text
from cgassets.store.home import Home
from cgassets.store.questions import QUESTIONS
from cgassets.tables import Table

EMPTY = "_empty"  # a view over a glob that matches nothing cannot be created


def connect(home: Home, only: Table | None = None) -> duckdb.DuckDBPyConnection:
    """A private database in memory, with views of the current files."""
    current = [f for listing in home.current.glob("*.txt") for f in listing.read_text().split()]

    def rows_of(table: Table) -> str:
        files = [_pattern(home.tables, f) for f in current if f.startswith(f"{table.name}/")]
        rows = f"read_parquet([{', '.join(files)}], hive_partitioning = false)"
        return rows if files else f"({_no_rows(table)})"

    connection = duckdb.connect()
    for view in [_view(only, rows_of(only))] if only else _views(rows_of).values():
        connection.execute(view)
    return connection


def write_views(home: Home) -> None:
    """Point `cgassets.duckdb` at this home, leaving the user's own tables in it alone."""
    views = _views(partial(_current_rows, home))
    marker, digest = home.current / "views.sha256", text_sha256("".join(views.values()))
    if home.database.exists() and marker.exists() and marker.read_text() == digest:
        return
    # While the user has the file open it cannot be written; the next command tries again.
    with home.lock("_views"), suppress(duckdb.Error), duckdb.connect() as connection:
        _write_placeholders(home, connection)
        connection.execute(f"ATTACH {_quoted(home.database)} AS home; USE home; BEGIN")
        users = connection.execute("SELECT lower(table_name) FROM duckdb_tables()").fetchall()
        for name, view in views.items():
            if (name,) not in users:
                connection.execute(view)
        connection.execute("COMMIT")
        write_text(marker, digest)


def _write_placeholders(home: Home, connection: duckdb.DuckDBPyConnection) -> None:
    write_text(home.current / f"{EMPTY}.txt", "")
    for table in tables.ALL.values():
        with replacing(home.tables / table.name / f"{EMPTY}.parquet") as scratch:
            connection.execute(f"COPY ({_no_rows(table)}) TO {_quoted(scratch)} (FORMAT parquet)")
    if not home.database.exists():
        with replacing(home.database) as scratch:  # in a format that DuckDB 1.0 opens too
            connection.execute(
                f"ATTACH {_quoted(scratch)} AS new (STORAGE_VERSION 'v1.0.0'); DETACH new"
            )


def _views(rows_of: Callable[[Table], str]) -> dict[str, str]:
    stored = {name: _view(table, rows_of(table)) for name, table in tables.ALL.items()}
    return stored | {view.name: _view(view, f"({query})") for view, query in QUESTIONS.items()}


def _current_rows(home: Home, table: Table) -> str:
    """Files and lists are found at query time, so an open connection sees each new result."""
    files, lists = _pattern(home.tables, f"{table.name}/*.parquet"), _pattern(home.current, "*.txt")
    return (
        f"read_parquet({files}, filename = true, hive_partitioning = false) "
        f"WHERE '{table.name}/' || parse_filename(filename) IN "
        f"(SELECT unnest(string_split(content, chr(10))) FROM read_text({lists}))"
    )


def _view(table: Table, rows: str) -> str:
    columns = ", ".join(f'"{column.name}"' for column in table.columns)
    distinct = "DISTINCT" if table is tables.WINDOWS else ""  # encoders of one size share windows
    statements = [
        f"CREATE OR REPLACE VIEW {table.name} AS SELECT {distinct} {columns} FROM {rows}",
        f"COMMENT ON VIEW {table.name} IS {_quoted(table.meaning)}",
        *(
            f'COMMENT ON COLUMN {table.name}."{c.name}" IS {_quoted(c.meaning)}'
            for c in table.columns
        ),
    ]
    return ";".join(statements)


def _no_rows(table: Table) -> str:
    return (
        "SELECT " + ", ".join(f'NULL::{c.type} AS "{c.name}"' for c in table.columns) + " LIMIT 0"
    )


def _pattern(folder: Path, files: str) -> str:
    """DuckDB takes every path as a glob, and a home's may hold brackets."""
    return _quoted(f"{glob.escape(str(folder))}/{files}")


def _quoted(text: object) -> str:
    return "'" + str(text).replace("'", "''") + "'"
