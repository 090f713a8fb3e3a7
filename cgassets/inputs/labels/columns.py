"""Find the label, id and sequence among a table's columns, or in a FASTA file's headers."""

import re
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

from cgassets.config.labels import LabelSource
from cgassets.core.errors import InputError
from cgassets.inputs.fasta import Entry, accessions, header_fields, parse_fasta
from cgassets.inputs.names import GENE_COLUMNS
from cgassets.inputs.sheets import Layout, Row, heading_key, read_sheet

LABEL_HEADINGS = ("label", "labels", "target")
SEQUENCE_HEADINGS = (
    "sequence", "sequences", "seq", "aa seq", "aa sequence", "amino acid sequence", "protein seq",
    "protein sequence", "peptide", "peptide seq", "peptide sequence", "mutated sequence", "dna",
    "dna seq", "dna sequence", "rna", "rna seq", "rna sequence", "nucleotide sequence", "cds",
)  # fmt: skip
# What R, pandas and readr put above row names or an index, which may only number the rows.
INDEX_HEADINGS = ("", "Unnamed: 0", "X", "...1", "index", "row names")
ID_HEADINGS = (  # the likeliest first
    "id", "identifier", "seq id", "sequence id", "protein id", "transcript id", "accession",
    "entry", "uniprot", "uniprot id", "locus tag",
    *(heading for column, others in GENE_COLUMNS.items() for heading in (column, *others)),
    "name", "protein", "orf", *INDEX_HEADINGS,
)  # fmt: skip
OTHER_ID_HEADING = re.compile(r".*(id|name|accession)")
TABLE = Layout(
    {"label": LABEL_HEADINGS, **GENE_COLUMNS},
    required=[["label"], [*GENE_COLUMNS, *ID_HEADINGS]],
    advice="Check the study's `format`, or name other headings beside `path`: "
    '`columns = { id = "...", label = "..." }`.',
)
TABLE_WITH_SEQUENCES = Layout(
    {"label": LABEL_HEADINGS, "sequence": SEQUENCE_HEADINGS, **GENE_COLUMNS},
    required=[["label"], ["sequence"]],
    advice="Add a [reference] to the study, check its `format`, or name other headings beside "
    '`path`: `columns = { label = "...", sequence = "..." }`.',
)


def read_rows(path: Path, source: LabelSource, *, with_sequences: bool) -> list[Row]:
    """Return the rows of a table or FASTA file, with cells for the label and any named split."""
    if source.format == "fasta":
        return _labelled_fasta_rows(path, source, with_sequences)
    usual = TABLE_WITH_SEQUENCES if with_sequences else TABLE
    renamed = source.columns.model_dump(exclude_none=True)
    columns = dict.fromkeys(renamed, ()) | dict(usual.columns)
    layout = Layout(columns, usual.required, renamed=renamed, advice=usual.advice)
    return read_sheet(path, layout, source.sheet)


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
    wanted = {} if "label" in source.header_groups else {"label": list(LABEL_HEADINGS)}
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


def headed(headings: Sequence[str], names: Sequence[str]) -> list[str]:
    """Return those of a file's headings that spell one of `names`, in the order of `names`."""
    keys = dict.fromkeys(map(heading_key, names))
    return [heading for key in keys for heading in headings if heading_key(heading) == key]


def sequence_heading(rows: Sequence[Row], source: LabelSource) -> str:
    """Return the heading of the one column that holds the sequences."""
    if source.format == "fasta":
        return "sequence"
    names = [source.columns.sequence] if source.columns.sequence else SEQUENCE_HEADINGS
    found = headed(list(rows[0].raw), names)
    if len(found) > 1:  # "peptide" may head names as well, and "cds" lengths
        found = [heading for heading in found if _holds_letters(rows, heading)] or found
    if len(found) > 1:
        raise InputError(
            f'{rows[0].path}: the columns "{found[0]}" and "{found[1]}" both hold sequences. Put '
            f'`columns = {{ sequence = "{found[0]}" }}` or the other beside `path` (for evaluate, '
            "--sequence)."
        )
    return found[0]


def _holds_letters(rows: Sequence[Row], heading: str) -> bool:
    """Return whether most of the column's cells could be sequences."""
    cells = (re.fullmatch(r"[A-Za-z*.\s-]+", row.under(heading)) for row in rows)
    return 2 * sum(map(bool, cells)) > len(rows)


def id_heading(rows: Sequence[Row], source: LabelSource) -> str | None:
    """Return the heading of the column that names the rows, or None if none does."""
    headings = headings_of(rows)
    if source.columns.id:
        return headed(headings, [source.columns.id])[0]
    if "id" in source.header_groups:
        return "id"
    taken = headed(headings, [name for _, name in source.columns if name])
    likely = [heading for heading in headings if OTHER_ID_HEADING.fullmatch(heading_key(heading))]
    for heading in headed(
        headings, ["id"] if source.format == "fasta" else [*ID_HEADINGS, *likely]
    ):
        cells = [cell for row in rows if (cell := row.under(heading))]
        tells_rows_apart = 2 * len(set(cells)) >= len(cells) > 0
        if heading not in taken and tells_rows_apart and not _numbers_rows(heading, cells):
            return heading
    return None


def _numbers_rows(heading: str, cells: list[str]) -> bool:
    """Return whether the cells are row numbers: an index, or a count in any order."""
    if not all(re.fullmatch(r"\d{1,18}", cell) for cell in cells):
        return False
    steps = [b - a for a, b in pairwise(sorted(set(map(int, cells))))]
    return bool(headed([heading], INDEX_HEADINGS)) or steps.count(1) >= 0.8 * len(steps)
