"""Is one model better than another? The corrected t-test for repeated cross-validation (Nadeau and
Bengio 2003; Bouckaert and Frank 2004), with Bonferroni's allowance for the number of pairs.

That test estimates a fold's variance from the folds' scores alone, and five of them decide almost
nothing. Here it is what sampling the test genes implies (Bayle et al. 2020), which is known far
better. If the folds' scores spread more, as when training is unstable, the excess is added.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from cgassets.models.decision import Floats
from cgassets.splits import units_of
from cgassets.study.inference import Verdicts

ARM = ["setting", "subset"]


class Scores(NamedTuple):
    by_fold: Floats  # over all repeats
    by_unit: Floats  # how far each unit's genes move their fold's score from the average
    repeats: int
    one_gene: float  # the most that a single gene moves a fold's score


def judge_pairs(
    predictions: pd.DataFrame, splits: pd.DataFrame, comparisons: pd.DataFrame, settings: Verdicts
) -> pd.DataFrame:
    """The `verdicts` table, for the pairs in `comparisons`."""
    units = pd.concat({setting: units_of(rows) for setting, rows in splits.groupby("setting")})
    genes = predictions.join(units.rename("unit"), on=["setting", "gene_id"])
    scores, rows = {key: _scores(own) for key, own in genes.groupby(["model", *ARM])}, []
    for arm, own in comparisons.groupby(ARM, sort=False):
        pairs = own[["model_a", "model_b"]].drop_duplicates().to_numpy().tolist()
        for a, b in [*pairs, *map(reversed, pairs)]:
            head = {"model_a": a, "model_b": b, **dict(zip(ARM, arm, strict=True))}
            rows.append(head | _judge(scores[a, *arm], scores[b, *arm], len(pairs), settings))
    return pd.DataFrame(rows)


def _scores(genes: pd.DataFrame) -> Scores:
    genes = genes.assign(right=(genes["predicted"] == genes["label"]).astype(float))
    weight = 0.5 / genes.groupby(["repeat", "fold", "label"])["right"].transform("size")
    usual = genes.groupby(["repeat", "label"])["right"].transform("mean")
    by_fold = (weight * genes["right"]).groupby([genes["repeat"], genes["fold"]]).sum()
    by_unit = (weight * (genes["right"] - usual)).groupby([genes["repeat"], genes["unit"]]).sum()
    one_gene = weight.groupby([genes["repeat"], genes["fold"]]).max().mean()
    return Scores(by_fold.to_numpy(), by_unit.to_numpy(), genes["repeat"].nunique(), one_gene)


def _judge(a: Scores, b: Scores, pairs: int, settings: Verdicts) -> dict[str, object]:
    differences = a.by_fold - b.by_fold
    folds, mean = len(differences), differences.mean()
    error, freedom = _standard_error(a, b)
    reach = -stdtrit(freedom, settings.alpha / pairs / 2) * error
    p_value = 2 * stdtr(freedom, -abs(mean) / error)
    return {
        "verdict": _verdict(mean - reach, mean + reach, settings.margin),
        "difference": mean,
        "low": max(-1, mean - reach),
        "high": min(1, mean + reach),
        "p_value": p_value,
        "p_adjusted": min(1, p_value * pairs),
        "margin": settings.margin,
        "pairs": pairs,
        "folds": folds,
    }


def _standard_error(a: Scores, b: Scores) -> tuple[float, float]:
    """Of the mean difference, with its degrees of freedom by Satterthwaite's rule."""
    folds, squares = len(a.by_fold), (a.by_unit - b.by_unit) ** 2
    # Two models that never disagree here still could on one more gene.
    sampling = max(squares.sum() / folds, a.one_gene**2)
    excess = max(0, np.var(a.by_fold - b.by_fold, ddof=1) - sampling)
    # The second term, test genes over training genes, allows for the overlap of training sets.
    correction = 1 / folds + 1 / (folds / a.repeats - 1)
    variance = correction * sampling + excess / folds
    # Repeats reuse the genes, and a few large components count as few observations. A normal
    # term's fourth power averages three times its squared variance.
    of_sampling = a.repeats * (squares**2).sum() / 3 * (correction / folds) ** 2
    uncertainty = max(of_sampling + (excess / folds) ** 2 / (folds - 1), 1e-300)
    return np.sqrt(variance), min(variance**2 / uncertainty, len(squares) / a.repeats - 1)


def _verdict(low: float, high: float, margin: float) -> str:
    if low > 0 or high < 0:
        return "better" if low > 0 else "worse"
    return "equivalent" if -margin < low and high < margin else "undecided"
