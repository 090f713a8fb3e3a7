"""What `cgassets evaluate` finds in files that come with no study: labels, split and alphabet."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import ValidationError

from cgassets.config.labels import LabelSource
from cgassets.core.alphabets import normalize, share_of_dna
from cgassets.core.errors import InputError
from cgassets.core.files import opened
from cgassets.inputs.labels import columns
from cgassets.inputs.labels.classes import (
    NUMBER,
    LabelRules,
    are_measurements,
    classes_among,
    label_of,
    settle_labels,
)
from cgassets.inputs.labels.formats import read_with_sequences
from cgassets.inputs.labels.records import Record
from cgassets.inputs.labels.sides import assign_sides, split_columns
from cgassets.inputs.sheets import Layout, Row, read_sheet
from cgassets.sequences.genetic_codes import stop_codons
from cgassets.sequences.quality import START_CODONS, has_open_frame

POSITIVE_OF = {  # by the other class, in lower case
    "0": "1", "-1": "1", "false": "true", "no": "yes", "negative": "positive", "neg": "pos",
    "-": "+",
}  # fmt: skip
CLEAR_SHARE = 0.9  # of the sequences, which then settle the input without a flag
FASTA_START = re.compile(rb"(?:\xef\xbb\xbf)?(?:\s|[;#][^\r\n]*+)*+>")


@dataclass(frozen=True)
class Flags:
    """What the user has settled on the command line."""

    label: str | None = None
    id: str | None = None
    sequence: str | None = None
    split: str | None = None
    header: str | None = None
    sheet: str | None = None
    positive: str | None = None
    input: str | None = None
    target: str | None = None
    classes: Sequence[str] = ()


class Survey(NamedTuple):
    """The keys of a study of some files, and sentences on what was found in them."""

    labels: list[dict[str, Any]]  # a `[[labels]]` section per file
    target: dict[str, Any]  # the top-level keys that say what the labels are
    input: str
    findings: list[str]


def survey(paths: Sequence[Path], flags: Flags) -> Survey:
    """Return what a study needs to know of one file, or of a training file and a test file."""
    if len(paths) == 2 and paths[0].resolve() == paths[1].resolve():
        raise InputError(f"{paths[0]} is given twice. Name it once, or name the test file second.")
    sides = ["train", "test"] if len(paths) == 2 else [None]
    sections = [_section(path, side, flags) for path, side in zip(paths, sides, strict=True)]
    files = [
        (source, read_with_sequences(path, source))
        for path, source in zip(paths, map(_source, sections), strict=True)
    ]
    records = [record for _, own in files for record in own]
    target = _target_keys(paths[0], [r.role.label for r in records if r.role.label], flags)
    settle_labels(records, LabelRules(**target))
    assign_sides(files)
    input = flags.input or _input_of(paths[0], [record.sequence or "" for record in records])
    findings = [_describe(source, own) for source, own in files]
    predicted = "a number" if "target" in target else "one of these classes"
    if "positive" in target:
        predicted = f'whether the class is "{target["positive"]}"'
    findings.append(f"The input is {input}, and the models predict {predicted}.")
    if not files[0][0].names_split:
        findings.append("There is no published split, so the folds are drawn here.")
    return Survey(sections, target, input, findings)


def _section(path: Path, side: str | None, flags: Flags) -> dict[str, Any]:
    """Return the keys under `[[labels]]` for a file, which is `side` of a split if that is set."""
    with opened(path) as file:
        is_fasta = FASTA_START.match(file.read(2**16))
    named = {key: getattr(flags, key) for key in ("id", "label", "sequence", "split")}
    keys: dict[str, Any] = {
        "format": "fasta" if is_fasta else None,
        "path": str(path),
        "sheet": flags.sheet,
        "columns": {key: heading for key, heading in named.items() if heading},
        "header": flags.header,
        "split": side,
    }
    source = _source(keys)
    rows = columns.fasta_rows(path, source) if is_fasta else _table_rows(path, source)
    headings = columns.headings_of(rows)
    for key, heading in keys["columns"].items():
        if not columns.headed(headings, [heading]):
            raise InputError(
                f'{path}: --{key} is "{heading}", but there are only {_list(headings)}.'
            )
    splits = split_columns(rows)
    both = [heading for heading, sides in splits.items() if len(sides) == 2]
    if both and side:
        raise InputError(
            f'{path}: "{both[0]}" parts this one file into training and test rows. Give it alone.'
        )
    if both and not source.names_split:
        if both[1:]:
            raise InputError(f"{path}: {_list(both)} each give a split. Choose one with --split.")
        keys["columns"]["split"] = both[0]
    if not (flags.label or "label" in source.header_groups):
        label = _label_heading(rows, source, [h for h in headings if h not in splits])
        if not columns.headed([label], columns.LABEL_HEADINGS):
            keys["columns"]["label"] = label
    return {key: value for key, value in keys.items() if value}


def _source(keys: dict[str, Any]) -> LabelSource:
    """Return the source that these keys describe, or say which flags do not fit."""
    try:
        return LabelSource.model_validate({key: value for key, value in keys.items() if value})
    except ValidationError as error:
        fault = error.errors()[0]
        cause = fault["msg"].removeprefix("Value error, ")
        flag = f"--{fault['loc'][-1]}" if fault["loc"] else "the flags do not fit the file:"
        raise InputError(f"{keys['path']}: {flag} {cause}.") from error


def _table_rows(path: Path, source: LabelSource) -> list[Row]:
    """Return the rows of a table of which only the column of sequences is known."""
    layout = Layout(
        {"sequence": columns.SEQUENCE_HEADINGS},
        required=[["sequence"]],
        renamed=source.columns.model_dump(include={"sequence"}, exclude_none=True),
        fewest_headings=2,
        advice="It needs a column of labels beside one of sequences, which --sequence can name. "
        "For labels without sequences, start a study with `cgassets init`.",
    )
    if not (rows := read_sheet(path, layout, source.sheet)):
        raise InputError(f"{path}: there are no rows below the header.")
    return rows


def _label_heading(rows: list[Row], source: LabelSource, headings: list[str]) -> str:
    """Return the one of `headings` that is usual for labels, or else the only one left over."""
    if usual := columns.headed(headings, columns.LABEL_HEADINGS):
        return usual[0]
    taken = {columns.sequence_heading(rows, source), columns.id_heading(rows, source)}
    taken.update(columns.headed(headings, [*columns.ID_HEADINGS, "header"]))
    left = [heading for heading in headings if heading not in taken]
    if source.format == "fasta":
        fields = f"Name one of the fields {_list(left)} with --label, or say" if left else "Say"
        raise rows[0].error(
            f'which part of "{rows[0].raw["header"]}" is the label? {fields} where it is with a '
            "pattern, such as --header '(?P<label>.+)-\\d+' for a header like toxin-12."
        )
    if len(left) != 1:
        raise InputError(
            f"{rows[0].path}: which column holds the labels? Name one of "
            f"{_list(left or headings)} with --label."
        )
    return left[0]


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
            f"{path}: the labels are {_list(sorted(classes, key=float))}. Say whether they are "
            "codes or amounts, with --target classes or --target number."
        )
    if flags.positive:
        raise InputError(
            f"{path}: --positive is for two classes, but there are {_list(classes)}. Leave it out, "
            "or pick two with --class."
        )
    return keys


def _positive_class(path: Path, classes: list[str], given: str | None) -> str:
    """Return the class that the user named, or that is positive by its name."""
    for positive, negative in (classes, classes[::-1]):
        named = label_of(given) if given else POSITIVE_OF.get(negative.lower(), "")
        if positive.lower() == named.lower():
            return positive
    question = f'no class is called "{given}".' if given else "which class is the positive one?"
    raise InputError(f"{path}: {question} Name one of {_list(classes)} with --positive.")


def _input_of(path: Path, sequences: list[str]) -> str:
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


def _describe(source: LabelSource, records: list[Record]) -> str:
    """Return a sentence on one file's rows, classes and sides."""
    rows = [record.row for record in records]
    labels = Counter(record.role.label for record in records)
    counts = [
        f'{n:,} "{label}"' if label else f"{n:,} set aside" for label, n in labels.most_common()
    ]
    if values := [record.role.value for record in records if record.role.value is not None]:
        blank = [f"{labels[None]:,} blank"] if labels[None] else []
        counts = [f"numbers from {min(values):g} to {max(values):g}", *blank]
    named = [source.columns.label] if source.columns.label else columns.LABEL_HEADINGS
    found = columns.headed(columns.headings_of(rows), named)
    origin = "the headers" if "label" in source.header_groups else f'"{found[0]}"'
    sides = Counter(record.split for record in records if record.split)
    sizes = " and ".join(f"{n:,} {side}" for side, n in sides.items()) or f"{len(rows):,}"
    return f"{rows[0].path}: {sizes} rows, labelled by {origin}: {', '.join(counts)}."


def _list(names: Sequence[str]) -> str:
    """Return the first twenty names, in quotes."""
    return ", ".join(f'"{name}"' for name in names[:20]) + (", ..." if names[20:] else "")
