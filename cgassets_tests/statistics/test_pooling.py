import numpy as np
import pytest
from scipy.stats import ttest_1samp

from benchmarks.suite_rates import Scenario, rates
from cgassets.config.inference import Verdicts
from cgassets.statistics.difference import Difference
from cgassets.statistics.pooling import decide, overlaps, pool
from cgassets.statistics.suite_answers import Comparison, answer_suite

LEADS = np.array([0.08, -0.01, 0.05, 0.03, 0.11])


def test_unrelated_sets_get_the_paired_t_test_unless_their_own_errors_are_larger():
    pooled, plain = pool(LEADS, np.full(5, 0.01), np.eye(5)), ttest_1samp(LEADS, 0, alternative="greater")  # fmt: skip
    assert pooled.p_value == pytest.approx(plain.pvalue)
    assert pooled.low(0.05) == pytest.approx(plain.confidence_interval(0.95).low)
    assert pooled.spread**2 == pytest.approx(LEADS.var(ddof=1) - 0.01**2)
    assert pool(LEADS, np.full(5, 0.2), np.eye(5)).error == pytest.approx(0.2 / 5**0.5)


def test_a_set_that_is_given_twice_counts_once():
    errors, sets = np.full(10, 0.01), [{n % 5} for n in range(10)]
    twice = pool(np.tile(LEADS, 2), errors, overlaps(sets))
    assert twice == pytest.approx(pool(LEADS, errors[:5], np.eye(5)))
    copies = pool(np.full(10, 0.3), errors, overlaps([{"MKV"}] * 10))
    assert decide({"trees": copies}, 0.05, 0.05, 0.02) == ("undecided", "trees")


def test_a_false_yes_is_rare_and_five_points_on_ten_small_sets_are_found():
    assert rates(Scenario(), 200)[0] <= 0.05
    assert rates(Scenario(0.05), 200)[0] >= 0.8


def compared(study, metric="accuracy", leak=None, **leads):
    gaps = {name: Difference(200, lead, 0, 0.01, 100) for name, lead in leads.items()}
    return Comparison(study, "domain", metric, "mine", gaps, frozenset([study]), leak)


def test_metrics_stay_apart_a_lacking_baseline_has_a_stand_in_and_a_leak_withholds_a_yes():
    sets = [compared(name, trees=0.1, kmer=0.12) for name in "ab"] + [compared("c", trees=0.1, length=0.11)]  # fmt: skip
    answers, leads = answer_suite([*sets, compared("d", "spearman", trees=0.5)], ["mine"], Verdicts())  # fmt: skip
    assert answers[["metric", "answer", "studies"]].to_numpy().tolist() == [["accuracy", "yes", 3], ["spearman", "undecided", 1]]  # fmt: skip
    assert list(leads.query("baseline == 'kmer'")["compared_with"]) == ["kmer", "kmer", "trees"]
    assert answers["low"][0] < answer_suite(sets, ["mine"], Verdicts())[0]["low"][0]

    sets[1] = sets[1]._replace(leak="a column is the label")
    (row,) = answer_suite(sets, ["mine"], Verdicts())[0].to_dict("records")
    assert (row["answer"], row["reason"]) == ("undecided", "in b, a column is the label")
