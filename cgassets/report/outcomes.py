"""The figures of one model's predictions against the truth."""

from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cgassets.report.figures import BLUE, GREY, INK, ORANGE, WIDTH, shortened, styled
from cgassets.targets.base import Floats
from cgassets.targets.class_scores import counts_by_rank

MOST_CLASSES_WITH_NUMBERS = 14  # beyond that, a cell has only its shade
MOST_DOTS_DRAWN = 1000  # beyond that, they are one picture inside the file


@styled
def confusion(title: str, shares: pd.DataFrame) -> Figure:
    """Draw the share of each true class, a row, that is called each class, a column."""
    size = len(shares)
    side = WIDTH * max(1, size / MOST_CLASSES_WITH_NUMBERS) ** 0.5
    figure = Figure((side, min(side, 1.9 + 0.32 * size)), layout="constrained")
    panel, names = figure.subplots(), [shortened(name, 24) for name in shares.index]
    edges = np.arange(size + 1) - 0.5
    cells = panel.pcolormesh(edges, edges, 100 * shares, cmap="Blues", vmin=0, vmax=100)
    if size <= MOST_CLASSES_WITH_NUMBERS:
        for (row, column), share in np.ndenumerate(shares):
            colour = "white" if share > 0.55 else INK
            panel.text(
                column, row, f"{100 * share:.0f}", ha="center", va="center", c=colour, size=8
            )
    else:
        figure.colorbar(cells)
    letters = 8 if size <= MOST_CLASSES_WITH_NUMBERS else 5
    panel.set_xticks(
        range(size), names, rotation=45, ha="right", rotation_mode="anchor", size=letters
    )
    panel.set_yticks(range(size), names, size=letters)
    panel.set(xlabel="Class called (% of the true class)", ylabel="True class", ylim=edges[[-1, 0]])
    figure.suptitle(title, wrap=True)
    return figure


@styled
def predicted_against_true(title: str, rows: pd.DataFrame, quantity: str, noun: str) -> Figure:
    """Draw a dot per gene, which `noun` names. `rows` has value and predicted_value."""
    figure = Figure((WIDTH, 3.3), layout="constrained", dpi=150)
    panel, many = figure.subplots(), len(rows) > MOST_DOTS_DRAWN
    dots = rows["value"], rows["predicted_value"]
    panel.scatter(
        *dots, 5 if many else 9, BLUE, alpha=0.3, lw=0, rasterized=many, label=f"a {noun}"
    )
    ends = [rows["value"].min(), rows["value"].max()]
    panel.plot(ends, ends, "--", color=GREY, lw=1, label="a perfect prediction")
    quantity = shortened(quantity, 30)
    panel.set(xlabel=f"True {quantity}", ylabel=f"Predicted {quantity}")
    figure.suptitle(title, wrap=True)
    figure.legend(loc="outside lower center", ncols=2)
    return figure


@styled
def curves(model: str, predictions: pd.DataFrame | None, reliability: pd.DataFrame) -> Figure:
    """Draw one model's reliability curves and, for two classes, its ROC curves.

    `predictions` has setting, fold, positive and probability. `reliability` has that table's rows.
    """
    figure = Figure((WIDTH, 2.35))
    figure.subplots_adjust(0.115, 0.19, 0.97, 0.89, wspace=0.36)
    panels = figure.subplots(1, 1 if predictions is None else 2, squeeze=False)[0]
    if predictions is not None:
        _draw_roc(panels[0], predictions)
    _draw_reliability(panels[-1], reliability)
    for panel in panels:
        panel.plot([0, 1], [0, 1], color="#bbbbbb", lw=0.8, zorder=0)
        panel.set(xlim=(0, 1), ylim=(0, 1.01))
        for axis in (panel.xaxis, panel.yaxis):
            axis.set_ticks([0, 0.5, 1], ["0", "0.5", "1"])
        panel.legend(loc="lower right", borderpad=0.1, handlelength=1.6, handletextpad=0.3)
    figure.suptitle(model)
    return figure


def _draw_roc(panel: Axes, predictions: pd.DataFrame) -> None:
    """Draw each setting's ROC curve, averaged over its folds."""
    looks = cycle(zip(("-", "--", ":", "-."), (BLUE, INK, ORANGE, GREY), strict=True))
    grid, settings = np.linspace(0, 1, 201), predictions.groupby("setting", sort=False)
    for (setting, rows), (dashes, colour) in zip(settings, looks, strict=False):
        folds = [_roc(fold) for _, fold in rows.groupby("fold")]
        mean = np.mean([np.interp(grid, *fold) for fold in folds], axis=0)
        panel.plot([0, *grid], [0, *mean], dashes, color=colour, lw=1.3, label=setting)
    panel.set(xlabel="False positive rate", ylabel="True positive rate")


def _roc(rows: pd.DataFrame) -> tuple[Floats, Floats]:
    """Return the false and the true positive rate at each threshold, from the highest."""
    genes = rows["positive"].to_numpy(), rows["probability"].to_numpy(), np.ones(len(rows))
    positives, negatives = counts_by_rank(*genes)
    false, true = (np.append(0, found.cumsum() / found.sum()) for found in (negatives, positives))
    return false, true


def _draw_reliability(panel: Axes, reliability: pd.DataFrame) -> None:
    """Draw the raw and the calibrated curve. A marker's area shows its number of genes."""
    for calibrated, rows in reliability.groupby("calibrated"):
        colour, face, marker = (BLUE, BLUE, "s") if calibrated else (INK, "none", "o")
        points = rows["mean_probability"], rows["positive_share"]
        panel.plot(*points, "-" if calibrated else ":", color=colour, lw=0.7)
        areas = 2 + 90 * rows["genes"] / rows["genes"].sum()
        panel.scatter(*points, areas, marker=marker, fc=face, ec=colour, lw=0.8, clip_on=False)
        label = "calibrated" if calibrated else "raw"
        panel.scatter([], [], 14, marker=marker, fc=face, ec=colour, label=label)
    panel.set(xlabel="Predicted probability", ylabel="Share that is true")
