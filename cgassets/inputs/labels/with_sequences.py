"""Read a table or FASTA file whose rows carry their own sequences, or their mutations."""

from collections.abc import Sequence
from pathlib import Path

from cgassets.config.labels import LabelSource
from cgassets.core.errors import InputError
from cgassets.inputs import names
from cgassets.inputs.fasta import parse_fasta
from cgassets.inputs.headings import quoted
from cgassets.inputs.labels import columns
from cgassets.inputs.labels.formats import labelled_role
from cgassets.inputs.labels.records import LabelFile, Record
from cgassets.inputs.mutations import are_wild_types, mutated_sequences
from cgassets.inputs.sheets import Row
from cgassets.inputs.spellings import plain_sequences


def read_with_sequences(path: Path, source: LabelSource) -> LabelFile:
    """Return the file's records. Nothing is looked up, so an id is kept as it is written."""
    if source.format not in ("table", "fasta"):
        raise InputError(f"{path}: the format {source.format} has no sequences. Add a [reference].")
    if not (rows := columns.read_rows(path, source, with_sequences=True)):
        return LabelFile(source, path, [], {})
    about: dict[str, str | None] = {
        "id_column": columns.id_heading(rows, source),
        "label_column": columns.label_heading(rows, source),
        "split_column": source.columns.split,
    }
    ids_under = about["id_column"]
    ids = [""] * len(rows) if ids_under is None else columns.cells_under(rows, ids_under)
    sequences, faults, more = _sequences_of(path, rows, source)
    symbols = [row["symbol"] or row["gene"] for row in rows]
    in_disguise = names.genes_in_disguise(list(zip(ids, symbols, strict=True)))
    records = []
    for row, own_id, symbol, sequence, fault in zip(
        rows, ids, symbols, sequences, faults, strict=True
    ):
        record = Record(row, labelled_role(row), in_disguise=in_disguise, sequence=sequence)
        record.own_id, record.fault = None if record.is_blank(own_id) else own_id, fault
        record.symbol = None if record.is_blank(symbol) or record.is_date(symbol) else symbol
        records.append(record)
    return LabelFile(source, path, records, about | more)


def _sequences_of(
    path: Path, rows: Sequence[Row], source: LabelSource
) -> tuple[list[str], list[str | None], dict[str, str | None]]:
    """Return each row's sequence, why any is set aside, and these columns of `label_sources`."""
    heading, mutations = (
        columns.sequence_heading(rows, source),
        columns.mutation_heading(rows, source),
    )
    wild_type = _read_wild_type(source.wild_type) if source.wild_type else None
    faults: list[str | None] = [None] * len(rows)
    if heading is not None:
        unread = columns.sequence_headings(rows, source)[1:]
        sequences, remarks = plain_sequences(path, [row.raw.pop(heading) for row in rows])
        remarks += [f"no model reads the sequences in {quoted(unread)}"] if unread else []
    elif mutations is None:
        raise InputError(
            f"{path}: none of the columns {quoted(columns.headings_of(rows))} holds sequences. "
            + columns.ADVICE_WITH_SEQUENCES
        )
    elif wild_type:
        sequences, remarks = [wild_type] * len(rows), []
    else:
        raise InputError(
            f'{path}: "{mutations}" has mutations such as {rows[0].under(mutations)}, but no '
            'column has their wild type. Put `wild_type = "wild_type.fasta"` beside `path` (for '
            "evaluate, --wild-type FILE)."
        )
    if mutations is not None and (
        heading is None or are_wild_types(sequences, columns.cells_under(rows, mutations))
    ):
        wild_types = set(sequences)
        mutated = mutated_sequences(rows, mutations, sequences, source.first_position)
        sequences, faults = [one[0] for one in mutated], [one[1] for one in mutated]
        origin = "the wild type" if heading is None else f'the wild types in "{heading}"'
        remarks.append(f'the mutations in "{mutations}" were applied to {origin}')
        heading, wild_type = mutations, wild_types.pop() if len(wild_types) == 1 else wild_type
    return (
        sequences,
        faults,
        {
            "sequence_column": None if source.format == "fasta" else heading,
            "wild_type": wild_type,
            "remark": "; ".join(remarks) or None,
        },
    )


def _read_wild_type(path: Path) -> str:
    """Return the one sequence of a FASTA file."""
    first, *others = parse_fasta(path)
    if others:
        raise InputError(
            f"{path}, line {others[0].line}: a second sequence, but there can be only one wild "
            "type. For several, give each row its own in a column of the table."
        )
    return plain_sequences(path, [first.sequence]).sequences[0].removesuffix("*")
