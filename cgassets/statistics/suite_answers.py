"""Does a model beat every baseline across a suite? The tables `suite_leads` and `suite_answers`."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from cgassets.config.inference import Verdicts
from cgassets.statistics.contests import AUROC, contests
from cgassets.statistics.difference import Difference, difference_between
from cgassets.statistics.pooling import decide, overlaps, pool
from cgassets.targets.base import Target


class Comparison(NamedTuple):
    """One model against each baseline, in one setting of one study."""

    study: str
    setting: str
    metric: str
    model: str
    leads: dict[str, Difference]  # by baseline
    tested: frozenset[str]  # a hash of each test sequence
    leak: str | None  # how the model's features give the label away, if they do

    def stand_in_for(self, baseline: str) -> str:
        """Return the baseline, or else this study's strongest, which is the hardest to beat."""
        strongest = min(self.leads, key=lambda name: self.leads[name].estimate)
        return baseline if baseline in self.leads else strongest


def compare(
    study: str,
    predictions: pd.DataFrame,
    target: Target,
    baselines: Collection[str],
    hashes: pd.Series,
    leaks: Mapping[str, str],
) -> Iterator[Comparison]:
    """Yield a study's comparisons, from `fold_predictions` with `unit` and each gene's hash."""
    for setting, name, by_rank, scores, against in contests(predictions, target, baselines):
        every = {rival: difference_between(scores, theirs) for rival, theirs in against.items()}
        if leads := {r: lead for r, lead in every.items() if not np.isnan(lead.estimate)}:
            metric = AUROC if by_rank else target.wording.primary
            tested = frozenset(hashes.loc[scores.gene_id])
            yield Comparison(study, setting, metric, name, leads, tested, leaks.get(name))


def answer_suite(
    comparisons: Sequence[Comparison], headline_models: Collection[str], config: Verdicts
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return `suite_answers`, and `suite_leads` with a column `study`.

    A yes pays for each model and each metric that could make the headline.
    """
    groups, answers, leads = defaultdict(list), [], []
    for one in comparisons:
        groups[one.setting, one.metric, one.model].append(one)
    metrics = {(model, metric) for _, metric, model in groups if model in headline_models}
    claims = max(1, len(metrics) + len(set(headline_models) - {model for model, _ in metrics}))
    for (setting, metric, model), group in groups.items():
        head = {"setting": setting, "metric": metric, "model": model}
        leads.append(own := _leads(group, config.alpha).assign(**head))
        answer = _answer(group, own, config.alpha / claims, config)
        answers.append(head | answer | {"in_headline": model in headline_models})
    return pd.DataFrame(answers), pd.concat(leads or [pd.DataFrame()], ignore_index=True)


def _leads(group: Sequence[Comparison], alpha: float) -> pd.DataFrame:
    """Return one model's lead in each study over each baseline that any of them has."""
    rows = []
    for baseline in dict.fromkeys(name for one in group for name in one.leads):
        for one in group:
            lead = one.leads[used := one.stand_in_for(baseline)]
            rows.append(
                {"study": one.study, "baseline": baseline, "compared_with": used}
                | {"difference": lead.estimate, "error": lead.error, "genes": lead.genes}
                | {"low": lead.low(alpha / 2), "high": lead.high(alpha / 2)}
            )
    return pd.DataFrame(rows)


def _answer(
    group: Sequence[Comparison], leads: pd.DataFrame, alpha_low: float, config: Verdicts
) -> dict[str, object]:
    """Return one model's answer, and the pooled comparison with the baseline that decides it."""
    correlation = overlaps([one.tested for one in group])
    pooled = {
        str(name): pool(rows["difference"].to_numpy(), rows["error"].to_numpy(), correlation)
        for name, rows in leads.groupby("baseline", sort=False)
    }
    alpha_high = config.alpha / len(pooled)
    answer, rival = decide(pooled, alpha_low, alpha_high, config.margin)
    lead, reason = pooled[rival], None
    if np.isnan(lead.error):
        reason = "a test takes at least two sets of different sequences, whose leads differ"
    elif answer == "yes" and (leaky := next((one for one in group if one.leak), None)):
        answer, reason = "undecided", f"in {leaky.study}, {leaky.leak}"
    rivals = [one.leads[one.stand_in_for(rival)] for one in group]
    test = {
        "low": np.maximum(min(one.lowest for one in rivals), lead.low(alpha_low)),
        "high": np.minimum(max(one.highest for one in rivals), lead.high(alpha_high)),
        "p_value": np.max([one.p_value for one in pooled.values()]),
    }
    return (dict.fromkeys(test, np.nan) if reason else test) | {
        "answer": answer,
        "rival": rival,
        "difference": lead.estimate,
        "spread": lead.spread,
        "reason": reason,
        "studies": len(group),
        "independent_studies": lead.independent_sets,
        "wins": int((leads.loc[leads["baseline"] == rival, "difference"] > 0).sum()),
    }
