"""The paper's protocol in plain scikit-learn: the reference for tests and benchmarks."""

from collections import Counter
from itertools import product

import numpy as np
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import balanced_accuracy_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from cgassets.targets.base import Predictions
from cgassets.targets.sklearn_metrics import of_two_classes
from cgassets.targets.two_classes import TwoClasses

STRENGTHS = (0.01, 0.1, 1)


def features(model, sequence):
    if model == "length_gc":
        return [np.log(len(sequence)), sum(base in "GC" for base in sequence) / len(sequence)]
    k = int(model.removeprefix("kmer"))
    counts = Counter(sequence[i : i + k] for i in range(len(sequence) - k + 1))
    return [counts["".join(word)] / counts.total() for word in product("ACGT", repeat=k)]


def liblinear(c, train, labels, scored):
    model = LogisticRegression(
        C=c, solver="liblinear", tol=1e-6, max_iter=3000, class_weight="balanced", random_state=0
    )
    return make_pipeline(StandardScaler(), model).fit(train, labels).predict_proba(scored)[:, 1]


def multinomial(c, train, labels, scored, tolerance=1e-6):
    model = LogisticRegression(C=c, tol=tolerance, max_iter=10_000, class_weight="balanced")
    return make_pipeline(StandardScaler(), model).fit(train, labels).predict_proba(scored)


def ridge(c, train, values, scored, tolerance=None):
    return make_pipeline(StandardScaler(), Ridge(1 / c)).fit(train, values).predict(scored)


def nested_outputs(model, score, strengths, train, labels, inner_fold, test):
    """The chosen C and the test outputs, for a target that has no threshold to choose."""
    held_out = [inner_fold == fold for fold in np.unique(inner_fold)]

    def mean_score(c):
        scores = [score(labels[h], model(c, train[~h], labels[~h], train[h])) for h in held_out]
        return round(np.mean(scores), 10)

    c = max(strengths, key=mean_score)
    return c, model(c, train, labels, test)


def likeliest_class_score(labels, probabilities):
    return balanced_accuracy_score(labels, np.unique(labels)[probabilities.argmax(axis=1)])


def negative_squared_error(values, predicted):
    return -np.mean((values - predicted) ** 2)


def balanced_accuracy(labels, predicted):
    score = (predicted[labels].mean() + (~predicted[~labels]).mean()) / 2
    return round(score, 12)


def nested_fold(train, labels, inner_fold, test):
    """The chosen C, the threshold and the test probabilities."""
    held_out = [inner_fold == fold for fold in np.unique(inner_fold)]
    inner = {c: np.empty(len(labels)) for c in STRENGTHS}
    for c, held in product(STRENGTHS, held_out):
        inner[c][held] = liblinear(c, train[~held], labels[~held], train[held])

    def mean_score(c):
        return round(
            np.mean([balanced_accuracy(labels[h], inner[c][h] >= 0.5) for h in held_out]), 10
        )

    c = max(STRENGTHS, key=mean_score)
    threshold = min(
        [*inner[c], 0, 0.5, 1, np.nextafter(1, 2)],
        key=lambda t: (-balanced_accuracy(labels, inner[c] >= t), abs(t - 0.5), t),
    )
    return c, threshold, liblinear(c, train, labels, test)


def bootstrap(rows, units, draws):
    """One model's metrics on each resample. `rows` are its predictions in one setting."""
    rows = rows.sort_values("gene_id")
    labels, *_, fold = genes = TwoClasses("OG").codec.predictions(rows)
    names, unit = np.unique(rows["gene_id"].map(units).to_numpy(str), return_inverse=True)
    generator, found = np.random.default_rng(42), []
    while len(found) < draws:
        counts = generator.multinomial(len(names), np.full(len(names), 1 / len(names)))
        drawn = np.repeat(np.arange(len(rows)), counts[unit])
        if len(np.unique(2 * fold[drawn] + labels[drawn])) == 2 * len(np.unique(fold)):
            found.append(of_two_classes(Predictions(*(column[drawn] for column in genes))))
    return found
