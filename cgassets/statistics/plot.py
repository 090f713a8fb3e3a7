"""Each model's score with its interval, as in the paper's Figure 2."""

import io

import pandas as pd
from matplotlib.figure import Figure


def interval_plot(scores: pd.DataFrame, title: str) -> bytes:
    """A PNG with one panel per setting."""
    models, settings = list(scores["model"].unique()), list(scores["setting"].unique())
    figure = Figure(figsize=(2 + 3 * len(settings), 1.2 + 0.3 * len(models)), layout="constrained")
    panels = figure.subplots(1, len(settings), sharex=True, sharey=True, squeeze=False)[0]
    for panel, setting in zip(panels, settings, strict=True):
        rows = scores[scores["setting"] == setting]
        heights = rows["model"].map(models.index)
        panel.axvline(50, color="grey", linestyle="--", linewidth=1)
        panel.hlines(heights, 100 * rows["low"], 100 * rows["high"], color="black")
        panel.plot(100 * rows["estimate"], heights, "o", color="black")
        panel.set(title=setting, xlabel="balanced accuracy, %", ylim=(len(models) - 0.5, -0.5))
    panels[0].set_yticks(range(len(models)), models)
    figure.suptitle(title)
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=90)
    return picture.getvalue()
