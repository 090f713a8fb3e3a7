"""The pairs that earlier runs have aligned, so that new genes cost only the new pairs.

An E-value grows with the database. So the hits here have E-values *per letter* of the database,
which depend on the pair alone, and a table that was completed equals one made from scratch.
"""

import json
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from cgassets.files import replacing, text_sha256
from cgassets.homology.scoring import COLUMNS, typed

HEADROOM = 2  # hits this much weaker are kept too, so that a study can also lose half its letters
METADATA = b"cgassets.pairs"


class PairCache(NamedTuple):
    """One study's folder of aligned pairs, and a hash of the search that found them."""

    folder: Path
    identity: str


class _Earlier(NamedTuple):
    """All the `hits` among the genes with these `keys`, up to an E-value per letter of `limit`."""

    keys: list[str]
    limit: float
    hits: pd.DataFrame


def all_pairs(
    cache: PairCache | None,
    name: str,
    sequences: pd.DataFrame,
    limit: float,
    new_pairs: Callable[[pd.DataFrame, float], pd.DataFrame],
) -> pd.DataFrame:
    """Return the hits among `sequences` (gene_id, sequence), at least up to `limit` per letter.

    `new_pairs` takes the sequences with a column is_new, and a limit. It returns, as `alignments`,
    the hits in which either gene is new. The others come from the cache's file of this `name`.
    """
    keys = (sequences["gene_id"] + "\n" + sequences["sequence"]).map(text_sha256)
    earlier = _read(cache, name) if cache else None
    if earlier is None or earlier.limit < limit:
        earlier = _Earlier([], HEADROOM * limit, typed(pd.DataFrame(columns=COLUMNS)))
    limit = min(earlier.limit, HEADROOM * limit)
    is_new = ~keys.isin(earlier.keys)
    known, hits = sequences.loc[~is_new, "gene_id"], earlier.hits
    hits = hits[hits["query"].isin(known) & hits["target"].isin(known) & (hits["evalue"] <= limit)]
    if is_new.any():
        added = typed(new_pairs(sequences.assign(is_new=is_new), limit))
        hits = pd.concat([hits, added], ignore_index=True)
        if cache:
            _write(cache, name, _Earlier(keys.to_list(), limit, hits))
    return hits


def either_new(
    sequences: pd.DataFrame, search: Callable[[pd.DataFrame, pd.DataFrame], pd.DataFrame]
) -> pd.DataFrame:
    """Return what `search` finds of queries among targets, for pairs in which either is_new."""
    new, old = sequences[sequences["is_new"]], sequences[~sequences["is_new"]]
    parts = [search(new, sequences), search(old, new)] if len(old) else [search(new, new)]
    return pd.concat(map(typed, parts), ignore_index=True)


def _read(cache: PairCache, name: str) -> _Earlier | None:
    """Return what the cache holds, unless it is absent, damaged or from another search."""
    try:
        data = pq.read_table(cache.folder / f"{name}.parquet", page_checksum_verification=True)
        identity, keys, limit = json.loads(data.schema.metadata[METADATA])
    except OSError, ValueError:
        return None
    return _Earlier(keys, limit, data.to_pandas()) if identity == cache.identity else None


def _write(cache: PairCache, name: str, found: _Earlier) -> None:
    """Replace the cache's file of this name."""
    metadata = {METADATA: json.dumps([cache.identity, found.keys, found.limit])}
    data = pa.Table.from_pandas(found.hits, preserve_index=False).replace_schema_metadata(metadata)
    with replacing(cache.folder / f"{name}.parquet") as scratch:
        pq.write_table(data, scratch, compression="zstd", write_page_checksum=True)
