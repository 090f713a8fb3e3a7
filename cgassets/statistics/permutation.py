"""Is a model above chance? The permutation test of Ojala and Garriga (2010), with labels swapped
between whole components of equal size (Winkler et al. 2014)."""

from collections.abc import Iterator, Sequence
from itertools import count

import numpy as np
import pandas as pd

from cgassets.config.folds import Arm
from cgassets.core.errors import InputError
from cgassets.folds.drawing import DROPPED, TEST, by_arm, places_by_fold, resampling_groups
from cgassets.models.learner import Learner
from cgassets.models.nested import Training, evaluate_fold
from cgassets.targets.base import Labels, Target

MOST_TRIES = 1000
TIE = 1e-12  # means of the same fold scores may differ in their last bits


def shuffles(
    labels: Labels,
    units: pd.Series,
    parts: np.ndarray,
    target: Target,
    seed: int,
    sets: Sequence[np.ndarray] = (),
) -> Iterator[Labels]:
    """Yield endless shuffles of the labels, between whole units of equal size.

    As with the real labels, every part of every fold keeps every stratum. `parts` is [gene, outer
    fold]: the gene's inner fold, TEST or DROPPED. So does each of `sets`, a mask over the genes.
    """
    members = list(units.groupby(units.to_numpy()).indices.values())
    blocks = [
        np.array([genes for genes in members if len(genes) == size])
        for size in sorted(set(map(len, members)))
    ]
    masks = [part == parts.T for part in np.unique(parts) if part != DROPPED]
    cells = np.vstack([*masks, *sets]).astype(float)
    strata = np.unique(target.strata(labels))
    generator, usable = np.random.default_rng(seed), 0
    for tries in count(1):
        shuffled = labels.copy()
        for block in blocks:
            shuffled[block] = labels[generator.permutation(block)]
        if (cells @ (target.strata(shuffled)[:, None] == strata)).all():
            usable += 1
            yield shuffled
        elif tries > MOST_TRIES * (usable + 1):
            raise InputError(
                "Too few genes for the permutation test: nearly every shuffle leaves a fold "
                "without one of the classes. Add genes, or remove [permutation]."
            )


def null_scores(
    learner: Learner, arm: pd.DataFrame, fold: int, target: Target, seed: int
) -> Iterator[float]:
    """Yield one outer fold's score under each shuffle, with selection and refit done anew.

    `arm` has the rows of `splits` for all the folds, so that every fold meets the same shuffles.
    """
    parts = places_by_fold(arm)
    genes = arm.drop_duplicates("gene_id").set_index("gene_id").loc[parts.index].reset_index()
    labels, units = target.encode(genes["label"]), resampling_groups(arm)[parts.index]
    places = parts.to_numpy()
    trainings = [Training.of(genes.assign(inner_fold=own)[own >= 0], target) for own in places.T]
    # Drops can leave an inner fit without a stratum that each inner fold has.
    fitted = [
        parts.index.isin(training.genes[training.used_by(inner)])
        for training in trainings
        if training.dropped is not None
        for inner in range(places.max() + 1)
    ]
    train, tested = places[:, fold] >= 0, places[:, fold] == TEST
    for shuffled in shuffles(labels, units, places, target, seed, fitted):
        training = trainings[fold]._replace(labels=shuffled[train])
        outcome = evaluate_fold(learner, training, list(parts.index[tested]))
        score = target.codec.score_columns(shuffled[tested], outcome.outputs, outcome.decision)
        yield score[target.wording.column]


def judge_chance(
    null: pd.DataFrame, summary: pd.DataFrame, target: Target, alpha: float
) -> pd.DataFrame:
    """Return the `permutation_tests` table, from `permutations` and `summary`.

    Comparing each model with a shuffle's best model allows for their number (Westfall and Young
    1993).
    """
    key, rows = ["model", *Arm._fields], []
    primary = summary[summary["metric"] == target.wording.primary]
    observed = primary.set_index(key)["estimate"].to_dict()
    for arm, own in by_arm(null).items():
        scores = own.pivot_table(target.wording.column, "permutation", "model", sort=False)
        for model, shuffled in scores.items():
            estimate = observed[model, *arm]
            p_value, p_adjusted = (
                (1 + (rival >= estimate - TIE).sum()) / (1 + len(rival))
                for rival in (shuffled, scores.max(axis=1))
            )
            rows.append(
                dict(zip(key, (model, *arm), strict=True))
                | {"estimate": estimate, "null_mean": shuffled.mean(), "permutations": len(scores)}
                | {
                    "p_value": p_value,
                    "p_adjusted": p_adjusted,
                    "above_chance": p_adjusted <= alpha,
                }
            )
    return pd.DataFrame(rows)
