"""`cgassets sql`."""

import shutil
import signal
import sys

import duckdb

from cgassets.commands.status import earlier_release_notice, refresh_all
from cgassets.core.errors import InputError
from cgassets.core.exports import write_csv
from cgassets.core.interrupts import stopping_by
from cgassets.engine.listing import files_in_view
from cgassets.store.database import connect_to
from cgassets.store.home import Home

ROWS_SHOWN = 200


def show_query(home: Home, query: str, *, as_csv: bool) -> None:
    plans, files = refresh_all(home), []
    for study in sorted({*plans, *home.listed_studies()}):
        files += files_in_view(home, study, plans.get(study))
        if notice := earlier_release_notice(home, study):
            print(notice, file=sys.stderr)
    try:
        # DuckDB does not always hear Ctrl-C, and a query leaves nothing to tidy up.
        with stopping_by(signal.SIG_DFL), connect_to(home, files, query) as connection:
            result = connection.sql(query)
            if result is not None and as_csv:
                write_csv(sys.stdout, result.columns, result.iter_rows())
            elif result is not None:
                width = shutil.get_terminal_size().columns if sys.stdout.isatty() else 10_000
                result.show(max_rows=ROWS_SHOWN, max_width=width)
    except duckdb.Error as error:
        raise InputError(str(error)) from error
