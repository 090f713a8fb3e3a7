"""Read all of a study's label files, and settle their classes and any published split."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from cgassets.config.labels import LabelSource
from cgassets.core.errors import InputError
from cgassets.core.files import file_sha256
from cgassets.inputs.labels.classes import LabelRules, settle_labels
from cgassets.inputs.labels.formats import READERS, read_with_sequences
from cgassets.inputs.labels.records import OG, TSG, Record
from cgassets.inputs.labels.sides import assign_sides, refuse_ignored_split


def read_labels(
    files: Sequence[tuple[LabelSource, Path]],
    rules: LabelRules,
    *,
    with_sequences: bool = False,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the `label_records` and `label_sources` tables for these label files.

    `with_sequences` is for a study without a reference, whose labels must carry their sequences.
    """
    records: dict[str, list[Record]] = {}
    sources = []
    for source, path in files:
        name = source.name or source.format
        name = f"{name}_{len(records) + 1}" if name in records else name
        reader = read_with_sequences if with_sequences else READERS[source.format]
        records[name] = reader(path, source)
        if not records[name]:
            raise InputError(f"{path}: there are no rows below the header.")
        sources.append((name, source.format, file_sha256(path), len(records[name])))
    only_cancer_roles = all(source.format not in ("table", "fasta") for source, _ in files)
    if only_cancer_roles and not (rules.negative or rules.known):
        rules = rules._replace(negative=TSG if rules.positive.upper() == OG else OG)
    settle_labels([record for group in records.values() for record in group], rules)
    read = [(source, group) for (source, _), group in zip(files, records.values(), strict=True)]
    refuse_ignored_split([pair for pair in read if with_sequences or pair[0].format == "fasta"])
    assign_sides(read)
    rows = [record.as_row(name) for name, group in records.items() for record in group]
    return pd.DataFrame(rows), pd.DataFrame(
        sources, columns=["source", "format", "sha256", "records"]
    )
