"""Does a model beat every baseline? The `answers` table.

The claim is true only if each comparison is, so it is an intersection-union test (Berger 1982): a
yes pays for the number of models that could make the headline, but not for that of baselines. A no
needs just one baseline that the model cannot lead, so it pays for the number of baselines.
"""

from collections.abc import Collection, Mapping, Sequence
from math import floor, log10
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri

from cgassets.config.inference import Verdicts
from cgassets.models.feature_leaks import Leak
from cgassets.statistics.contests import AUROC, contests
from cgassets.statistics.difference import (
    Difference,
    HeldOut,
    difference_between,
)
from cgassets.statistics.limits import too_few_genes, too_few_units
from cgassets.statistics.units import has_enough_genes
from cgassets.targets.base import Target

POWER = 0.8  # the chance with which `genes_needed` genes would decide


class Test(NamedTuple):
    """The one-sided error rates of the interval's two ends, and the lead that would not matter."""

    alpha_low: float
    alpha_high: float
    margin: float


def answer_models(
    predictions: pd.DataFrame,
    target: Target,
    baselines: Collection[str],
    headline_models: Collection[str],
    config: Verdicts,
    leaks: Mapping[str, Sequence[Leak]],
) -> pd.DataFrame:
    """Return the `answers` table, from `fold_predictions` with `unit`.

    Every model that is no baseline gets a row in each setting. All `headline_models` are paid for,
    even those with no predictions yet, so that a yes does not depend on the order of the runs.
    """
    test = Test(
        config.alpha / max(1, len(headline_models)),
        config.alpha / len(baselines),
        config.margin,
    )
    rows = [
        {"setting": setting, "model": name, "in_headline": name in headline_models}
        | _answer_despite_leaks(scores, against, test, leaks.get(name, ()))
        | ({"metric": AUROC} if by_rank else {})
        for setting, name, by_rank, scores, against in contests(predictions, target, baselines)
    ]
    return pd.DataFrame(rows)


def _answer_despite_leaks(
    model: HeldOut, baselines: Mapping[str, HeldOut], test: Test, leaks: Sequence[Leak]
) -> dict[str, object]:
    """Return a model's row, in which a yes stands only if it also holds on the fair genes."""
    row = _answer(model, baselines, test)
    if row["answer"] != "yes" or not leaks:
        return row
    # Each leak's own fair genes come first, to name the one at fault. Then those that all spare.
    spared = frozenset.intersection(*(leak.fair_genes for leak in leaks))
    together = Leak("; and ".join(leak.reason for leak in leaks), spared)
    for reason, fair_genes in dict.fromkeys([*leaks, together]):
        fair = model.on(np.array(sorted(fair_genes), dtype=str))
        if _answer(fair, baselines, test)["answer"] != "yes":
            withheld = dict.fromkeys(("low", "high", "p_value"), np.nan)
            return row | withheld | {"answer": "undecided", "reason": reason}
    return row


def _answer(model: HeldOut, baselines: Mapping[str, HeldOut], test: Test) -> dict[str, object]:
    """Return the answer, and the comparison with the baseline that decides it."""
    leads, unjudged, wording = {}, {}, model.target.wording
    for name, baseline in baselines.items():
        leads[name] = difference_between(model, baseline)
        if not has_enough_genes(model.on(baseline.gene_id).strata, model.target):
            leads[name], unjudged[name] = Difference(leads[name].genes), too_few_genes(wording)
        elif np.isnan(leads[name].error):
            unjudged[name] = too_few_units(wording)
    # The strongest baseline first, and last those without a score.
    ranked = sorted(leads, key=lambda name: np.nan_to_num(leads[name].estimate, nan=np.inf))
    unbeaten = [name for name in ranked if not leads[name].low(test.alpha_low) > 0]
    out_of_reach = [name for name in ranked if leads[name].high(test.alpha_high) < test.margin]

    reason, genes_needed = None, np.nan
    if not unbeaten:
        answer, rival = "yes", ranked[0]
    elif out_of_reach:
        answer, rival = "no", out_of_reach[0]
    else:
        answer, rival = "undecided", unbeaten[0]
        if unjudged:
            name = rival if rival in unjudged else next(iter(unjudged))
            reason = f"on the genes that it shares with {name}, {unjudged[name]}"
        else:
            genes_needed = _genes_needed([leads[name] for name in unbeaten], test)
    lead = leads[rival]
    return {
        "answer": answer,
        "rival": rival,
        "score": lead.score_a,
        "rival_score": lead.score_b,
        "genes": lead.genes,
        "difference": lead.estimate,
        "low": lead.low(test.alpha_low),
        "high": lead.high(test.alpha_high),
        "p_value": np.max([one.p_value for one in leads.values()]),
        "genes_needed": genes_needed,
        "reason": reason,
    }


def _genes_needed(unbeaten: Sequence[Difference], test: Test) -> float:
    """Return about how many genes would give a yes or a no, if the differences stayed as they are.

    The error shrinks with the root of the number of genes. That of unstable fits need not, so they
    get NaN, as does a study that lacks independent components rather than genes.
    """

    def genes_to_show(lead: Difference, gap: float, alpha: float) -> float:
        if gap <= 0 or lead.unstable:
            return np.inf
        return float(lead.genes * ((ndtri(POWER) - ndtri(alpha)) * lead.error / gap) ** 2)

    for_yes = max(genes_to_show(one, one.estimate, test.alpha_low) for one in unbeaten)
    for_no = min(
        genes_to_show(one, test.margin - one.estimate, test.alpha_high) for one in unbeaten
    )
    needed = min(for_yes, for_no)
    if not unbeaten[0].genes < needed < np.inf:
        return np.nan
    step = 10 ** (floor(log10(needed)) - 1)  # up to two significant digits
    return float(np.ceil(needed / step) * step)
