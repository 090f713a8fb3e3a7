"""Set each of the user's models against the baselines, on one metric that is fair to all."""

from collections.abc import Collection, Iterator
from typing import NamedTuple, cast

import pandas as pd

from cgassets.statistics.by_rank import ByRank
from cgassets.statistics.difference import HeldOut, held_out_by_model
from cgassets.targets.base import Target

AUROC = "auroc"


class Contest(NamedTuple):
    """One model's held-out scores in one setting, and those of each baseline."""

    setting: str
    model: str
    by_rank: bool  # scored by AUROC, since one of them gave scores without a threshold
    scores: HeldOut
    baselines: dict[str, HeldOut]


def contests(
    predictions: pd.DataFrame, target: Target, baselines: Collection[str]
) -> Iterator[Contest]:
    """Yield a contest for each setting and other model in `fold_predictions` with `unit`."""
    for setting, own in predictions[predictions["subset"] == "all"].groupby("setting", sort=False):
        models = held_out_by_model(own, target)
        unthresholded = set(own.reindex(columns=["model", "only_ranks"]).dropna()["model"])
        ranked = held_out_by_model(own, cast("Target", ByRank(target))) if unthresholded else {}
        # A baseline that was made elsewhere has predictions in one setting only.
        rivals = [name for name in baselines if name in models]
        for name in sorted(models.keys() - rivals):
            by_rank = not unthresholded.isdisjoint([name, *rivals])
            scored = ranked if by_rank else models
            against = {rival: scored[rival] for rival in rivals}
            yield Contest(str(setting), name, by_rank, scored[name], against)
