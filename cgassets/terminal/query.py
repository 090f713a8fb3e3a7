"""`cgassets sql`."""

import csv
import re
import shutil
import sys

import duckdb

from cgassets.errors import InputError
from cgassets.store.database import connect
from cgassets.store.home import Home
from cgassets.terminal.status import refresh_all

ROWS_SHOWN = 200
FORMULA = re.compile(r"[=@\t\r]|[+-](?![\d.]*$)")


def show_query(home: Home, query: str, *, as_csv: bool) -> None:
    refresh_all(home)
    try:
        with connect(home) as connection:
            result = connection.sql(query)
            if result is not None and as_csv:
                _write_csv(result)
            elif result is not None:
                width = shutil.get_terminal_size().columns if sys.stdout.isatty() else 10_000
                result.show(max_rows=ROWS_SHOWN, max_width=width)
    except duckdb.Error as error:
        raise InputError(str(error)) from error


def _write_csv(result: duckdb.DuckDBPyRelation) -> None:
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(map(_as_text, result.columns))
    writer.writerows(map(_as_text, row) for row in result.iter_rows())


def _as_text(value: object) -> object:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{value}" if isinstance(value, str) and FORMULA.match(value) else value
