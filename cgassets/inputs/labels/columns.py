"""Find the label, id and sequence among a table's columns, or in a FASTA file's headers."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from cgassets.config.labels import LabelSource
from cgassets.core.errors import InputError
from cgassets.inputs.fasta import Entry, accessions, header_fields, parse_fasta
from cgassets.inputs.headings import (
    GENE_COLUMNS,
    ID_HEADINGS,
    INDEX_HEADINGS,
    LABEL_HEADINGS,
    SEQUENCE_HEADINGS,
    headed,
    id_headings,
    quoted,
)
from cgassets.inputs.mutations import look_like_mutations
from cgassets.inputs.numbering import are_row_numbers
from cgassets.inputs.sheets import Layout, Row, read_sheet
from cgassets.inputs.spellings import look_like_sequences

TABLE = Layout(
    {"label": LABEL_HEADINGS, **GENE_COLUMNS},
    required=[["label"], [*GENE_COLUMNS, *ID_HEADINGS, *INDEX_HEADINGS]],
    advice="Check the study's `format`, or name other headings beside `path`: "
    '`columns = { id = "...", label = "..." }`.',
)
ADVICE_WITH_SEQUENCES = (
    "Add a [reference] to the study, check its `format`, or name other headings beside `path`: "
    '`columns = { label = "...", sequence = "..." }`.'
)
LETTERS = re.compile(r"[A-Za-z*.#\s-]+\d?")


def read_rows(path: Path, source: LabelSource, *, with_sequences: bool) -> list[Row]:
    """Return the rows of a table or FASTA file, with cells for the label and any named split."""
    if source.format == "fasta":
        rows = _labelled_fasta_rows(path, source, with_sequences)
    else:
        renamed = source.columns.model_dump(exclude_none=True)
        required = [] if source.label else [["label"]]
        layout = Layout(
            dict.fromkeys(renamed, ()) | dict(TABLE.columns),
            required if with_sequences else [*required, *TABLE.required[1:]],
            renamed=renamed,
            accepts=heads_sequences if with_sequences and not (required or renamed) else None,
            has_header=source.has_header,
            advice=ADVICE_WITH_SEQUENCES if with_sequences else TABLE.advice,
        )
        rows = read_sheet(path, layout, source.sheet)
    for row in rows if source.label else ():
        row.cells["label"] = str(source.label)
    return rows


def heads_sequences(header: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """Return whether a line has a column of sequences or mutations right below it."""
    if not below or any(below[0][len(header) :]):
        return False  # it is a title, and the wider header follows
    for place, heading in enumerate(header):
        cells = [row[place].strip() if place < len(row) else "" for row in below]
        if _holds_sequences(heading, cells) or look_like_mutations(cells):
            # A heading is not written as the cells below it are.
            return not (cells[0].islower() and cells[-1].isupper())
    return False


def fasta_rows(path: Path, source: LabelSource) -> list[Row]:
    """Return a row per entry, whose headings are header, id, sequence and the header's fields.

    Its cells are the groups of the source's `header`.
    """
    pattern = re.compile(source.header or "")

    def row(entry: Entry) -> Row:
        if not (match := pattern.match(entry.header)):
            raise InputError(
                f"{path}, line {entry.line}: the pattern '{source.header}' does not match the "
                f'start of the header "{entry.header}". Fix one or the other.'
            )
        cells = {group: text.strip() for group, text in match.groupdict("").items()}
        own_id = cells.get("id", next(iter(accessions(entry.name)), ""))
        fixed = {"header": entry.header, "id": own_id, "sequence": entry.sequence}
        return Row(path, entry.line, header_fields(entry.header) | fixed, cells)

    return list(map(row, parse_fasta(path)))


def _labelled_fasta_rows(path: Path, source: LabelSource, with_sequences: bool) -> list[Row]:
    """Return `fasta_rows`, with the cells that the headers' fields give."""
    rows = fasta_rows(path, source)
    fields = headings_of(rows)
    has_labels = source.label or "label" in source.header_groups
    wanted = {} if has_labels else {"label": list(LABEL_HEADINGS)}
    wanted |= {key: [name] for key, name in source.columns.model_dump(exclude_none=True).items()}
    for column, names in wanted.items():
        if not (found := headed(fields, names)):
            raise rows[0].error(
                f'no header has a field "{names[0]}=", and this one is "{rows[0].raw["header"]}". '
                f'Beside `path`, name the field in `columns = {{ {column} = "..." }}`, or give a '
                f"pattern such as `header = '(?P<{column}>.+)-\\d+'`."
            )
        spellings = headed(fields, found[:1])
        for row in rows:
            row.cells[column] = next(filter(None, map(row.under, spellings)), "")
    if not with_sequences:
        for row in rows:
            del row.raw["sequence"]
    return rows


def headings_of(rows: Sequence[Row]) -> list[str]:
    """Return the file's own headings, in its order."""
    return list(dict.fromkeys(heading for row in rows for heading in row.raw))


def cells_under(rows: Sequence[Row], heading: str) -> list[str]:
    """Return a column's stripped cells."""
    return [row.under(heading) for row in rows]


def label_heading(rows: Sequence[Row], source: LabelSource) -> str | None:
    """Return the heading of the labels, unless a pattern or the whole file gives them."""
    if source.label or "label" in source.header_groups:
        return None
    names = [source.columns.label] if source.columns.label else LABEL_HEADINGS
    return next(iter(headed(headings_of(rows), names)), None)


def sequence_headings(rows: Sequence[Row], source: LabelSource) -> list[str]:
    """Return the headings of all the columns that hold sequences, a named one first."""
    if source.format == "fasta":
        return ["sequence"]
    headings = headings_of(rows)
    named = headed(headings, filter(None, [source.columns.sequence]))
    taken = headed(headings, [name for _, name in source.columns if name])
    taken.append(label_heading(rows, source) or "")
    found = [h for h in headings if h not in taken and _holds_sequences(h, cells_under(rows, h))]
    # A column of ids that repeats the peptides is no second sequence.
    distinct = {tuple(cells_under(rows, h)): h for h in reversed([*named, *found])}
    found = [heading for heading in (*named, *found) if heading in distinct.values()]
    return found or headed(headings, SEQUENCE_HEADINGS)[:1]


def _holds_sequences(heading: str, cells: Sequence[str]) -> bool:
    """Return whether the cells are sequences. A usual heading asks less of them."""
    if not headed([heading], SEQUENCE_HEADINGS):
        return look_like_sequences(cells)
    return 2 * sum(bool(LETTERS.fullmatch(cell)) for cell in cells) > len(cells)


def sequence_heading(rows: Sequence[Row], source: LabelSource) -> str | None:
    """Return the heading of the one column of sequences, if there is any."""
    found = sequence_headings(rows, source)
    if len(found) > 1 and not source.columns.sequence:
        raise InputError(
            f"{rows[0].path}: the columns {quoted(found)} each hold sequences, and pairs of "
            f"sequences are not supported. To read one alone, put `columns = {{ sequence = "
            f'"{found[0]}" }}` or another beside `path` (for evaluate, --sequence {found[0]}). To '
            "read both, join them in a new column, and name that."
        )
    return found[0] if found else None


def mutation_heading(rows: Sequence[Row], source: LabelSource) -> str | None:
    """Return the heading of the column that has mutations such as A23G, if there is one."""
    headings = headings_of(rows)
    if source.columns.mutation:
        return headed(headings, [source.columns.mutation])[0]
    if source.format == "fasta":
        return None
    others = (heading for heading in headings if heading != label_heading(rows, source))
    return next((h for h in others if look_like_mutations(cells_under(rows, h))), None)


def id_heading(rows: Sequence[Row], source: LabelSource) -> str | None:
    """Return the heading of the column that names the rows, or None if none does."""
    headings = headings_of(rows)
    if source.columns.id:
        return headed(headings, [source.columns.id])[0]
    if "id" in source.header_groups:
        return "id"
    taken = headed(headings, [name for key, name in source.columns if name and key != "mutation"])
    for heading in ["id"] if source.format == "fasta" else id_headings(headings):
        cells = list(filter(None, cells_under(rows, heading)))
        tells_rows_apart = 2 * len(set(cells)) >= len(cells) > 0
        if heading not in taken and tells_rows_apart and not numbers_rows(heading, cells):
            return heading
    return None


def numbers_rows(heading: str, cells: Sequence[str]) -> bool:
    """Return whether a column's filled cells are row numbers."""
    is_whole = all(re.fullmatch(r"\d{1,15}", cell) for cell in cells)
    return is_whole and are_row_numbers(heading, np.array(cells, dtype=float))
