"""How often a suite's pooled answer is Yes or No, on simulated sets whose true leads are known.

Each sequence has a difficulty that all models share, and each model adds noise of its own. So two
models of 70% accuracy disagree on about a quarter of the sequences, as real ones do. The luck of
the training rows shifts each model's accuracy besides. No model is fitted.

python -m benchmarks.suite_rates [SUITES PER SCENARIO]
"""

import sys
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from cgassets.config.inference import Verdicts
from cgassets.statistics.pooling import decide, overlaps, pool

ACCURACY, SHARED_DIFFICULTY = 0.7, 0.6
LUCK = 0.25  # the standard deviation of a fit's accuracy, times the root of the set's size
BASELINES = 7


class Scenario(NamedTuple):
    lead: float = 0.0  # the true mean lead over the best baseline
    sizes: tuple[int, ...] = (200,) * 10
    spread: float = 0.0  # of the true lead from set to set
    skewed: bool = False  # many small wins, and a few large losses
    tied: int = 1  # baselines that are equally the best; the others are 10 points worse
    pool_size: int = 0  # if not 0, all sets draw their sequences from so many
    copies: int = 1  # of each set


UNEQUAL = (240, 280, 440, 870, 1200, 1700, 5900, 16000)
SCENARIOS = {
    "no lead, 10 sets of 200": Scenario(),
    "no lead, 2 sets": Scenario(sizes=(200,) * 2, spread=0.05),
    "no lead, 3 sets": Scenario(sizes=(200,) * 3, spread=0.05),
    "no lead, 30 sets": Scenario(sizes=(200,) * 30, spread=0.05),
    "no mean lead, spread of 5 points": Scenario(spread=0.05),
    "no mean lead, skewed spread of 3": Scenario(spread=0.03, skewed=True),
    "no mean lead, skewed spread of 5": Scenario(spread=0.05, skewed=True),
    "no mean lead, 240 to 16,000 rows": Scenario(sizes=UNEQUAL, spread=0.03),
    "no lead, sets share half their rows": Scenario(pool_size=400),
    "no mean lead, 5 sets given twice": Scenario(sizes=(200,) * 5, spread=0.05, copies=2),
    "lead of 2 (the margin), spread of 5": Scenario(0.02, spread=0.05),
    "lead of 5, 10 sets of 200": Scenario(0.05),
    "lead of 5, spread of 2": Scenario(0.05, spread=0.02),
    "lead of 5, three baselines tie": Scenario(0.05, tied=3),
    "lead of 5, 240 to 16,000 rows": Scenario(0.05, UNEQUAL, spread=0.02),
    "5 behind, 10 sets of 200": Scenario(-0.05),
}


def simulate(scenario, random):
    """Return the leads and their errors by [set, baseline], and the sets' overlaps."""

    def hardness(rows):
        shared, own = random.normal(size=rows), random.normal(size=(1 + BASELINES, rows))
        return SHARED_DIFFICULTY**0.5 * shared + (1 - SHARED_DIFFICULTY) ** 0.5 * own

    common, common_luck = hardness(scenario.pool_size), random.normal(size=1 + BASELINES)
    leads, errors, members = [], [], []
    for number, size in enumerate(scenario.sizes):
        deviation = 1 - random.exponential() if scenario.skewed else random.normal()
        accuracy = ACCURACY - 0.1 * (np.arange(1 + BASELINES) > scenario.tied)
        accuracy[0] += scenario.lead + scenario.spread * deviation
        luck, rows = random.normal(size=1 + BASELINES), [-1 - number]
        if scenario.pool_size:
            rows = random.choice(scenario.pool_size, size, replace=False)
            share = size / scenario.pool_size
            luck = share**0.5 * common_luck + (1 - share) ** 0.5 * luck
        accuracy = np.clip(accuracy + LUCK * luck / size**0.5, 0.01, 0.99)
        own = common[:, rows] if scenario.pool_size else hardness(size)
        right = (own < ndtri(accuracy)[:, None]).astype(float)
        gaps = right[0] - right[1:]
        leads += [gaps.mean(axis=1)] * scenario.copies
        # A study doubles the variance of its test rows, to allow for that of its training rows.
        errors += [np.sqrt(2 * gaps.var(axis=1) / size)] * scenario.copies
        members += [set(rows)] * scenario.copies
    return np.array(leads), np.array(errors), overlaps(members)


def answer(leads, errors, correlation):
    test = Verdicts()
    pooled = {str(n): pool(leads[:, n], errors[:, n], correlation) for n in range(BASELINES)}
    return decide(pooled, test.alpha, test.alpha / BASELINES, test.margin)[0]


def rates(scenario, suites, seed=0):
    """Return the shares of Yes and of No, and that of Yes if shared sequences were ignored."""
    random, found = np.random.default_rng(seed), []
    for _ in range(suites):
        leads, errors, correlation = simulate(scenario, random)
        given = naive = answer(leads, errors, correlation)
        if scenario.pool_size or scenario.copies > 1:
            naive = answer(leads, errors, np.eye(len(leads)))
        found.append((given == "yes", given == "no", naive == "yes"))
    return np.mean(found, axis=0)


if __name__ == "__main__":
    count = int(sys.argv[1]) if sys.argv[1:] else 2000
    print(f"{'':40}   Yes     No   Yes, if sharing were ignored")
    for title, one in SCENARIOS.items():
        print(f"{title:40}", *(f"{share:6.1%}" for share in rates(one, count)), flush=True)
