"""The `answers` table. Its error rates are in benchmarks/error_rates.py."""

import numpy as np
import pandas as pd
import pytest

from cgassets.config.inference import Verdicts
from cgassets.core.errors import InputError
from cgassets.models.feature_leaks import Leak
from cgassets.statistics.answers import answer_models
from cgassets.targets.classes import Classes
from cgassets.targets.two_classes import TwoClasses


def model(name, accuracy, genes=400, family=1, folds=5):
    """Predictions in which a family shares its label and its luck. `accuracy` may be by gene."""
    unit = np.arange(genes) // family
    wrong = np.random.default_rng(list(name.encode())).random(genes)[unit] > accuracy
    return pd.DataFrame(
        {"model": name, "setting": "grouped", "subset": "all", "repeat": 0}
        | {
            "gene_id": [f"g{number}" for number in range(genes)],
            "unit": unit,
            "training_genes": 320,
        }
        | {"fold": unit // 2 % folds, "label": unit % 2, "predicted": unit % 2 ^ wrong}
    )


def answer(mine, *baselines, headline=("mine",), leaks=()):
    names = [rows["model"].iloc[0] for rows in baselines]
    table = answer_models(
        pd.concat([mine, *baselines]), TwoClasses(), names, headline, Verdicts(), {"mine": leaks}
    )
    (row,) = table.itertuples()
    return row


@pytest.mark.parametrize("accuracy", np.linspace(0.4, 0.95, 12))
def test_the_interval_agrees_with_the_answer(accuracy):
    row = answer(model("mine", accuracy), model("weak", 0.5), model("strong", 0.7))
    assert row.low < row.difference == pytest.approx(row.score - row.rival_score)
    assert row.answer == ("yes" if row.low > 0 else "no" if row.high < 0.02 else "undecided")
    assert (row.answer == "yes") == (row.p_value < 0.05)
    assert (row.answer == "undecided") == (row.genes_needed > 400)
    assert row.rival == "strong"
    if not 0.55 < accuracy < 0.85:
        assert row.answer == ("yes" if accuracy > 0.7 else "no")


def test_a_yes_pays_for_declared_models_and_a_no_for_baselines():
    mine, strong = model("mine", 0.8), model("strong", 0.7)
    alone = answer(mine, strong)
    more_baselines = answer(mine, strong, model("weak", 0.5), model("poor", 0.4))
    assert more_baselines.low == alone.low
    assert more_baselines.high > alone.high
    more_models = answer(mine, strong, headline=["mine", "pending"])
    assert more_models.low < alone.low
    assert more_models.high == alone.high
    assert alone.in_headline and not answer(mine, strong, headline=["other"]).in_headline


def test_the_genes_needed_do_decide_a_difference_of_that_size():
    mine, strong = model("mine", 0.74), model("strong", 0.7)
    row = answer(mine, strong)
    assert row.answer == "undecided"

    def with_copies(times):
        def copied(rows):
            return pd.concat(
                rows.assign(
                    gene_id=rows["gene_id"] + f"-{n}",
                    unit=rows["unit"] + 400 * n,
                    fold=(rows["fold"] + n) % 5,
                )
                for n in range(times)
            )

        return answer(copied(mine), copied(strong)).answer

    assert with_copies(int(np.ceil(row.genes_needed / 400))) != "undecided"
    assert with_copies(max(1, int(row.genes_needed / 400 / 3))) == "undecided"


def test_models_are_compared_on_the_genes_that_both_scored():
    mine, strong = model("mine", 0.9)[:300], model("strong", np.where(np.arange(400) < 300, 0.6, 1))
    row = answer(mine, strong)
    assert (row.answer, row.genes) == ("yes", 300)
    assert (row.low, row.rival_score) == (
        (cut := answer(mine, strong[:300])).low,
        cut.rival_score,
    )


def test_models_in_different_folds_are_summed_by_the_coarser_units():
    mine, strong = model("mine", 0.8, 2000, family=10), model("strong", 0.7, 2000, family=10)
    strong["unit"] = range(2000)
    strong["fold"] = np.arange(2000) % 5
    one_way = answer(mine, strong)
    other_way = answer(strong.assign(model="mine"), mine.assign(model="strong"))
    assert (one_way.low, one_way.high) == pytest.approx((-other_way.high, -other_way.low))
    by_gene = answer(mine.assign(unit=range(2000), fold=strong["fold"]), strong)
    assert one_way.high - one_way.low > 2 * (by_gene.high - by_gene.low)


def test_one_outer_fold_is_enough():
    assert answer(model("mine", 0.9, folds=1), model("strong", 0.6, folds=1)).answer == "yes"


def test_a_component_that_is_all_of_one_class_in_a_fold_still_gives_an_interval():
    mine, weak = (
        rows.assign(unit=rows["unit"].mask((rows["fold"] == 0) & (rows["label"] == rows["label"].max()), -1))
        for rows in (model("mine", 0.95), model("weak", 0.5))
    )  # fmt: skip
    row, apart = answer(mine, weak), answer(model("mine", 0.95), model("weak", 0.5))
    assert row.answer == "yes" and row.difference == apart.difference and row.low > 0


def test_a_component_that_fills_a_fold_gives_no_interval():
    mine, weak = (
        rows.assign(unit=rows["unit"].mask(rows["fold"] == 0, -1))
        for rows in (model("mine", 0.95), model("weak", 0.5))
    )
    row = answer(mine, weak)
    assert (row.answer, row.difference > 0.3) == ("undecided", True)
    assert np.isnan([row.low, row.high, row.genes_needed]).all()
    assert "only one in some fold" in row.reason


@pytest.mark.parametrize(
    ("fair", "expected"),
    [
        ([range(400)], "yes"),
        ([range(200)], "yes"),
        ([range(200, 400)], "undecided"),  # where it is no better
        ([range(12)], "undecided"),
        ([range(0, 400, 2)], "undecided"),  # of one class
        ([[]], "undecided"),
        ([range(100), range(100, 200)], "undecided"),  # no gene is spared by both
    ],
)
def test_a_yes_must_also_hold_on_the_fair_genes(fair, expected):
    mine, weak = model("mine", np.where(np.arange(400) < 200, 1, 0.5)), model("weak", 0.5)
    leaks = [Leak("it leaks", frozenset(f"g{n}" for n in genes)) for genes in fair]
    row = answer(mine, weak, leaks=leaks)
    assert row.answer == expected
    assert ("it leaks" in str(row.reason)) == np.isnan(row.low) == (expected == "undecided")
    assert answer(model("mine", 0.2), weak, leaks=leaks).answer == "no"


def test_the_headline_models_must_be_the_users_and_outdate_no_fit(project):
    project.configure(models={name: {"kind": "kmer", "k": 1} for name in "ab"}).compute()
    assert project.configure(verdicts={"models": ["b"]}).compute() == {"answers", "manifest"}
    assert project.values("SELECT model, in_headline FROM answers") == [["a", False], ["b", True]]
    with pytest.raises(InputError, match=r'"kmer3" is not one of your own models \(a, b\)'):
        project.configure(verdicts={"models": ["kmer3"]}).plan()


def test_a_single_test_set_allows_for_the_luck_of_a_small_training_set():
    def width(training_genes):
        pair = model("mine", 0.8, folds=1), model("prior", 0.5, folds=1)
        row = answer(*(rows.assign(training_genes=training_genes) for rows in pair))
        return row.high - row.low

    assert width(400) / width(10**9) == pytest.approx(2**0.5, rel=0.01)


def test_more_classes_are_judged_though_one_family_is_all_that_a_fold_has_of_one():
    gene = np.arange(600)
    label, fold = gene % 3, gene // 3 % 5
    rows = model("mine", 1, genes=600).assign(label=label, fold=fold)
    rows["unit"] = np.where((label == 0) & (fold == 0), 0, gene)
    family_wrong = rows.assign(predicted=np.where(rows["unit"] == 0, 1, label))

    def judged(mine):
        both = pd.concat([mine, rows.assign(model="prior", predicted=0)])
        return answer_models(both, Classes((0, 1, 2)), ["prior"], ["mine"], Verdicts(), {}).iloc[0]

    lucky, unlucky = judged(rows.assign(predicted=label)), judged(family_wrong)
    assert lucky["answer"] == unlucky["answer"] == "yes"
    assert unlucky["difference"] - unlucky["low"] > 1 / 15  # what that one family weighs
