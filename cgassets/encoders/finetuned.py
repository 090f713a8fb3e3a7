"""The paper's fine-tuning protocol, as a learner for the nested loop."""

import json
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np

from cgassets.config.folds import Fold
from cgassets.core.files import write_text
from cgassets.core.progress import Progress, share_of, silent
from cgassets.encoders.batches import GeneWindows, token_count
from cgassets.encoders.classifier import Classifier, TrainingStep
from cgassets.encoders.device import repeatable
from cgassets.models.decision import EPOCH_RULES
from cgassets.models.learner import Fit, Learner, Request, candidate_name, process_peak_memory

REFIT = "refit.safetensors"


class Recipe(Protocol):
    """How to train. These are keys of a fine-tuned model in the study file."""

    epochs: int
    learning_rate: tuple[float, ...]
    weight_decay: float
    max_gradient_norm: float
    head_std: float
    genes_per_step: int
    seed: int


class TrainingRun(NamedTuple):
    """One fit: a learning rate, and the candidates that it passes through, an epoch each."""

    learning_rate: float
    epochs: list[str]


class EpochLearner(Learner):
    """The candidates are numbers of epochs at each learning rate."""

    rules = EPOCH_RULES

    def __init__(self, model: Recipe, fold: Fold) -> None:
        self.model, self.fold = model, fold
        rates, counts = sorted(model.learning_rate), range(1, model.epochs + 1)
        named = {rate: {"learning_rate": rate} if len(rates) > 1 else {} for rate in rates}
        self._runs = [
            TrainingRun(
                rate, [candidate_name({**named[rate], "epochs": count}) for count in counts]
            )
            for rate in rates
        ]
        self.candidates = [epoch for run in self._runs for epoch in run.epochs]

    def seed(self, request: Request) -> int:
        """Return the seed of this fit's head, gene order and dropout."""
        return self.fold.seed(self.model.seed, request.inner_fold)

    def runs(self, request: Request) -> Iterator[TrainingRun]:
        """Yield a training run per requested learning rate, as far as its last requested epoch."""
        for rate, epochs in self._runs:
            if wanted := [place for place, name in enumerate(epochs) if name in request.candidates]:
                yield TrainingRun(rate, epochs[: wanted[-1] + 1])

    def steps(
        self, request: Request, genes: Mapping[str, GeneWindows], shuffler: np.random.Generator
    ) -> Iterator[TrainingStep]:
        """Yield one epoch's steps, with the training genes in a new order."""
        order = shuffler.permutation(len(request.train))
        weights = request.target.weights(request.labels)
        centre, spread = request.target.scale(request.labels)
        labels, size = (request.labels - centre) / spread, self.model.genes_per_step
        for rows in np.split(order, range(size, len(order), size)):
            chosen = [genes[request.train[row]] for row in rows.tolist()]
            yield TrainingStep(chosen, labels[rows], weights[rows])


class FinetunedLearner(EpochLearner):
    """Each finished fit is kept in `folder`, so that a killed fold resumes after it."""

    def __init__(
        self,
        model: Recipe,
        fold: Fold,
        classifier: Classifier,
        genes: Mapping[str, GeneWindows],
        folder: Path,
        inner_folds: int,
        progress: Progress = silent,
    ) -> None:
        super().__init__(model, fold)
        self._classifier, self._genes, self._folder = classifier, genes, folder
        self._inner_folds, self._progress = inner_folds, progress

    def fit(self, request: Request) -> list[Fit]:
        """Return one fit per requested learning rate."""
        return [self._load_or_train(request, run, n) for n, run in enumerate(self.runs(request))]

    def _load_or_train(self, request: Request, run: TrainingRun, number: int) -> Fit:
        """Return the fit that `folder` has kept, or else train and keep it."""
        is_refit = request.inner_fold is None
        name = "refit" if is_refit else f"inner_{request.inner_fold}.{number}"
        kept = self._folder / f"{name}.json"
        with suppress(FileNotFoundError, ValueError, KeyError):
            stored = json.loads(kept.read_text())
            same_precision = stored["record"]["precision"] == self._classifier.device.precision
            if same_precision and (not is_refit or (self._folder / REFIT).exists()):
                wanted = [epoch for epoch in run.epochs if epoch in request.candidates]
                return Fit(
                    {e: np.array(stored["probabilities"][e]) for e in wanted}, stored["record"]
                )
        with repeatable():
            fit = self._train(request, run, self._progress_of_fit(request, number))
        if is_refit:
            self._classifier.save(self._folder / REFIT)
        probabilities = {name: values.tolist() for name, values in fit.outputs.items()}
        write_text(kept, json.dumps({"probabilities": probabilities, "record": fit.record}))
        return fit

    def _progress_of_fit(self, request: Request, number: int) -> Progress:
        """Return the part of the fold's progress that this fit reports.

        Of k inner folds, each trains on (k - 1) / k of what the refit does.
        """
        k, rates = self._inner_folds, len(self._runs)
        whole = rates * (k - 1) + 1
        if request.inner_fold is None:
            return share_of(self._progress, 1 - 1 / whole, 1 / whole)
        size = (k - 1) / k / whole
        return share_of(self._progress, (request.inner_fold * rates + number) * size, size)

    def _train(self, request: Request, run: TrainingRun, progress: Progress) -> Fit:
        """Train from the pretrained encoder, and score the genes after each requested epoch."""
        classifier, device, model = self._classifier, self._classifier.device, self.model
        began, seed, epochs = time.perf_counter(), self.seed(request), run.epochs
        device.reset_peak_memory()
        classifier.restart(seed, model.head_std)
        before, shuffler = classifier.encoder_sha256(), np.random.default_rng(seed)
        total = len(epochs) * sum(token_count(self._genes[gene]) for gene in request.train)
        centre, spread = request.target.scale(request.labels)
        outputs, steps, done = {}, 0, 0
        for epoch in epochs:
            for step in self.steps(request, self._genes, shuffler):
                progress(done / total)
                classifier.differentiate(step)
                classifier.weights.step(
                    run.learning_rate, model.weight_decay, model.max_gradient_norm
                )
                steps, done = steps + 1, done + sum(map(token_count, step.genes))
            if epoch in request.candidates:
                scored = [self._genes[gene] for gene in request.score]
                outputs[epoch] = centre + spread * classifier.outputs(scored)
        return Fit(
            outputs,
            {
                "seed": seed,
                "encoder_sha256_before": before,
                "encoder_sha256_after": classifier.encoder_sha256(),
                "iterations": steps,
                "seconds": time.perf_counter() - began,
                "peak_memory_bytes": device.peak_memory() or process_peak_memory(),
                "device": device.name,
                "precision": device.precision,
            },
        )
