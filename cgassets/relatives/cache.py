"""The pairs that any study has aligned, so that new sequences cost only the new pairs.

The cache knows sequences by their hashes, so studies share it whatever they call their genes.
Each file holds all the links among one set of sequences.
"""

import json
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from cgassets.core.files import json_sha256, replacing, text_sha256
from cgassets.relatives.finders.base import Finder
from cgassets.relatives.links import Links, Sequences, joined, links, renumbered

HEADROOM = 2  # hits this much weaker are kept too, so that a study can also lose half its letters
SUPERSEDED = 0.9  # a file goes once a new one has this share of its sequences
METADATA = b"cgassets.pairs"


class Earlier(NamedTuple):
    """A file of all the links among the sequences with these `keys`, up to `limit`."""

    file: Path | None
    keys: list[str]
    limit: float
    links: Links


class Cached(Finder):
    """A finder whose searches of all against all are kept in a `folder`, if there is one.

    Unless its links are `pairwise`, which means that each depends on its pair alone, only the very
    same search can use them. `before` is told the sequences, and which of them are new.
    """

    def __init__(
        self,
        finder: Finder,
        folder: Path | None,
        *,
        pairwise: bool = True,
        before: Callable[[Sequences, NDArray[np.bool_]], None] = lambda *_: None,
    ) -> None:
        self._finder, self._folder, self._pairwise, self._before = finder, folder, pairwise, before

    def find(self, queries: Sequences, targets: Sequences, limit: float) -> Links:
        if queries is not targets or not self._folder:
            return self._finder.find(queries, targets, limit)
        keys = list(_keys(targets))
        kept_limit = HEADROOM * limit if self._pairwise else limit
        earlier = self._best_file(keys, limit) or Earlier(None, [], kept_limit, links())
        kept_limit = min(kept_limit, earlier.limit)
        place = pd.Index(keys, dtype=object).get_indexer(pd.Index(earlier.keys, dtype=object))
        found = renumbered(earlier.links, place, place).query("query >= 0 and target >= 0")
        if (is_new := ~np.isin(np.arange(len(keys)), place)).any():
            self._before(targets, is_new)
            found = joined([found, *self._new_pairs(targets, is_new, kept_limit)])
            self._write(Earlier(None, keys, kept_limit, found))
            if earlier.file and (place >= 0).mean() >= SUPERSEDED:
                earlier.file.unlink(missing_ok=True)
        return self._finder.within(found, limit) if self._pairwise else found

    def _new_pairs(self, every: Sequences, is_new: NDArray[np.bool_], limit: float) -> list[Links]:
        """Return the links in which either sequence is new."""
        if is_new.all():
            return [self._finder.find(every, every, limit)]
        searches = [(is_new, np.ones(len(every), dtype=bool)), (~is_new, is_new)]
        return [
            renumbered(self._finder.find(every[a], every[b], limit), *map(np.flatnonzero, (a, b)))
            for a, b in searches
        ]

    def _best_file(self, keys: list[str], limit: float) -> Earlier | None:
        """Return the usable file that has most of these sequences. A damaged one is passed over."""
        assert self._folder
        wanted, usable = set(keys), []
        for file in sorted(self._folder.glob("*.parquet")):
            with suppress(OSError, ValueError):
                its_keys, its_limit = json.loads(pq.read_schema(file).metadata[METADATA])
                is_same_search = (its_keys, its_limit) == (keys, limit)
                if is_same_search or (self._pairwise and its_limit >= limit):
                    usable.append((len(wanted.intersection(its_keys)), file, its_keys, its_limit))
        for shared, file, its_keys, its_limit in sorted(usable, reverse=True):
            with suppress(OSError, ValueError):
                rows = pq.read_table(file, page_checksum_verification=True).to_pandas()
                return Earlier(file, its_keys, its_limit, rows) if shared else None
        return None

    def _write(self, found: Earlier) -> None:
        """Add a file to the folder."""
        assert self._folder
        about = [found.keys, found.limit]
        data = pa.Table.from_pandas(found.links, preserve_index=False)
        data = data.replace_schema_metadata({METADATA: json.dumps(about)})
        with replacing(self._folder / f"{json_sha256(about)[:20]}.parquet") as scratch:
            pq.write_table(data, scratch, compression="zstd", write_page_checksum=True)


def _keys(sequences: Sequences) -> Iterator[str]:
    """Yield each sequence's hash, with how many times it has come so far."""
    seen: Counter[str] = Counter()
    for sequence in sequences:
        seen[sequence] += 1
        yield f"{text_sha256(sequence)[:24]}.{seen[sequence]}"
