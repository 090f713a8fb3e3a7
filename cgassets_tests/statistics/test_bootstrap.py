import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cgassets.errors import InputError
from cgassets.statistics import bootstrap
from cgassets.statistics.metrics import Predictions, all_metrics
from cgassets.statistics.reference import scikit_learn_metrics
from cgassets.study import Arm
from cgassets.study.protocol import Bootstrap
from cgassets_tests import plain


@settings(max_examples=25)
@given(
    st.lists(st.tuples(st.booleans(), st.integers(0, 4), st.integers(0, 3)), max_size=20),
    st.integers(0, 5),
)
def test_metrics_equal_scikit_learns_on_a_resample_with_ties(genes, cut):
    each_class_in_each_fold = [(True, 1, 1), (True, 3, 1), (False, 2, 1), (False, 1, 1)]
    positive, score, counts = map(np.array, zip(*each_class_in_each_fold, *genes, strict=True))
    genes = Predictions(positive, score >= cut, score / 4, score / 5, np.arange(len(score)) % 2)
    found = all_metrics(genes, counts[:, None].astype(float))
    expected = scikit_learn_metrics(Predictions(*(column.repeat(counts) for column in genes)))
    assert {name: found[name][0] for name in expected} == pytest.approx(expected)


def predictions_and_splits(setting, genes=16, folds=2):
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
    return pd.concat(predictions), splits


@pytest.mark.parametrize(("setting", "unit"), [("stratified", "gene_id"), ("grouped", "component")])
def test_intervals_equal_a_plain_paired_loop_that_redraws(setting, unit, monkeypatch):
    monkeypatch.setattr(bootstrap, "CELLS_AT_ONCE", 1)
    predictions, splits = predictions_and_splits(setting)
    summary, pairs = bootstrap.summarize(predictions, splits, "OG", Bootstrap(draws=40))
    units = dict(zip(splits["gene_id"], splits[unit], strict=True))
    a, b = (
        pd.DataFrame(plain.bootstrap(rows, units, 40)).drop(columns="fold_sd")
        for _, rows in predictions.groupby("model")
    )
    for table, draws in ((summary[summary["model"] == "a"], a), (pairs, a - b)):
        found = table.set_index("metric").loc[draws.columns, ["low", "high"]]
        np.testing.assert_allclose(found.T, draws.quantile([0.025, 0.975]), atol=1e-12)


def test_hopelessly_few_genes_are_refused_rather_than_redrawn_for_ever():
    with pytest.raises(InputError, match="Too few genes for the bootstrap"):
        bootstrap.summarize(*predictions_and_splits("grouped", 80, 20), "OG", Bootstrap())
