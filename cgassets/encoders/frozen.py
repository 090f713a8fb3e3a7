"""A frozen encoder's vector for each gene, computed once per sequence and kept."""

import hashlib
import time
import uuid
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from cgassets.encoders.batches import Gene, token_count, within_budget
from cgassets.encoders.device import Device, repeatable
from cgassets.encoders.network import Network, load_strictly
from cgassets.errors import InputError
from cgassets.files import replacing
from cgassets.progress import Progress, silent

TOKENS_PER_CHUNK = {"cpu": 8192, "mps": 65_536, "cuda": 262_144}
SECONDS_BETWEEN_SAVES = 5


def frozen_network(folder: Path, device: Device) -> Network:
    network = Network(load_strictly(folder), device, compile=False)
    for parameter in network.model.parameters():  # not the buffers: rotary angles need float32
        parameter.data = parameter.data.to(device.dtype)
    return network


def embed(
    genes: Mapping[str, Gene],
    folder: Path,
    device: Device,
    cache: Path,
    progress: Progress = silent,
) -> pd.DataFrame:
    """`cache` belongs to one encoder in one precision. A kill loses a few seconds' work."""
    keys = {gene: _key(windows) for gene, windows in genes.items()}
    known = _read_cache(cache, set(keys.values()))
    wanted = list({key: genes[gene] for gene, key in keys.items() if key not in known}.items())
    if wanted:
        network, saved = frozen_network(folder, device), time.monotonic()
        sizes = [token_count(windows) for _, windows in wanted]
        unsaved: list[dict[str, Any]] = []
        progress(0)
        for chunk in within_budget(sizes, TOKENS_PER_CHUNK[device.kind]):
            with repeatable():
                vectors = network.gene_vectors([windows for _, windows in wanted[chunk]])
            if not np.isfinite(vectors).all():
                raise InputError(f"{folder}: the encoder's vectors are not finite.")
            for (key, _), vector in zip(wanted[chunk], vectors, strict=True):
                known[key] = {"key": key, "vector": vector, "device": device.name}
                unsaved.append(known[key])
            if chunk.stop == len(wanted) or time.monotonic() - saved >= SECONDS_BETWEEN_SAVES:
                _add_to_cache(cache, unsaved)
                unsaved, saved = [], time.monotonic()
            progress(sum(sizes[: chunk.stop]) / sum(sizes))
    table = pd.DataFrame([known[key] for key in keys.values()]).drop(columns="key")
    return table.assign(gene_id=list(keys), precision=device.precision)


def _key(gene: Gene) -> str:
    digest = hashlib.sha256()
    for ids, *rest in gene:
        digest.update(f"{len(ids)} {[float(value) for value in rest]}".encode() + ids.tobytes())
    return digest.hexdigest()


def _read_cache(cache: Path, keys: set[str]) -> dict[str, dict[str, Any]]:
    known: dict[str, dict[str, Any]] = {}
    for shard in sorted(cache.glob("*.parquet")):
        with suppress(OSError, pa.ArrowException):  # a damaged shard's vectors are computed again
            rows = pq.ParquetFile(shard, page_checksum_verification=True).read().to_pandas()
            known |= {row["key"]: row for row in rows[rows["key"].isin(keys)].to_dict("records")}
    return known


def _add_to_cache(cache: Path, rows: list[dict[str, Any]]) -> None:
    with replacing(cache / f"{uuid.uuid4().hex}.parquet") as scratch:
        pq.write_table(pa.Table.from_pylist(rows), scratch, write_page_checksum=True)
