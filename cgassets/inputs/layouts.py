"""Tell how files that come with no study are laid out: their format, header, sides and classes."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from cgassets.config.labels import LabelSource
from cgassets.core.errors import InputError
from cgassets.core.files import opened
from cgassets.inputs.grids import JSON, PARQUET, WORKBOOKS, format_suffix
from cgassets.inputs.headings import SEQUENCE_HEADINGS, headed
from cgassets.inputs.labels.classes import NUMBER
from cgassets.inputs.labels.columns import cells_under, heads_sequences
from cgassets.inputs.labels.sides import SIDES
from cgassets.inputs.mutations import parse_variant
from cgassets.inputs.sheets import Layout, Row, read_sheet
from cgassets.inputs.spellings import look_like_sequences

FASTA_START = re.compile(rb"(?:\xef\xbb\xbf)?(?:\s|[;#][^\r\n]*+)*+>")
DATA_SUFFIXES = (
    ".csv", ".tsv", ".tab", ".txt", ".fasta", ".fa", ".faa", ".fna", *WORKBOOKS, *PARQUET, *JSON,
)  # fmt: skip
WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")


def is_fasta(path: Path) -> bool:
    """Return whether a file starts as FASTA does."""
    with opened(path) as file:
        return bool(FASTA_START.match(file.read(2**16)))


def table_source(source: LabelSource) -> tuple[LabelSource, list[Row]]:
    """Return the source saying whether its table has a header, and the table's rows.

    Of its columns, only that of the sequences or mutations need be recognised.
    """
    path, named = Path(source.path), source.columns.sequence or source.columns.mutation

    def is_header(header: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
        is_known = headed(header, [named] if named else SEQUENCE_HEADINGS)
        return bool(is_known and sum(map(bool, header)) > 1) or heads_sequences(header, below)

    layout = Layout(
        {},
        required=[],
        accepts=is_header,
        advice="It needs a column of sequences, which --sequence can name. For labels without "
        "sequences, start a study with `cgassets init`.",
    )
    rows = read_sheet(path, layout, source.sheet)
    if rows and _header_is_a_row(rows):
        source = source.model_copy(update={"has_header": False})
        without_header = replace(layout, has_header=False, accepts=heads_sequences)
        rows = read_sheet(path, without_header, source.sheet)
    if not rows:
        raise InputError(f"{path}: there are no rows below the header.")
    return source, rows


def _header_is_a_row(rows: Sequence[Row]) -> bool:
    """Return whether the headings are a sequence and a label, like the cells below them."""
    headings = [heading for heading in rows[0].raw if heading]
    sequences = [h for h in headings if _is_like(h, cells_under(rows[:100], h))]
    others = [heading for heading in headings if heading not in sequences]
    return bool(sequences) and (
        not others or any(NUMBER.fullmatch(h) or h in cells_under(rows, h) for h in others)
    )


def _is_like(heading: str, cells: Sequence[str]) -> bool:
    """Return whether a heading is one more of the sequences or mutations below it."""
    if headed([heading], SEQUENCE_HEADINGS):
        return False
    if parse_variant(heading) and parse_variant(cells[0]):
        return True
    is_sequence = look_like_sequences([heading * 6]) and heading.isupper() == cells[0].isupper()
    return is_sequence and look_like_sequences(cells) and 3 * len(heading) >= min(map(len, cells))


def data_files(folder: Path, but: Sequence[Path] = ()) -> list[Path]:
    """Return a folder's files that are named as sides of a split, or else all its data files."""
    others = [path.resolve() for path in but]
    files = [
        file
        for file in sorted(folder.iterdir())
        if format_suffix(file) in DATA_SUFFIXES and file.resolve() not in others
    ]
    sides = [file for file in files if SIDES.keys() & map(str.lower, words_of(file))]
    if not (found := sides or [file for file in files if format_suffix(file) != ".txt"] or files):
        raise InputError(f"{folder}: this folder holds no table or FASTA file.")
    return found


def words_of(path: Path) -> list[str]:
    """Return the words of a file's name, without its suffixes."""
    stem = path.name[: path.name.lower().rfind(format_suffix(path))]
    return WORD.findall(stem if format_suffix(path) else path.name)


def telling_words(paths: Sequence[Path]) -> list[list[str]]:
    """Return, for each file, the words of its name that not all the files have.

    Files of one name, such as train/data.csv and test/data.csv, are told by their folders.
    """
    words = list(map(words_of, paths))
    if len({path.name for path in paths}) < len(paths):
        words = [WORD.findall(p.resolve().parent.name) + words_of(p) for p in paths]
    shared = set.intersection(*({word.lower() for word in own} for own in words))
    return [[word for word in own if word.lower() not in shared] for own in words]


def sides_by_name(paths: Sequence[Path]) -> list[str | None]:
    """Return the side of a published split that each file's name gives, or None for all.

    >>> sides_by_name([Path("test.csv"), Path("dev.csv"), Path("train.csv")])
    ['test', 'train', 'train']
    """
    named = []
    for path, words in zip(paths, telling_words(paths), strict=True):
        named.append({word.lower() for word in words if word.lower() in SIDES})
        if len({SIDES[word] for word in named[-1]}) > 1:
            raise InputError(f"{path}: its name says both train and test. Rename it.")
    sides: list[str | None] = [SIDES[min(words)] if words else None for words in named]
    if "test" in sides:
        return [side or "train" for side in sides]
    # Beside training files alone, the held-out ones are those for validation, or else the others.
    is_training = [bool(words & {"train", "training"}) for words in named]
    if any(is_training) and not all(is_training):
        held_out = [not words for words in named]
        if not any(held_out):
            held_out = [not training for training in is_training]
        return ["test" if held else "train" for held in held_out]
    return [None] * len(paths)


def classes_by_name(paths: Sequence[Path]) -> list[str]:
    """Return the class that each file's name gives, which is empty if it gives none."""
    own = ([w for w in words if w.lower() not in SIDES] for words in telling_words(paths))
    return ["_".join(words) for words in own]
