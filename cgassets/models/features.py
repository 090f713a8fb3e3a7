"""Numbers per gene. They use no label, and nothing of any other gene until a fit fills gaps."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from cgassets.models.letters import Columns, Letters
from cgassets.targets.base import Floats, Target

LETTERS_AT_ONCE = 2**20  # bounds the memory
# A matrix stays sparse only if it is large, and mostly zeros.
MIN_SPARSE_CELLS, MAX_SPARSE_DENSITY = 10**6, 0.15


class EffectPrior(NamedTuple):
    """How alike the effects of mutations are expected to be, as bases of their covariance.

    It goes with a column for each position and letter, which some further columns follow.
    """

    sites: Floats  # by position: for its effect on any new letter
    choosy_sites: Floats  # by position: for its effects on alike letters
    letters: Floats  # by new letter
    extra_variances: Floats  # by further column, once that is standardized


class Features(NamedTuple):
    """A matrix with a row per gene, and what its rows and columns are."""

    genes: Sequence[str]
    matrix: Floats | sparse.csr_array  # NaN where a value is missing
    names: Sequence[str] = ()
    layer: int | None = None  # set where the layer is searched
    has_gaps: bool = False  # whether any gene, now or later, may lack a value
    blocks: NDArray[np.intp] | None = None  # by column; the columns of a block have one unit
    prior: EffectPrior | None = None  # set where the columns are mutations; see `effects.py`

    @property
    def dense(self) -> Floats:
        """Return the matrix with its zeros written out."""
        return np.asarray(
            self.matrix if isinstance(self.matrix, np.ndarray) else self.matrix.toarray()
        )


def sequence_features(
    regions: pd.DataFrame, describe: Callable[[Letters], Sequence[Columns]]
) -> Features:
    """Return the blocks of columns that `describe` gives for `regions` (gene_id, sequence).

    A gene with several regions gets the mean of their features.
    """
    if regions.empty:
        return Features([], np.empty((0, 0)))
    sequences, parts = regions["sequence"], []
    for _, batch in sequences.groupby(sequences.str.len().to_numpy().cumsum() // LETTERS_AT_ONCE):
        blocks = describe(Letters(batch.to_list()))
        values = [block.values for block in blocks]
        parts.append(
            sparse.hstack(values, "csr") if sparse.issparse(values[0]) else np.hstack(values)
        )
    matrix = sparse.vstack(parts, "csr") if sparse.issparse(parts[0]) else np.vstack(parts)
    gene, genes = regions["gene_id"].factorize()
    if len(genes) < len(gene):
        shares = 1 / np.bincount(gene)[gene]
        matrix = sparse.csr_array((shares, (gene, np.arange(len(gene))))) @ matrix
    cells = matrix.shape[0] * matrix.shape[1]
    if not isinstance(matrix, np.ndarray) and (
        cells < MIN_SPARSE_CELLS or matrix.nnz > MAX_SPARSE_DENSITY * cells
    ):
        matrix = matrix.toarray()
    return Features(
        genes.to_list(),
        matrix,
        [name for block in blocks for name in block.names],
        blocks=np.repeat(np.arange(len(blocks)), [len(block.names) for block in blocks]),
    )


def side_by_side(left: Features, right: Features) -> Features:
    """Return the blocks of both, which list the same genes."""
    assert left.blocks is not None and right.blocks is not None
    return Features(
        left.genes,
        np.hstack([left.dense, right.dense], dtype=np.float32),
        [*left.names, *right.names],
        blocks=np.append(left.blocks, right.blocks + left.blocks.max() + 1),
    )


def stacked_column(table: pd.DataFrame, column: str) -> Floats | None:
    """Return a column of lists as a matrix, or None if it is empty."""
    rows = table[column].dropna()
    return np.array(list(rows), dtype=float) if len(rows) else None


def kmer_features(regions: pd.DataFrame, k: int, alphabet: str) -> Features:
    """Return the frequency of each overlapping k-mer in `regions` (gene_id, sequence).

    Counts are divided by L - k + 1. A k-mer with a letter outside the alphabet matches none.
    """
    return sequence_features(regions, lambda letters: [letters.frequencies(alphabet, range(k))])


def length_features(regions: pd.DataFrame, *, with_gc: bool) -> Features:
    """Return the logarithm of each length in `regions` (gene_id, sequence), and the GC share."""

    def describe(letters: Letters) -> list[Columns]:
        length = Columns(np.log(letters.lengths, dtype=float)[:, None], ["log_length"])
        if not with_gc:
            return [length]
        share = letters.totals(letters.values("GC", [1, 1])) / letters.lengths
        return [length, Columns(share[:, None], ["gc"])]

    return sequence_features(regions, describe)


def table_features(vectors: pd.DataFrame, columns: pd.DataFrame) -> Features:
    """Return the stored tables `features` and `feature_columns` as one matrix."""
    return _from_vectors(vectors, list(columns["name"]))._replace(has_gaps=True)


def _from_vectors(vectors: pd.DataFrame, names: Sequence[str]) -> Features:
    """Return the rows of `vectors` (gene_id, vector) as one matrix."""
    matrix = np.array(list(vectors["vector"]), dtype=float)
    return Features(list(vectors["gene_id"]), matrix, names)


def layer_features(embeddings: pd.DataFrame) -> list[Features]:
    """Return one set of features per layer of `embeddings`; the inner folds choose among them."""
    layers = embeddings.groupby("layer", sort=False)
    return [
        _from_vectors(
            rows, [f"layer{layer}_{i}" for i in range(len(rows["vector"].iloc[0]))]
        )._replace(layer=int(layer) if len(layers) > 1 else None)
        for layer, rows in layers
    ]


def stacked_features(outputs: Mapping[str, pd.DataFrame], target: Target) -> Features:
    """Return a stack's features, from each model's outputs, for the genes that all scored."""
    table = pd.concat(outputs, axis=1, join="inner")
    blocks = [target.as_features(table[model].to_numpy(float)) for model in outputs]
    classes = [f" {name}" for name in target.classes] if target.output_shape else [""]
    names = [f"{model}{name}" for model in outputs for name in classes]
    return Features(list(table.index), np.hstack(blocks), names)


def fill_gaps(rows: Floats, training: int) -> Floats:
    """Fill each NaN in place with its column's median, and return the medians.

    Only the first `training` rows count, so that no scored gene shapes the fit.
    """
    missing = np.isnan(rows)
    known = np.flatnonzero(~missing[:training].all(axis=0))
    fill = np.zeros(rows.shape[1])
    fill[known] = np.nanmedian(rows[:training, known], axis=0)
    np.copyto(rows, fill, where=missing)
    return fill
