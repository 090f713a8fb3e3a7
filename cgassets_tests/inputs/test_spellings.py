"""Sequences as people write them. All are made up."""

from pathlib import Path

import numpy as np
import pytest
from Bio.SeqUtils import seq3

from cgassets.core.errors import InputError
from cgassets.inputs.spellings import plain_sequences

RANDOM = np.random.default_rng(0)


def made_up(letters, lengths):
    return ["".join(RANDOM.choice(list(letters), length)) for length in lengths]


PROTEINS = made_up("ACDEFGHIKLMNPQRSTVWY", range(30, 60))
EQUAL = made_up("ACDEFGHIKLMNPQRSTVWY", [120] * 30)
DNA = made_up("ACGT", [120] * 30)


def wrapped(text, width=60):
    return "\n".join(text[start : start + width] for start in range(0, len(text), width))


def kmers(text, k, stride):
    return " ".join(text[start : start + k] for start in range(0, len(text) - k + 1, stride))


@pytest.mark.parametrize(
    ("sequences", "write", "remark"),
    [
        (PROTEINS, lambda s: f"{s}\n{('HHEC' * 99)[: len(s)]}", "annotation"),
        (EQUAL, lambda s: f"{wrapped(s)}\n{wrapped('S' * 20 + 'O' * 100)}", "annotation"),
        (PROTEINS, lambda s: f"{s}\n{'C' * len(s)}\n{'0' * len(s)}", "annotation"),
        (DNA, lambda s: f"{s}\n{'((..))' * 20}", "annotation"),
        (DNA, lambda s: kmers(s, 6, 1), "overlapping"),
        (DNA, lambda s: kmers(s, 6, 3), "overlapping"),
        (PROTEINS, lambda s: "d".join(s) + "#", "structure letters"),
        (PROTEINS, lambda s: "-".join(map(seq3, s)), "three-letter"),
        (PROTEINS, lambda s: f"Ac-{s}-NH2", "end groups"),
        (EQUAL, lambda s: f"H-{s}-OH", "end groups"),
        (PROTEINS, lambda s: f"FITC-{s}", "end groups"),
        (EQUAL, wrapped, None),
        ([s[:60] + "A" * 60 for s in DNA], wrapped, None),
        (DNA, lambda s: kmers(s, 3, 3), None),
        (EQUAL, lambda s: kmers(s, 10, 10), None),
        (PROTEINS, " ".join, None),
        (["AC-" + s for s in EQUAL], str, None),  # an alignment
    ],
)
def test_only_the_sequence_is_read_and_any_change_is_told(sequences, write, remark):
    found = plain_sequences(Path("f"), list(map(write, sequences)))
    assert found.sequences == sequences
    assert [remark in text for text in found.remarks] == ([True] if remark else [])


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (lambda s: f"{s}\n{s[::-1]}", "2 parts of equal length"),
        (lambda s: f"{s} {s[::-1]}", "pairs of sequences"),
        (lambda s: f"{s}:{s[:9]}", "pairs of sequences"),
        (lambda s: s + " fragment" * (len(s) == 40), 'followed by the word "fragment"'),
    ],
)
def test_a_doubt_is_refused(write, message):
    with pytest.raises(InputError, match=message):
        plain_sequences(Path("f"), list(map(write, PROTEINS)))
