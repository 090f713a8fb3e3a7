"""Each function imports what it needs, so that the definitions load without torch."""

from pathlib import Path

import pandas as pd

from cgassets import invariants, tables
from cgassets.files import json_sha256
from cgassets.graph import CODE_VERSIONS, TOKEN_CHECKS
from cgassets.sequences.windows import cut_windows, window_texts
from cgassets.steps.job import Job, Outputs
from cgassets.steps.sequences import read_input
from cgassets.study.models import EncoderModel


def checkpoints(job: Job) -> Outputs:
    """One row per file of the pretrained encoder, pinned by its commit and its hash."""
    from cgassets.encoders.checkpoint import pin

    model = encoder_model(job)
    pinned = pin(model.encoder, model.revision)
    verified_folder(job, pinned)
    return {tables.CHECKPOINTS: pinned.assign(model=job.task.step.model)}


def tokens(job: Job) -> Outputs:
    """One row per window: the token ids that the encoder reads, none unknown and none cut off."""
    from cgassets.encoders.tokens import Tokenizer

    model = encoder_model(job)
    tokenizer = Tokenizer(verified_folder(job, job.read(tables.CHECKPOINTS)))
    tokenizer.require_alphabet(model.input)
    sequences, limit = read_input(job, model.input), model.window or tokenizer.longest_window
    windows = job.read(tables.WINDOWS)
    windows = windows[windows["input"] == model.input].reset_index(drop=True)
    own_windows = windows.head(0)
    if (windows["max_length"] != limit).any():
        windows = own_windows = cut_windows(sequences, model.input, limit)
    job.check("window_coverage", invariants.covers_every_base(windows, sequences))
    texts = window_texts(windows, sequences)
    table = windows.drop(columns=["input", "max_length"]).join(tokenizer.encode(texts))
    faults = tokenizer.faults(table, texts)
    for name in TOKEN_CHECKS:
        job.check(name, faults.get(name))
    return {tables.TOKENS: table.assign(model=job.task.step.model), tables.WINDOWS: own_windows}


def embeddings(job: Job) -> Outputs:
    """One row per gene: the frozen encoder's mean vector, shared by all folds."""
    from cgassets.encoders.batches import windows_by_gene
    from cgassets.encoders.device import Device
    from cgassets.encoders.frozen import embed

    model, pinned = encoder_model(job), job.read(tables.CHECKPOINTS)
    device = Device.choose(model.device, model.precision)
    identity = json_sha256(
        [CODE_VERSIONS["embeddings"], device.precision, *sorted(pinned["sha256"])]
    )
    cache = job.home.root / "embedding_cache" / identity[:20]
    genes = windows_by_gene(job.read(tables.TOKENS))
    table = embed(genes, verified_folder(job, pinned), device, cache, job.progress)
    job.notes |= {"device": device.name, "precision": device.precision}
    return {tables.EMBEDDINGS: table.assign(model=job.task.step.model)}


def encoder_model(job: Job) -> EncoderModel:
    assert isinstance(job.model, EncoderModel)
    return job.model


def verified_folder(job: Job, pinned: pd.DataFrame) -> Path:
    from cgassets.encoders.checkpoint import altered_file, locate

    folder = locate(encoder_model(job).encoder, pinned)
    job.check("hashes", altered_file(folder, pinned))
    return folder
