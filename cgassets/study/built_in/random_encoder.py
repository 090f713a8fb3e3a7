"""A BERT with random weights and DNABERT's vocabulary, written without torch."""

import json
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import save_file

from cgassets.core.files import replacing, write_text

SPECIAL_TOKENS = ("[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]")
TINY = {
    "hidden_size": 32,
    "intermediate_size": 64,
    "num_hidden_layers": 1,
    "num_attention_heads": 1,
    "max_position_embeddings": 512,
    "attention_probs_dropout_prob": 0.0,  # on a CPU it would cost more than all the rest
}


def write_random_encoder(folder: Path, seed: int = 42, **shape: float) -> None:
    """`shape` overrides fields of the tiny configuration."""
    vocabulary = [*SPECIAL_TOKENS, *map("".join, product("ATCG", repeat=6))]
    config: dict[str, Any] = {"model_type": "bert", "vocab_size": len(vocabulary), **TINY, **shape}
    width, inner = config["hidden_size"], config["intermediate_size"]
    generator, tensors = np.random.default_rng(seed), {}

    def add(name: str, rows: int, columns: int | None = None) -> None:
        weight = generator.normal(0, 0.02, (rows, columns)) if columns else np.ones(rows)
        tensors[f"{name}.weight"] = weight.astype(np.float32)
        if not name.endswith("_embeddings"):
            tensors[f"{name}.bias"] = np.zeros(rows, dtype=np.float32)

    add("embeddings.word_embeddings", len(vocabulary), width)
    add("embeddings.position_embeddings", config["max_position_embeddings"], width)
    add("embeddings.token_type_embeddings", 2, width)
    add("embeddings.LayerNorm", width)
    for number in range(config["num_hidden_layers"]):
        layer = f"encoder.layer.{number}"
        for name in ("self.query", "self.key", "self.value", "output.dense"):
            add(f"{layer}.attention.{name}", width, width)
        add(f"{layer}.attention.output.LayerNorm", width)
        add(f"{layer}.intermediate.dense", inner, width)
        add(f"{layer}.output.dense", width, inner)
        add(f"{layer}.output.LayerNorm", width)
    with replacing(folder / "model.safetensors") as scratch:
        save_file(tensors, scratch, metadata={"format": "pt"})
    write_text(folder / "vocab.txt", "\n".join(vocabulary) + "\n")
    write_text(folder / "tokenizer_config.json", json.dumps({"do_lower_case": False}))
    write_text(folder / "config.json", json.dumps(config, indent=1))
