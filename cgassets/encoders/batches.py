"""Windows of tokens, and how they are padded side by side as an encoder's input."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Arrays = dict[str, NDArray[np.integer]]


class Window(NamedTuple):
    ids: NDArray[np.int32]
    real_start: int
    real_stop: int  # ids[real_start:real_stop] are the tokens that are not special
    weight: float  # its share of the gene


GeneWindows = Sequence[Window]


def within_budget(sizes: Sequence[int], budget: int) -> Iterator[slice]:
    """Yield consecutive slices whose sizes sum to at most `budget`; a larger item goes alone.

    >>> [(run.start, run.stop) for run in within_budget([3, 4, 20, 5], budget=10)]
    [(0, 2), (2, 3), (3, 4)]
    """
    start = used = 0
    for index, size in enumerate(sizes):
        if used + size > budget and index > start:
            yield slice(start, index)
            start, used = index, 0
        used += size
    if sizes:
        yield slice(start, len(sizes))


def padded(windows: Sequence[Window], pad_id: int) -> Arrays:
    """Return the windows as one row each, padded to the longest, with an attention mask."""
    lengths = np.array([len(window.ids) for window in windows])
    mask = np.arange(lengths.max()) < lengths[:, None]
    ids = np.full(mask.shape, pad_id, dtype=np.int64)
    ids[mask] = np.concatenate([window.ids for window in windows])
    return {
        "input_ids": ids,
        "attention_mask": mask.astype(np.int64),
        "real": real_ranges(windows, np.arange(len(windows)) * lengths.max()),
    }


def real_ranges(windows: Sequence[Window], offsets: NDArray[np.integer]) -> NDArray[np.integer]:
    """Return each row's real tokens as a range of the flattened batch; a filler's is empty."""
    ranges = np.zeros((len(offsets), 2), dtype=np.int64)
    ranges[: len(windows)] = [(window.real_start, window.real_stop) for window in windows]
    return np.asarray(ranges + offsets[:, None])


def windows_by_gene(tokens: pd.DataFrame) -> dict[str, GeneWindows]:
    """Return the `tokens` table as each gene's windows."""
    genes: dict[str, list[Window]] = {}
    for gene, *window in tokens[["gene_id", *Window._fields]].itertuples(index=False):
        genes.setdefault(gene, []).append(Window(*window))
    return dict(genes)


def token_count(gene: GeneWindows) -> int:
    """Return the number of tokens in a gene's windows, special ones included."""
    return sum(len(window.ids) for window in gene)
