"""Tell a sequence from what people write in it or beside it, such as end groups or annotations."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import pairwise
from pathlib import Path
from statistics import median
from typing import NamedTuple

from Bio.SeqUtils import seq1

from cgassets.core.alphabets import is_dna, without_placeholders
from cgassets.core.errors import InputError

NEARLY_ALL = 0.9  # of a file's sequences must be written in one way for that to be its spelling
SAMPLE = 500  # sequences that show a file's spelling
FEWEST_RECORDS = 5  # in fewer, a line of plain repeats could pass for an annotation
MOST_ANNOTATION_LETTERS = 12
SHORTEST_TYPICAL = 6  # letters; shorter cells, such as TRAIN, are sequences only by their heading
INTERLEAVED = re.compile(r"(?:[A-Z#][a-z#] ?){3,}")
THREE_LETTER_CODES = re.compile(r"(?:[A-Z][a-z]{2}[- ]?){2,}")
# A token with a digit or a capital before a small letter is no stretch of residues.
UNLIKE_RESIDUES = r"\w{0,9}\d\w{0,9}|[a-z]?[A-Z][a-z]{1,15}|[a-z]{2,15}(?=-[A-Z]{2})"
FIRST_GROUP = re.compile(rf"(?:{UNLIKE_RESIDUES})-(?=[A-Za-z]{{2}})")
LAST_GROUP = re.compile(r"-(?:\w{0,9}\d\w{0,9}|[A-Z][a-z]\w{0,14}|OH|OMe|COOH|(?i:amide))$")
FIRST_GROUP_IN_CAPITALS = re.compile(r"(?:H|AC|ACE|FITC|FAM|TAMRA|BIOTIN)-(?=[A-Za-z]+$)")
CHAIN = re.compile(r"[A-Za-z*.\n-]{5,}")
WORD_AFTER = re.compile(r"[A-Z]{5}\s+([A-Z]?[a-z]{3,20})\b")
PLAIN = re.compile(r"[ACDEFGHIKLMNPQRSTVWYX*.\s-]+|[ACGTUNacgtun\s-]+|[a-z*]{25,}")


class Plain(NamedTuple):
    """One file's sequences in upper case, and a clause on each thing that was taken out of them."""

    sequences: list[str]
    remarks: list[str]


Respelling = Callable[[Path, Sequence[str]], tuple[list[str], str] | None]


def plain_sequences(path: Path, texts: Sequence[str]) -> Plain:
    """Return the sequences that one file's texts spell. A FASTA record keeps its line breaks.

    >>> plain_sequences(Path("x.csv"), ["Ac-GIGKFLK-NH2", "gigav"]).sequences
    ['GIGKFLK', 'GIGAV']
    """
    texts, remarks = [text.strip() for text in texts], []
    for respelling in RESPELLINGS:
        if found := respelling(path, texts):
            texts = found[0]
            remarks.append(found[1])
    return Plain(without_placeholders(texts), remarks)


def look_like_sequences(cells: Sequence[str]) -> bool:
    """Return whether a column's cells show by themselves, under any heading, to be sequences."""
    filled = _sample(cells)
    return _nearly_all(filled, PLAIN.fullmatch) and median(map(len, filled)) >= SHORTEST_TYPICAL


def _sample(texts: Sequence[str]) -> list[str]:
    """Return some of the filled texts, from all over the file."""
    filled = list(filter(None, texts))
    return filled[:: max(1, len(filled) // SAMPLE)]


def _nearly_all(texts: Sequence[str], test: Callable[[str], object]) -> bool:
    """Return whether nearly all of the filled texts pass the test."""
    sample = _sample(texts)
    return bool(sample) and sum(bool(test(text)) for text in sample) >= NEARLY_ALL * len(sample)


def _without_annotation_lines(path: Path, texts: Sequence[str]) -> tuple[list[str], str] | None:
    """Return the records without the lines that give a letter for each residue, as SignalP's do."""

    def parts_of(text: str, count: int) -> list[str]:
        """Return the record as so many equal parts, if its lines fall that way."""
        lines = text.split("\n")
        size, lengths = len(lines) // count, list(map(len, lines))
        if lengths != lengths[:size] * count:
            return []
        return ["".join(lines[start : start + size]) for start in range(0, len(lines), size)]

    for count in (2, 3, 4):
        if not _nearly_all(texts, lambda text, count=count: parts_of(text, count)):  # type: ignore[misc]
            continue
        parts = [own for text in _sample(texts) if (own := parts_of(text, count))]
        first, second = ("".join(own[place] for own in parts) for place in (0, 1))
        # A wrapped sequence has first lines of one length, and the same letters in every line.
        is_ragged = len({text.index("\n") for text in texts if parts_of(text, count)}) > 2
        is_other_alphabet = (
            len(set(second)) <= MOST_ANNOTATION_LETTERS
            and _share_in_common(first, second) < 0.5
            and not (is_dna(first) and is_dna(second))
        )
        if is_other_alphabet and len(parts) >= FEWEST_RECORDS:
            kept = [(parts_of(text, count) or [text])[0] for text in texts]
            return kept, "a line of annotation after each sequence was left out"
        if is_other_alphabet or is_ragged:
            raise InputError(
                f"{path}: each record is {count} parts of equal length, so all but the first may "
                "annotate its residues. Remove those lines. If they are part of the sequence, "
                "write each sequence on one line."
            )
    return None


def _share_in_common(one: str, other: str) -> float:
    """Return how far two texts have the same mix of letters, from 0 to 1."""
    shared = Counter(one) & Counter(other)
    return shared.total() / len(one)


def _without_overlaps(path: Path, texts: Sequence[str]) -> tuple[list[str], str] | None:
    """Return the sequences that overlapping k-mers spell, as DNABERT's files have them."""
    words = [own for text in _sample(texts) if len(own := text.split()) > 2]
    if len(words) < NEARLY_ALL * len(_sample(texts)) or not words:
        return None
    pairs = [pair for own in words[:50] for pair in pairwise(own[:50])]
    for overlap in range(min(len(words[0][0]), 12) - 1, 0, -1):
        if sum(a[-overlap:] == b[:overlap] for a, b in pairs) >= NEARLY_ALL * len(pairs):
            joined = [
                "".join(word[overlap if place else 0 :] for place, word in enumerate(text.split()))
                for text in texts
            ]
            return joined, "overlapping k-mers were joined into their sequences"
    return None


def _without_structure_letters(path: Path, texts: Sequence[str]) -> tuple[list[str], str] | None:
    """Return the residues of sequences such as MdEvVp or M#E#V#, which SaProt reads."""
    if not _nearly_all(texts, lambda text: INTERLEAVED.fullmatch(text.replace("\n", ""))):
        return None
    residues = ["".join(text.split())[::2].replace("#", "X") for text in texts]
    return residues, "the structure letters between the residues were left out"


def _in_single_letters(path: Path, texts: Sequence[str]) -> tuple[list[str], str] | None:
    """Return sequences such as Gly-Ile-Lys as GIK."""
    if not _nearly_all(texts, THREE_LETTER_CODES.search):
        return None
    bodies = [re.sub(r"^(H|Ac)-|-(OH|NH2)$|[-\s]", "", text) for text in texts]
    return list(map(seq1, bodies)), "three-letter codes were read as residues"


def _without_end_groups(path: Path, texts: Sequence[str]) -> tuple[list[str], str] | None:
    """Return peptides without such groups as Ac- and -NH2, which no model here can read."""
    is_alignment = len(set(map(len, texts))) == 1  # where AC- may be two residues and a gap

    def bare(text: str) -> str:
        if "-" not in text:
            return text
        body = LAST_GROUP.sub("", text)
        start = FIRST_GROUP.match(body)
        if not start and (body != text or not is_alignment):
            start = FIRST_GROUP_IN_CAPITALS.match(body)
        return body[start.end() :] if start else body

    stripped = list(map(bare, texts))
    changed = [text for text, body in zip(texts, stripped, strict=True) if text != body]
    if not changed:
        return None
    return stripped, (
        f'end groups were taken off {len(changed):,} sequences, such as "{changed[0][:40]}", and '
        "no model sees them"
    )


def _refuse_pairs(path: Path, texts: Sequence[str]) -> None:
    """Refuse cells that each hold two sequences, such as an antibody's chains."""
    sample = _sample(texts)
    chains = [found for text in sample if len(found := CHAIN.findall(text)) == 2]
    # GenBank writes one sequence in blocks of ten, and "Sequence unavailable" is none at all.
    pairs = [pair for pair in chains if len(pair[0]) != 10 and pair[0].isupper()]
    if 2 * len(pairs) > len(sample):
        raise InputError(
            f"{path}: each row has two sequences, such as {pairs[0][0][:12]}… and "
            f"{pairs[0][1][:12]}…, and pairs of sequences are not supported. Give each row one of "
            "them, or the two joined with nothing between them."
        )


def _refuse_words(path: Path, texts: Sequence[str]) -> None:
    """Refuse a remark after a protein, whose letters would count as residues."""
    for text in texts if _nearly_all(texts, str.isupper) else ():
        if not text.isupper() and (found := WORD_AFTER.search(text)) and not is_dna(text):
            raise InputError(
                f'{path}: the sequence {text[:12]}… is followed by the word "{found[1]}". Remove '
                "that, or write it in capitals if it is part of the sequence."
            )


RESPELLINGS: tuple[Respelling, ...] = (
    _without_annotation_lines,
    _without_overlaps,
    _without_structure_letters,
    _in_single_letters,
    _without_end_groups,
    _refuse_pairs,
    _refuse_words,
)
