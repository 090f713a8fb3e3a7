"""Is one model better than another? The corrected t-test for repeated cross-validation (Nadeau and
Bengio 2003; Bouckaert and Frank 2004), with Bonferroni's allowance for the number of pairs.

That test estimates a fold's variance from the folds' scores alone, and five of them decide almost
nothing. So the variance is at least what sampling the test genes implies (Bayle et al. 2020), which
is known far better, and only any excess keeps the folds' few degrees of freedom.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from cgassets.models.decision import Floats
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
    components = splits[["setting", "gene_id", "component"]].drop_duplicates(["setting", "gene_id"])
    genes = predictions.merge(components)
    genes["unit"] = genes["component"].mask(genes["setting"] == "stratified", genes["gene_id"])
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
    variance, freedom = _variance_of_a_fold(a, b)
    # The second term, test genes over training genes, allows for the overlap of training sets.
    error = np.sqrt(variance * (1 / folds + 1 / (folds / a.repeats - 1)))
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


def _variance_of_a_fold(a: Scores, b: Scores) -> tuple[float, float]:
    """And its degrees of freedom, by Satterthwaite's rule."""
    folds, squares = len(a.by_fold), (a.by_unit - b.by_unit) ** 2
    # Two models that never disagree here still could on one more gene.
    sampling = max(squares.sum() / folds, a.one_gene**2)
    excess = max(0, np.var(a.by_fold - b.by_fold, ddof=1) - sampling)
    # Repeats reuse the genes, and a few large components count as few observations.
    uncertainty = a.repeats * (squares**2).sum() / folds**2 + excess**2 / (folds - 1)
    variance = sampling + excess
    most = len(squares) / a.repeats - 1
    return variance, float(np.clip(variance**2 / max(uncertainty, 1e-300), 1, most))


def _verdict(low: float, high: float, margin: float) -> str:
    if low > 0 or high < 0:
        return "better" if low > 0 else "worse"
    return "equivalent" if -margin < low and high < margin else "undecided"
