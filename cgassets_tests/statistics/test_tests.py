"""The permutation test and the verdicts. Their error rates are in benchmarks/error_rates.py."""

from collections import Counter
from itertools import combinations, islice

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from cgassets.config.folds import Arm
from cgassets.config.inference import Verdicts
from cgassets.core.errors import InputError
from cgassets.folds.drawing import TEST
from cgassets.statistics.permutation import judge_chance, shuffles
from cgassets.statistics.verdicts import judge_pairs
from cgassets.targets.two_classes import TwoClasses


def test_shuffles_swap_whole_components_of_equal_size_and_keep_both_classes_in_every_part():
    unit = np.repeat(range(13), [1, 1, 1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 5])
    labels = np.array([*"1010101100100111100010110"]) == "1"
    parts = np.where(unit % 2 == 0, TEST, 0)[:, None]

    def patterns(labels):
        return Counter(tuple(labels[unit == one]) for one in range(13))

    drawn = list(islice(shuffles(labels, pd.Series(unit), parts, TwoClasses(), 0), 50))
    assert len({shuffled.tobytes() for shuffled in drawn}) > 40
    for shuffled in drawn:
        assert patterns(shuffled) == patterns(labels)
        assert all(len(set(shuffled[parts[:, 0] == part])) == 2 for part in (TEST, 0))
    with pytest.raises(InputError, match="Too few genes for the permutation test"):
        next(shuffles(np.arange(25) == 0, pd.Series(unit), parts, TwoClasses(), 0))


def test_p_values_count_ties_and_the_best_model_of_each_shuffle():
    arm, scores = Arm("grouped")._asdict(), {"a": [0.5, 0.6, 0.4, 0.5], "b": [0.7, 0.5, 0.5, 0.5]}
    null = pd.DataFrame(
        {"model": model, **arm, "permutation": number, "balanced_accuracy": score + offset}
        for model, own in scores.items() for number, score in enumerate(own) for offset in (-0.1, 0.1)
    )  # fmt: skip
    summary = pd.DataFrame(
        {
            "model": ["a", "b"],
            **arm,
            "metric": "mean_fold_balanced_accuracy",
            "estimate": [0.6, 0.8],
        }
    )
    tests = judge_chance(null, summary, TwoClasses(), alpha=0.2)
    assert tests[["p_value", "p_adjusted", "above_chance"]].to_numpy().tolist() == [
        [0.4, 0.6, False],
        [0.2, 0.2, True],
    ]


def verdicts(accuracies, genes=2000, family=1, repeats=1, margin=0.02):
    """`accuracies` has each model's share of right predictions, for all folds or for each."""
    generator, number, predictions = np.random.default_rng(0), np.arange(genes) // family, []
    splits = pd.DataFrame({"gene_id": range(genes), "component": number, "fold": number // 2 % 5})
    splits = splits.assign(setting="grouped", subset="all", label=number % 2, training_genes=genes)
    for model, accuracy in accuracies.items():
        wrong = generator.random(genes)[number] > np.broadcast_to(accuracy, 5)[splits["fold"]]
        rows = splits.rename(columns={"component": "unit"}).assign(
            model=model, predicted=number % 2 ^ wrong
        )
        predictions += [rows.assign(repeat=repeat) for repeat in range(repeats)]
    pairs = pd.DataFrame(combinations(accuracies, 2), columns=["model_a", "model_b"]).assign(
        setting="grouped", subset="all"
    )
    return judge_pairs(
        pd.concat(predictions), pairs, TwoClasses(), Verdicts(margin=margin)
    ).set_index(["model_a", "model_b"])


def test_each_verdict_is_reached():
    found = verdicts({"a": 0.99, "b": 0.99, "c": 0.7, "d": 0.72})["verdict"]
    assert [found[pair] for pair in map(tuple, ["ac", "ca", "ab", "cd"])] == [
        "better",
        "worse",
        "equivalent",
        "undecided",
    ]


def test_the_error_is_the_corrected_sampling_error_unless_the_folds_disagree():
    def p_value(accuracies):
        found = verdicts(accuracies, genes=50_000).loc["a", "b"]
        return found["p_value"], found["difference"]

    found, difference = p_value({"a": 0.71, "b": 0.7})
    of_a_fold = (0.71 * 0.29 + 0.7 * 0.3) / 10_000
    expected = difference / np.sqrt(2 / 5 * of_a_fold)
    assert stats.norm.isf(found / 2) == pytest.approx(expected, rel=0.1)
    by_fold = np.array([0.95, 0.55, 0.9, 0.6, 0.8])
    assert p_value({"a": by_fold, "b": 0.5})[0] == pytest.approx(
        stats.ttest_1samp(by_fold, 0.5).pvalue, rel=0.1
    )


def test_the_interval_widens_with_pairs_and_families_and_repeats_cannot_close_it():
    def width(models="ab", **design):
        row = verdicts(dict.fromkeys(models, 0.7), **design).loc["a", "b"]
        return row["high"] - row["low"]

    assert width("abcde") > 1.3 * width()
    assert width(family=10) > 2 * width()
    assert width(repeats=20) > 0.9 * width()  # these repeats are copies
