"""Read a table as people save it: in any format, under a title, in any letter case."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from cgassets.core.errors import InputError
from cgassets.inputs.grids import Grid, Lines, grids_of
from cgassets.inputs.headings import heading_key

LINES_ABOVE_HEADER = 100
ROWS_THAT_SHOW_A_HEADER = 100


@dataclass(frozen=True, slots=True)
class Row:
    """One row of a table: `raw` by the file's own headings, and `cells` by the layout's columns."""

    path: Path
    line: int
    raw: dict[str, str]
    cells: dict[str, str]

    def __getitem__(self, column: str) -> str:
        """Return the stripped cell, which is empty if the file lacks the column."""
        return self.cells.get(column, "")

    def under(self, heading: str) -> str:
        """Return the stripped cell under one of the file's own headings, which may be absent."""
        return self.raw.get(heading, "").strip()

    def error(self, message: str) -> InputError:
        """Return an error that names this row's file and line."""
        return InputError(f"{self.path}, line {self.line}: {message}")

    def integer(self, column: str) -> int:
        """Return the cell as a whole number, or refuse it."""
        if not re.fullmatch(r"-?\d{1,18}([.,]0{1,2})?", self[column]):
            raise self.error(f'{column} is "{self[column]}", not a whole number. Fix the cell.')
        return int(re.split("[.,]", self[column])[0])


@dataclass(frozen=True)
class Layout:
    """Columns with their other headings, and the sets of which one column each must be there.

    A required name that is not among `columns` is a heading, which is looked for but not read.
    The heading "" is that of an unnamed first column.
    """

    columns: Mapping[str, Sequence[str]]
    required: Sequence[Sequence[str]]
    reads_every_column: bool = False  # then no heading may recur
    renamed: Mapping[str, str] = field(default_factory=dict)  # the user's headings for `columns`
    # A further test of a header, which is also given the first rows below it.
    accepts: Callable[[Sequence[str], Sequence[Sequence[str]]], bool] | None = None
    has_header: bool = True  # else the columns are headed "column 1", "column 2" and so on
    advice: str = "Check the headings, and that the study names the right format."

    def find(self, header: list[str]) -> dict[str, list[int]] | None:
        """Return each column's places in the header, or None if a required column is missing.

        A column is found under the first of its headings that occurs.
        """
        headings = list(map(heading_key, header))
        present = {heading for place, heading in enumerate(headings) if heading or not place}
        found = {}
        for column, others in self.columns.items():
            names = [self.renamed[column]] if column in self.renamed else [column, *others]
            if name := next((name for name in map(heading_key, names) if name in present), None):
                found[column] = [i for i, heading in enumerate(headings) if heading == name]

        def is_there(name: str) -> bool:
            return name in found if name in self.columns else heading_key(name) in present

        fits = all(any(map(is_there, choice)) for choice in self._choices())
        return found if fits else None

    def wanted(self) -> str:
        """Return the required columns, in words."""
        return " and ".join(
            "/".join(f'"{self.renamed.get(name, name)}"' for name in choice if name in self.columns)
            for choice in self._choices()
        )

    def _choices(self) -> list[Sequence[str]]:
        """Return the required sets, among which is each column that the user named."""
        usual = [choice for choice in self.required if self.renamed.keys().isdisjoint(choice)]
        return [*usual, *([column] for column in self.renamed)]


def read_sheet(path: Path, layout: Layout, sheet: str | None = None) -> list[Row]:
    """Return all the rows that `stream_sheet` gives."""
    return list(stream_sheet(path, layout, sheet))


def stream_sheet(path: Path, layout: Layout, sheet: str | None = None) -> Iterator[Row]:
    """Return the rows below the first header that fits `layout`, without blanks and comments.

    A workbook is read from the worksheet `sheet`, or else from the one visible sheet that fits.
    """
    grids = grids_of(path, sheet)
    is_workbook = grids[0].worksheet is not None
    readings = ((grid, _rows_below_header(path, layout, grid)) for grid in grids)
    fitting = ((grid.worksheet, rows) for grid, rows in readings if rows)
    found = dict(islice(fitting, None if is_workbook else 1))
    if len(found) > 1:
        titles = [f'"{title}"' for title in found]
        raise InputError(
            f"{path}: the worksheets {' and '.join(titles)} each have the columns. Which is "
            f"meant? Hide or remove the rest or, for labels, put `sheet = {titles[0]}` or another "
            "title beside `path` (for evaluate, --sheet)."
        )
    if not found:
        columns = f" with the columns {layout.wanted()}" if layout.wanted() else " that fits"
        worksheet = f' of the worksheet "{sheet}"' if sheet else " of a visible worksheet"
        raise InputError(
            f"{path}: no header{columns} in the first {LINES_ABOVE_HEADER} lines"
            f"{worksheet if is_workbook else ''}. {layout.advice}"
        )
    return next(iter(found.values()))


def _is_comment(cells: list[str]) -> bool:
    """Return whether the row is a remark or a total. A first # is not enough, as in #N/A."""
    first, is_alone = cells[0].strip().lower(), not any(cells[1:])
    is_remark = first.startswith("# ") or (is_alone and first.startswith(("#", "```")))
    return is_remark or first in ("total", "grand total")


def _rows_below_header(path: Path, layout: Layout, grid: Grid) -> Iterator[Row] | None:
    """Return the table's rows, or None if no line near the top is a header that fits."""
    top: list[tuple[int, list[str]]] = []
    # Under the wrong separator quotes make no sense. Otherwise `_parse_rows` reports the fault.
    with suppress(csv.Error):
        for numbered in islice(grid.lines(), LINES_ABOVE_HEADER + ROWS_THAT_SHOW_A_HEADER):
            top.append(numbered)
    width = max((len(cells) for _, cells in top), default=0)
    made_up = [] if layout.has_header else [(0, [f"column {n + 1}" for n in range(width)])]
    for position, (line, header) in enumerate(made_up or top[:LINES_ABOVE_HEADER], start=1):
        headings, start = [cell.strip() for cell in header], position - len(made_up)
        if not any(headings) or layout.find(["", *headings]) is None:
            continue
        below = [cells for _, cells in top[start:] if any(cells) and not _is_comment(cells)]
        if _has_row_names(headings, below):
            headings = ["", *headings]
        found = layout.find(headings)
        if found is not None and (not layout.accepts or layout.accepts(headings, below)):
            _refuse_repeated_headings(path, line, headings, found, layout)
            return _parse_rows(path, line, headings, found, islice(grid.lines(), start, None))
    return None


def _has_row_names(header: list[str], rows: Sequence[list[str]]) -> bool:
    """Return whether each row starts with a name that has no heading, as R writes a table."""
    return (
        all(len(cells) == len(header) + 1 for cells in rows)
        and 1 < len(rows) == len({cells[0] for cells in rows})
        and any(cells[-1].strip() for cells in rows)  # not merely a separator at each line's end
    )


def _refuse_repeated_headings(
    path: Path, line: int, header: list[str], found: dict[str, list[int]], layout: Layout
) -> None:
    """Refuse a header in which a column that would be read occurs twice."""
    repeated = [header[places[0]] for places in found.values() if len(places) > 1]
    if layout.reads_every_column:
        repeated += [name for name, count in Counter(header).items() if name and count > 1]
    if repeated:
        raise InputError(
            f'{path}, line {line}: two columns are headed "{repeated[0]}". Remove one.'
        )


def _parse_rows(
    path: Path, line: int, header: list[str], found: dict[str, list[int]], lines: Lines
) -> Iterator[Row]:
    """Yield the rows that hold data. `line` is the header's, and `found` its columns' places."""
    try:
        for line, raw in lines:
            cells = [cell.strip() for cell in raw]
            if not any(cells) or cells == header or _is_comment(cells):
                continue
            blanks = [""] * (len(header) - len(cells))
            cells += blanks
            known = {column: cells[place] for column, (place,) in found.items()}
            row = Row(path, line, dict(zip(header, raw + blanks, strict=False)), known)
            if any(cells[len(header) :]):
                raise row.error(
                    f"{len(cells)} cells under {len(header)} headings. Quote any cell that holds "
                    "the separator."
                )
            yield row
    except csv.Error as error:
        raise InputError(
            f"{path}, after line {line}: a quote is out of place ({error})."
        ) from error
