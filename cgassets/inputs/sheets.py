"""Read a table as people save it: CSV, TSV or a workbook, under a title, in any letter case."""

import csv
import io
import re
import zipfile
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from cgassets.core.errors import InputError
from cgassets.core.files import OLD_WORKBOOK, opened, read_text

SEPARATORS = "\t,;|"
LINES_ABOVE_HEADER = 100
MOST_BYTES = 256 * 2**20
ROWS_THAT_SHOW_ROW_NAMES = 100
csv.field_size_limit(MOST_BYTES)  # a cell may hold a long sequence

Lines = Iterator[tuple[int, list[str]]]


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
    fewest_headings: int = 1  # a line with fewer is a title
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
        return found if fits and sum(map(bool, headings)) >= self.fewest_headings else None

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


class Worksheet(NamedTuple):
    """One sheet of a workbook. Each call of `lines` starts at its top."""

    title: str
    visible: bool
    lines: Callable[[], Lines]


def read_sheet(path: Path, layout: Layout, sheet: str | None = None) -> list[Row]:
    """Return all the rows that `stream_sheet` gives."""
    return list(stream_sheet(path, layout, sheet))


def stream_sheet(path: Path, layout: Layout, sheet: str | None = None) -> Iterator[Row]:
    """Return the rows below the first header that fits `layout`, without blanks and comments.

    A workbook is read from the worksheet `sheet`, or else from the one visible sheet that fits.
    """
    if worksheets := _worksheets(path):
        rows = _workbook_rows(path, layout, worksheets, sheet)
    elif sheet:
        raise InputError(f"{path}: only an xlsx workbook has worksheets. Remove `sheet`.")
    else:
        text = read_text(path, MOST_BYTES).replace("\r\n", "\n").replace("\r", "\n")
        if not text.strip():
            raise InputError(f"{path}: the file is empty, without even a header. Check the path.")
        # R's write.table parts quoted cells by spaces.
        separators = f"{SEPARATORS} " if text.startswith('"') else SEPARATORS
        readings = (
            _rows_below_header(path, layout, partial(_split_lines, text, separator))
            for separator in separators
        )
        rows = next(filter(None, readings), None)
    if rows is None:
        worksheet = f' of the worksheet "{sheet}"' if sheet else " of a visible worksheet"
        raise InputError(
            f"{path}: no header with the columns {layout.wanted()} in the first "
            f"{LINES_ABOVE_HEADER} lines{worksheet if worksheets else ''}. {layout.advice}"
        )
    return rows


def normalize_heading(heading: str) -> str:
    """Return a heading in lower case, with only its letters and digits."""
    return re.sub(r"[^a-z0-9]", "", heading.lower())


def heading_key(heading: str) -> str:
    """Return the normalized heading, or else, if it has no Latin letter or digit, the heading."""
    return normalize_heading(heading) or heading.strip()


def _is_comment(cells: list[str]) -> bool:
    """Return whether the row is a remark. A first # is not enough: spreadsheets write #N/A."""
    return cells[0].startswith("# ") or (cells[0].startswith("#") and not any(cells[1:]))


def _rows_below_header(
    path: Path, layout: Layout, lines: Callable[[], Lines]
) -> Iterator[Row] | None:
    """Return the table's rows, or None if no line near the top is a header that fits."""
    remaining = lines()
    with suppress(csv.Error):  # the wrong separator, under which quotes make no sense
        for position, (line, header) in enumerate(islice(remaining, LINES_ABOVE_HEADER), start=1):
            headings = [cell.strip() for cell in header]
            may_fit = layout.find(["", *headings])
            if may_fit and _has_row_names(headings, islice(lines(), position, None)):
                headings = ["", *headings]
            if found := layout.find(headings):
                _refuse_repeated_headings(path, line, headings, found, layout)
                return _parse_rows(path, line, headings, found, remaining)
    return None


def _has_row_names(header: list[str], below: Lines) -> bool:
    """Return whether each row starts with a name that has no heading, as R writes a table."""
    rows: list[list[str]] = []
    with suppress(csv.Error):  # which is reported when the rows are read
        rows.extend(cells for _, cells in islice(below, ROWS_THAT_SHOW_ROW_NAMES) if any(cells))
    return (
        all(len(cells) == len(header) + 1 for cells in rows)
        and 1 < len(rows) == len({cells[0] for cells in rows})
        and any(cells[-1].strip() for cells in rows)  # not merely a separator at each line's end
    )


def _split_lines(text: str, separator: str) -> Lines:
    """Yield each row's cells, with the line on which it starts."""
    source = (match[0] for match in re.finditer(r".*\n|.+", text))  # without a copy of the text
    reader = csv.reader(source, delimiter=separator, skipinitialspace=True, strict=True)
    line = 1
    for cells in reader:
        yield line, cells
        line = reader.line_num + 1


def _workbook_rows(
    path: Path, layout: Layout, worksheets: list[Worksheet], title: str | None
) -> Iterator[Row] | None:
    """Return the rows of the worksheet `title`, or of the only visible one that fits, or None."""
    if title and title not in (sheet.title for sheet in worksheets):
        titles = ", ".join(f'"{sheet.title}"' for sheet in worksheets)
        raise InputError(
            f'{path}: no worksheet is called "{title}". Set `sheet` to one of {titles}.'
        )
    fitting = {
        f'"{sheet.title}"': rows
        for sheet in worksheets
        if (sheet.title == title if title else sheet.visible)
        and (rows := _rows_below_header(path, layout, sheet.lines))
    }
    if len(fitting) > 1:
        raise InputError(
            f"{path}: the worksheets {' and '.join(fitting)} each have the columns. Which is "
            f"meant? Hide or remove the rest or, for labels, put `sheet = {next(iter(fitting))}` "
            "or another title beside `path` (for evaluate, --sheet)."
        )
    return next(iter(fitting.values()), None)


def _worksheets(path: Path) -> list[Worksheet]:
    """Return a workbook's worksheets, or none if the file is no workbook."""
    if path.suffix.lower() not in (".xlsx", ".xlsm", ".xls"):
        return []
    with opened(path) as file:
        data = file.read()
    if data.startswith(OLD_WORKBOOK):
        return _xls_worksheets(path, data)
    # Many programs call a table of tab-separated text .xls.
    is_text = path.suffix.lower() == ".xls" and not data.startswith(b"PK\x03\x04")
    return [] if is_text else _xlsx_worksheets(path, data)


def _xlsx_worksheets(path: Path, data: bytes) -> list[Worksheet]:
    """Return the worksheets of a workbook in Excel's present format."""
    import openpyxl

    def lines(sheet: Any) -> Lines:
        sheet.reset_dimensions()  # some programs record a wrong size, which would cut rows off
        values = sheet.iter_rows(values_only=True)
        cells = (["" if value is None else str(value) for value in row] for row in values)
        return enumerate(cells, start=1)

    try:
        book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
    except (OSError, KeyError, zipfile.BadZipFile) as error:
        raise InputError(f"{path}: not a readable xlsx workbook ({error}).") from error
    return [
        Worksheet(sheet.title, sheet.sheet_state == "visible", partial(lines, sheet))
        for sheet in book.worksheets
    ]


def _xls_worksheets(path: Path, data: bytes) -> list[Worksheet]:
    """Return the worksheets of a workbook in the format of Excel 97 to 2003."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    def lines(title: str) -> Lines:
        sheet = book.get_sheet_by_name(title, load_merged_cells=False)
        for line, row in enumerate(sheet.to_python(skip_empty_area=False), start=1):
            # The format knows no whole numbers, so the id 7 arrives as 7.0.
            yield line, [str(v).removesuffix(".0") if isinstance(v, float) else str(v) for v in row]

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    except CalamineError as error:
        raise InputError(
            f"{path}: not a readable workbook ({error}). Save it again, with no password."
        ) from error
    return [
        Worksheet(sheet.name, sheet.visible == SheetVisibleEnum.Visible, partial(lines, sheet.name))
        for sheet in book.sheets_metadata
    ]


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
