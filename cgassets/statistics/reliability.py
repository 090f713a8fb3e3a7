"""Do the probabilities mean what they say? The `reliability` table."""

import numpy as np
import pandas as pd

from cgassets.config.folds import Arm
from cgassets.targets.base import Target


def reliability_curves(predictions: pd.DataFrame, target: Target, bins: int) -> pd.DataFrame:
    """Return the `reliability` table, from `fold_predictions`."""
    genes, curves = predictions[["model", *Arm._fields]], []
    held_out = target.codec.predictions(predictions)
    for calibrated, outputs in ((False, held_out.outputs), (True, held_out.calibrated)):
        # Of two classes, the event is that a gene is positive. Else, that it has its likeliest.
        probability, is_true = outputs, held_out.labels
        if outputs.ndim > 1:
            probability, is_true = outputs.max(axis=1), outputs.argmax(axis=1) == held_out.labels
        curves.append(
            genes.assign(calibrated=calibrated, probability=probability, positive=is_true)
        )
    both = pd.concat(curves)
    both["bin"] = np.minimum(both["probability"] * bins, bins - 1).astype(int)
    return both.groupby(["model", *Arm._fields, "calibrated", "bin"], as_index=False).agg(
        genes=("positive", "size"),
        mean_probability=("probability", "mean"),
        positive_share=("positive", "mean"),
    )
