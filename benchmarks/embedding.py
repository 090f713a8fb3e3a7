"""Frozen ESM-2 8M on real proteins and peptides, beside stock float32 transformers.

Both are timed from the sequences to the vectors, loading included. Stock runs one unpadded window
at a time, which on a CPU is its fastest way for proteins. For peptides it also gets padded batches
of similar lengths. `--every 8` takes every eighth protein.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from transformers import AutoModel, AutoTokenizer

from benchmarks.standin import SHARED, sequences
from benchmarks.stopwatch import timed
from cgassets.encoders.batches import windows_by_gene
from cgassets.encoders.checkpoint import locate, pin
from cgassets.encoders.device import Device
from cgassets.encoders.frozen import embed, layer_numbers
from cgassets.encoders.tokens import Tokenizer
from cgassets.sequences.windows import cut_windows, window_texts

ENCODER = "facebook/esm2_t6_8M_UR50D"


def ours(folder, windows, texts, device):
    tokenizer = Tokenizer(folder)
    tokens = windows.join(tokenizer.encode(texts))
    assert not tokenizer.faults(tokens, texts)
    with tempfile.TemporaryDirectory() as cache:
        return np.stack(
            embed(
                windows_by_gene(tokens),
                folder,
                device,
                Path(cache),
                layer_numbers(folder, ["last"]),
            )["vector"]
        )


@torch.inference_mode()
def stock(folder, windows, texts, batch_size):
    tokenizer, model = AutoTokenizer.from_pretrained(folder), AutoModel.from_pretrained(folder)
    order = torch.tensor([len(text) for text in texts]).argsort()
    means = {}
    for batch in order.split(batch_size):
        inputs = tokenizer([texts[i] for i in batch], padding=True, return_tensors="pt")
        for i, hidden in zip(batch.tolist(), model(**inputs).last_hidden_state, strict=True):
            means[i] = hidden[1 : len(texts[i]) + 1].mean(0).double()
    vectors = {}
    for i, (gene, weight) in enumerate(zip(windows["gene_id"], windows["weight"], strict=True)):
        vectors[gene] = vectors.get(gene, 0) + weight * means[i]
    return torch.stack(list(vectors.values()))


def compare(name, folder, genes, batch_sizes):
    windows = cut_windows(genes, "protein", 1022)
    texts, device = window_texts(windows, genes), Device.choose("cpu")
    stock(folder, windows[:1], texts[:1], 1)  # so that neither pays for the imports
    (wall, cpu), found = timed(ours, folder, windows, texts, device)
    print(
        f"{len(genes)} {name}, {sum(map(len, texts))} residues, {device.precision}, "
        f"{torch.get_num_threads()} thread(s): {wall:.1f} s, {cpu:.1f} CPU s"
    )
    for size in batch_sizes:
        (stock_wall, stock_cpu), expected = timed(stock, folder, windows, texts, size)
        print(
            f"  stock, {size} at a time: {stock_wall:.1f} s ({stock_wall / wall:.2f}x), "
            f"{stock_cpu:.1f} CPU s ({stock_cpu / cpu:.2f}x); "
            f"largest difference {(torch.tensor(found) - expected).abs().max():.0e}, "
            f"lowest cosine {torch.cosine_similarity(torch.tensor(found), expected).min():.5f}"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--every", type=int, default=1)
    every, folder = parser.parse_args().every, locate(pin(ENCODER, None))
    compare("proteins", folder, sequences("real/proteins694.fasta")[::every], [1])
    peptides = pd.read_excel(SHARED / "published/peptides/main_ACP_test.xlsx")["sequence"].unique()
    genes = pd.DataFrame({"gene_id": peptides, "region": 0, "sequence": peptides})
    compare("peptides", folder, genes, [1, 32])


if __name__ == "__main__":
    main()
