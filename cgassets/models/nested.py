"""The one nested loop: select on the inner folds, choose a threshold, refit, predict."""

import time
from dataclasses import dataclass

import numpy as np
import pandas as pd

from cgassets.errors import InputError
from cgassets.files import text_sha256
from cgassets.models.decision import Floats, balanced_accuracy, best_threshold
from cgassets.models.learner import Learner, Request, process_peak_memory


@dataclass(frozen=True)
class Outcome:
    candidate: str
    threshold: float
    probabilities: Floats  # of the test genes, in their order
    inner_predictions: pd.DataFrame
    fits: pd.DataFrame


def evaluate_fold(learner: Learner, train: pd.DataFrame, test: list[str], positive: str) -> Outcome:
    """`train` has gene_id, label and inner_fold. The test genes come without their labels."""
    genes, labels = train["gene_id"].to_numpy(), (train["label"] == positive).to_numpy()
    inner_fold = train["inner_fold"].to_numpy(dtype=int)
    candidates, records = list(learner.candidates), []

    def fit(request: Request) -> dict[str, Floats]:
        probabilities, rows = _fit(learner, request)
        records.extend(rows)
        return probabilities

    inner = {candidate: np.empty(len(genes)) for candidate in candidates}
    scores = []
    for fold in range(inner_fold.max() + 1):
        held = inner_fold == fold
        found = fit(Request(list(genes[~held]), labels[~held], list(genes[held]), candidates, fold))
        for candidate in candidates:
            inner[candidate][held] = found[candidate]
        scores.append({c: balanced_accuracy(labels[held], found[c] >= 0.5) for c in candidates})

    choice = learner.choose(scores)
    evidence = pd.DataFrame(
        {
            "gene_id": np.tile(genes, len(candidates)),
            "label": np.tile(train["label"], len(candidates)),
            "inner_fold": np.tile(inner_fold, len(candidates)),
            "candidate": np.repeat(candidates, len(genes)),
            "selected": np.concatenate(
                [np.array(choice.inner)[inner_fold] == c for c in candidates]
            ),
            "probability": np.concatenate(list(inner.values())),
        }
    )
    selected = evidence[evidence["selected"]]
    threshold = learner.fixed_threshold or best_threshold(
        (selected["label"] == positive).to_numpy(), selected["probability"].to_numpy()
    )
    final = fit(Request(list(genes), labels, test, [choice.refit], None))[choice.refit]
    return Outcome(choice.refit, threshold, final, evidence, pd.DataFrame(records, dtype=object))


def _fit(learner: Learner, request: Request) -> tuple[dict[str, Floats], list[dict[str, object]]]:
    began = time.perf_counter()
    fits = learner.fit(request)
    probabilities = {name: values for fit in fits for name, values in fit.probabilities.items()}
    for candidate, values in probabilities.items():
        if not np.isfinite(values).all():
            raise InputError(
                f"The fit with {candidate} diverged: its probabilities are not finite."
            )
    shared = {
        "inner_fold": request.inner_fold,
        "positives": int(request.positive.sum()),
        "negatives": int((~request.positive).sum()),
        "negative_weight": request.class_weights[0],
        "positive_weight": request.class_weights[1],
        "genes_sha256": text_sha256("\n".join(sorted(request.train))),
        "seconds": (time.perf_counter() - began) / len(fits),
        "peak_memory_bytes": process_peak_memory(),
        "device": "cpu",
        "precision": "float64",
    }
    return probabilities, [shared | {"candidate": [*f.probabilities][-1]} | f.record for f in fits]
