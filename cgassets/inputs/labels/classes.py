"""Settle what a study's labels are: its classes, each in one spelling, or its numbers."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from cgassets.config.fields import MOST_CLASSES, class_name
from cgassets.core.errors import InputError
from cgassets.inputs.labels.records import OG, TSG, Record, Role
from cgassets.inputs.names import BLANK
from cgassets.inputs.number_cells import numbers_in

NO_LABEL = BLANK - {"-", "none"}  # those two can name a class
NUMBER = re.compile(r"[-+\N{MINUS SIGN}]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)? ?%?", re.IGNORECASE)
MOST_SLIPS = 9  # more rows than this outside the two main classes are no slips of the pen
FEWEST_ROWS = 3  # of a class: one to test, and one for each of two inner folds
MOST_NUMBERED_CLASSES = 20


class LabelRules(NamedTuple):
    """The keys of a study that say what its labels may be."""

    positive: str = OG
    negative: str | None = None
    classes: Sequence[str] = ()  # keep only these
    target: str = "classes"
    known: Sequence[str] = ()  # for external labels: the cohort's classes


def label_of(cell: str) -> str:
    """Return the label that a stripped cell gives, which is empty if it gives none."""
    return "" if cell.lower() in NO_LABEL else str(class_name(cell))


def number_as_label(value: float) -> str:
    """Return the shortest text that gives this very number again."""
    return repr(value + 0.0).removesuffix(".0")


def settle_labels(records: list[Record], rules: LabelRules) -> None:
    """Give each record its label as the study spells it, or refuse the first that has none such."""
    if rules.target == "number":
        _read_values(records)
        return
    if rules.classes:
        _keep_only(records, rules.classes, must_occur=not rules.known)
    path = records[0].row.path
    classes = rules.known or rules.classes or classes_among(path, _labels_of(records))
    if not rules.known and (len(classes) == 2 or rules.negative):
        classes = _positive_and_negative(records, classes, rules)
    spelled = {name.lower(): name for name in classes}
    for record in records:
        if label := record.role.label:
            if label.lower() not in spelled:
                expected = f"none of {_listed(classes)}"
                if len(classes) == 2:
                    expected = f'neither "{classes[0]}" nor "{classes[1]}"'
                raise record.row.error(
                    f'the label "{label}" is {expected}. Fix the row, or remove it. A blank label '
                    "sets the gene aside, and so does leaving its class out of `classes`."
                )
            record.role = record.role._replace(label=spelled[label.lower()])


def _labels_of(records: list[Record]) -> list[str]:
    return [record.role.label for record in records if record.role.label]


def _count_classes(labels: Iterable[str]) -> Counter[str]:
    """Return how many labels name each class, by its commonest spelling."""
    counts: Counter[str] = Counter()
    usual: dict[str, str] = {}
    for spelling, count in Counter(labels).most_common():
        counts[usual.setdefault(spelling.lower(), spelling)] += count
    return counts


def are_measurements(labels: Iterable[str]) -> bool:
    """Return whether the labels are numbers that cannot be the codes of classes."""
    distinct = set(labels)
    numbers = [label for label in distinct if NUMBER.fullmatch(label)]
    whole = all(number.lstrip("-").isdigit() for number in numbers)
    is_mostly_numbers = len(numbers) > max(2, len(distinct) / 2)
    return is_mostly_numbers and (len(numbers) > MOST_NUMBERED_CLASSES or not whole)


def classes_among(path: Path, labels: Sequence[str]) -> list[str]:
    """Return the classes, the commonest first, each in its commonest spelling.

    A few odd labels are left out, since they have lines to name.
    """
    counts = _count_classes(labels)
    classes = [name for name, _ in counts.most_common()]
    if len(classes) < 2:
        raise InputError(
            f"{path}: every label is {_listed(classes) or 'blank'}, and a study needs two classes."
        )
    if sum(counts[name] for name in classes[2:]) <= min(MOST_SLIPS, counts[classes[1]]):
        return classes[:2]
    if are_measurements(classes):
        raise InputError(
            f"{path}: the labels are numbers ({_listed(classes)}). At the top of the study, set "
            '`target = "number"`. If they are codes of classes, list them under `classes`.'
        )
    if len(classes) > MOST_CLASSES:
        raise InputError(
            f"{path}: the labels have {len(classes):,} classes ({_listed(classes)}); the limit is "
            f"{MOST_CLASSES}. Check that this is the column of labels, or keep some with `classes`."
        )
    return classes[:2] + [name for name in classes[2:] if counts[name] >= FEWEST_ROWS]


def _positive_and_negative(
    records: list[Record], classes: Sequence[str], rules: LabelRules
) -> list[str]:
    """Return the two classes of a study that has two, as the study spells them."""
    positive, found = rules.positive, [n for n, _ in Counter(_labels_of(records)).most_common()]
    if positive.lower() not in map(str.lower, found):
        raise InputError(
            f'{records[0].row.path}: no gene has the positive label "{positive}"; the labels are '
            f"{_listed(found) or 'blank'}. Set `positive` in the study to one of them."
        )
    if rules.negative:
        return [positive, rules.negative]
    if positive == OG and not rules.classes and TSG.lower() in map(str.lower, found):
        return [positive, TSG]
    return [positive, next(name for name in classes if name.lower() != positive.lower())]


def _keep_only(records: list[Record], classes: Sequence[str], *, must_occur: bool) -> None:
    """Set aside the records of every class but these."""
    counts = _count_classes(_labels_of(records))
    found, kept = {name.lower() for name in counts}, {name.lower() for name in classes}
    for name in classes:
        if must_occur and name.lower() not in found:
            raise InputError(
                f'{records[0].row.path}: `classes` has "{name}", but no gene has that label. The '
                f"labels are {_listed([name for name, _ in counts.most_common()]) or 'blank'}."
            )
    for record in records:
        if (label := record.role.label) and label.lower() not in kept:
            # Unresolved, so that another row which gives the gene a kept class does not prevail.
            record.role = Role("unresolved", note=f'a class that is not kept: "{label}"')


def _read_values(records: list[Record]) -> None:
    """Give each labelled record its number. Each file has its own way of writing decimals."""
    by_file: dict[Path, list[Record]] = {}
    for record in records:
        if record.role.label and record.role.label.lower() in BLANK:
            record.role = Role("none", note="blank label")
        elif record.role.label:
            by_file.setdefault(record.row.path, []).append(record)
    for own in by_file.values():
        advice = "leave it blank to set the gene aside"
        values = numbers_in([record.row for record in own], "label", "the label", advice)
        for record, value in zip(own, values, strict=True):
            record.role = Role("exclusive", number_as_label(value), value=value)
    if len(labels := set(_labels_of(records))) < 2:
        raise InputError(
            f"{records[0].row.path}: every label is {_listed(list(labels)) or 'blank'}, so there "
            "is nothing to predict."
        )


def _listed(names: Sequence[str]) -> str:
    """Return the first few names, in quotes."""
    return ", ".join(f'"{name}"' for name in names[:8]) + (", ..." if names[8:] else "")
