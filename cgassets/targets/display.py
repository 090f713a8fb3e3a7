"""New genes' predictions, as `cgassets predict` words them."""

import numpy as np
import pandas as pd

from cgassets.targets.base import Target
from cgassets.targets.by_class import per_class


def show_predictions(
    target: Target, rows: pd.DataFrame, known: pd.Series
) -> tuple[dict[str, list[str]], str]:
    """Return the predictions in `rows` as text by heading, and a note on how to read them.

    `known` has the training genes' labels.
    """
    if not target.wording.has_probabilities:
        values = target.encode(known)
        return {"predicted": [f"{value:.4g}" for value in target.codec.outputs_in(rows)]}, (
            f"The training genes run from {values.min():.4g} to {values.max():.4g}, with a mean "
            f"of {values.mean():.4g}."
        )
    called = target.encode(rows["predicted"]).astype(int)
    calibrated = per_class(target.codec.calibrated_in(rows))[np.arange(len(rows)), called]
    usual = rows["predicted"].map(known.value_counts(normalize=True))
    chances = [
        f"{own:.0%}, up from {share:.0%}"
        if round(own, 2) > round(share, 2)
        else f"too close to call: {own:.0%}, against {share:.0%}"
        for own, share in zip(calibrated, usual, strict=True)
    ]
    return {"points to": list(rows["predicted"]), "chance of that class": chances}, (
        "A gene points to the class that it makes more likely than it is among the training "
        "genes.\nA rare class can stay under 50% even so."
    )
