"""Which side of a published split, train or test, each label record is on."""

from collections.abc import Sequence

from cgassets.config.labels import LabelSource
from cgassets.core.errors import InputError
from cgassets.inputs.labels.columns import headings_of
from cgassets.inputs.labels.records import Record
from cgassets.inputs.sheets import Row

# Models are selected on inner folds of the training rows, so validation rows join those.
SIDES = {
    **dict.fromkeys(["train", "training", "val", "valid", "validation", "dev"], "train"),
    **dict.fromkeys(["test", "testing"], "test"),
}
Files = Sequence[tuple[LabelSource, list[Record]]]


def split_columns(rows: Sequence[Row]) -> dict[str, set[str]]:
    """Return, by heading, the sides named in each column that says train or test.

    Under any heading but split and set, most of its cells must say so.
    """
    found = {}
    for heading in headings_of(rows):
        cells = [(row.under(heading), row["label"]) for row in rows]
        sides = [SIDES[cell.lower()] for cell, _ in cells if cell.lower() in SIDES]
        is_label = all(cell == label for cell, label in cells)
        most_do = 2 * len(sides) > sum(bool(cell) for cell, _ in cells)
        if sides and (most_do or heading.lower() in ("split", "set")) and not is_label:
            found[heading] = set(sides)
    return found


def refuse_ignored_split(files: Files) -> None:
    """Refuse files that carry a split which their sources do not name, or contradict."""
    unnamed: set[str] = set()
    for source, records in files:
        if source.names_split and not source.split:
            continue
        for heading, sides in split_columns([record.row for record in records]).items():
            unnamed |= set() if source.split else sides
            if len(sides) == 2 or len(unnamed) == 2:
                raise InputError(
                    f'{records[0].row.path}: "{heading}" says which rows are for training and '
                    f'which for testing. Put `columns = {{ split = "{heading}" }}` beside `path`'
                    + (", in place of `split`." if source.split else ".")
                )


def assign_sides(files: Files) -> None:
    """Set each record's `split`. If any file names a split, every labelled record needs a side."""
    if not any(source.names_split for source, _ in files):
        return
    labelled = set()
    for source, records in files:
        for record in records:
            record.split = source.split or SIDES.get(record.row["split"].lower())
            if record.role.label and not source.names_split:
                raise InputError(
                    f"{record.row.path}: other labels name a split, so these must too. Put "
                    '`split = "train"` or `split = "test"` beside `path`.'
                )
            if record.role.label and not record.split:
                raise record.row.error(
                    f'the split is "{record.row["split"]}", not train, validation or test. Fix '
                    "the row, or remove it. Numbered folds belong in `path` under [splits]."
                )
            if record.role.label:
                labelled.add(record.split)
    for side in sorted({"train", "test"} - labelled):
        raise InputError(
            f"{files[0][1][0].row.path}: the labels name a split, but no labelled row is a {side} "
            f'row. Add a file with `split = "{side}"`, or name no split.'
        )
