"""An encoder's untrained twin: the same architecture and tokenizer, with random weights."""

import shutil
from pathlib import Path

import torch
from transformers import logging

from cgassets.config.encoder_files import SMALL_FILES
from cgassets.encoders.loading import encoder_class, read_config

SEED = 42


def write_untrained_twin(encoder: Path, folder: Path) -> None:
    """Write into `folder` a checkpoint as the `encoder` was before any training."""
    config = read_config(encoder)
    logging.disable_progress_bar()
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(SEED)
        model = encoder_class(config).from_config(config, dtype=torch.float32)
    model.save_pretrained(folder)
    for file in (file for pattern in SMALL_FILES for file in encoder.glob(pattern)):
        # An index would name the trained weights' files.
        if not (folder / file.name).exists() and not file.name.endswith(".index.json"):
            shutil.copyfile(file, folder / file.name)
