import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks import plain
from cgassets.config.folds import Arm
from cgassets.config.protocol import Bootstrap
from cgassets.statistics import bootstrap
from cgassets.statistics.units import with_units
from cgassets.targets.base import Predictions
from cgassets.targets.sklearn_metrics import of_two_classes
from cgassets.targets.two_classes import TwoClasses


@settings(max_examples=25)
@given(
    st.lists(st.tuples(st.booleans(), st.integers(0, 4), st.integers(0, 3)), max_size=20),
    st.integers(0, 5),
)
def test_metrics_equal_scikit_learns_on_a_resample_with_ties(genes, cut):
    each_class_in_each_fold = [(True, 1, 1), (True, 3, 1), (False, 2, 1), (False, 1, 1)]
    positive, score, counts = map(np.array, zip(*each_class_in_each_fold, *genes, strict=True))
    genes = Predictions(positive, score >= cut, score / 4, score / 5, np.arange(len(score)) % 2)
    found = TwoClasses().scorer.metrics(genes, counts[:, None].astype(float))
    expected = of_two_classes(Predictions(*(column.repeat(counts) for column in genes)))
    assert {name: found[name][0] for name in expected} == pytest.approx(expected)


def predictions_and_splits(setting, genes=24, folds=2):
    generator, number = np.random.default_rng(0), np.arange(genes)
    splits = pd.DataFrame(
        {"gene_id": [f"g{i}" for i in number], "component": [f"c{i // 2}" for i in number]}
    )
    splits = splits.assign(
        **Arm(setting)._asdict(),
        fold=number // 2 % folds,
        label=np.where(number < genes / 2, "OG", "TSG"),
    )
    probabilities = {model: generator.random(genes) for model in "ab"}
    predictions = [
        splits.assign(
            model=model,
            probability=p,
            calibrated_probability=p / 2,
            predicted=np.where(p >= 0.5, "OG", "TSG"),
        )
        for model, p in probabilities.items()
    ]
    return pd.concat(predictions), splits.assign(role="test")


@pytest.mark.parametrize(("setting", "unit"), [("stratified", "gene_id"), ("grouped", "component")])
def test_intervals_equal_a_plain_paired_loop_that_redraws(setting, unit, monkeypatch):
    monkeypatch.setattr(bootstrap, "CELLS_AT_ONCE", 1)
    predictions, splits = predictions_and_splits(setting)
    summary, pairs = bootstrap.summarize(
        with_units(predictions, splits), TwoClasses("OG"), Bootstrap(draws=40)
    )
    units = dict(zip(splits["gene_id"], splits[unit], strict=True))
    a, b = (
        pd.DataFrame(plain.bootstrap(rows, units, 40)).drop(columns="fold_sd")
        for _, rows in predictions.groupby("model")
    )
    for table, draws in ((summary[summary["model"] == "a"], a), (pairs, a - b)):
        found = table.set_index("metric").loc[draws.columns, ["low", "high"]]
        np.testing.assert_allclose(found.T, draws.quantile([0.025, 0.975]), atol=1e-12)


def summarized(change=lambda rows: rows, genes=80, folds=2):
    predictions = change(with_units(*predictions_and_splits("grouped", genes, folds)))
    return bootstrap.summarize(predictions, TwoClasses("OG"), Bootstrap(draws=40))


@pytest.mark.parametrize(
    "design",
    [
        {"folds": 20},  # one component of each class in a fold
        {"genes": 16},  # four of each class in all
        {"change": lambda rows: rows.assign(unit=rows["unit"].mask(rows["fold"] == 0, "large"))},
    ],
)
def test_too_few_components_give_estimates_but_no_intervals(design):
    for table in summarized(**design):
        assert table["estimate"].notna().all()
        assert table[["low", "high"]].isna().all(axis=None)


def test_only_a_model_that_ignores_the_genes_has_an_interval_of_no_width():
    summary, _ = summarized(
        lambda rows: rows.assign(predicted=rows["label"].where(rows["model"] == "a", "OG"))
    )
    scores = summary.query("metric == 'mean_fold_balanced_accuracy'")[["estimate", "low", "high"]]
    np.testing.assert_equal(scores.to_numpy(), [[1, np.nan, np.nan], [0.5, 0.5, 0.5]])


@pytest.mark.parametrize("column", ["fold", "unit"])
def test_models_in_other_folds_or_units_are_not_paired(column):
    def change(rows):
        other = {"fold": 1 - rows["fold"], "unit": rows["gene_id"]}[column]
        return rows.assign(**{column: rows[column].where(rows["model"] == "a", other)})

    summary, pairs = summarized(change)
    assert pairs.empty
    assert set(summary.dropna()["model"]) == {"a", "b"}


@pytest.mark.parametrize(("positives", "scored"), [(0, False), (3, False), (10, True)])
def test_a_handful_of_one_class_gives_no_score(positives, scored):
    rows = with_units(*predictions_and_splits("stratified", 80)).query("model == 'a'")
    scores = bootstrap.pooled_scores(rows[40 - positives :], TwoClasses("OG"), Bootstrap(draws=40))
    assert list(scores["positives"]) == [positives] * 3
    assert (scores[["estimate", "low", "high"]].notna() == scored).all(axis=None)
