"""The forest plot of a suite: a model's lead in each study, and the pooled lead below them."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from cgassets.report.figures import BLUE, GREY, INK, styled
from cgassets.report.suite_evidence import Row
from cgassets.targets.wording import Wording

INCHES_PER_ROW, INCHES_PER_LETTER = 0.26, 0.075


@styled
def forest(answer: Row, model: str, leads: pd.DataFrame, wording: Wording) -> Figure:
    """Draw a row of `suite_answers`, and the rows of `suite_leads` behind it."""
    leads = leads.sort_values("difference", ascending=False)
    names = [f"{row.study} ({row.genes:,})" for row in leads.itertuples()]
    title, foot = f"{model} against {answer['rival']}", len(names) + 0.4
    width = max(
        3.3 + INCHES_PER_LETTER * max(map(len, names)), 1.3 * INCHES_PER_LETTER * len(title)
    )
    figure = Figure((max(width, 4.3), 1.4 + INCHES_PER_ROW * len(names)), layout="constrained")
    panel, places = figure.subplots(), np.arange(len(names))
    low, lead, high = (wording.scale * leads[name] for name in ("low", "difference", "high"))
    panel.axvline(0, color=GREY, lw=1, ls="--")
    panel.hlines(places, low, high, GREY, lw=1.4)
    panel.plot(lead, places, "s", color=INK, ms=4.5)
    low, lead, high = (wording.scale * answer[name] for name in ("low", "difference", "high"))
    if np.isnan(low):
        panel.plot(lead, foot, "D", color=BLUE, mfc="white")
    else:
        panel.fill([low, lead, high, lead], foot + np.array([0, -0.35, 0, 0.35]), color=BLUE)
    panel.set_yticks([*places, foot], [*names, "Pooled"])
    panel.get_yticklabels()[-1].set_fontweight("bold")
    panel.tick_params(axis="y", length=0)
    panel.spines["left"].set_visible(False)
    panel.set_ylim(foot + 0.8, -0.7)
    panel.set_xlabel(f"Lead in {wording.name}{' (points)' if wording.in_percent else ''}")
    figure.suptitle(title)
    return figure
