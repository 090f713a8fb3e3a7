"""Read the entries of a FASTA file, and what databases and benchmarks write in their headers."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from cgassets.core.errors import InputError
from cgassets.core.files import read_text

# A value may hold spaces, as in "label=Cell membrane", so it ends only where another field starts.
FIELD = re.compile(r"(?<![^\s|;,\[])([A-Za-z][\w-]*)=(.*?)(?=[\s,][A-Za-z][\w-]*=|[|;\]]|$)")
# The tags that stand before an accession, as in sp|P04637|P53_HUMAN.
DATABASES = frozenset({"sp", "tr", "gi", "ref", "gb", "emb", "dbj", "pdb", "lcl", "gnl"})


class Entry(NamedTuple):
    """One sequence, with its header's first word, its line and the whole header."""

    name: str
    line: int
    sequence: str
    header: str


def parse_fasta(path: Path) -> list[Entry]:
    """Return the entries as they stand in the file, with the breaks between a sequence's lines."""
    if not (entries := list(_entries(path))):
        raise InputError(f"{path}: the file holds no sequence.")
    return entries


def _entries(path: Path) -> Iterator[Entry]:
    header, start = "", 0
    parts: list[str] = []
    for number, raw in enumerate(read_text(path).splitlines(), start=1):
        line = raw.strip().lstrip("\ufeff")  # files joined with cat keep their byte order marks
        if line.startswith(">"):
            if header:
                yield Entry(header.split()[0], start, "\n".join(parts), header)
            header, start, parts = line[1:].strip(), number, []
            if not header:
                raise InputError(f"{path}, line {number}: the header names no gene.")
        elif line and not line.startswith((";", "#")):
            if not header or ">" in line:
                raise InputError(
                    f'{path}, line {number}: not FASTA, where a line that starts with ">" '
                    "comes before each sequence."
                )
            parts.append(line)
    if header:
        yield Entry(header.split()[0], start, "\n".join(parts), header)


def header_fields(header: str) -> dict[str, str]:
    """Return the header's fields, such as label=1, SET=train and [gene=thrL]."""
    return {key: value.strip(' \t"') for key, value in FIELD.findall(header)}


def accessions(word: str) -> list[str]:
    """Return the parts between the bars of a header's first word that can name something.

    Fields and database tags cannot. Nor can a number after the first part, which is a length or a
    position more often than an id.
    """
    parts = word.split("|")
    if len(parts) == 1:
        return [] if "=" in word else parts
    return [
        part
        for place, part in enumerate(parts)
        if part.strip("-")
        and "=" not in part
        and part not in DATABASES
        and not (place and part.isdigit())
    ]
