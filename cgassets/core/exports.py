"""Write CSV in which the user's text stays text."""

import csv
import re
from collections.abc import Iterable
from itertools import chain
from typing import TextIO

FORMULA = re.compile(r"[=@\t\r]|[+-](?![\d.]*$)")


def write_csv(file: TextIO, header: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    csv.writer(file, lineterminator="\n").writerows(
        map(_cell, row) for row in chain([header], rows)
    )


def _cell(value: object) -> object:
    """A spreadsheet would run a cell that starts like a formula."""
    if isinstance(value, str) and FORMULA.match(value):
        return f"'{value}"
    return None if value != value else value  # NaN is pandas' missing value
