"""The strong baselines' features and learners, against plain counting and scikit-learn."""

import re

import numpy as np
import pandas as pd
import pytest
from Bio.Seq import reverse_complement
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics import r2_score

from cgassets.config.protocol import Logistic
from cgassets.models import descriptors, fitted
from cgassets.models.boosting import TreesLearner, as_arrays
from cgassets.models.features import Features
from cgassets.models.learner import Request
from cgassets.models.letters import BASES, RESIDUES, Letters
from cgassets.models.logistic import LogisticLearner
from cgassets.models.nested import Training, evaluate_fold
from cgassets.study.study import RIDGE_C
from cgassets.targets.classes import Classes
from cgassets.targets.number import Number
from cgassets.targets.two_classes import TwoClasses

TARGETS = {"two": TwoClasses("b"), "three": Classes(("a", "b", "c")), "number": Number()}
every_target = pytest.mark.parametrize("name", TARGETS)
bases = st.lists(st.text("ACGTN", min_size=1, max_size=30), min_size=1, max_size=4)


def regions_of(sequences):
    return pd.DataFrame({"gene_id": map(str, range(len(sequences))), "sequence": sequences})


def features_of(matrix):
    return Features(list(map(str, range(matrix.shape[0]))), matrix, [f"f{n}" for n in range(matrix.shape[1])])  # fmt: skip


def labels_of(signal, name):
    """Labels that rise with the signal."""
    classes = np.digitize(signal, np.quantile(signal, [0.7] if name == "two" else [0.4, 0.8]))
    return {"two": classes == 1, "three": classes, "number": signal}[name]


def fit(learner, labels, name, training):
    genes = list(map(str, range(len(labels))))
    request = Request(genes[:training], labels[:training], genes[training:], learner.candidates, None, TARGETS[name])  # fmt: skip
    return learner.fit(request)


@given(bases, st.sampled_from([(0, 2), (0, 1, 2), (0, 1, 3, 4)]))
def test_a_word_is_counted_where_its_name_matches_on_either_strand(sequences, pattern):
    counts, names = Letters(sequences).word_counts(BASES, pattern, both_strands=True)
    for sequence, row in zip(sequences, counts.toarray(), strict=True):
        words = [f"(?={name}|{reverse_complement(name)})" for name in names]
        assert list(row) == [len(re.findall(word, sequence)) for word in words]


@given(bases)
def test_positions_count_from_either_end(sequences):
    found, names = Letters(sequences).one_hot(BASES, [1, 3, -2])
    for text, row in zip(sequences, found.toarray(), strict=True):
        letters = {1: text[:1], 3: text[2:3], -2: text[-2:-1]}
        expected = {f"{letter} at {at}" for at, letter in letters.items() if letter not in "N"}
        assert set(np.array(names)[row == 1]) == expected


@pytest.mark.parametrize(("input", "alphabet"), [("protein", RESIDUES + "X"), ("dna", "ACGTN"), ("cds", BASES)])  # fmt: skip
def test_a_genes_features_are_its_own_and_finite(input, alphabet):
    generator = np.random.default_rng(0)
    regions = regions_of(["".join(generator.choice(list(alphabet), n)) for n in (1, 2, 9, 300)])
    together = descriptors.descriptors(regions, input, regions["sequence"])
    assert np.isfinite(together.matrix).all() and len(set(together.names)) == len(together.names)
    for row in range(len(regions)):
        alone = descriptors.descriptors(regions[row : row + 1], input, regions["sequence"])
        np.testing.assert_array_equal(alone.matrix[0], together.matrix[row])


def test_positions_are_read_where_sequences_of_one_length_differ():
    assert descriptors.shared_positions(pd.Series(["AAAA", "ACAT"] * 5 + ["AC"])) == [2, 4]
    assert descriptors.shared_positions(pd.Series(["AAAA", "ACAT", "AC"])) == []


@every_target
def test_sparse_features_give_the_model_that_dense_ones_do(name):
    generator = np.random.default_rng(0)
    matrix = generator.random((200, 150)) * (generator.random((200, 150)) < 0.1)
    matrix[:, 0], matrix[:, 1] = 0, 0.1
    labels = labels_of(matrix[:, 2:30].sum(axis=1), name)
    fits = [
        fit(LogisticLearner([features_of(m)], Logistic(tolerance=1e-9)), labels, name, 170)
        for m in (matrix, sparse.csr_array(matrix))
    ]
    for dense, thin in zip(*fits, strict=True):
        ((candidate, expected),) = dense.outputs.items()
        np.testing.assert_allclose(thin.outputs[candidate], expected, atol=1e-4)
        stored = thin.fitted.outputs(sparse.csr_array(matrix[170:]), TARGETS[name])
        np.testing.assert_allclose(stored, expected, atol=1e-4)


@every_target
def test_trees_as_arrays_predict_what_scikit_learns_booster_does(name):
    matrix = np.random.default_rng(0).normal(size=(300, 5)).round(1)
    labels = labels_of(matrix[:, 0] * matrix[:, 1], name)
    kind = HistGradientBoostingRegressor if name == "number" else HistGradientBoostingClassifier
    booster = kind(max_iter=10).fit(matrix, labels)
    trees = as_arrays(booster, list("vwxyz"), booster._baseline_prediction.ravel())
    expected = booster.predict(matrix) if name == "number" else booster.predict_proba(matrix)
    found = trees.outputs(matrix, TARGETS[name])
    np.testing.assert_allclose(found, expected[:, 1] if name == "two" else expected)
    importance = trees.as_table(TARGETS[name]).set_index("feature")["importance"]
    assert set(importance.nlargest(2).index) == {"v", "w"} and importance.sum() == pytest.approx(1)


def test_the_kernel_head_is_kernel_ridge_regression():
    matrix = np.random.default_rng(0).normal(size=(300, 3))
    values = np.sin(2 * matrix[:, 0])
    learner = LogisticLearner([features_of(matrix)], Logistic(), heads=["kernel"])
    scaled = (matrix - matrix[:250].mean(axis=0)) / matrix[:250].std(axis=0)
    mean = values[:250].mean()
    plain = KernelRidge(0.1, kernel="rbf", gamma=1 / 3).fit(scaled[:250], values[:250] - mean)
    found = fit(learner, values, "number", 250)[-1].outputs["kernel C=10"]
    # scikit-learn's has no intercept of its own.
    np.testing.assert_allclose(found, plain.predict(scaled[250:]) + mean, atol=0.03)


@every_target
@pytest.mark.parametrize("kind", ["trees", "kernel"])
def test_a_saved_model_gives_the_fits_own_outputs(tmp_path, kind, name):
    features = features_of(np.random.default_rng(0).normal(size=(120, 4)))
    learner = LogisticLearner([features], Logistic(), heads=["kernel"])
    learner = TreesLearner(features, 0) if kind == "trees" else learner
    done = fit(learner, labels_of(features.matrix[:, 0] ** 2, name), name, 100)[-1]
    fitted.save(done.fitted, tmp_path / "model")
    stored = fitted.load(tmp_path / "model")
    assert stored.names == features.names
    np.testing.assert_allclose(stored.outputs(features.matrix[100:], TARGETS[name]), *done.outputs.values())  # fmt: skip


def nested(learner, values):
    genes = np.array(list(map(str, range(len(values)))), dtype=object)
    training = Training(genes[:300], values[:300], np.arange(300) % 3, Number())
    return evaluate_fold(learner, training, list(genes[300:]))


@pytest.mark.parametrize(("shape", "head"), [(np.square, "kernel"), (np.negative, "C=")])
def test_the_inner_folds_choose_the_head_that_fits(shape, head):
    matrix = np.random.default_rng(0).normal(size=(400, 3))
    learner = LogisticLearner([features_of(matrix)], Logistic(), heads=["linear", "kernel"])
    assert nested(learner, shape(matrix[:, 0])).choice.refit.startswith(head)


def test_one_feature_of_a_number_is_fitted_as_least_squares_would():
    feature, noise = np.random.default_rng(0).normal(size=(2, 400))
    values = feature + 2 * noise
    outcome = nested(LogisticLearner([features_of(feature[:, None])], Logistic(c=RIDGE_C)), values)
    plain = np.polyval(np.polyfit(feature[:300], values[:300], 1), feature[300:])
    scores = [r2_score(values[300:], found) for found in (outcome.outputs, plain)]
    assert scores[0] == pytest.approx(scores[1], abs=0.02) and scores[1] > 0.1


def test_every_gapped_pattern_reads_the_same_backwards():
    for pattern in descriptors.GAPPED_PATTERNS:
        assert pattern == tuple(pattern[-1] - offset for offset in reversed(pattern))
