"""The paper's fine-tuning protocol, as a learner for the nested loop."""

import json
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

import numpy as np

from cgassets.encoders.batches import Gene, token_count
from cgassets.encoders.classifier import Classifier, Step
from cgassets.encoders.device import repeatable
from cgassets.files import json_sha256, write_text
from cgassets.models.decision import Choice, Scores, median_of_best
from cgassets.models.learner import Fit, Learner, Request, process_peak_memory
from cgassets.progress import Progress, share_of, silent
from cgassets.study import Fold
from cgassets.study.models import Finetuned

REFIT = "refit.safetensors"


class EpochLearner(Learner):
    """The candidates are numbers of epochs, and one fit passes through them all."""

    def __init__(self, model: Finetuned, fold: Fold) -> None:
        self.model, self.fold = model, fold
        self.candidates = [f"epochs={count}" for count in range(1, model.epochs + 1)]

    def choose(self, scores: Scores) -> Choice:
        return median_of_best(scores)

    def seed(self, request: Request) -> int:
        return int(json_sha256([self.model.seed, self.fold.key, request.inner_fold])[:8], 16)

    def epochs(self, request: Request) -> list[str]:
        return list(self.candidates[: self.candidates.index(request.candidates[-1]) + 1])

    def steps(
        self, request: Request, genes: Mapping[str, Gene], shuffler: np.random.Generator
    ) -> Iterator[Step]:
        order, weights = shuffler.permutation(len(request.train)), request.gene_weights
        size = self.model.genes_per_step
        for rows in np.split(order, range(size, len(order), size)):
            yield Step(
                [genes[request.train[r]] for r in rows], request.positive[rows], weights[rows]
            )


class FinetunedLearner(EpochLearner):
    """Each finished fit is kept in `folder`, so that a killed fold resumes after it."""

    def __init__(
        self,
        model: Finetuned,
        fold: Fold,
        classifier: Classifier,
        genes: Mapping[str, Gene],
        folder: Path,
        inner_folds: int,
        progress: Progress = silent,
    ) -> None:
        super().__init__(model, fold)
        self._classifier, self._genes, self._folder = classifier, genes, folder
        self._inner_folds, self._progress = inner_folds, progress

    def fit(self, request: Request) -> list[Fit]:
        is_refit = request.inner_fold is None
        kept = self._folder / ("refit.json" if is_refit else f"inner_{request.inner_fold}.json")
        with suppress(FileNotFoundError, ValueError, KeyError):
            stored = json.loads(kept.read_text())
            if not is_refit or (self._folder / REFIT).exists():
                found = {
                    name: np.array(stored["probabilities"][name]) for name in request.candidates
                }
                return [Fit(found, stored["record"])]
        with repeatable():
            fit = self._train(request, self._share(request))
        if is_refit:
            self._classifier.save(self._folder / REFIT)
        probabilities = {name: values.tolist() for name, values in fit.probabilities.items()}
        write_text(kept, json.dumps({"probabilities": probabilities, "record": fit.record}))
        return [fit]

    def _share(self, request: Request) -> Progress:
        """Of k inner folds, each trains on (k - 1) / k of what the refit does."""
        k = self._inner_folds
        if request.inner_fold is None:
            return share_of(self._progress, (k - 1) / k, 1 / k)
        return share_of(self._progress, request.inner_fold * (k - 1) / k**2, (k - 1) / k**2)

    def _train(self, request: Request, progress: Progress) -> Fit:
        classifier, device, model = self._classifier, self._classifier.device, self.model
        began, seed, epochs = time.perf_counter(), self.seed(request), self.epochs(request)
        device.reset_peak_memory()
        classifier.restart(seed, model.head_std)
        before, shuffler = classifier.encoder_sha256(), np.random.default_rng(seed)
        total = len(epochs) * sum(token_count(self._genes[gene]) for gene in request.train)
        probabilities, steps, done = {}, 0, 0
        for epoch in epochs:
            for step in self.steps(request, self._genes, shuffler):
                progress(done / total)
                classifier.differentiate(step)
                classifier.weights.step(
                    model.learning_rate, model.weight_decay, model.max_gradient_norm
                )
                steps, done = steps + 1, done + sum(map(token_count, step.genes))
            if epoch in request.candidates:
                probabilities[epoch] = classifier.probabilities(
                    [self._genes[g] for g in request.score]
                )
        return Fit(
            probabilities,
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
