"""Settle what a study's labels are: its classes, each in one spelling, or its numbers."""

import re
import shlex
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from cgassets.config.fields import MOST_CLASSES, class_name
from cgassets.core.errors import InputError
from cgassets.inputs.headings import quoted
from cgassets.inputs.labels.records import OG, TSG, Record, Role
from cgassets.inputs.names import BLANK
from cgassets.inputs.number_cells import numbers_in

NO_LABEL = BLANK - {"-", "none"}  # those two can name a class
NUMBER = re.compile(r"[-+\N{MINUS SIGN}]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)? ?%?", re.IGNORECASE)
MAX_MISTYPED_ROWS = 9  # more rows than this outside the two main classes are no slips of the pen
PARTING = re.compile(r"""\s*[;,|\[\]'"]\s*""")  # the labels of one cell
FEWEST_ROWS = 3  # of a class: one to test, and one for each of two inner folds
MOST_NUMBERED_CLASSES = 20


class LabelRules(NamedTuple):
    """The keys of a study that say what its labels may be."""

    positive: str = OG
    negative: str | None = None
    classes: Sequence[str] = ()  # keep only these
    target: str = "classes"
    known: Sequence[str] = ()  # for external labels: the cohort's classes
    published_folds: int = 1
    variants: bool = False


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
                expected = f"none of {quoted(classes)}"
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
            f"{path}: every label is {quoted(classes) or 'blank'}, and a study needs two classes."
        )
    if not are_measurements(classes):
        _refuse_several_labels(path, classes)
    if sum(counts[name] for name in classes[2:]) <= min(MAX_MISTYPED_ROWS, counts[classes[1]]):
        return classes[:2]
    if are_measurements(classes):
        raise InputError(
            f"{path}: the labels are numbers ({quoted(classes)}). At the top of the study, set "
            '`target = "number"`. If they are codes of classes, list them under `classes`.'
        )
    if len(classes) > MOST_CLASSES:
        raise InputError(
            f"{path}: the labels have {len(classes):,} classes ({quoted(classes)}); the limit is "
            f"{MOST_CLASSES}. Check that this is the column of labels, or keep some with `classes`."
        )
    return classes[:2] + [name for name in classes[2:] if counts[name] >= FEWEST_ROWS]


def _refuse_several_labels(path: Path, classes: Sequence[str]) -> None:
    """Refuse labels such as "a;b" beside "a", which would each count as one more class."""
    parts = {name: frozenset(filter(None, PARTING.split(name))) for name in classes}
    single = [name for name in classes if len(parts[name]) == 1]
    in_use = Counter(part for own in set(parts.values()) for part in own)
    alike = Counter(parts.values())
    for name, own in parts.items():
        is_shared = any(part in single for part in own) or all(in_use[part] > 1 for part in own)
        if len(own) > 1 and (is_shared or alike[own] > 1) and not NUMBER.fullmatch(name):
            flags = " ".join(f"--class {shlex.quote(one)}" for one in (single or classes)[:8])
            raise InputError(
                f'{path}: "{name}" lists several labels, and a row can have only one. To keep the '
                f"rows that have one, list the classes under `classes` (for evaluate, {flags}). "
                "Or make a column of 0 and 1 for each label, and study one at a time."
            )


def _positive_and_negative(
    records: list[Record], classes: Sequence[str], rules: LabelRules
) -> list[str]:
    """Return the two classes of a study that has two, as the study spells them."""
    positive, found = rules.positive, [n for n, _ in Counter(_labels_of(records)).most_common()]
    if positive.lower() not in map(str.lower, found):
        raise InputError(
            f'{records[0].row.path}: no gene has the positive label "{positive}"; the labels are '
            f"{quoted(found) or 'blank'}. Set `positive` in the study to one of them."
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
                f"labels are {quoted([name for name, _ in counts.most_common()]) or 'blank'}."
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
            f"{records[0].row.path}: every label is {quoted(list(labels)) or 'blank'}, so there "
            "is nothing to predict."
        )
