"""What models read of a variant: its mutated positions, the two letters, and their neighbours.

The weights here are the same for every study. They were settled on training rows of five protein
scans. DNA takes them over untuned.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from scipy.spatial.distance import cdist

from cgassets.models.effects import basis_of
from cgassets.models.features import EffectPrior, Features
from cgassets.models.letters import BASES, RESIDUES, Columns, Letters
from cgassets.models.residues import STANDARDIZED
from cgassets.relatives.finders.positions import bits_by_letters
from cgassets.sequences.mutations import mutations_in
from cgassets.targets.base import Floats


class Chemistry(NamedTuple):
    """An alphabet, and what makes its letters alike."""

    letters: str
    properties: dict[str, Sequence[float]]  # the first is also read of the neighbours
    as_mutant: Sequence[float]  # by property: how much it sets two new letters apart
    as_wild_type: Sequence[float]  # likewise, for two letters of the wild type
    turn: float  # letters in one turn of a helix

    @property
    def table(self) -> Floats:
        """Return the properties by letter, with a last row of zeros for any other letter."""
        return np.pad(np.column_stack(list(self.properties.values())), [(0, 1), (0, 0)])


PROTEIN = Chemistry(
    RESIDUES,
    {name: list(values) for name, values in STANDARDIZED.items()}
    | {"glycine": [residue == "G" for residue in RESIDUES]},
    # hydropathy, volume, helix penalty, charge, aromaticity, branching, glycine
    as_mutant=(0.08, 0.2, 0.2, 0.05, 0.04, 0.03, 0.2),
    as_wild_type=(0.6, 0.4, 0.03, 0.0, 0.03, 0.03, 5.0),
    turn=3.6,
)
DNA = Chemistry(
    BASES,
    {"GC": [-1, 1, 1, -1], "purine": [1, -1, 1, -1], "amino": [1, 1, -1, -1]},
    as_mutant=(0.15, 0.15, 0.15),
    as_wild_type=(0.3, 0.3, 0.3),
    turn=10.5,
)
NEIGHBOURS = (-4, -3, -2, -1, 1, 2, 3, 4)
REACH, HELIX_REACH, VECTOR_REACH = 3.0, 4.0, 2.2  # distances at which likeness falls to 1 / e
# By what two positions are alike: the variance that this adds to their effects on any new letter,
# and to their effects on alike letters.
LIKENESS_VARIANCES = {
    "all": (0.3, 0.12),
    "wild-type letter": (0.13, 0.05),
    "nearness": (0.16, 0.05),
    "side of a helix": (0.09, 0.06),
    "nearness and letter": (0.09, 0.08),
    "identity": (0.12, 0.16),
}
VECTOR_VARIANCES = (0.45, 0.2)  # the same for an encoder's vectors
BESIDE_AN_ENCODER = 0.3  # the share of their variances that the other clues then keep
SUBSTITUTION_VARIANCE, NEIGHBOUR_VARIANCE, ENCODER_VARIANCE = 0.035, 0.05, 0.14


class Variants:
    """Those of some `sequences` (gene_id, sequence) that have the wild type's length.

    `row`, `position`, `old` and `new` have an element for each mutation. A letter is its place in
    the alphabet, or one past the end if it has none.
    """

    def __init__(self, sequences: pd.DataFrame, wild_type: str, input: str) -> None:
        fitting = sequences[sequences["sequence"].str.len() == len(wild_type)]
        self.genes: list[str] = fitting["gene_id"].to_list()
        self.wild_type, self.chemistry = wild_type, PROTEIN if input == "protein" else DNA
        self.row, self.position, letter = mutations_in(fitting["sequence"], wild_type)
        self.wild_letters = self._places(wild_type)
        self.old, self.new = (
            self.wild_letters[self.position],
            self._places(letter.tobytes().decode()),
        )
        bits = bits_by_letters("protein" if input == "protein" else "dna").astype(float)
        self.substitution = bits[np.frombuffer(wild_type.encode(), np.uint8)[self.position], letter]

    def sums(self, by_mutation: Floats) -> Floats:
        """Return each variant's sum of these numbers, or rows, of its mutations."""
        count = len(self.row)
        cells = np.ones(count), (self.row, np.arange(count))
        return np.asarray(sparse.csr_array(cells, (len(self.genes), count)) @ by_mutation)

    def around(self, offsets: Sequence[int]) -> Floats:
        """Return [mutation, offset, property] of the wild type, with zeros beyond its ends."""
        margin = max(map(abs, offsets))
        along = np.pad(self.chemistry.table[self.wild_letters], [(margin, margin), (0, 0)])
        return np.asarray(along[self.position[:, None] + np.array(offsets) + margin])

    def _places(self, text: str) -> NDArray[np.intp]:
        """Return each letter's place in the alphabet."""
        letters = self.chemistry.letters
        return Letters([text]).codes(letters).astype(np.intp) % (len(letters) + 1)


def mutation_descriptors(variants: Variants) -> Features:
    """Return a few dozen numbers for each variant. With several mutations, they are the means."""
    table, names = variants.chemistry.table, list(variants.chemistry.properties)
    old, new = table[variants.old], table[variants.new]
    beside = variants.around(NEIGHBOURS)[:, :, :2]
    blocks = [
        Columns(variants.position[:, None] + 1, ["position"]),
        Columns(old, [f"wild-type {name}" for name in names]),
        Columns(new, [f"mutant {name}" for name in names]),
        Columns(new - old, [f"change in {name}" for name in names]),
        Columns(variants.substitution[:, None], ["substitution score"]),
        Columns(
            beside.reshape(len(old), 2 * len(NEIGHBOURS)),
            [f"{name} at {offset:+}" for offset in NEIGHBOURS for name in names[:2]],
        ),
    ]
    counts = variants.sums(np.ones((len(old), 1)))
    blocks = [Columns(variants.sums(v) / np.maximum(counts, 1), names) for v, names in blocks]
    blocks.append(Columns(counts, ["mutations"]))
    return Features(
        variants.genes,
        np.hstack([block.values for block in blocks]),
        [name for block in blocks for name in block.names],
        blocks=np.repeat(np.arange(len(blocks)), [len(block.names) for block in blocks]),
    )


def masked_marginals(variants: Variants, log_probabilities: Floats) -> Floats:
    """Return each variant's sum of log p(new letter) - log p(old letter) over its mutations.

    `log_probabilities` is by position and letter. Any other letter, such as X, counts as the least
    likely one.
    """
    known = np.c_[log_probabilities, log_probabilities.min(axis=1)]
    at = variants.position
    return variants.sums(known[at, variants.new] - known[at, variants.old])


def effect_features(
    variants: Variants,
    vectors: Floats | None = None,
    log_probabilities: Floats | None = None,
    mean_vectors: Features | None = None,
) -> Features:
    """Return which mutations each variant has, then some further columns, and their prior.

    An encoder adds its `vectors` and `log_probabilities` by position, and the variants'
    `mean_vectors`, which are in their order.
    """
    share = 1.0 if vectors is None else BESIDE_AN_ENCODER
    neighbours = [f"{next(iter(variants.chemistry.properties))} at {n:+}" for n in NEIGHBOURS]
    extras = [
        (
            variants.sums(variants.substitution),
            ["substitution score"],
            share * SUBSTITUTION_VARIANCE,
        ),
        (
            variants.sums(variants.around(NEIGHBOURS)[:, :, 0]),
            neighbours,
            share * NEIGHBOUR_VARIANCE,
        ),
    ]
    if log_probabilities is not None:
        extras.append(
            (masked_marginals(variants, log_probabilities), ["masked marginals"], ENCODER_VARIANCE)
        )
    if mean_vectors is not None:
        extras.append((mean_vectors.dense, list(mean_vectors.names), ENCODER_VARIANCE))

    letters = variants.chemistry.letters + "?"
    names = [f"{old}{p}{new}" for p, old in enumerate(variants.wild_type, 1) for new in letters]
    cells = variants.row, variants.position * len(letters) + variants.new
    mutated = sparse.csr_array(
        (np.ones(len(variants.row)), cells), (len(variants.genes), len(names))
    )
    further = sparse.csr_array(np.column_stack([values for values, _, _ in extras]))
    variances = np.concatenate([np.full(len(own), total / len(own)) for _, own, total in extras])
    return Features(
        variants.genes,
        sparse.hstack([mutated, further], "csr"),
        names + [name for _, own, _ in extras for name in own],
        layer=mean_vectors.layer if mean_vectors else None,
        prior=_prior(variants, vectors, share, variances),
    )


def _prior(
    variants: Variants, vectors: Floats | None, share: float, extra_variances: Floats
) -> EffectPrior:
    """Return the prior of the effects, which is exact at the positions that are mutated."""
    chemistry, known = variants.chemistry, np.union1d(variants.position, [0])
    distance = np.abs(np.arange(len(variants.wild_type))[:, None] - known)
    near = np.exp(-distance / REACH)
    letter = _alike(chemistry.table, chemistry.as_wild_type)[
        np.ix_(variants.wild_letters, variants.wild_letters[known])
    ]
    likeness = {
        "all": np.ones(distance.shape),
        "wild-type letter": letter,
        "nearness": near,
        "side of a helix": np.exp(-distance / HELIX_REACH)
        * np.cos(2 * np.pi * distance / chemistry.turn),
        "nearness and letter": near * letter,
        "identity": distance == 0,
    }
    terms = [(share * np.array(LIKENESS_VARIANCES[name]), one) for name, one in likeness.items()]
    if vectors is not None:
        scaled = vectors / np.where(np.ptp(vectors, axis=0) > 0, vectors.std(axis=0), 1)
        squares = cdist(scaled, scaled[known], "sqeuclidean") / scaled.shape[1]
        terms.append((np.array(VECTOR_VARIANCES), np.exp(-squares / VECTOR_REACH)))
    sites, choosy_sites = (
        basis_of(np.asarray(sum(variances[part] * one for variances, one in terms)), known)
        for part in (0, 1)
    )
    new_letters = _alike(chemistry.table, chemistry.as_mutant)
    letters = basis_of(new_letters, np.arange(len(new_letters)))
    return EffectPrior(sites, choosy_sites, letters, extra_variances)


def _alike(properties: Floats, weights: Sequence[float]) -> Floats:
    """Return how alike each two letters are, from 0 to 1."""
    scaled = properties * np.sqrt(weights)
    return np.asarray(np.exp(-cdist(scaled, scaled, "sqeuclidean")))
