"""Read all of a study's label files, and settle their classes, any published split and names."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from cgassets.config.labels import LabelSource
from cgassets.core.alphabets import normalize
from cgassets.core.errors import InputError
from cgassets.core.files import file_sha256
from cgassets.inputs.labels.classes import LabelRules, settle_labels
from cgassets.inputs.labels.columns import label_heading
from cgassets.inputs.labels.formats import READERS
from cgassets.inputs.labels.records import OG, TSG, LabelFile, Record, Role
from cgassets.inputs.labels.row_names import name_rows
from cgassets.inputs.labels.sides import assign_sides, refuse_ignored_split
from cgassets.inputs.labels.with_sequences import read_with_sequences


def read_labels(
    files: Sequence[tuple[LabelSource, Path]],
    rules: LabelRules,
    *,
    with_sequences: bool = False,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the `label_records` and `label_sources` tables for these label files.

    `with_sequences` is for a study without a reference, whose labels must carry their sequences.
    """
    read = [read_file(path, source, with_sequences=with_sequences) for source, path in files]
    return label_tables(read, rules, with_sequences=with_sequences)


def read_file(path: Path, source: LabelSource, *, with_sequences: bool) -> LabelFile:
    """Return one file's records, with their labels as they are written."""
    if with_sequences:
        file = read_with_sequences(path, source)
    else:
        records = READERS[source.format](path, source)
        heading = label_heading([record.row for record in records[:1]], source)
        about = {"label_column": heading, "split_column": source.columns.split}
        file = LabelFile(source, path, records, about)
    if not file.records:
        raise InputError(f"{path}: there are no rows below the header.")
    return file


def label_tables(
    files: Sequence[LabelFile], rules: LabelRules, *, with_sequences: bool
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Settle the records of these files, and return `label_records` and `label_sources`."""
    records = [record for file in files for record in file.records]
    only_cancer_roles = all(file.source.format not in ("table", "fasta") for file in files)
    if only_cancer_roles and not (rules.negative or rules.known):
        rules = rules._replace(negative=TSG if rules.positive.upper() == OG else OG)
    settle_labels(records, rules)
    refuse_ignored_split([f for f in files if with_sequences or f.source.format == "fasta"])
    assign_sides(files, None if rules.known else rules.published_folds)
    if with_sequences:
        if rules.variants:
            _mark_other_lengths(files, records)
        name_rows(records)
    for record in records:
        if record.fault and record.role.label:
            record.role = Role("none", record.role.label, record.fault)
    by_name: dict[str, LabelFile] = {}
    for file in files:
        name = file.source.name or file.source.format
        by_name[f"{name}_{len(by_name) + 1}" if name in by_name else name] = file
    rows = [record.as_row(name) for name, file in by_name.items() for record in file.records]
    sources = [
        {"source": name, "format": file.source.format, "sha256": file_sha256(file.path)}
        | {"records": len(file.records), "file": Path(file.source.path).name, **file.about}
        for name, file in by_name.items()
    ]
    return pd.DataFrame(rows), pd.DataFrame(sources)


def _mark_other_lengths(files: Sequence[LabelFile], records: Sequence[Record]) -> None:
    """Set aside the variants of one sequence that are longer or shorter than it is."""
    letters = [normalize(record.sequence or "", "protein") for record in records]
    given = [wild_type for file in files if (wild_type := file.about.get("wild_type"))]
    length = Counter(map(len, given or filter(None, letters))).most_common(1)[0][0]
    for record, own in zip(records, letters, strict=True):
        if "*" in own:
            record.fault = record.fault or "a stop codon, where only substitutions are read"
        elif own and len(own) != length:
            record.fault = record.fault or (
                "an insertion or deletion, where only substitutions are read"
            )
