"""Numbers by class: as a matrix, and as the tables' maps."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from cgassets.targets.base import Floats


def per_class(outputs: Floats) -> Floats:
    """Return [gene, class] probabilities. Of two classes, outputs hold only the second's.

    >>> per_class(np.array([0.25])).tolist()
    [[0.75, 0.25]]
    """
    return np.c_[1 - outputs, outputs] if outputs.ndim == 1 else outputs


def as_map_column(values: Floats, classes: Sequence[str]) -> pd.arrays.ArrowExtensionArray:
    """Return a [gene, class] matrix as a column that has a map for each gene."""
    genes, size = values.shape
    keys = pa.array(classes, pa.string()).take(np.tile(np.arange(size), genes))
    starts = pa.array(size * np.arange(genes + 1), pa.int32())
    return pd.arrays.ArrowExtensionArray(pa.MapArray.from_arrays(starts, keys, values.ravel()))


def from_map_column(column: Any, classes: Sequence[str]) -> Floats:
    """Return the [gene, class] matrix that `as_map_column` made this column of."""
    pairs = pa.list_(pa.struct([("key", pa.string()), ("value", pa.float64())]))
    maps = pa.chunked_array(pa.array(column)).combine_chunks().cast(pairs)
    return np.asarray(maps.flatten().field("value")).reshape(-1, len(classes))


def as_map(values: Floats, classes: Sequence[str]) -> dict[str, float]:
    """Return one number per class, as a single cell of a table."""
    return dict(zip(classes, values.tolist(), strict=True))


def from_map(cell: Any) -> Floats:
    """Return the numbers of a single cell, which is a list of pairs once it has been stored."""
    return np.array(list(dict(cell).values()))
