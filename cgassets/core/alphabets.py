"""The letters in which sequences are written."""

import re
from collections.abc import Collection
from statistics import median

# Words that an export writes in place of a sequence, as BioMart does "Sequence unavailable".
PLACEHOLDER = re.compile(
    r".{0,80}(?:unavailable|not.?available|not.?found|\bno\b[ _]\w).{0,80}", re.IGNORECASE
)
LONGEST_PLACEHOLDER = 180
MISSING = frozenset({"NA", "N/A", "#N/A", "NAN", "NULL", "NONE"})
LONGEST_PEPTIDE = 20  # among peptides, NA and NAN are sequences
NO_GAPS = str.maketrans("", "", "-.~ \t\r\n")
NO_PLAIN_BASES = str.maketrans("", "", "ACGTN")
AMBIGUOUS_BASES = frozenset("RYSWKMBDHV")


def normalize(sequence: str, input: str) -> str:
    """Return the sequence as the input "protein", "cds" or "dna" holds it.

    It is in upper case, without gaps or the `.` or `*` that marks its end. RNA becomes DNA.
    """
    letters = sequence.upper().translate(NO_GAPS)
    if not letters.endswith("**"):  # of two stops, the first is inside the protein
        letters = letters.removesuffix("*")
    return letters if input == "protein" else letters.replace("U", "T")


def is_dna(sequence: str) -> bool:
    """Return whether the sequence is DNA or RNA, with at most one ambiguity code in ten bases."""
    bases = normalize(sequence, "dna")
    others = bases.translate(NO_PLAIN_BASES)
    return 10 * len(others) <= len(bases) and AMBIGUOUS_BASES.issuperset(others)


def share_of_dna(sequences: Collection[str]) -> float:
    """Return the share of DNA or RNA among the sequences that are not empty, or NaN if all are."""
    judged = [is_dna(sequence) for sequence in sequences if sequence]
    return sum(judged) / len(judged) if judged else float("nan")


def without_placeholders(texts: Collection[str]) -> list[str]:
    """Return one file's sequences in upper case, empty where the text says that there is none."""
    sequences = []
    for words in map(str.split, texts):
        text = " ".join(words)
        is_placeholder = len(text) <= LONGEST_PLACEHOLDER and PLACEHOLDER.fullmatch(text)
        sequences.append("" if is_placeholder else "".join(words).upper())
    if not sequences or median(map(len, sequences)) <= LONGEST_PEPTIDE:
        return sequences
    return ["" if sequence in MISSING else sequence for sequence in sequences]
