"""How often the conditional intervals and the permutation test are wrong, on synthetic studies.

    python -m benchmarks.conditional_rates [STUDIES]

The studies are like those of `error_rates.py`. Their seven models, a to g, are the product's
logistic model, each on features of its own.
"""

import sys
from itertools import islice

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from benchmarks.error_rates import FAMILY_SIZES, Unstable, draw_features
from cgassets.config.folds import Arm
from cgassets.config.inference import Verdicts
from cgassets.config.protocol import Bootstrap, Logistic, Splits
from cgassets.folds.drawing import draw_splits
from cgassets.models.features import Features
from cgassets.models.logistic import LogisticLearner
from cgassets.models.nested import Training, evaluate_fold
from cgassets.statistics.bootstrap import summarize
from cgassets.statistics.permutation import TIE, null_scores
from cgassets.statistics.units import with_units
from cgassets.targets.two_classes import TwoClasses
from cgassets.targets.wording import CLASSES

SIZES = FAMILY_SIZES["even"]
SHUFFLES, ALPHA = 99, Verdicts().alpha
# By model: its number of features, and how many standard deviations part the classes on the first.
NOISE = {
    model: (width, 0) for model, width in zip("abcdefg", (10, 60, 2, 5, 20, 30, 40), strict=True)
}
SCENARIOS = {
    "no signal": NOISE,
    "equal signal": dict.fromkeys(NOISE, (10, 1)),
    "equal and unstable": dict.fromkeys(NOISE, (10, 2.5)),
    "weak signal in a": NOISE | {"a": (10, 0.6)},
    "strong signal in a": NOISE | {"a": (10, 1.2)},
}


def make_study(scenario, seed):
    generator, family = np.random.default_rng(seed), np.repeat(np.arange(len(SIZES)), SIZES)
    positive = (generator.random(len(SIZES)) < 0.5)[family]
    names = [f"g{number:03}" for number in range(len(family))]
    genes = pd.DataFrame({"gene_id": names, "label": np.where(positive, "OG", "TSG")})
    learners = {}
    for model, (width, shift) in SCENARIOS[scenario].items():
        matrix = draw_features(generator, family, positive, width, shift)
        learners[model] = LogisticLearner([Features(names, matrix)], Logistic(), remember=True)
        if scenario == "equal and unstable":
            learners[model] = Unstable(learners[model], generator)
    genes["component"], plan = family.astype(str), Splits(seed=seed)
    return learners, draw_splits(genes, Arm("grouped"), plan, TwoClasses())


def predict(learners, splits):
    for _, rows in splits.groupby("fold"):
        train, test = rows[rows["role"] == "train"], rows[rows["role"] == "test"]
        for model, learner in learners.items():
            outcome = evaluate_fold(
                learner, Training.of(train, TwoClasses("OG")), list(test["gene_id"])
            )
            yield test.drop(columns="component").assign(
                model=model,
                probability=outcome.outputs,
                calibrated_probability=outcome.outputs,
                predicted=np.where(outcome.outputs >= outcome.decision["threshold"], "OG", "TSG"),
            )


def is_above_chance(learner, arm, estimate, seed):
    """Model a tested alone. Stopping once the answer must be no changes nothing."""
    folds = [
        null_scores(learner, arm, fold, TwoClasses("OG"), seed) for fold in arm["fold"].unique()
    ]
    as_high = 0
    for scores in islice(zip(*folds, strict=True), SHUFFLES):
        as_high += np.mean(scores) >= estimate - TIE
        if (1 + as_high) / (1 + SHUFFLES) > ALPHA:
            return False
    return True


def one_study(scenario, seed):
    learners, arm = make_study(scenario, seed)
    predictions = with_units(pd.concat(predict(learners, arm), ignore_index=True), arm)
    summary, pairs = summarize(predictions, TwoClasses("OG"), Bootstrap(draws=500))
    a = summary.query(f"model == 'a' and metric == '{CLASSES.primary}'").iloc[0]
    pair = pairs.query(f"metric == '{CLASSES.primary}' and model_a == 'a' and model_b == 'b'").iloc[
        0
    ]
    found = {
        "score of a": a["estimate"],
        "a minus b": pair["estimate"],
        "interval covers 0.5": a["low"] <= 0.5 <= a["high"],
        "paired interval covers 0": pair["low"] <= 0 <= pair["high"],
    }
    if not scenario.startswith("equal"):
        found["above chance"] = is_above_chance(learners["a"], arm, a["estimate"], seed)
    return found


def main():
    studies = int(sys.argv[1]) if sys.argv[1:] else 400
    for scenario in SCENARIOS:
        count = studies if scenario == "no signal" else studies // 2
        found = Parallel(-1)(delayed(one_study)(scenario, seed) for seed in range(count))
        print(f"{scenario}, {count} synthetic studies; percent ± standard error")
        for name, values in pd.DataFrame(found).astype(float).items():
            print(f"  {name}: {100 * values.mean():.1f} ± {100 * values.sem():.1f}", flush=True)


if __name__ == "__main__":
    main()
