"""What the strong baselines read of a sequence: its length, words, ends and positions.

The recipe is the same for every study. It was settled on training rows alone.
"""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import pandas as pd
from Bio.Data.CodonTable import unambiguous_dna_by_id
from scipy import sparse

from cgassets.models import residues
from cgassets.models.features import Features, sequence_features
from cgassets.models.letters import BASES, RESIDUES, Columns, Letters, Mask

SHARED_LENGTH = 0.9  # sequences share coordinates if this share of them has one length
MAX_POSITIONS = 2500
MAX_CELLS = 25_000_000  # rows times positions, or letters times patterns; it bounds time and memory
END = 25  # letters
TIP = 5  # residues, or twice as many bases, that are read one by one at each end
MAX_POSITIONS_BY_RESIDUE = 50  # more positions of a protein are read by their properties alone
# The places of a word's bases, the most useful first. Each pattern reads the same backwards.
GAPPED_PATTERNS = (
    (0, 1, 2, 4, 5, 6),
    (0, 1, 2, 3, 4, 5),
    (0, 1, 3, 4, 6, 7),
    (0, 2, 3, 4, 5, 7),
    (0, 1, 2, 5, 6, 7),
    (0, 1, 2, 6, 7, 8),
    (0, 1, 2, 3),
)


def shared_positions(cohort: pd.Series) -> list[int]:
    """Return the positions, from 1, at which sequences of one length differ. Others have none.

    Of too many, those that vary most are kept, and of equals those nearest the middle.
    """
    lengths = cohort.str.len()
    aligned = cohort[lengths == (length := lengths.mode()[0])]
    if len(aligned) < SHARED_LENGTH * len(cohort):
        return []
    letters = np.frombuffer("".join(aligned).encode(), np.uint8).reshape(-1, length)
    differing = np.array([len(aligned) - np.bincount(column).max() for column in letters.T])
    tenths = np.ceil(10 * differing / len(aligned))  # coarse, so that chance decides no order
    order = np.lexsort((np.abs(np.arange(length) - length / 2), -tenths))
    kept = order[: min(np.count_nonzero(differing), MAX_POSITIONS, MAX_CELLS // len(cohort))]
    return sorted((kept + 1).tolist())


def descriptors(regions: pd.DataFrame, input: str, cohort: pd.Series) -> Features:
    """Return a few hundred numbers for each gene of `regions` (gene_id, sequence).

    The `cohort`'s sequences decide which positions are read.
    """
    blocks = {"protein": _of_proteins, "cds": _of_coding_sequences}.get(input, _of_dna)
    positions = shared_positions(cohort)

    def describe(letters: Letters) -> list[Columns]:
        length = Columns(np.log(letters.lengths)[:, None], ["log_length"])
        return [_as_dense(block) for block in (length, *blocks(letters, positions))]

    return sequence_features(regions, describe)


def one_hot_features(regions: pd.DataFrame, input: str, cohort: pd.Series) -> Features:
    """Return which letter stands at each position that the `cohort` shares, or else at its ends."""
    positions = shared_positions(cohort) or _both_ends(END)
    alphabet = RESIDUES if input == "protein" else BASES
    return sequence_features(regions, lambda letters: [letters.one_hot(alphabet, positions)])


def gapped_kmer_features(regions: pd.DataFrame, cohort: pd.Series) -> Features:
    """Return the roots of gapped words' frequencies, on both strands together.

    A very large `cohort` gets fewer patterns.
    """
    patterns = GAPPED_PATTERNS[: max(1, MAX_CELLS // int(cohort.str.len().sum()))]
    return sequence_features(
        regions,
        lambda letters: [
            _roots(letters.frequencies(BASES, p, both_strands=True)) for p in patterns
        ],
    )


def _of_proteins(letters: Letters, positions: Sequence[int]) -> Iterator[Columns]:
    """Yield the blocks that describe proteins and peptides."""
    frequencies, kinds = letters.frequencies, residues.KINDS
    yield frequencies(RESIDUES, [0])
    yield _named("count of {}", _roots(letters.word_counts(RESIDUES, [0])))
    yield _named("{} by kind", frequencies(kinds, [0]))
    yield _roots(frequencies(RESIDUES, [0, 1]))
    pairs = _joined(*(frequencies(kinds, [0, distance]) for distance in (1, 2, 3, 4)))
    yield _named("{} by kind", _roots(pairs))
    yield _by_stretch(letters, _ends(letters), RESIDUES, [0])
    yield _by_stretch(letters, _parts(letters, 3), kinds, [0])
    yield from residues.property_summaries(letters)
    yield residues.properties_at(letters, _both_ends(TIP))
    by_residue = positions if len(positions) <= MAX_POSITIONS_BY_RESIDUE else []
    yield _joined(residues.properties_at(letters, positions), letters.one_hot(RESIDUES, by_residue))


def _of_dna(letters: Letters, positions: Sequence[int]) -> Iterator[Columns]:
    """Yield the blocks that describe DNA and RNA."""
    yield letters.frequencies(["AT", "CG"], [0])
    yield from (letters.frequencies(BASES, range(k)) for k in (1, 2, 3))
    yield _named("{} on either strand", letters.frequencies(BASES, range(4), both_strands=True))
    yield _by_stretch(letters, _ends(letters) | _parts(letters, 5), BASES, [0])
    yield _by_stretch(letters, _parts(letters, 5), BASES, [0, 1])
    yield letters.one_hot(BASES, positions or _both_ends(2 * TIP))


def _of_coding_sequences(letters: Letters, positions: Sequence[int]) -> Iterator[Columns]:
    """Yield the blocks of the DNA, of its codons, and of the protein by the standard code."""
    yield from _of_dna(letters, positions)
    in_frame = letters.from_start % 3 == 0
    yield _named("codon {}", letters.frequencies(BASES, range(3), starting=in_frame))
    proteins = Letters([_translated(sequence) for sequence in letters.sequences])
    yield from map(partial(_named, "protein: {}"), _of_proteins(proteins, []))


def _translated(cds: str) -> str:
    """Return the protein, with an X for a stop or an ambiguous codon."""
    residue_of = unambiguous_dna_by_id[1].forward_table
    return "".join([residue_of.get(cds[start : start + 3], "X") for start in range(0, len(cds), 3)])


def _both_ends(letters: int) -> list[int]:
    """Return the positions of so many letters at each end."""
    return [*range(1, letters + 1), *range(-letters, 0)]


def _ends(letters: Letters) -> dict[str, Mask]:
    """Return the letters at each end, by what that end is called."""
    return {f"the first {END}": letters.from_start < END, f"the last {END}": letters.from_end < END}


def _parts(letters: Letters, count: int) -> dict[str, Mask]:
    """Return the letters of each of `count` equal parts, by what that part is called."""
    part = letters.from_start * count // letters.lengths[letters.row]
    return {f"part {number + 1} of {count}": part == number for number in range(count)}


def _by_stretch(
    letters: Letters, stretches: dict[str, Mask], alphabet: Sequence[str], offsets: Sequence[int]
) -> Columns:
    """Return the words' frequencies within each of the stretches."""
    return _joined(
        *(
            _named(f"{{}} in {name}", letters.frequencies(alphabet, offsets, starting=stretch))
            for name, stretch in stretches.items()
        )
    )


def _named(template: str, columns: Columns) -> Columns:
    """Return the columns, with each name set into the template."""
    return columns._replace(names=[template.format(name) for name in columns.names])


def _roots(columns: Columns) -> Columns:
    """Return the square roots of sparse counts, so that rare and common words vary alike."""
    return columns._replace(values=columns.values.sqrt())


def _joined(*parts: Columns) -> Columns:
    """Return sparse columns side by side, as one block."""
    names = [name for part in parts for name in part.names]
    return Columns(sparse.hstack([part.values for part in parts], "csr"), names)


def _as_dense(columns: Columns) -> Columns:
    """Return the columns as a dense matrix of float32."""
    values = columns.values.astype(np.float32)
    return columns._replace(values=values.toarray() if sparse.issparse(values) else values)
