"""Turn a file of any tabular format into lines of cells. Nothing here knows of a header."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq
from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from cgassets.core.errors import InputError
from cgassets.core.files import OLD_WORKBOOK, opened, read_text

SEPARATORS = "\t,;|"
MOST_BYTES = 256 * 2**20
WORKBOOKS, PARQUET, JSON = (".xlsx", ".xlsm", ".xls"), (".parquet", ".pq"), (".json", ".jsonl")
COMPRESSED = (".gz", ".bz2", ".xz", ".zst")
NOT_SPACE = re.compile(r"\S")
csv.field_size_limit(MOST_BYTES)  # a cell may hold a long sequence

Lines = Iterator[tuple[int, list[str]]]  # each row's cells, with the line on which it starts


class Grid(NamedTuple):
    """One way of reading a file. Each call of `lines` starts at its top."""

    lines: Callable[[], Lines]
    worksheet: str | None = None


def format_suffix(path: Path) -> str:
    """Return the suffix that says what a file is, such as ".csv" for x.CSV.gz."""
    plain = path.with_suffix("") if path.suffix.lower() in COMPRESSED else path
    return plain.suffix.lower()


def grids_of(path: Path, sheet: str | None = None) -> list[Grid]:
    """Return the grids that the file may be: one for each separator, or each visible worksheet."""
    if worksheets := _worksheets(path, sheet):
        return worksheets
    if sheet:
        raise InputError(f"{path}: only an xlsx workbook has worksheets. Remove `sheet`.")
    if format_suffix(path) in PARQUET:
        return [Grid(partial(_record_lines, read_parquet(path).to_pylist()))]
    text = read_text(path, MOST_BYTES).replace("\r\n", "\n").replace("\r", "\n")
    if not text.strip():
        raise InputError(f"{path}: the file is empty, without even a header. Check the path.")
    if format_suffix(path) in JSON:
        return [Grid(partial(_record_lines, _json_records(path, text)))]
    # R's write.table parts quoted cells by spaces.
    separators = f"{SEPARATORS} " if text.startswith('"') else SEPARATORS
    return [Grid(partial(_text_lines, text, separator)) for separator in separators]


def read_parquet(path: Path) -> pa.Table:
    """Return a Parquet file's table, or say that the file is none."""
    with opened(path) as file:
        data = file.read()
    try:
        return pq.read_table(pa.BufferReader(data))
    except (OSError, pa.ArrowException) as error:
        raise InputError(f"{path}: not a readable Parquet file ({error}).") from error


def as_text(value: Any) -> str:
    """Return a typed cell as a table of text would have it. A list of one value is that value."""
    if isinstance(value, list) and len(value) == 1:
        return as_text(value[0])
    if value is None or value != value:  # NaN
        return ""
    # Workbooks know no whole numbers, so the id 7 arrives as 7.0.
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def _text_lines(text: str, separator: str) -> Lines:
    """Yield the rows of a text whose cells are parted by `separator`."""
    source = (match[0] for match in re.finditer(r".*\n|.+", text))  # without a copy of the text
    reader = csv.reader(source, delimiter=separator, skipinitialspace=True, strict=True)
    line = 1
    for cells in reader:
        yield line, cells
        line = reader.line_num + 1


def _record_lines(records: Sequence[dict[str, Any]]) -> Lines:
    """Yield the records' keys as a header, and then each record, numbered from 1."""
    header = list(dict.fromkeys(key for record in records for key in record))
    yield 0, header
    for number, record in enumerate(records, start=1):
        yield number, [as_text(record.get(key)) for key in header]


def _json_records(path: Path, text: str) -> list[dict[str, Any]]:
    """Return the objects of a JSON list, or of JSON Lines."""
    decoder, values, end = json.JSONDecoder(), [], 0
    try:
        while start := NOT_SPACE.search(text, end):
            value, end = decoder.raw_decode(text, start.start())
            values.append(value)
    except (json.JSONDecodeError, RecursionError) as error:
        raise InputError(f"{path}: not valid JSON ({error}).") from error
    records = values[0] if len(values) == 1 else values
    if not isinstance(records, list) or not all(isinstance(one, dict) for one in records):
        raise InputError(
            f"{path}: this JSON is not a list with an object for each row. From pandas, save it "
            'with to_json(orient="records").'
        )
    return records


def _worksheets(path: Path, title: str | None) -> list[Grid]:
    """Return the worksheet `title`, or else the visible ones, or none for any other file."""
    if path.suffix.lower() not in WORKBOOKS:
        return []
    with opened(path) as file:
        data = file.read()
    if path.suffix.lower() == ".xls" and not data.startswith((OLD_WORKBOOK, b"PK\x03\x04")):
        return []  # many programs call a table of tab-separated text .xls

    def lines(name: str) -> Callable[[], Lines]:
        rows = book.get_sheet_by_name(name).to_python(skip_empty_area=False)
        return lambda: enumerate((list(map(as_text, row)) for row in rows), start=1)

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        visible = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        if title and title not in book.sheet_names:
            titles = ", ".join(f'"{name}"' for name in book.sheet_names)
            raise InputError(
                f'{path}: no worksheet is called "{title}". Set `sheet` to one of {titles}.'
            )
        return [Grid(lines(name), name) for name in ([title] if title else visible)]
    except CalamineError as error:
        raise InputError(
            f"{path}: not a readable workbook ({error}). Save it again, with no password."
        ) from error
