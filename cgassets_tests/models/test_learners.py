import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from sklearn.calibration import _sigmoid_calibration
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline

from benchmarks import plain
from cgassets.config.protocol import Logistic
from cgassets.models.best_hit import BestHitLearner
from cgassets.models.estimator import EstimatorLearner
from cgassets.models.features import Features
from cgassets.models.fitted import Linear
from cgassets.models.learner import Request
from cgassets.models.logistic import LogisticLearner
from cgassets.models.nested import Training, evaluate_fold
from cgassets.relatives.closest import Hits
from cgassets.targets.calibration import calibrate
from cgassets.targets.class_scores import auroc
from cgassets.targets.two_classes import TwoClasses


def test_calibration_equals_scikit_learns_and_never_reverses_the_order():
    generator = np.random.default_rng(0)
    positive = generator.random(300) < 0.2
    probability = expit(3 * generator.normal(positive - 0.5))
    a, b = _sigmoid_calibration(logit(probability), positive.astype(int))
    line = TwoClasses().calibrate(positive, probability)
    assert line == pytest.approx({"calibration_slope": -a, "calibration_intercept": -b}, abs=1e-3)
    for useless in (1 - probability, np.full(300, 0.7)):
        assert calibrate(positive, useless)(probability) == pytest.approx(
            positive.mean(), abs=0.005
        )


@pytest.mark.parametrize("seed", range(5))
def test_an_estimator_that_never_reaches_one_half_is_still_selected_for_its_signal(seed):
    generator, genes = np.random.default_rng(seed), np.arange(300).astype(str)
    positive = np.arange(300) < 24  # 8%
    matrix = generator.normal(size=(300, 2)) + np.outer(positive, [0, 1.5])
    candidates = {
        name: make_pipeline(
            make_column_transformer(("passthrough", [column])), LogisticRegression(C=0.01)
        )
        for column, name in enumerate(["noise", "signal"])
    }
    learner = EstimatorLearner([Features(list(genes), matrix)], candidates, seed)
    outcome = evaluate_fold(
        learner, Training(genes, positive, np.arange(300) % 3, TwoClasses()), genes[:1]
    )
    assert max(inner.max() for inner in outcome.inner.values()) < 0.5
    assert outcome.choice.refit == "signal"
    tied = outcome.selected.round(2)
    assert float(auroc(positive, tied)) == pytest.approx(roc_auc_score(positive, tied))


def best_hit(units, score):
    """a and b are positive; c, d and e are not."""
    pairs = [
        ("a", "b", 90),
        ("b", "a", 90),
        ("x", "x", 999),
        ("x", "y", 500),
        ("x", "c", 60),
        ("x", "a", 50),
        ("y", "d", 40),
        ("y", "b", 40),
    ]
    alignments = pd.DataFrame(pairs, columns=["query", "target", "bits"])
    learner = BestHitLearner(
        Hits(alignments, pd.Series(list(units), list("abcdexyz"))),
        pd.DataFrame({"gene_id": list("abcdexyz")}),
    )
    (fit,) = learner.fit(
        Request(list("abcde"), np.arange(5) < 2, score, ["best_hit"], 0, TwoClasses())
    )
    return list(fit.outputs["best_hit"])


def test_best_hit_copies_a_training_gene_and_learns_from_the_genes_that_have_none():
    assert best_hit("12345678", list("xyz")) == [0, 1, 0.4 / 4]  # c, d and e have no hit
    assert best_hit("11345678", ["z"]) == [0.4]  # nor have a and b, outside their component


@pytest.mark.parametrize("width", [4, 150])
def test_gaps_are_filled_from_the_training_genes_and_the_weights_restate_the_fit(width):
    generator = np.random.default_rng(width)
    matrix, positive = generator.exponential(size=(80, width)), np.arange(60) % 3 == 0
    matrix[60:] += 2
    matrix[generator.random(matrix.shape) < 0.2] = matrix[:60, 0] = np.nan
    genes, names = [f"g{i}" for i in range(80)], [f"f{i}" for i in range(width)]
    learner = LogisticLearner([Features(genes, matrix, names, has_gaps=True)], Logistic(c=[0.1]))
    (fit,) = learner.fit(Request(genes[:60], positive, genes[60:], ["C=0.1"], None, TwoClasses()))
    filled = (
        SimpleImputer(strategy="median", keep_empty_features=True)
        .fit(matrix[:60])
        .transform(matrix)
    )
    expected = plain.liblinear(0.1, filled[:60], positive, filled[60:])
    np.testing.assert_allclose(fit.outputs["C=0.1"], expected, atol=1e-4)
    stored = Linear.from_table(fit.fitted.as_table(TwoClasses()), TwoClasses())
    np.testing.assert_allclose(stored.outputs(matrix[60:], TwoClasses()), fit.outputs["C=0.1"])


def test_a_stack_is_a_plain_fit_on_its_models_inner_logits_with_a_cross_fitted_threshold(project):
    project.configure(
        models={"both": {"kind": "stack", "models": ["kmer3", "length_gc"], "c": 0.1}}
    )
    project.compute(until="fold_predictions.both")

    def logits(rows):
        table = project.sql(f"FROM {rows} fold = 0 AND model IN ('kmer3', 'length_gc')")
        wide = table.pivot(index="gene_id", columns="model", values="probability")
        return logit(wide.to_numpy()), table.drop_duplicates("gene_id").sort_values("gene_id")

    (inner, train), (outer, _) = (
        logits("inner_predictions WHERE selected AND"),
        logits("fold_predictions WHERE"),
    )
    positive, held = (train["label"] == "OG").to_numpy(), train["inner_fold"].to_numpy() == 1
    found = "FROM {} WHERE model = 'both' AND fold = 0 ORDER BY gene_id"
    expected = plain.liblinear(0.1, inner, positive, outer)
    tested, crossed = (
        project.sql(found.format(t)) for t in ("fold_predictions", "inner_predictions")
    )
    np.testing.assert_allclose(tested["probability"], expected, atol=1e-4)
    expected = plain.liblinear(0.1, inner[~held], positive[~held], inner[held])
    np.testing.assert_allclose(crossed["probability"][held], expected, atol=1e-4)
    assert tested["threshold"][0] in {*crossed["probability"], 0, 0.5, 1}
