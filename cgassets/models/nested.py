"""The one nested loop: select on the inner folds, learn a decision, refit, predict."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cgassets.core.errors import InputError
from cgassets.core.files import text_sha256
from cgassets.folds.dropping import dropped_from_inner_fits, is_cut
from cgassets.models.decision import Choice
from cgassets.models.fitted import Fitted
from cgassets.models.learner import Fit, Learner, Request, process_peak_memory
from cgassets.targets.base import Columns, Floats, Labels, Target


class Training(NamedTuple):
    """An outer fold's training genes, with their labels and inner folds."""

    genes: NDArray[np.object_]
    labels: Labels
    inner_fold: NDArray[np.int64]
    target: Target
    dropped: NDArray[np.bool_] | None = None  # [gene, inner fold]: it has a relative there

    @classmethod
    def of(cls, rows: pd.DataFrame, target: Target) -> Self:
        """Return the training set in `rows`: gene_id, label, inner_fold and any cut_relatives."""
        genes, labels = rows["gene_id"].to_numpy(), target.encode(rows["label"])
        dropped = dropped_from_inner_fits(rows) if is_cut(rows) else None
        return cls(genes, labels, rows["inner_fold"].to_numpy(int), target, dropped)

    def used_by(self, inner_fold: int | None) -> NDArray[np.bool_]:
        """Return which genes the fit that scores this inner fold trains on. None is the refit."""
        if inner_fold is None:
            return np.ones(len(self.genes), dtype=bool)
        others = self.inner_fold != inner_fold
        return np.asarray(others if self.dropped is None else others & ~self.dropped[:, inner_fold])


class Attempt(NamedTuple):
    """One call of a learner: what was asked, the fits that it gave, and the time that it took."""

    request: Request
    fits: list[Fit]
    seconds: float

    @property
    def outputs(self) -> dict[str, Floats]:
        """Return the scored genes' outputs, by candidate."""
        return {name: values for fit in self.fits for name, values in fit.outputs.items()}


@dataclass(frozen=True)
class Outcome:
    """All that evaluating a model on one outer fold gives."""

    training: Training
    choice: Choice
    decision: Columns
    outputs: Floats  # of the test genes, in their order
    inner: dict[str, Floats]  # of the training genes, by candidate
    selected: Floats  # the same, from the chosen candidates
    attempts: list[Attempt]  # the refit last

    @property
    def fitted(self) -> Fitted | None:
        """Return the refit's model, if it can be kept as plain arrays."""
        return self.attempts[-1].fits[0].fitted

    def learned(self) -> Columns:
        """Return the candidate, decision and calibration, as `fold_scores` names them."""
        calibration = self.training.target.calibrate(self.training.labels, self.selected)
        return {"candidate": self.choice.refit} | self.decision | calibration

    def inner_predictions(self) -> pd.DataFrame:
        """Return `inner_predictions`' gene_id, inner_fold, candidate, selected and outputs."""
        genes, _, inner_fold, target, _ = self.training
        chosen = np.array(self.choice.inner)[inner_fold]
        return pd.DataFrame(
            {
                "gene_id": np.tile(genes, len(self.inner)),
                "inner_fold": np.tile(inner_fold, len(self.inner)),
                "candidate": np.repeat(list(self.inner), len(genes)),
                "selected": np.concatenate([chosen == candidate for candidate in self.inner]),
                **target.codec.store_outputs(np.concatenate(list(self.inner.values()))),
            }
        )

    def fits(self) -> pd.DataFrame:
        """Return this fold's rows of `fits`, without the columns that name the model and fold."""
        rows = [row for attempt in self.attempts for row in _rows_of_fits(attempt)]
        return pd.DataFrame(rows, dtype=object)


def evaluate_fold(learner: Learner, training: Training, test: Sequence[str]) -> Outcome:
    """Select a candidate and a decision on the inner folds, refit, and score the test genes.

    The test genes come without their labels, so no model can see them.
    """
    genes, labels, inner_fold, target, _ = training
    score = partial(target.selection_score, by_rank=learner.rules.by_rank)
    candidates, attempts, scores = list(learner.candidates), [], []
    inner = {candidate: np.empty((len(genes), *target.output_shape)) for candidate in candidates}
    for fold in range(inner_fold.max() + 1):
        held, used = inner_fold == fold, training.used_by(fold)
        request = Request(
            list(genes[used]), labels[used], list(genes[held]), candidates, fold, target
        )
        attempts.append(_timed_fit(learner, request))
        found = attempts[-1].outputs
        for candidate in candidates:
            inner[candidate][held] = found[candidate]
        scores.append({c: score(labels[held], found[c]) for c in candidates})

    choice = learner.rules.choose(scores)
    selected = np.array([inner[c] for c in choice.inner])[inner_fold, np.arange(len(genes))]
    decision = target.decide(labels, selected, learner.rules.origin)
    refit = Request(list(genes), labels, test, [choice.refit], None, target)
    attempts.append(_timed_fit(learner, refit))
    final = attempts[-1].outputs[choice.refit]
    return Outcome(training, choice, decision, final, inner, selected, attempts)


def _timed_fit(learner: Learner, request: Request) -> Attempt:
    """Return the learner's timed fits, or raise an InputError if one diverged."""
    began = time.perf_counter()
    attempt = Attempt(request, learner.fit(request), time.perf_counter() - began)
    for candidate, values in attempt.outputs.items():
        if not np.isfinite(values).all():
            raise InputError(f"The fit with {candidate} diverged: its predictions are not finite.")
    return attempt


def _rows_of_fits(attempt: Attempt) -> list[dict[str, object]]:
    """Return one row of `fits` for each of the attempt's fits."""
    request, fits, seconds = attempt
    shared = {
        "inner_fold": request.inner_fold,
        **request.target.codec.fit_columns(request.labels),
        "genes_sha256": text_sha256("\n".join(sorted(request.train))),
        "seconds": seconds / len(fits),
        "peak_memory_bytes": process_peak_memory(),
        "device": "cpu",
        "precision": "float64",
    }
    return [shared | {"candidate": [*fit.outputs][-1]} | fit.record for fit in fits]
