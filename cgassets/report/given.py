"""What the report says of figures and predictions that came from elsewhere."""

from collections.abc import Iterator

import pandas as pd

from cgassets.folds.settings import PUBLISHED
from cgassets.report.evidence import Evidence

LOWER_IS_BETTER = ("rmse", "mae", "brier", "calibrated_brier")
FAR_BELOW = 0.1  # chance, for a score that has no interval


def remarks(evidence: Evidence) -> Iterator[str]:
    """Yield which models seem reversed, and where each of a paper's figures stands."""
    for model in evidence.models:
        if seems_reversed(evidence, model):
            doubt = "their sign may be reversed"
            if len(evidence.target.classes) == 2:
                doubt = f"they may be those of the other class than “{evidence.study.positive}”"
            elif evidence.target.classes:
                doubt = "its classes may be in another order"
            yield (
                f"The predictions of {model} are far below chance, so {doubt}. They were judged "
                "as given, and not flipped."
            )
    for metric, value in evidence.study.reported.items():
        yield _where_it_stands(evidence, metric, value)


def seems_reversed(evidence: Evidence, model: str) -> bool:
    """Return whether a model that was made elsewhere ranks the genes clearly worse than chance."""
    if model in evidence.study.fitted_models:
        return False
    metric, chance = ("auroc", 0.5) if evidence.target.classes else (evidence.wording.primary, 0)
    rows = evidence.metrics
    rows = rows[(rows["model"] == model) & (rows["metric"] == metric)]
    return bool((rows["high"].fillna(rows["mean"] + FAR_BELOW) < chance).any())


def _where_it_stands(evidence: Evidence, metric: str, value: float) -> str:
    """Return where a reported figure lies among the baselines' intervals."""
    setting = PUBLISHED if PUBLISHED in evidence.settings else evidence.main_setting
    rows = evidence.metrics.query("subset == 'all'")
    rows = rows[(rows["setting"] == setting) & (rows["metric"] == metric)]
    rows = rows[rows["model"].isin(list(evidence.study.baselines))].set_index("model")
    if rows.empty:
        return f"The reported {metric} cannot be placed, since this study has no such metric."
    sign = -1 if metric in LOWER_IS_BETTER else 1
    best = str((sign * rows["mean"]).idxmax())
    mean, low, high = rows.loc[best, ["mean", "low", "high"]]
    bounds = rows[["low", "high"]].apply(lambda ends: ends.fillna(rows["mean"]))
    beaten = int((sign * value > (sign * bounds).max(axis=1)).sum())
    side = "better than" if sign * value > sign * mean else "worse than"
    place = "within the interval of" if low <= value <= high else side
    interval = "" if pd.isna(low) else f", {low:.3f} to {high:.3f}"
    where = "published split" if setting == PUBLISHED else f"{setting} folds, not the paper's own"
    return (
        f"The reported {metric} of {value:g} is {place} the best baseline, {best} ({mean:.3f}"
        f"{interval}, on the {where}). It clears the intervals of {beaten} of the {len(rows)} "
        "baselines. That is no test, which would need the paper's predictions."
    )
