import numpy as np
import pytest
from scipy.stats import ttest_1samp

from benchmarks.suite_rates import Scenario, rates
from cgassets.statistics.pooling import decide, overlaps, pool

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
