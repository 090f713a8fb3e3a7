"""Each target against scikit-learn and SciPy."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax
from scipy.stats import spearmanr
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.metrics import balanced_accuracy_score, log_loss, mean_squared_error

from benchmarks import plain
from cgassets.config.protocol import Logistic
from cgassets.models.estimator import EstimatorLearner
from cgassets.models.features import Features
from cgassets.models.fitted import Linear
from cgassets.models.learner import Request
from cgassets.models.logistic import LogisticLearner
from cgassets.models.nested import Training, evaluate_fold
from cgassets.targets.base import Codec, Predictions, Scorer, Target
from cgassets.targets.by_class import from_map_column, per_class
from cgassets.targets.classes import Classes
from cgassets.targets.number import Number
from cgassets.targets.two_classes import TwoClasses

TWO, FOUR, NUMBER = TwoClasses("b", ("a", "b")), Classes(tuple("abcd")), Number()


def made_up(target, genes, seed=0):
    """Predictions with many ties, in two folds that each have every class."""
    generator, fold = np.random.default_rng(seed), np.arange(genes) % 2
    if target is NUMBER:
        values = generator.normal(size=genes).round(1)
        outputs = (values + generator.normal(size=genes)).round()
        return Predictions(values, outputs, outputs, outputs, fold)
    size = len(target.classes)
    labels = np.r_[np.arange(2 * size) // 2, generator.integers(size, size=genes - 2 * size)]
    outputs = softmax(generator.integers(3, size=(genes, size)) + np.eye(size)[labels], axis=1)
    if target is TWO:
        return Predictions(labels == 1, outputs[:, 1] >= 0.5, *[outputs[:, 1]] * 2, fold)
    return Predictions(labels, outputs.argmax(axis=1), outputs, outputs[:, ::-1], fold)


@pytest.mark.parametrize("target", [TWO, FOUR, NUMBER])
def test_it_provides_all_of_a_target(target):
    for part, protocol in ((target, Target), (target.codec, Codec), (target.scorer, Scorer)):
        own = {name for kind in type(part).__mro__[: type(part).__mro__.index(protocol)] for name in vars(kind)}  # fmt: skip
        members = {name for name in (*vars(protocol), *protocol.__annotations__) if name[0] != "_"}
        assert members <= own | set(vars(part))


@pytest.mark.parametrize("target", [TWO, FOUR, NUMBER])
def test_selection_folds_summary_and_tests_agree_on_the_score(target):
    genes, column = made_up(target, 60), target.wording.column
    codes = [a if target is NUMBER else a.astype(int) for a in (genes.labels, genes.predicted)]
    scores = [
        target.codec.score_columns(genes.labels, genes.outputs, target.codec.as_given)[column],
        *target.scorer.pooled_metrics(genes, np.ones((60, 1)))[column],
        *target.scorer.influence(*codes, np.zeros(60, int)).by_fold,
    ]
    expected = spearmanr(*codes).statistic if target is NUMBER else balanced_accuracy_score(*codes)
    assert scores == pytest.approx([expected] * 3)
    selecting = -mean_squared_error(*codes) if target is NUMBER else expected
    assert float(target.selection_score(genes.labels, genes.outputs, by_rank=False)) == pytest.approx(selecting)  # fmt: skip


@pytest.mark.parametrize("target", [FOUR, NUMBER])
@pytest.mark.parametrize("seed", range(4))
def test_each_metric_of_a_resample_is_that_of_its_repeated_genes(target, seed):
    genes, counts = made_up(target, 50, seed), np.random.default_rng(seed).integers(4, size=50)
    counts[:8] += 1
    drawn = Predictions(*(column.repeat(counts, axis=0) for column in genes))
    found = {
        name: value
        for name, (value,) in target.scorer.metrics(genes, counts[:, None] * 1.0).items()
    }
    assert found == pytest.approx(target.scorer.reference_metrics(drawn))


def test_two_classes_are_scored_and_calibrated_as_any_classes_are():
    two, counts = made_up(TWO, 80), np.random.default_rng(0).integers(1, 4, (80, 5)) * 1.0
    general, matrix = Classes(("negative", "positive")), per_class(two.outputs)
    genes = Predictions(two.labels + 0, two.predicted + 0, matrix, matrix, two.fold)
    found = TWO.scorer.metrics(two, counts)
    for name, expected in general.scorer.metrics(genes, counts).items():
        # scikit-learn halves the Brier score of two classes too.
        np.testing.assert_allclose(found[name] * (2 if "brier" in name else 1), expected)
    one, both = (
        target.codec.calibrated_in(pd.DataFrame(target.codec.prediction_columns(g.outputs, target.codec.as_given | target.calibrate(g.labels, g.outputs))))
        for target, g in ((TWO, two), (general, genes))
    )  # fmt: skip
    np.testing.assert_allclose(per_class(one), both, atol=1e-6)


def test_a_constant_prediction_has_no_correlation():
    genes = made_up(NUMBER, 30)._replace(outputs=np.full(30, 0.1))
    found = NUMBER.scorer.metrics(genes, np.ones((30, 1)))
    assert [*found["mean_fold_spearman"], *found["spearman"], *found["pearson"]] == [0, 0, 0]


def test_a_genes_influence_on_spearmans_correlation_is_what_leaving_it_out_shows():
    values, predicted, *_ = made_up(NUMBER, 300)
    left_out = [spearmanr(np.delete(values, i), np.delete(predicted, i))[0] for i in range(300)]
    influence = NUMBER.scorer.influence(values, predicted, np.zeros(300, int)).influence
    np.testing.assert_allclose(influence, np.mean(left_out) - left_out, atol=2e-4)
    assert influence.std() > 1e-3


@pytest.mark.parametrize("target", [FOUR, NUMBER])
@pytest.mark.parametrize("width", [3, 90])  # fewer features than genes, and more
def test_the_linear_model_is_scikit_learns(target, width):
    generator, labels = np.random.default_rng(0), made_up(target, 60).labels
    labels = labels + 1000 if target is NUMBER else np.where(np.arange(60) > 40, 0, labels)
    matrix = generator.normal(3, 2, (80, width))
    matrix[:60, 1] += labels - labels.mean()
    genes, strengths = list(map(str, range(80))), (0.01, 1, 10)
    config = Logistic(c=strengths, tolerance=1e-7)
    learner = LogisticLearner([Features(genes, matrix, genes[:1] * width)], config)
    fits = learner.fit(Request(genes[:60], labels, genes[60:], learner.candidates, 0, target))
    for c, fit in zip(strengths, fits, strict=True):
        (found,) = fit.outputs.values()
        model = plain.ridge if target is NUMBER else plain.multinomial
        np.testing.assert_allclose(
            found, model(c, matrix[:60], labels, matrix[60:], 1e-9), atol=2e-4
        )
        stored = Linear.from_table(fit.fitted.as_table(target), target)
        np.testing.assert_allclose(stored.outputs(matrix[60:], target), found, atol=1e-7)


def test_calibration_gives_the_classes_their_real_shares():
    generator, shares = np.random.default_rng(0), np.array([0.7, 0.1, 0.1, 0.1])
    labels = generator.choice(4, 4000, p=shares)
    logits = generator.normal(size=(4000, 4)) + np.eye(4)[labels]  # as if the classes were even

    def calibrated(outputs):
        columns = FOUR.codec.prediction_columns(
            outputs, FOUR.codec.as_given | FOUR.calibrate(labels, outputs)
        )
        return from_map_column(columns["calibrated_probabilities"], FOUR.classes)

    best = log_loss(labels, softmax(logits + np.log(shares), axis=1))
    assert log_loss(labels, calibrated(softmax(1.7 * logits, axis=1))) == pytest.approx(
        best, abs=0.003
    )
    for useless in (softmax(-logits, axis=1), np.full((4000, 4), 0.25)):
        np.testing.assert_allclose(calibrated(useless), np.tile(shares, (4000, 1)), atol=0.02)


@pytest.mark.parametrize("estimator", [LogisticRegression(), LogisticRegression(class_weight="balanced"), RidgeClassifier(class_weight="balanced")])  # fmt: skip
def test_an_estimator_finds_rare_classes_whether_or_not_it_weighs_them(estimator):
    generator = np.random.default_rng(0)
    labels = generator.choice(4, 1200, p=[0.85, 0.05, 0.05, 0.05])
    matrix, genes = generator.normal(size=(1200, 4)) + np.eye(4)[labels], np.arange(1200)
    learner = EstimatorLearner([Features(list(genes), matrix)], {"it": estimator}, 0)
    outcome = evaluate_fold(learner, Training(genes[:600], labels[:600], genes[:600] % 3, FOUR), genes[600:])  # fmt: skip
    assert FOUR.codec.score_columns(labels[600:], outcome.outputs, outcome.decision)["balanced_accuracy"] > 0.47  # fmt: skip


@given(st.lists(st.sampled_from([0, 0, 0, 1, 2.5, 7]), min_size=2, max_size=200))
def test_bins_of_numbers_are_in_order_and_large_enough(values):
    labels = pd.Series(map(str, values))
    halves, bins = NUMBER.strata(np.array(values)), NUMBER.bins(labels, 5).astype(int)
    assert len(set(halves)) == min(2, len(set(values)))
    assert (np.diff(np.array(values)[np.lexsort((values, bins))]) >= 0).all()
    assert all((bins == one).sum() >= min(10, (halves == half).sum()) for one, half in zip(bins, halves, strict=True))  # fmt: skip


def test_labels_cannot_be_encoded_without_the_positive_class():
    with pytest.raises(LookupError, match="positive"):
        TwoClasses().encode(pd.Series(["OG", "TSG"]))
