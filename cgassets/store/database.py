"""DuckDB views over the Parquet files. The database holds no data, so no reader blocks a run."""

import glob
import re
import shutil
import tempfile
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import duckdb

from cgassets import tables
from cgassets.core.errors import InputError
from cgassets.core.files import replacing, text_sha256, write_text
from cgassets.store.analysis_views import ANALYSIS_VIEWS
from cgassets.store.home import Home
from cgassets.tables import Table

EARLIER_RELEASE = tables.flag(
    "earlier_release", "Whether an earlier release computed it, and the study has not run since."
)
EMPTY = "_empty"  # a view over a glob that matches nothing cannot be created
CATALOGUE = re.compile(
    r"\b(show|pragma|export|information_schema|duckdb_|pg_|sqlite_)", re.IGNORECASE
)


def connect(home: Home, query: str = "") -> duckdb.DuckDBPyConnection:
    """A private database in memory, with views of the current files.

    Opening every view takes longer than most queries, so given one, only those that it names open.
    """
    files = [file for study in home.listed_studies() for file in home.listed_files(study)]
    return connect_to(home, files, query)


def connect_to(home: Home, files: Sequence[str], query: str = "") -> duckdb.DuckDBPyConnection:
    """Return such a database with views of `files` alone, which are relative to the tables."""

    def rows_of(table: Table) -> str:
        own = [_pattern(home.tables, f) for f in files if f.startswith(f"{table.name}/")]
        if not own:
            return f"({_no_rows(table)})"
        # By name, since an earlier release's files lack the columns that were added since.
        stored = (
            f"read_parquet([{', '.join(own)}], hive_partitioning = false, union_by_name = true)"
        )
        return f"(({_no_rows(table)}) UNION ALL BY NAME FROM {stored})"

    connection = duckdb.connect()
    connection.execute(";".join(_views(home, rows_of, _named_in(query)).values()))
    return connection


def _named_in(query: str) -> Collection[str]:
    """All of them, unless the query names some and does not ask about the catalogue."""
    every = {table.name for table in (*tables.ALL.values(), *ANALYSIS_VIEWS)}
    words = set(re.findall(r"\w+", query.lower()))
    if CATALOGUE.search(query) or not words & every:
        return every
    asked = (sql for view, sql in ANALYSIS_VIEWS.items() if view.name in words)
    return every & words.union(*(re.findall(r"\w+", sql) for sql in asked))


def write_views(home: Home) -> None:
    """Point `cgassets.duckdb` at this home, leaving the user's own tables in it alone.

    An InputError says why the file could not be written. No result depends on it.
    """
    views = _views(home, partial(_current_rows, home), _named_in(""))
    marker, digest = home.current / "views.sha256", text_sha256("".join(views.values()))
    if home.database.exists() and marker.exists() and marker.read_text() == digest:
        return
    with home.lock("_views"):
        try:
            _store_views(home, views)
        except duckdb.Error as error:
            raise InputError(
                f"{home.database}: its views were not updated. If a program has the file open, "
                f"close it. The next command tries again. DuckDB says: {error}"
            ) from error
        write_text(marker, digest)


def _store_views(home: Home, views: dict[str, str]) -> None:
    with duckdb.connect() as connection:
        _write_placeholders(home, connection)
    with _writable(home.database) as database, duckdb.connect() as connection:
        connection.execute(f"ATTACH {_quoted(database)} AS home; USE home; BEGIN")
        users = connection.execute("SELECT lower(table_name) FROM duckdb_tables()").fetchall()
        for name, view in views.items():
            if (name,) not in users:
                connection.execute(view)
        connection.execute("COMMIT")


@contextmanager
def _writable(database: Path) -> Iterator[Path]:
    """Give the database, or a copy that then replaces it if DuckDB cannot write it in place.

    DuckDB takes a ? in a path for the start of a URL's query, and misplaces its write-ahead log.
    """
    if "?" not in str(database) or Path(f"{database}.wal").exists():  # a copy would lose the log
        yield database
        return
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(shutil.copy(database, folder))
        yield copy
        with replacing(database) as scratch:
            shutil.copy(copy, scratch)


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


def _views(home: Home, rows_of: Callable[[Table], str], names: Collection[str]) -> dict[str, str]:
    """Return the statements that create each of the named views."""
    stored = {name: _view(home, t, rows_of(t)) for name, t in tables.ALL.items() if name in names}
    return stored | {
        v.name: _view(home, v, f"({sql})") for v, sql in ANALYSIS_VIEWS.items() if v.name in names
    }


def _current_rows(home: Home, table: Table) -> str:
    """Files and lists are found at query time, so an open connection sees each new result. The
    glob also meets outdated files, which may have other columns."""
    files, lists = _pattern(home.tables, f"{table.name}/*.parquet"), _pattern(home.current, "*.txt")
    return (
        f"read_parquet({files}, filename = true, hive_partitioning = false, union_by_name = true) "
        f"WHERE '{table.name}/' || parse_filename(filename) IN "
        f"(SELECT unnest(string_split(content, chr(10))) FROM read_text({lists}))"
    )


def _view(home: Home, table: Table, rows: str) -> str:
    columns = ", ".join(f'"{column.name}"' for column in table.columns)
    marks = _pattern(home.current, "*.earlier")
    marked = f"ARRAY(SELECT parse_filename(filename, true) FROM read_text({marks}))"
    columns += f", list_contains({marked}, study) AS {EARLIER_RELEASE.name}"
    distinct = "DISTINCT" if table is tables.WINDOWS else ""  # encoders of one size share windows
    statements = [
        f"CREATE OR REPLACE VIEW {table.name} AS SELECT {distinct} {columns} FROM {rows}",
        f"COMMENT ON VIEW {table.name} IS {_quoted(table.meaning)}",
        *(
            f'COMMENT ON COLUMN {table.name}."{c.name}" IS {_quoted(c.meaning)}'
            for c in (*table.columns, EARLIER_RELEASE)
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
