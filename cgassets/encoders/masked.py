"""What an encoder makes of each position of a wild type, with that one position masked."""

import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import torch
from transformers import AutoModelForMaskedLM

from cgassets.core.errors import InputError
from cgassets.core.files import replacing
from cgassets.core.progress import Progress, silent
from cgassets.encoders.batches import within_budget
from cgassets.encoders.device import Device, repeatable
from cgassets.encoders.loading import read_config, read_tokenizer
from cgassets.encoders.network import SCORING_TOKENS, load_strictly
from cgassets.encoders.tokens import Tokenizer


def mask_each_position(
    wild_type: str,
    letters: str,
    tokenizer: Tokenizer,
    device: Device,
    window: int | None = None,
    progress: Progress = silent,
) -> pd.DataFrame:
    """Return rows of `masked_positions`, after one pass for each position.

    A long wild type is read in the window that is centred on the position. An encoder without a
    masked language head gives vectors alone, and one without a token for each letter no rows.
    """
    size = min(window or tokenizer.longest_window, tokenizer.longest_window, len(wild_type))
    starts = np.clip(np.arange(len(wild_type)) - size // 2, 0, len(wild_type) - size)
    texts = [wild_type[start : start + size] for start in range(starts[-1] + 1)]
    encoded = tokenizer.encode([letters, *texts])
    if list(encoded["real_stop"] - encoded["real_start"]) != [len(letters), *[size] * len(texts)]:
        return pd.DataFrame(columns=["position", "vector", "log_probabilities"])
    first, stock = encoded["real_start"][0], read_tokenizer(tokenizer.folder)
    letter_ids = encoded["ids"][0][first : first + len(letters)].tolist()
    windows = np.stack(encoded["ids"][1:].to_list()).astype(np.int64)
    if stock.unk_token_id in {*letter_ids, *np.unique(windows)}:
        raise InputError(f"{tokenizer.folder}: the wild type has letters that this encoder lacks.")

    model = load_strictly(tokenizer.folder)  # which also vouches for the tensors under the head
    with_head = _with_head(tokenizer.folder) if stock.mask_token_id is not None else None
    model = (with_head or model).to(device.kind)
    for parameter in model.parameters():  # not the buffers: rotary angles need float32
        parameter.data = parameter.data.to(device.dtype)
    token, vectors, chances = first + np.arange(len(wild_type)) - starts, [], []
    began = time.perf_counter()
    for run in within_budget([windows.shape[1]] * len(wild_type), SCORING_TOKENS[device.kind]):
        ids, places = windows[starts[run]], (list(range(run.stop - run.start)), token[run].tolist())
        if stock.mask_token_id is not None:
            ids[places] = stock.mask_token_id
        with repeatable(), torch.no_grad():
            output = model(input_ids=device.tensor(ids), output_hidden_states=True)
        vectors += list(output.hidden_states[-1][places].float().cpu().numpy())
        if with_head:
            chances += list(
                output.logits[places].float().log_softmax(-1)[:, letter_ids].cpu().numpy()
            )
        progress(run.stop / len(wild_type))
    if not np.isfinite(vectors).all():
        raise InputError(f"{tokenizer.folder}: the encoder's vectors are not finite.")
    seconds = (time.perf_counter() - began) / len(wild_type)
    found = {"vector": vectors, "log_probabilities": chances or None, "seconds": seconds}
    ran = {"device": device.name, "precision": device.precision}
    return pd.DataFrame({"position": np.arange(len(wild_type)) + 1} | found | ran)


def cached_table(file: Path, compute: Callable[[], pd.DataFrame]) -> pd.DataFrame:
    """Return the table in `file`, which is computed and written if it is absent or damaged."""
    with suppress(OSError, pa.ArrowException):
        table: pd.DataFrame = (
            pq.ParquetFile(file, page_checksum_verification=True).read().to_pandas()
        )
        return table
    table = compute()
    with replacing(file) as scratch:
        pq.write_table(pa.Table.from_pandas(table), scratch, write_page_checksum=True)
    return table


def _with_head(folder: Path) -> Any:
    """Return the encoder with its masked language head, or None if the checkpoint lacks one."""
    try:
        model, report = AutoModelForMaskedLM.from_pretrained(
            folder,
            config=read_config(folder),
            dtype=torch.float32,
            trust_remote_code=False,
            use_kernels=False,
            weights_only=True,
            output_loading_info=True,
        )
    except OSError, ValueError, RuntimeError:  # such as an architecture that has no such head
        return None
    is_whole = all("contact_head." in name for name in report["missing_keys"])
    return model.eval() if is_whole else None
