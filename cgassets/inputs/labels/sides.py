"""Which side of a published split each label record is on: train, test or a numbered fold."""

import re
from collections.abc import Sequence

from cgassets.core.errors import InputError
from cgassets.inputs.headings import quoted
from cgassets.inputs.labels.columns import headings_of
from cgassets.inputs.labels.records import LabelFile
from cgassets.inputs.sheets import Row

# Models are selected on inner folds of the training rows, so validation rows join those.
SIDES = {
    **dict.fromkeys(["train", "training", "val", "valid", "validation", "dev"], "train"),
    **dict.fromkeys(["test", "testing"], "test"),
}
FOLD_NUMBER = re.compile(r"(?:fold[ _]?)?(\d{1,4})(?:\.0)?", re.IGNORECASE)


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


def refuse_ignored_split(files: Sequence[LabelFile]) -> None:
    """Refuse files that carry a split which their sources do not name, or contradict."""
    unnamed: set[str] = set()
    for source, _, records, _ in files:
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


def fold_numbers(files: Sequence[LabelFile]) -> set[str]:
    """Return the numbers in a column of folds. There are none if it says train and test."""
    cells = [record.row["split"] for file in files for record in file.records]
    if any(file.source.split for file in files) or SIDES.keys() & set(map(str.lower, cells)):
        return set()
    return {str(int(match[1])) for cell in set(cells) if (match := FOLD_NUMBER.fullmatch(cell))}


def assign_sides(files: Sequence[LabelFile], published_folds: int | None) -> None:
    """Set each record's `split`, or its `fault` if it lies outside the split that its file names.

    `published_folds` is the study's key, or None for external labels, whose split goes unused.
    """
    if not any(file.source.names_split for file in files):
        return
    numbers, labelled = fold_numbers(files), set()
    for source, path, records, _ in files:
        if not source.names_split:
            raise InputError(
                f"{path}: other labels name a split, so these must too. Put "
                '`split = "train"` or `split = "test"` beside `path`.'
            )
        for record in records:
            cell = record.row["split"]
            record.split = source.split or SIDES.get(cell.lower())
            if numbers and (match := FOLD_NUMBER.fullmatch(cell)):
                record.split = str(int(match[1]))
            if not record.split:
                record.fault = f'outside the published split, which has "{cell}" for it'
            elif record.role.label:
                labelled.add(record.split)
    path = files[0].path
    if published_folds is not None and published_folds != max(1, len(labelled & numbers)):
        raise InputError(
            f"{path}: the split has {len(labelled & numbers) or 'no'} numbered folds. Under "
            f"[splits], set `published_folds = {max(1, len(labelled & numbers))}`."
        )
    for side in sorted({"train", "test"} - labelled) if len(numbers) < 2 else ():
        words = sorted({record.row["split"] for file in files for record in file.records} - {""})
        found = f" Its column has {quoted(words)}." if words else ""
        raise InputError(
            f"{path}: the labels name a split, but no labelled row is a {side} row.{found} Add a "
            f'file with `split = "{side}"`, or name no split.'
        )
