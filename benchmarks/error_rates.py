"""How often the answer is wrong or right, on seeded synthetic studies.

    python -m benchmarks.error_rates [STUDIES [FIRST_SEED [START_OF_A_NAME...]]]

A study has 400 genes in families that share a label and most of their features, under domain
folds. Each model is a ridge model on features of its own, and goes through the product's
nested loop. To save time, the scenarios of one seed share their fits, and the seeds take turns on
20 sets of labels and folds. A scan has instead 19 variants at each position, under position folds.
Neighbouring positions are alike there, in their labels and their features, though they count as
independent units. `conditional_rates.py` covers the bootstrap and the permutation test.
"""

import sys
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri

from cgassets.config.folds import Arm
from cgassets.config.inference import Verdicts
from cgassets.config.protocol import Splits
from cgassets.folds.cutting import cut_components, cut_edges, neighbours
from cgassets.folds.drawing import draw_splits
from cgassets.folds.dropping import CUT, CUT_POSITIONS
from cgassets.folds.positions import POSITIONS
from cgassets.folds.settings import setting_named
from cgassets.models.learner import Fit, Learner, PriorLearner
from cgassets.models.nested import Training, evaluate_fold
from cgassets.relatives.graph import ENDS
from cgassets.statistics.answers import answer_models
from cgassets.targets.classes import Classes
from cgassets.targets.number import Number
from cgassets.targets.two_classes import TwoClasses

TARGETS = {
    "two": TwoClasses(True),
    "rare": TwoClasses(True),
    "four": Classes((0, 1, 2, 3)),
    "number": Number(),
}
CLASS_SHARES = (0.4, 0.25, 0.2, 0.15)
FAMILY_SIZES = {
    "even": np.repeat([1, 2, 4, 10], [160, 40, 20, 8]),
    "uneven": np.repeat([1, 2, 5, 10, 24, 32, 64], [150, 25, 8, 4, 1, 1, 1]),
    "cut": np.repeat([1, 2, 4, 10], [160, 40, 20, 8]),
}
# By scan: its positions, and how many variants with two mutations it has besides the single ones.
SCANS = {"scan": (60, 0), "short scan": (20, 0), "scan with doubles": (60, 60)}
LETTERS, NEIGHBOURLINESS = 19, 0.5  # the latter is the correlation of neighbouring positions
RARE = 0.1  # the share of the families that have a rare class
LINKS = 300  # between random genes of a cut cohort, which chain most of it into one component
MIXED_FAMILY = 64  # a family of this size has both classes, as one joined by a domain does
COHORTS, SEEDS_PER_COHORT_SET = 20, 10_000
# By model: its number of features, and by how many standard deviations the label moves the first.
MODELS = {
    "noise": (10, 0),
    "wide noise": (40, 0),
    "narrow noise": (2, 0),
    **{f"equal {number}": (10, 1) for number in range(4)},
    **{f"unstable {number}": (10, 2.5) for number in range(2)},
    "weak": (10, 0.62),
    "medium": (10, 0.86),
    "strong": (10, 1.2),
    "just ahead": (10, 1.13),
    "far ahead": (10, 1.8),
    "faint": (10, 0.28),
    **{f"unstable weak {number}": (10, 1) for number in range(2)},
}
NOISE = ("prior", "narrow noise", "wide noise")
SIGNAL = ("prior", "narrow noise", "equal 0")


class Scenario(NamedTuple):
    models: tuple[str, ...]
    baselines: tuple[str, ...]
    repeats: int = 1
    families: str = "even"
    outer_folds: int = 5
    one_fold: bool = False  # score only the first outer fold, as a published split does
    target: str = "two"


SCENARIOS = {
    "no signal": Scenario(("noise",), NOISE),
    "no signal, the prior alone": Scenario(("noise",), ("prior",)),
    "equal signal": Scenario(("equal 1",), SIGNAL),
    "unstable fits": Scenario(("unstable 1",), ("prior", "unstable 0")),
    "unstable weak fits": Scenario(("unstable weak 1",), ("prior", "unstable weak 0")),
    "five repeats": Scenario(("equal 1",), ("prior", "equal 0"), repeats=5),
    "three models": Scenario(("equal 1", "equal 2", "equal 3"), SIGNAL),
    "uneven components": Scenario(("equal 1",), ("prior", "equal 0"), families="uneven"),
    "two folds": Scenario(("equal 1",), ("prior", "equal 0"), outer_folds=2),
    "ten folds": Scenario(("equal 1",), ("prior", "equal 0"), outer_folds=10),
    "one test set": Scenario(("equal 1",), ("prior", "equal 0"), outer_folds=2, one_fold=True),
    "a lead of the margin": Scenario(("just ahead",), ("equal 0", "equal 1", "equal 2")),
    "the same, over noise": Scenario(("faint",), NOISE),
    "behind": Scenario(("noise",), SIGNAL),
    "weak lead": Scenario(("weak",), NOISE),
    "medium lead": Scenario(("medium",), NOISE),
    "strong lead": Scenario(("strong",), NOISE),
    "lead over signal": Scenario(("far ahead",), SIGNAL),
    "lead, five repeats": Scenario(("equal 1",), ("prior", "narrow noise"), repeats=5),
    "cut components": Scenario(("equal 1",), ("prior", "equal 0"), families="cut"),
    "cut, no signal": Scenario(("noise",), ("prior",), families="cut"),
    "uneven, no signal": Scenario(("noise",), ("prior",), families="uneven"),
    "lead, cut": Scenario(("far ahead",), ("prior", "equal 0"), families="cut"),
    "lead, uneven": Scenario(("far ahead",), ("prior", "equal 0"), families="uneven"),
}
SCENARIOS |= {
    f"{target}: {name}": SCENARIOS[name]._replace(target=target)
    for target in ("rare", "four", "number")
    for name in (
        "no signal",
        "no signal, the prior alone",
        "equal signal",
        "unstable fits",
        "five repeats",
        "three models",
        "uneven components",
        "cut components",
        "one test set",
        "behind",
        "weak lead",
        "lead over signal",
    )
}
SCENARIOS |= {
    f"{scan}: {name}": SCENARIOS[name]._replace(target="number", families=scan)
    for scan in SCANS
    for name in ("no signal", "equal signal", "three models", "behind", "lead over signal")
}


class Ridge(Learner):
    """Class-weighted least squares, which is much quicker than the logistic model."""

    candidates = ("100", "1")  # the penalty

    def __init__(self, matrix):
        self._matrix = np.c_[matrix, np.ones(len(matrix))]

    def fit(self, request):
        train, scored = self._matrix[request.train], self._matrix[request.score]
        target, outputs = request.target, {}
        weighted = train.T * target.weights(request.labels)
        products = weighted @ train
        pull = weighted @ (4 * (target.as_outputs(request.labels) - target.chance))
        for penalty in request.candidates:
            weights = np.linalg.solve(products + float(penalty) * np.eye(len(pull)), pull)
            outputs[penalty] = target.from_linear(scored @ weights)
        return [Fit(outputs)]


class Unstable(Learner):
    """Half of its refits collapse to a constant, as a fine-tuning run can."""

    def __init__(self, learner, generator):
        self.candidates, self._learner, self._generator = learner.candidates, learner, generator

    def fit(self, request):
        if request.inner_fold is None and self._generator.random() < 0.5:
            shape = (len(request.score), *request.target.output_shape)
            return [Fit({request.candidates[0]: np.zeros(shape)})]
        return self._learner.fit(request)


def draw_features(generator, family, signal, width, shift):
    """Return a row per gene, most of whose variance its family shares.

    `signal` is the label, or for more classes a column per class.
    """
    shared = generator.normal(size=(family.max() + 1, width))[family]
    matrix = 0.8 * shared + 0.6 * generator.normal(size=shared.shape)
    signal = signal.reshape(len(family), -1)[:, :width]
    matrix[:, : signal.shape[1]] += shift * signal
    return matrix


@cache
def mutations(scan, number):
    """Return how often each variant has each position mutated, and each new letter."""
    positions, doubles = SCANS[scan]
    generator, single = np.random.default_rng(number), np.arange(positions * LETTERS)
    pairs = np.array([generator.choice(single, 2, replace=False) for _ in range(doubles)], int)
    has = np.r_[np.eye(len(single)), np.eye(len(single))[pairs.reshape(-1, 2)].sum(axis=1)]
    has = has.reshape(-1, positions, LETTERS)
    return has.sum(axis=2), has.sum(axis=1)


def along_a_scan(generator, scan, number, width):
    """Return a row per variant, most of whose variance its position and their neighbours share."""
    at, _ = mutations(scan, number)
    place = np.arange(at.shape[1])
    smoothing = np.linalg.cholesky(NEIGHBOURLINESS ** np.abs(place[:, None] - place))
    shared = at @ smoothing @ generator.normal(size=(len(place), width))
    return 0.8 * shared + 0.6 * generator.normal(size=shared.shape)


def letter_effects(scan, number):
    """Return what each variant's new letters add to its label. Every model is given it."""
    return mutations(scan, number)[1] @ np.linspace(-0.6, 0.6, LETTERS)


@cache
def scan_pieces(scan, number):
    """Return a scan's variants as the setting `position` takes them, in the order of their rows."""
    at, _ = mutations(scan, number)
    names = np.array([f"{row:05}" for row in range(len(at))])
    variants = pd.DataFrame({"gene_id": names, "component": "", POSITIONS: map(np.flatnonzero, at)})
    edges = pd.DataFrame(names[np.argwhere(np.triu(at @ at.T, 1))], columns=ENDS)
    pieces = setting_named("position").in_pieces(variants, {"position": edges}, Splits())
    return pieces.astype({"gene_id": int})


@cache
def cohort(target, families, number):
    """Return each gene's family and label."""
    if families in SCANS:
        own = along_a_scan(np.random.default_rng([number, 1]), families, number, 1)[:, 0]
        labels = np.maximum(own + letter_effects(families, number), -0.6).round(2) / 2
        return mutations(families, number)[0].argmax(axis=1), labels
    generator, sizes = np.random.default_rng(number), FAMILY_SIZES[families]
    family = np.repeat(np.arange(len(sizes)), sizes)
    draw = {
        "two": lambda size: generator.random(size) < 0.5,
        "rare": lambda size: generator.random(size) < RARE,
        "four": lambda size: generator.choice(4, size, p=CLASS_SHARES),
        "number": lambda size: generator.normal(size=size),
    }[target]
    of_family, own = draw(len(sizes))[family], draw(len(family))
    labels = np.where(sizes[family] == MIXED_FAMILY, own, of_family)
    if target == "number":  # rounded, and with a floor that a third of the genes tie at
        labels = np.maximum(0.9 * labels + 0.44 * own, -0.4).round(1) / 2
    return family, labels


def chain(number, genes):
    """Return the links between genes of different families, as shared domains make them."""
    return pd.DataFrame(
        np.random.default_rng(number).integers(genes, size=(LINKS, 2)), columns=ENDS
    )


@cache
def units(target, families, number):
    """Return what each gene's folds keep whole: its family, or its piece of a cut component."""
    family, _ = cohort(target, families, number)
    if families in SCANS:
        return pd.factorize(scan_pieces(families, number)["component"])[0]
    if families != "cut":
        return family
    links = chain(number, len(family)).astype(str)
    pieces = cut_components(pd.Series(family).rename(str), links, len(family) // 10)
    return pd.factorize(pieces.set_index("gene_id")["component"].rename(int).sort_index())[0]


@cache
def folds(target, families, number, repeat, outer_folds):
    """Return each outer fold's training and test genes. A gene's name is its row."""
    _, labels = cohort(target, families, number)
    genes = pd.DataFrame({"label": labels, "component": units(target, families, number)})
    genes = genes.reset_index(names="gene_id")
    if families == "cut":
        genes[CUT] = neighbours(genes["gene_id"], cut_edges(genes, chain(number, len(genes))))
    if families in SCANS:
        genes[CUT_POSITIONS] = scan_pieces(families, number)[CUT_POSITIONS]
    plan = Splits(seed=number, outer_folds=outer_folds)
    arm = Arm("position" if families in SCANS else "domain", repeat=repeat)
    splits = draw_splits(genes, arm, plan, TARGETS[target])
    return [
        (
            Training.of(rows.query("role == 'train'"), TARGETS[target]),
            [*rows.query("role == 'test'").gene_id],
        )
        for _, rows in splits.groupby("fold")
    ]


def cohort_number(seed):
    """Return the seed's labels and folds. Seeds that lie far apart share none."""
    return seed // SEEDS_PER_COHORT_SET * COHORTS + seed % COHORTS


@cache
def prior_fits(*design):
    return held_out(PriorLearner(), folds(*design))


@cache
def model_fits(seed, target, families, outer_folds, model, repeat):
    """Return each gene's outer fold, and the model's prediction for it there."""
    design = target, families, cohort_number(seed), repeat, outer_folds
    if model == "prior":
        return prior_fits(*design)
    key = [seed, [*FAMILY_SIZES, *SCANS].index(families), list(MODELS).index(model)]
    family, labels = cohort(*design[:3])
    signal = TARGETS[target].as_outputs(labels)
    generator, (width, shift) = np.random.default_rng(key), MODELS[model]
    if families in SCANS:
        matrix = along_a_scan(generator, families, design[2], width)
        matrix[:, 0] += shift * signal
        learner = Ridge(np.c_[matrix, 3 * letter_effects(families, design[2])])
    else:
        learner = Ridge(draw_features(generator, family, signal, width, shift))
    if model.startswith("unstable"):
        learner = Unstable(learner, np.random.default_rng([*key, 1 + repeat]))
    return held_out(learner, folds(*design))


def held_out(learner, outer_folds):
    genes = sum(len(test) for _, test in outer_folds)
    fold, predicted = np.empty(genes, np.int8), np.empty(genes, outer_folds[0][0].labels.dtype)
    for number, (training, test) in enumerate(outer_folds):
        outcome = evaluate_fold(learner, training, test)
        fold[test] = number
        predicted[test] = training.target.call(outcome.outputs, outcome.decision)
    return fold, predicted


def fits_of(scenario, seed, model, repeat):
    return model_fits(seed, scenario.target, scenario.families, scenario.outer_folds, model, repeat)


def predictions_of(scenario, seed):
    """Return the columns of `fold_predictions` that `answers` reads, with `unit`."""
    family, labels = cohort(scenario.target, scenario.families, cohort_number(seed))
    unit = units(scenario.target, scenario.families, cohort_number(seed))
    models = [*scenario.baselines, *scenario.models]
    runs = [(model, repeat) for model in models for repeat in range(scenario.repeats)]
    fold, predicted = map(
        np.concatenate, zip(*(fits_of(scenario, seed, *run) for run in runs), strict=True)
    )
    rows = pd.DataFrame(
        {
            "setting": 0,
            "subset": "all",
            "model": pd.Categorical([model for model, _ in runs]).repeat(len(family)),
            "repeat": np.repeat([repeat for _, repeat in runs], len(family)),
            "gene_id": np.tile(np.arange(len(family)), len(runs)),
            "unit": np.tile(unit, len(runs)),
            "label": np.tile(labels, len(runs)),
            "fold": fold,
            "training_genes": (fold[: len(family)] != 0).sum(),
            "predicted_value" if scenario.target == "number" else "predicted": predicted,
        }
    )
    return rows[rows["fold"] == 0] if scenario.one_fold else rows


def score_of(scenario, seed, model):
    """Return the model's primary metric, averaged over folds and repeats."""
    _, labels = cohort(scenario.target, scenario.families, cohort_number(seed))
    scores = []
    for repeat in range(scenario.repeats):
        fold, predicted = fits_of(scenario, seed, model, repeat)
        by_fold = TARGETS[scenario.target].scorer.influence(labels + 0, predicted + 0, fold).by_fold
        scores.append(by_fold[:1] if scenario.one_fold else by_fold)
    return np.mean(scores)


def measure(scenario, seeds):
    """Return the first model's true lead x 100, and each outcome's percent of the studies.

    The oracle makes the same test, but knows each difference's spread over all the studies.
    """
    settings, models, baselines = Verdicts(), scenario.models, scenario.baselines
    answers = pd.concat(
        {
            seed: answer_models(
                predictions_of(scenario, seed),
                TARGETS[scenario.target],
                baselines,
                models,
                settings,
                {},
            )
            for seed in seeds
        }
    )
    own, rivals = (
        np.array([[score_of(scenario, seed, name) for name in names] for seed in seeds])
        for names in (models, baselines)
    )
    leads = own[:, :, None] - rivals[:, None, :]  # [study, model, baseline]
    needed = -ndtri(settings.alpha / len(models)) * leads.std(axis=0)
    shares = {
        "lead": leads[:, 0].mean(axis=0).min(),
        "yes": (answers["answer"] == "yes").groupby(level=0).any().mean(),
        "oracle": (leads > needed).all(axis=2).any(axis=1).mean(),
        "no": (answers["answer"] == "no").groupby(level=0).all().mean(),
        "no interval": answers["low"].isna().mean(),
    }
    return {name: 100 * share for name, share in shares.items()}


def main():
    studies = int(sys.argv[1]) if sys.argv[1:] else 1000
    first = int(sys.argv[2]) if sys.argv[2:] else SEEDS_PER_COHORT_SET
    print(f"{studies} synthetic studies a scenario; the lead x 100, the rest in percent")
    for name, scenario in SCENARIOS.items():
        if sys.argv[3:] and not name.startswith(tuple(sys.argv[3:])):
            continue
        found = measure(scenario, range(first, first + studies))
        print(f"{name:36}", *(f"{key} {value:5.1f} " for key, value in found.items()), flush=True)


if __name__ == "__main__":
    main()
