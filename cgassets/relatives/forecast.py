"""How long an alignment will take, and what would be faster."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from cgassets.config.protocol import Homology
from cgassets.core.resources import cores
from cgassets.relatives.links import Alphabet, Sequences, lengths_of

WORTH_A_NOTICE = 60  # seconds
# Pairs of letters that one core gets through in a second, from docs/homology-benchmarks.md.
SPEEDS = {
    ("opal", "protein"): 9e9,
    ("mmseqs2", "protein"): 6e9,
    ("mmseqs2 with prefilter", "protein"): 3e10,
    ("diamond", "protein"): 2.5e11,
    ("opal", "dna"): 2e11,
}


def forecast(
    sequences: Sequences,
    is_new: NDArray[np.bool_],
    rule: Homology,
    alphabet: Alphabet,
    announce: Callable[[str], None],
) -> None:
    """Announce how long aligning the new sequences with all will take, if that is long."""
    lengths = lengths_of(sequences)
    pairs = (float(lengths.sum()) ** 2 - float(lengths[~is_new].sum()) ** 2) / 2
    aligner = f"{rule.aligner} with prefilter" if rule.prefilter else rule.aligner

    def seconds(name: str) -> float:
        return pairs / SPEEDS[name, alphabet] / cores()

    if (aligner, alphabet) not in SPEEDS or seconds(aligner) < WORTH_A_NOTICE:
        return
    notice = (
        f"Aligning {is_new.sum():,} sequences with {aligner} will take roughly "
        f"{_duration(seconds(aligner))} on this machine's {cores()} core(s)."
    )
    if alphabet == "dna":
        notice += " To skip it, give your own clusters as edges under [homology]."
    elif aligner != "diamond":
        notice += (
            f' With aligner = "diamond" under [homology] it would take roughly '
            f"{_duration(seconds('diamond'))}, and miss some distant relatives."
        )
    announce(notice)


def _duration(seconds: float) -> str:
    """Return a time in words, to the minute or the hour."""
    minutes = max(1, round(seconds / 60))
    if minutes >= 120:
        return f"{round(minutes / 60)} hours"
    return "a minute" if minutes == 1 else f"{minutes} minutes"
