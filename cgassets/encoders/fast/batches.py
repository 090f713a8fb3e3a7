"""Lay windows of tokens end to end in one row, with no padding."""

from collections.abc import Sequence

import numpy as np

from cgassets.encoders.batches import Arrays, Window, real_ranges

TOKEN_STEP = 64
WINDOW_STEP = 32
LONGEST_FILLER = 256


def packed(windows: Sequence[Window], *, for_graphs: bool) -> Arrays:
    """Return the windows as one row of tokens, cut by `bounds`.

    Filler windows, which nothing reads, round its length up so that shapes recur: a CPU builds and
    keeps a kernel for every shape, and CUDA a graph.
    """
    rows = [window.ids for window in windows]
    total = sum(map(len, rows))
    step = max(LONGEST_FILLER, 2 ** (total.bit_length() - 6)) if for_graphs else TOKEN_STEP
    filler = np.full(-total % step, rows[0][0])
    rows += [
        filler[start : start + LONGEST_FILLER] for start in range(0, len(filler), LONGEST_FILLER)
    ]
    if for_graphs:
        rows += [filler[:0]] * (-len(rows) % WINDOW_STEP)
    lengths = np.array([len(row) for row in rows])
    bounds = np.concatenate([[0], lengths.cumsum()])
    positions = np.arange(bounds[-1]) - bounds[:-1].repeat(lengths)
    positions[bounds[len(windows)] :] = 0
    return {
        "input_ids": np.concatenate(rows, dtype=np.int64)[None],
        "position_ids": positions[None],
        "bounds": bounds.astype(np.int32),
        "real": real_ranges(windows, bounds[:-1]),
    }
