"""An encoder with a linear head: the gradient of its gene-level loss, and its outputs."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torch.nn import functional as F

from cgassets.core.files import replacing
from cgassets.encoders.batches import GeneWindows, Window
from cgassets.encoders.network import Batch, Network
from cgassets.encoders.weights import Weights, tensors_sha256

WARM_UP_TOKENS = 10_240  # a typical step


class TrainingStep(NamedTuple):
    """The genes of one optimizer update, with their classes and class weights."""

    genes: Sequence[GeneWindows]
    labels: NDArray[Any]  # each one's class from 0, or its standardized number
    class_weights: NDArray[np.float64]


class Classifier:
    """Its head has an output for each class, or a single one for a number."""

    def __init__(
        self, network: Network, genes_per_step: int, token_budget: int | None, head_size: int = 2
    ) -> None:
        self.network, self.device = network, network.device
        self.genes_per_step = genes_per_step
        self.token_budget = token_budget or network.affordable_tokens
        self.head = nn.Linear(network.width, head_size, device=self.device.kind)
        named = nn.ModuleDict({"encoder": network.model, "head": self.head}).named_parameters()
        self.weights = Weights(named, self.device, compiled=network.compiled)
        self._pretrained = {name: t.clone() for name, t in self.weights.on_host().items()}
        self._differentiate = network.replayable(self._differentiate_in_one_pass)
        if network.compiled:
            self._warm_up()

    def restart(self, seed: int, head_std: float) -> None:
        """Start again with the pretrained encoder, a new head, optimizer and stream of dropout."""
        torch.manual_seed(seed)
        head = {
            "head.weight": torch.randn(*self.head.weight.shape) * head_std,
            "head.bias": torch.zeros(self.head.out_features),
        }
        self.weights.restart(self._pretrained | head)

    def save(self, path: Path) -> None:
        """Write the float32 weights to a safetensors file, atomically."""
        with replacing(path) as scratch:
            save_file(self.weights.on_host(), scratch)

    def load(self, path: Path) -> None:
        """Take the weights that `save` wrote, with a fresh optimizer."""
        self.weights.restart(load_file(path))

    def encoder_sha256(self) -> str:
        """Return the hash of the encoder's present weights, without the head."""
        tensors = self.weights.on_host()
        return tensors_sha256({n: t for n, t in tensors.items() if n.startswith("encoder.")})

    def differentiate(self, step: TrainingStep) -> None:
        """Leave the gradient of the step's loss in `weights.gradient`."""
        self.network.model.train()
        microbatches = self.microbatches(step, self.token_budget)
        if len(microbatches) == 1:
            self._differentiate(microbatches[0] | self.targets(step))
        else:
            self.replay(microbatches, self.targets(step))

    def microbatches(self, step: TrainingStep, budget: int) -> list[Batch]:
        """Return the step's windows in batches of at most `budget` tokens.

        Each batch has `shares`: what each of its windows adds to each gene.
        """
        windows = [window for gene in step.genes for window in gene]
        owners = np.repeat(range(len(step.genes)), [len(gene) for gene in step.genes])
        microbatches = []
        for run in self.network.runs(windows, budget):
            batch = self.network.batch(windows[run])
            shares = np.zeros((self.genes_per_step, len(batch["real"])), dtype=np.float32)
            shares[owners[run], range(run.stop - run.start)] = [w.weight for w in windows[run]]
            microbatches.append(batch | {"shares": self.device.tensor(shares)})
        return microbatches

    def targets(self, step: TrainingStep) -> Batch:
        """Return each gene's class weight over the number of genes, in the column of its class.

        For a number, that weight is in the first column and the number in the second.
        """
        count = len(step.genes)
        targets = np.zeros((self.genes_per_step, max(2, self.head.out_features)), dtype=np.float32)
        if self.head.out_features == 1:
            targets[:count] = np.c_[step.class_weights / count, step.labels]
        else:
            targets[range(count), step.labels.astype(int)] = step.class_weights / count
        return {"targets": self.device.tensor(targets)}

    def pool(self, microbatch: Batch) -> Tensor:
        """Return what this microbatch's windows add to each gene's vector."""
        inputs = {name: t for name, t in microbatch.items() if name not in ("shares", "targets")}
        return microbatch["shares"] @ self.network.window_means(inputs)

    def loss(self, pooled: Tensor, targets: Batch) -> Tensor:
        """Return the class-weighted mean cross-entropy of the genes, or their squared error."""
        if self.head.out_features == 1:
            weights, values = targets["targets"].unbind(1)
            return (weights * (self._logits(pooled)[:, 0] - values) ** 2).sum()
        return -(self._logits(pooled).log_softmax(1) * targets["targets"]).sum()

    def replay(self, microbatches: list[Batch], targets: Batch) -> None:
        """Compute the gradient of one pass, holding one microbatch's activations at a time."""
        states, pooled = [], torch.zeros((), device=self.device.kind)
        for microbatch in microbatches[:-1]:
            states.append(self.device.random_state())
            # Not under no_grad, where other kernels would draw other dropout.
            pooled = pooled + self.pool(microbatch).detach()
        pooled = pooled + self.pool(microbatches[-1])
        afterwards = self.device.random_state()
        (upstream,) = torch.autograd.grad(self.loss(pooled, targets), pooled)
        self.weights.differentiate(self.loss(pooled, targets))  # the head and the last microbatch
        total = self.weights.gradient.to(torch.float32, copy=True)
        for microbatch, state in zip(microbatches, states, strict=False):
            self.device.restore_random_state(state)
            self.weights.differentiate(self.pool(microbatch), upstream)
            total += self.weights.gradient
        self.weights.gradient.copy_(total)
        self.device.restore_random_state(afterwards)

    @torch.no_grad()
    def outputs(self, genes: Sequence[GeneWindows]) -> NDArray[np.float64]:
        """Return by gene its number, the second of two classes' probability, or all classes'."""
        self.network.model.eval()
        logits = self._logits(self.device.tensor(self.network.gene_vectors(genes))).cpu().double()
        if self.head.out_features == 1:
            return logits[:, 0].numpy()
        probabilities = logits.softmax(1).numpy()
        return probabilities[:, 1] if self.head.out_features == 2 else probabilities

    def _logits(self, pooled: Tensor) -> Tensor:
        """Return the head's logits per gene, in float32."""
        return F.linear(pooled, self.head.weight.float(), self.head.bias.float())

    def _differentiate_in_one_pass(self, batch: Batch) -> None:
        """Compute the gradient of a step that fits in one batch."""
        self.weights.differentiate(self.loss(self.pool(batch), batch))

    def _warm_up(self) -> None:
        """Compile on a fixed shape, since the first shape decides the kernels and so the last
        bits of every result. Then capture the largest step, whose memory the others reuse."""
        length = min(self.network.model.config.max_position_embeddings, 256)
        window = Window(np.full(length, 5, dtype=np.int32), 0, length, 1.0)

        def step(tokens: int) -> TrainingStep:
            return TrainingStep([[window] * max(1, tokens // length)], np.array([True]), np.ones(1))

        typical = step(min(self.token_budget, WARM_UP_TOKENS))
        self.outputs(step(WARM_UP_TOKENS).genes)
        self.network.model.train()
        self._differentiate_in_one_pass(
            self.microbatches(typical, self.token_budget)[0] | self.targets(typical)
        )
        self.differentiate(step(self.token_budget))
