"""What `cgassets evaluate` finds in files that come with no study: labels, split and alphabet."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pydantic import ValidationError

from cgassets.config.fields import Input
from cgassets.config.labels import LabelSource
from cgassets.core.alphabets import normalize, share_of_dna
from cgassets.core.errors import InputError
from cgassets.inputs import layouts
from cgassets.inputs.headings import LABEL_HEADINGS, headed, id_headings, quoted
from cgassets.inputs.labels import columns
from cgassets.inputs.labels.classes import (
    NUMBER,
    LabelRules,
    are_measurements,
    classes_among,
    label_of,
)
from cgassets.inputs.labels.sides import FOLD_NUMBER, fold_numbers, split_columns
from cgassets.inputs.labels.sources import label_tables, read_file
from cgassets.inputs.sheets import Row
from cgassets.sequences.genetic_codes import stop_codons
from cgassets.sequences.quality import START_CODONS, has_open_frame

POSITIVE_OF = {  # by the other class, in lower case
    "0": "1", "-1": "1", "false": "true", "no": "yes", "negative": "positive", "neg": "pos",
    "negatives": "positives", "-": "+",
}  # fmt: skip
NEGATION = r"(no[nt]?|in|un)[-_ ]?"  # as in non-toxic and inactive
CLEAR_SHARE = 0.9  # of the sequences, which then settle the input without a flag
# A typical variant of a scan differs from the others' consensus at no more positions than both.
MOST_MUTATIONS, MOST_MUTATED_SHARE = 10, 0.25
FEWEST_VARIANTS = 20


@dataclass(frozen=True)
class Flags:
    """What the user has settled on the command line about how to read the files."""

    label: str | None = None
    id: str | None = None
    sequence: str | None = None
    split: str | None = None
    header: str | None = None
    sheet: str | None = None
    positive: str | None = None
    input: Input | None = None
    target: str | None = None
    classes: Sequence[str] = ()
    mutation: str | None = None
    wild_type: Path | None = None
    first_position: int | None = None


class Survey(NamedTuple):
    """The keys of a study of some files, and sentences on what was decided about them."""

    labels: list[dict[str, Any]]  # a `[[labels]]` section per file
    target: dict[str, Any]  # the top-level keys that say what the labels are
    input: Input
    variants: bool
    published_folds: int
    findings: list[str]
    tables: tuple[pd.DataFrame, pd.DataFrame]  # `label_records` and `label_sources`


def survey(paths: Sequence[Path], flags: Flags) -> Survey:
    """Return what a study needs to know of these files."""
    for path, count in Counter(path.resolve() for path in paths).items():
        if count > 1:
            raise InputError(f"{path} is given twice. Name it once.")
    classes = layouts.classes_by_name(paths)
    found = [
        _section(path, own if len(set(classes)) > 1 else "", flags)
        for path, own in zip(paths, classes, strict=True)
    ]
    sections = [keys for keys, _ in found]
    files = [read_file(Path(k["path"]), _source(k), with_sequences=True) for k in sections]
    labels = [[record.role.label for record in file.records if record.role.label] for file in files]
    sides = _sides(paths, sections, labels)
    for keys, side in zip(sections, sides, strict=True):
        keys |= {"split": side} if side else {}
    files = [file._replace(source=_source(k)) for file, k in zip(files, sections, strict=True)]
    target = _target_keys(paths[0], [label for own in labels for label in own], flags)
    sequences = [record.sequence or "" for file in files for record in file.records]
    input = flags.input or _input_of(paths[0], sequences)
    variants = bool(flags.wild_type) or _are_variants_of_one(sequences)
    folds = max(1, len(fold_numbers(files)))
    rules = LabelRules(**target, published_folds=folds, variants=variants)
    tables = label_tables(files, rules, with_sequences=True)
    findings = [
        f"{path} is for {'testing' if side == 'test' else 'training'}."
        for path, side in zip(paths, sides, strict=True)
        if side
    ]
    findings.append(f"The input is {input}{', as variants of one sequence' * variants}.")
    if "positive" in target:
        findings.append(f'The positive class is "{target["positive"]}".')
    if not files[0].source.names_split and (unused := found[0][1]):
        findings.append(f"To score the folds in {quoted(unused)} too, name one with --split.")
    return Survey(sections, target, input, variants, folds, findings, tables)


def _section(path: Path, own_class: str, flags: Flags) -> tuple[dict[str, Any], list[str]]:
    """Return the keys under `[[labels]]` for a file, and its columns that seem to number folds.

    A file that has no labels gets the class `own_class`, if its name gives one.
    """
    named = {key: getattr(flags, key) for key in ("id", "label", "sequence", "split", "mutation")}
    keys: dict[str, Any] = {
        "format": "fasta" if layouts.is_fasta(path) else None,
        "path": str(path),
        "sheet": flags.sheet,
        "columns": {key: heading for key, heading in named.items() if heading},
        "header": flags.header,
        "wild_type": flags.wild_type and str(flags.wild_type),
        "first_position": flags.first_position,
    }
    source = _source(keys)
    if keys["format"]:
        rows = columns.fasta_rows(path, source)
    else:
        source, rows = layouts.table_source(source)
        keys["has_header"] = None if source.has_header else False
    headings = columns.headings_of(rows)
    for key, heading in keys["columns"].items():
        if not headed(headings, [heading]):
            raise InputError(
                f'{path}: --{key} is "{heading}", but there are only {quoted(headings)}.'
            )
    sequences = columns.sequence_heading(rows, source)
    splits = split_columns(rows)
    both = [heading for heading, sides in splits.items() if len(sides) == 2]
    if both and not source.names_split:
        if both[1:]:
            raise InputError(f"{path}: {quoted(both)} each give a split. Choose one with --split.")
        keys["columns"]["split"] = both[0]
    folds = [
        heading
        for heading in headings
        if re.search(r"(?i)(?<![a-z])fold(?![ _]?change)", heading)
        and all(map(FOLD_NUMBER.fullmatch, columns.cells_under(rows[:100], heading)))
    ]
    if not (flags.label or "label" in source.header_groups or headed(headings, LABEL_HEADINGS)):
        taken = {sequences, columns.mutation_heading(rows, source), flags.id, flags.split, *splits}
        taken.update(id_headings(headings), folds, ["header"])
        left = [heading for heading in headings if heading not in taken]
        if own_class and (keys["format"] or not left):
            keys["label"] = own_class
        else:
            keys["columns"]["label"] = _only_heading_left(rows, source, left)
    return _without_blanks(keys), folds


def _without_blanks(keys: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in keys.items() if value not in (None, {})}


def _source(keys: dict[str, Any]) -> LabelSource:
    """Return the source that these keys describe, or say which flags do not fit."""
    try:
        return LabelSource.model_validate(_without_blanks(keys))
    except ValidationError as error:
        fault = error.errors()[0]
        cause = fault["msg"].removeprefix("Value error, ")
        flag = f"--{fault['loc'][-1]}" if fault["loc"] else "the flags do not fit the file:"
        raise InputError(f"{keys['path']}: {flag} {cause}.") from error


def _only_heading_left(rows: list[Row], source: LabelSource, left: list[str]) -> str:
    """Return the one heading that has no other purpose, and so must be that of the labels."""
    if source.format == "fasta":
        fields = f"Name one of the fields {quoted(left)} with --label, or say" if left else "Say"
        raise rows[0].error(
            f'which part of "{rows[0].raw["header"]}" is the label? {fields} where it is with a '
            "pattern, such as --header '(?P<label>.+)-\\d+' for a header like toxin-12. Or give a "
            "file for each class."
        )
    if len(left) != 1:
        raise InputError(
            f"{rows[0].path}: which column holds the labels? Name one of "
            f"{quoted(left or columns.headings_of(rows), 20)} with --label."
        )
    return left[0]


def _sides(
    paths: Sequence[Path], sections: Sequence[dict[str, Any]], labels: Sequence[Sequence[str]]
) -> Sequence[str | None]:
    """Return each file's side of a published split, by its name or else by the order of two."""
    own_splits = [keys for keys in sections if _source(keys).names_split]
    if len(own_splits) == len(paths):
        return [None] * len(paths)
    if own_splits:
        raise InputError(
            f"{own_splits[0]['path']}: this one file is parted into training and test rows. Give "
            "it alone."
        )
    is_one_class_each = all(len(set(own)) == 1 for own in labels)
    if any(sides := layouts.sides_by_name(paths)) or len(paths) != 2 or is_one_class_each:
        return sides
    return ["train", "test"]


def _are_variants_of_one(sequences: Sequence[str]) -> bool:
    """Return whether nearly all the sequences are a few substitutions away from their consensus."""
    filled = [normalize(sequence, "protein") for sequence in sequences if sequence]
    length = Counter(map(len, filled)).most_common(1)[0][0]
    aligned = [sequence for sequence in filled if len(sequence) == length and sequence.isascii()]
    if len(aligned) < max(FEWEST_VARIANTS, 0.8 * len(filled)):
        return False
    letters = np.frombuffer("".join(aligned).encode(), np.uint8).reshape(-1, length)
    consensus = np.array([np.bincount(column).argmax() for column in letters.T], np.uint8)
    mutations = np.quantile((letters != consensus).sum(axis=1), [0.5, CLEAR_SHARE])
    return bool(mutations[0] <= MOST_MUTATIONS and mutations[1] <= MOST_MUTATED_SHARE * length)


def _target_keys(path: Path, labels: list[str], flags: Flags) -> dict[str, Any]:
    """Return the study's keys target, classes and positive, as far as these labels need them."""
    if flags.target == "number" or (
        not (flags.target or flags.classes) and are_measurements(labels)
    ):
        if flags.classes or flags.positive:
            raise InputError(
                f"{path}: the labels are numbers, which have no --class or --positive."
            )
        return {"target": "number"}
    listed = list(dict.fromkeys(map(label_of, flags.classes)))
    if flags.target and not listed and are_measurements(labels):
        listed = sorted(set(labels))
    if len(listed) == 1:
        raise InputError("A study needs two classes, so give --class at least twice.")
    classes, keys = listed or classes_among(path, labels), {"classes": listed} if listed else {}
    if len(classes) == 2:
        given = flags.positive or (listed[0] if listed else None)
        return keys | {"positive": _positive_class(path, classes, given)}
    if not (listed or flags.target) and all(map(NUMBER.fullmatch, classes)):
        raise InputError(
            f"{path}: the labels are {quoted(sorted(classes, key=float))}. Say whether they "
            "are codes or amounts, with --target classes or --target number."
        )
    if flags.positive:
        raise InputError(
            f"{path}: --positive is for two classes, but there are {quoted(classes)}. Leave it "
            "out, or pick two with --class."
        )
    return keys


def _positive_class(path: Path, classes: list[str], given: str | None) -> str:
    """Return the class that the user named, or that is positive by its name."""
    for positive, negative in (classes, classes[::-1]):
        named = label_of(given) if given else POSITIVE_OF.get(negative.lower(), "")
        is_negated = re.fullmatch(NEGATION + re.escape(positive), negative, re.IGNORECASE)
        if positive.lower() == named.lower() or (is_negated and not given):
            return positive
    question = f'no class is called "{given}".' if given else "which class is the positive one?"
    raise InputError(f"{path}: {question} Name one of {quoted(classes)} with --positive.")


def _input_of(path: Path, sequences: list[str]) -> Input:
    """Return "protein", "cds" or "dna", if the sequences leave no doubt."""
    if not (filled := list(filter(None, sequences))):
        raise InputError(f"{path}: every sequence is empty. Name their column with --sequence.")
    if (dna := share_of_dna(filled)) <= 1 - CLEAR_SHARE:
        return "protein"
    if dna < CLEAR_SHARE:
        raise InputError(
            f"{path}: {dna:.0%} of the sequences look like DNA or RNA, and the rest like proteins. "
            "Say what they are with --input protein, --input dna or --input cds."
        )
    coding = sum(_looks_coding(normalize(sequence, "cds")) for sequence in filled) / len(filled)
    if 0.5 < coding < CLEAR_SHARE:
        raise InputError(
            f"{path}: {coding:.0%} of the sequences look like coding sequences. Give --input cds "
            "to translate those and exclude the rest, or --input dna to read all as they are."
        )
    return "cds" if coding >= CLEAR_SHARE else "dna"


def _looks_coding(bases: str) -> bool:
    """Return whether the bases are whole codons from a start codon to a stop codon."""
    has_ends = bases.startswith(START_CODONS) and bases.endswith(stop_codons())
    return has_ends and len(bases) % 3 == 0 and has_open_frame(bases)
