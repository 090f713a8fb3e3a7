"""The paper's 40 neural fits on the stand-in, with a DNABERT-shaped encoder of random weights.

    python -m benchmarks.finetuning [cgassets] [stock] [--folds N] [--skip N]

Both go through the same nested loop, gene order and selection, in bfloat16. Stock is transformers
with SDPA, a padded step, autocast and fused AdamW; it is spared the hashes and saved refits.
"""

import argparse
import copy
import json
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional as F

from benchmarks.standin import SHARED, folds, paper_splits, sequences
from benchmarks.stopwatch import timed
from cgassets.config.folds import Arm, Fold
from cgassets.encoders.batches import padded, windows_by_gene
from cgassets.encoders.classifier import Classifier
from cgassets.encoders.device import Device, repeatable
from cgassets.encoders.device_checks import check_device
from cgassets.encoders.finetuned import EpochLearner, FinetunedLearner
from cgassets.encoders.network import load_strictly
from cgassets.encoders.opening import open_network
from cgassets.encoders.tokens import Tokenizer
from cgassets.kinds.finetuned import Finetuned
from cgassets.models.learner import Fit
from cgassets.models.nested import Training, evaluate_fold
from cgassets.sequences.windows import cut_windows, window_texts
from cgassets.study.built_in.random_encoder import TINY, write_random_encoder
from cgassets.targets.two_classes import TwoClasses

GENES_PER_SCORING_BATCH = 16


class StockLearner(EpochLearner):
    def __init__(self, model, fold, pretrained, genes, device):
        super().__init__(model, fold)
        self.pretrained, self.genes, self.device = pretrained, genes, device

    def fit(self, request):
        (run,) = self.runs(request)
        torch.manual_seed(self.seed(request))
        encoder = copy.deepcopy(self.pretrained)
        head = torch.nn.Linear(encoder.config.hidden_size, 2, device=self.device.kind)
        torch.nn.init.normal_(head.weight, std=self.model.head_std)
        torch.nn.init.zeros_(head.bias)
        parameters = [*encoder.parameters(), *head.parameters()]
        optimizer = torch.optim.AdamW(parameters, run.learning_rate, fused=True)
        shuffler, probabilities, steps = np.random.default_rng(self.seed(request)), {}, 0
        for epoch in run.epochs:
            encoder.train()
            for genes, positive, weights in self.steps(request, self.genes, shuffler):
                logits, labels = (
                    head(self.pool(encoder, genes)),
                    self.device.tensor(positive).long(),
                )
                losses = F.cross_entropy(logits, labels, reduction="none")
                optimizer.zero_grad()
                (losses * self.device.tensor(weights.astype(np.float32))).mean().backward()
                torch.nn.utils.clip_grad_norm_(parameters, self.model.max_gradient_norm)
                optimizer.step()
                steps += 1
            if epoch in request.candidates:
                probabilities[epoch] = self.score(encoder.eval(), head, request.score)
        return [Fit(probabilities, {"iterations": steps})]

    @torch.no_grad()
    def score(self, encoder, head, names):
        genes, size = [self.genes[name] for name in names], GENES_PER_SCORING_BATCH
        pooled = [self.pool(encoder, genes[i : i + size]) for i in range(0, len(genes), size)]
        return head(torch.cat(pooled)).softmax(1)[:, 1].cpu().double().numpy()

    def pool(self, encoder, genes):
        windows = [window for gene in genes for window in gene]
        arrays = padded(windows, pad_id=0)
        ids, mask = (self.device.tensor(arrays[name]) for name in ("input_ids", "attention_mask"))
        with torch.autocast(self.device.kind, torch.bfloat16):
            hidden = encoder(input_ids=ids, attention_mask=mask).last_hidden_state
        real = (ids > 4).unsqueeze(-1)
        means = (hidden * real).sum(1) / real.sum(1)
        shares = torch.block_diag(*(torch.tensor([[w.weight for w in gene]]) for gene in genes))
        return self.device.tensor(shares) @ means


def prepare(method, folder, genes, device):
    """Load the encoder once, and return a function from a fold to its learner."""
    model = Finetuned(kind="finetuned", encoder=folder)
    if method == "stock":
        pretrained = load_strictly(folder).to(device.kind)
        return lambda fold: StockLearner(model, fold, pretrained, genes, device)
    with repeatable():
        classifier = Classifier(open_network(folder, device, compile=True), 4, None)
    faults = check_device(classifier, list(genes.values()))
    assert not any(faults.values()), faults
    return lambda fold: FinetunedLearner(model, fold, classifier, genes, folder / fold.key, 3)


def measure(method, folder, genes, device, chosen):
    (setup, _), learner = timed(lambda: prepare(method, folder, genes, device))
    print(f"{method}: {setup:.1f} s to load, compile and check on {device.name}", flush=True)
    total = steps = fits = 0
    for setting, number, train, test in chosen:
        fold = Fold(Arm(setting), int(number))
        task = partial(
            evaluate_fold,
            learner(fold),
            Training.of(train, TwoClasses("OG")),
            list(test["gene_id"]),
        )
        (seconds, _), outcome = timed(task)
        taken = outcome.fits()["iterations"]
        total, fits, steps = total + seconds, fits + len(taken), steps + taken.sum()
        print(
            f"  {fold}: {taken.sum()} steps, {seconds:.1f} s, "
            f"{outcome.choice.refit}, {outcome.decision}",
            flush=True,
        )
    print(f"{method}: {fits} fits, {steps} steps, {total:.1f} s", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("methods", nargs="*", default=["cgassets", "stock"])
    parser.add_argument("--folds", type=int, default=10, help="how many folds to run")
    parser.add_argument("--skip", type=int, default=0, help="how many to pass over first")
    arguments = parser.parse_args()
    chosen = folds(paper_splits())[arguments.skip :][: arguments.folds]
    dnabert = json.loads((SHARED / "samples/dnabert6/config.json").read_text())
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_random_encoder(folder, **{field: dnabert[field] for field in TINY})
        regions = sequences("standin/cds809.fasta")
        windows = cut_windows(regions, "cds", 510)
        genes = windows_by_gene(
            windows.join(Tokenizer(folder).encode(window_texts(windows, regions)))
        )
        for method in arguments.methods:
            measure(method, folder, genes, Device.choose(precision="bfloat16"), chosen)


if __name__ == "__main__":
    main()
