"""A frozen encoder's vector for each gene, computed once per sequence and kept."""

import hashlib
import time
import uuid
from collections.abc import Generator, Mapping, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from cgassets.config.encoder_files import encoder_files
from cgassets.core.errors import InputError
from cgassets.core.files import file_sha256, replacing
from cgassets.core.progress import Progress, silent
from cgassets.encoders.batches import GeneWindows, token_count, within_budget
from cgassets.encoders.device import Device, repeatable
from cgassets.encoders.loading import read_config
from cgassets.encoders.network import Network
from cgassets.encoders.opening import open_network
from cgassets.models.learner import process_peak_memory

TOKENS_PER_CHUNK = {"cpu": 4096, "mps": 65_536, "cuda": 262_144}
SECONDS_BETWEEN_SAVES = 5

# The last network loaded, by its files and device, since studies run in a row often share one.
_last_loaded: dict[object, Network] = {}


def frozen_network(folder: Path, device: Device) -> Network:
    """Return the encoder on `device`, with its parameters in the device's precision.

    The process keeps it until another is asked for, or until `release_frozen_network`.
    """
    key = (device, *((file.name, file_sha256(file)) for file in encoder_files(folder)))
    if key not in _last_loaded:
        release_frozen_network()  # first, so that two never share the memory
        network = open_network(folder, device)
        for parameter in network.model.parameters():  # not the buffers: rotary angles need float32
            parameter.data = parameter.data.to(device.dtype)
        _last_loaded[key] = network
    return _last_loaded[key]


def release_frozen_network() -> None:
    """Free the memory of the network that `frozen_network` kept."""
    _last_loaded.clear()


def layer_numbers(folder: Path, wanted: Sequence[int | str]) -> list[int]:
    """Return the wanted layers as sorted numbers, with "middle" and "last" resolved."""
    last: int = read_config(folder).num_hidden_layers
    named = {"middle": last // 2, "last": last}
    numbers = sorted({named[layer] if isinstance(layer, str) else layer for layer in wanted})
    if numbers[-1] > last:
        raise InputError(f"{folder}: the last layer is {last}, but layers has {numbers[-1]}.")
    return numbers


def embed(
    genes: Mapping[str, GeneWindows],
    folder: Path,
    device: Device,
    cache: Path,
    layers: Sequence[int],
    progress: Progress = silent,
) -> pd.DataFrame:
    """Return rows of `embeddings`, one per layer and gene, computing those that `cache` lacks.

    `cache` belongs to one encoder, precision and choice of layers. A kill loses a few seconds'
    work.
    """
    keys = {gene: _cache_key(windows) for gene, windows in genes.items()}
    known = _read_cache(cache, set(keys.values()))
    # Neighbours of equal length share one call of attention, or need no padding. The longest go
    # first, so that no core is left alone with one at the end.
    by_length = sorted(genes, key=lambda gene: -token_count(genes[gene]))
    if wanted := {keys[gene]: genes[gene] for gene in by_length if keys[gene] not in known}:
        network, saved, unsaved = frozen_network(folder, device), time.monotonic(), []
        with closing(_embed_in_chunks(network, wanted, layers, progress)) as chunks:
            for rows in chunks:
                if not all(np.isfinite(row["vector"]).all() for row in rows):
                    raise InputError(f"{folder}: the encoder's vectors are not finite.")
                known |= {row["key"]: row for row in rows}
                unsaved += rows
                is_last = rows[-1]["key"] == next(reversed(wanted))
                if is_last or time.monotonic() - saved >= SECONDS_BETWEEN_SAVES:
                    _add_to_cache(cache, unsaved)
                    unsaved, saved = [], time.monotonic()
    table = pd.DataFrame([known[key] for key in keys.values()])
    table["seconds"] /= len(layers) * table.groupby("key")["key"].transform("size")
    shared = table.drop(columns="key").assign(gene_id=list(keys), precision=device.precision)
    by_layer = np.split(np.stack(shared["vector"]), len(layers), axis=1)
    return pd.concat(
        [shared.assign(layer=n, vector=list(v)) for n, v in zip(layers, by_layer, strict=True)],
        ignore_index=True,
    )


def _embed_in_chunks(
    network: Network, genes: Mapping[str, GeneWindows], layers: Sequence[int], progress: Progress
) -> Generator[list[dict[str, Any]]]:
    """Yield rows for the cache, a chunk of genes at a time."""
    keys, sizes, device = list(genes), list(map(token_count, genes.values())), network.device
    chunks = list(within_budget(sizes, TOKENS_PER_CHUNK[device.kind]))
    device.reset_peak_memory()
    progress(0)

    def vectors_of(chunk: slice) -> NDArray[np.float32]:
        return network.gene_vectors([genes[key] for key in keys[chunk]], layers)

    began, done = time.perf_counter(), 0
    with repeatable(), device.side_by_side(vectors_of, chunks) as results:
        for chunk, vectors in zip(chunks, results, strict=True):
            now, tokens = time.perf_counter(), sum(sizes[chunk])
            per_token, began, done = (now - began) / tokens, now, done + tokens
            peak = device.peak_memory() or process_peak_memory()
            yield [
                {"key": key, "vector": vector, "seconds": per_token * size}
                | {"peak_memory_bytes": peak, "device": device.name}
                for key, vector, size in zip(keys[chunk], vectors, sizes[chunk], strict=True)
            ]
            progress(done / sum(sizes))


def _cache_key(gene: GeneWindows) -> str:
    """Return a hash of all that decides a gene's vector: its windows' tokens and weights."""
    digest = hashlib.sha256()
    for ids, *rest in gene:
        digest.update(f"{len(ids)} {[float(value) for value in rest]}".encode() + ids.tobytes())
    return digest.hexdigest()


def _read_cache(cache: Path, keys: set[str]) -> dict[str, dict[str, Any]]:
    """Return the cached rows that have these keys, by key."""
    known: dict[str, dict[str, Any]] = {}
    for shard in sorted(cache.glob("*.parquet")):
        with suppress(OSError, pa.ArrowException):  # a damaged shard's vectors are computed again
            rows = pq.ParquetFile(shard, page_checksum_verification=True).read().to_pandas()
            known |= {row["key"]: row for row in rows[rows["key"].isin(keys)].to_dict("records")}
    return known


def _add_to_cache(cache: Path, rows: list[dict[str, Any]]) -> None:
    """Write the rows as a new file, so that concurrent runs never share one."""
    with replacing(cache / f"{uuid.uuid4().hex}.parquet") as scratch:
        pq.write_table(pa.Table.from_pylist(rows), scratch, write_page_checksum=True)
