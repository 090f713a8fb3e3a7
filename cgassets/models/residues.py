"""The amino acids' properties, and what they add up to along a protein."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy import sparse

from cgassets.models.letters import RESIDUES, Columns, Letters

KINDS = ("AG", "ILMV", "FWY", "HKR", "DE", "NQST", "C", "P")  # residues that are much alike
# In the order of RESIDUES. The first three scales are those of Kyte and Doolittle (1982),
# Zamyatnin (1972), and Pace and Scholtz (1998).
PROPERTIES: dict[str, Sequence[float]] = {
    "hydropathy": [1.8, 2.5, -3.5, -3.5, 2.8, -0.4, -3.2, 4.5, -3.9, 3.8,
                   1.9, -3.5, -1.6, -3.5, -4.5, -0.8, -0.7, 4.2, -0.9, -1.3],
    "volume": [88.6, 108.5, 111.1, 138.4, 189.9, 60.1, 153.2, 166.7, 168.6, 166.7,
               162.9, 114.1, 112.7, 143.8, 173.4, 89.0, 116.1, 140.0, 227.8, 193.6],
    "helix penalty": [0.0, 0.68, 0.69, 0.4, 0.54, 1.0, 0.61, 0.41, 0.26, 0.21,
                      0.24, 0.65, 3.16, 0.39, 0.21, 0.5, 0.66, 0.61, 0.49, 0.53],
    "charge": [(residue in "KR") - (residue in "DE") for residue in RESIDUES],
    "aromaticity": [residue in "FHWY" for residue in RESIDUES],
    "branching": [residue in "ITV" for residue in RESIDUES],
}  # fmt: skip
STANDARDIZED = {name: (np.array(v) - np.mean(v)) / np.std(v) for name, v in PROPERTIES.items()}
DISTANCES = (1, 2, 3, 4, 7)  # a strand turns every 2 residues, and a helix every 3.6
WINDOWS = (5, 15)  # residues


def property_summaries(letters: Letters) -> Iterator[Columns]:
    """Yield the properties' means, their patterns along the chain, and their extreme stretches."""
    along = {name: letters.values(RESIDUES, list(scale)) for name, scale in STANDARDIZED.items()}
    yield _columns({"net charge": letters.totals(letters.values(RESIDUES, PROPERTIES["charge"]))})
    yield _columns({f"mean {n}": letters.totals(v) / letters.lengths for n, v in along.items()})

    patterns, extremes = {}, {}
    for name in ("hydropathy", "volume", "charge"):
        for distance in DISTANCES:
            products = along[name] * np.roll(along[name], -distance)
            total = letters.totals(products * (letters.from_end >= distance))
            patterns[f"{name} alike {distance} apart"] = total / letters.lengths
    yield _columns(patterns)

    for name in ("hydropathy", "charge"):
        for width in WINDOWS:
            sums = sum(np.roll(along[name], -n) * (letters.from_end >= n) for n in range(width))
            for word, extreme in (("highest", np.maximum), ("lowest", np.minimum)):
                found = extreme.reduceat(sums, letters.starts)
                extremes[f"{word} {name} of {width}"] = found / np.sqrt(width)
    yield _columns(extremes)


def properties_at(letters: Letters, positions: Sequence[int]) -> Columns:
    """Return, as a sparse matrix, the properties of the residue at each position."""
    by_residue = np.column_stack(list(STANDARDIZED.values()))
    by_position = sparse.kron(sparse.eye_array(len(positions)), by_residue, "csr")
    names = [f"{name} at {position}" for position in positions for name in STANDARDIZED]
    return Columns(letters.one_hot(RESIDUES, positions).values @ by_position, names)


def _columns(by_name: dict[str, np.ndarray]) -> Columns:
    """Return these arrays as the columns of one block."""
    return Columns(np.column_stack(list(by_name.values())), list(by_name))
