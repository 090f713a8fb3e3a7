"""Read sequences that need no label, from a FASTA file or from any table."""

from pathlib import Path

from cgassets.config.labels import LabelSource
from cgassets.inputs.fasta import Entry
from cgassets.inputs.labels.row_names import name_rows
from cgassets.inputs.labels.with_sequences import read_with_sequences
from cgassets.inputs.layouts import is_fasta, table_source
from cgassets.inputs.references.fasta import read_fasta


def read_new_sequences(path: Path) -> list[Entry]:
    """Return the file's sequences in its order, each under its id or the name of its sequence."""
    if is_fasta(path):
        return read_fasta(path)
    source, _ = table_source(LabelSource(path=path, label="unknown"))
    records = read_with_sequences(path, source).records
    name_rows(records)
    entries: dict[str, Entry] = {}
    for record in records:
        name, sequence = str(record.own_id), record.sequence or ""
        first = entries.setdefault(name, Entry(name, record.row.line, sequence, name))
        if first.sequence != sequence:
            raise record.row.error(
                f'the id "{name}" is already on line {first.line}. Keep one sequence per id.'
            )
    return list(entries.values())
