"""The pairs that finders link, and how two tables of them become one."""

from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Alphabet = Literal["protein", "dna"]
Sequences = NDArray[np.object_]  # of texts
Places = NDArray[np.intp]
# The columns of `alignments`, with two differences. Query and target are places among the
# sequences that were searched, and an E-value is per letter of the targets. So a link depends on
# its pair alone, and stays true in a cohort of another size.
type Links = pd.DataFrame


class Trace(NamedTuple):
    """What the edge rule asks of an alignment."""

    identity: float
    query_coverage: float
    target_coverage: float

    def mirrored(self) -> Trace:
        """Return the same alignment with query and target swapped."""
        return Trace(self.identity, self.target_coverage, self.query_coverage)


PAIR, TRACE = ["query", "target"], list(Trace._fields)
TYPES = dict.fromkeys(PAIR, int) | dict.fromkeys(["evalue", "bits", *TRACE], float)


def links(query: Any = (), target: Any = (), **numbers: Any) -> Links:
    """Return links with these columns, and NaN in the others. Without any, there are no rows."""
    columns = {"query": query, "target": target, **numbers}
    table = pd.DataFrame({name: np.asarray(values)[()] for name, values in columns.items()})
    return table.reindex(columns=list(TYPES)).astype(TYPES)


def joined(parts: Iterable[Links]) -> Links:
    """Return the links of all the parts, of which there may be none."""
    return pd.concat([links(), *parts], ignore_index=True)


def lengths_of(sequences: Sequences) -> NDArray[np.int64]:
    """Return each sequence's length."""
    return np.fromiter(map(len, sequences), np.int64, len(sequences))


def renumbered(found: Links, queries: Places, targets: Places) -> Links:
    """Return links among parts of the sequences, with the places that those have in the whole."""
    return found.assign(query=queries[found["query"]], target=targets[found["target"]])


def mirrored(found: Links, lengths: NDArray[np.int64]) -> Links:
    """Return links among one set of sequences with query and target swapped, but for self-links."""
    found = found[found["query"] != found["target"]]
    return found.assign(
        query=found["target"],
        target=found["query"],
        evalue=found["evalue"] * lengths[found["target"]] / lengths[found["query"]],
        query_coverage=found["target_coverage"],
        target_coverage=found["query_coverage"],
    )


def merged(parts: Iterable[Links], min_coverage: float) -> Links:
    """Return one row for each pair in the parts, which have a `method`, sorted by pair.

    A pair takes the first part's method, and the highest score. It takes the first identity and
    coverage that are long enough for an edge, or else the first of all.
    """
    every = joined(parts)
    pair = every["query"].to_numpy() << 32 | every["target"].to_numpy()
    too_short = ~(np.minimum(every["query_coverage"], every["target_coverage"]) >= min_coverage)

    def best_by(*rank: pd.Series) -> pd.DataFrame:
        order = np.lexsort((*rank, pair))
        return every.iloc[order[np.diff(pair[order], prepend=-1) != 0]].reset_index(drop=True)

    table = best_by(-every["bits"])
    table[TRACE] = best_by(too_short)[TRACE]
    return table.assign(method=best_by()["method"])
