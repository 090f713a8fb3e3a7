"""The wild type of a library of variants, and where each variant differs from it."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray


class Mutations(NamedTuple):
    """Arrays with an element for each mutation, in the order of the variants and positions."""

    variant: NDArray[np.intp]  # the variant's place among the sequences
    position: NDArray[np.intp]  # from 0
    letter: NDArray[np.uint8]  # the variant's letter there, as its ASCII code


def as_bytes(sequences: Iterable[str], length: int) -> NDArray[np.uint8]:
    """Return sequences of one length as a matrix of ASCII codes, with a row for each."""
    return np.frombuffer("".join(sequences).encode("ascii"), np.uint8).reshape(-1, length)


def consensus(sequences: Iterable[str]) -> str:
    """Return the commonest letter at each position of sequences that have one length.

    >>> consensus(["AKV", "MAV", "MKA"])
    'MKV'
    """
    texts = list(sequences)
    columns = as_bytes(texts, len(texts[0])).T
    return bytes(int(np.bincount(column).argmax()) for column in columns).decode()


def mutations_in(sequences: Iterable[str], wild_type: str) -> Mutations:
    """Return where these sequences differ from the wild type, whose length they have."""
    letters = as_bytes(sequences, len(wild_type))
    variant, position = np.nonzero(letters != as_bytes([wild_type], len(wild_type)))
    return Mutations(variant, position, letters[variant, position])


def mutations_table(variants: pd.DataFrame, wild_type: str) -> pd.DataFrame:
    """Return the table `mutations` of these `variants` (gene_id, sequence).

    >>> variants = pd.DataFrame({"gene_id": ["a", "b"], "sequence": ["MKV", "AKL"]})
    >>> mutations_table(variants, "MKV").to_numpy().tolist()
    [['b', 1, 'M', 'A'], ['b', 3, 'V', 'L']]
    """
    found = mutations_in(variants["sequence"], wild_type)
    return pd.DataFrame(
        {
            "gene_id": variants["gene_id"].array.take(found.variant),
            "position": found.position + 1,
            "wild_type": np.array(list(wild_type))[found.position],
            "mutant": list(found.letter.tobytes().decode()),
        }
    )
