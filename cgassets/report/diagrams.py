"""The two diagrams: how the cohort came about, and how its folds nest."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import FancyBboxPatch, Rectangle

from cgassets.report.figures import BLUE, GREY, ORANGE, PALE, WIDTH, styled


@styled
def cohort_flow(stages: Sequence[tuple[str, str]]) -> Figure:
    """Draw a box per stage of the cohort. Each stage is its text, and what is lost before it."""
    figure, panel = _canvas(0.72 * len(stages) - 0.1)
    for place, (text, lost) in enumerate(stages):
        top = 0.16 + 0.72 * place
        box = FancyBboxPatch((0.1, top), WIDTH - 0.2, 0.34, "round,pad=0.03", fc="#f4f4f4", ec=GREY)
        panel.add_patch(box)
        panel.text(WIDTH / 2, top + 0.18, text, ha="center", va="center")
        if place:
            panel.arrow(0.4, top - 0.35, 0, 0.22, head_width=0.07, head_length=0.08, color=GREY)
            panel.text(0.6, top - 0.18, lost, va="center", size=8, color="#444444")
    return figure


@styled
def nested_folds(outer: int, inner: int, noun: str) -> Figure:
    """Draw the outer folds, and the inner folds of one training set."""
    figure, panel = _canvas(2.78)
    left, across = 0.1, WIDTH - 0.2

    def grid(top: float, height: float, width: float, folds: int, colour: str, hatch: str) -> None:
        for row, column in np.ndindex(folds, folds):
            corner = (left + width * column / folds, top + height * row / folds)
            fill = {"fc": colour, "hatch": hatch} if row == column else {"fc": PALE}
            panel.add_patch(Rectangle(corner, width / folds, height / folds, ec="white", **fill))  # type: ignore[arg-type]

    panel.text(left, 0.27, f"{outer} outer folds: each {noun} is tested once (solid)")
    grid(0.36, 0.85, across, outer, BLUE, "")
    panel.text(left, 1.47, f"{inner} inner folds of each training set (hatched: held out)")
    grid(1.56, 0.55, across * (outer - 1) / outer, inner, ORANGE, "////")
    panel.text(left, 2.38, "The inner folds make every choice, such as the penalty.")
    panel.text(left, 2.58, f"A refit then scores the test {noun}s, whose labels it never sees.")
    return figure


def _canvas(height: float) -> tuple[Figure, Axes]:
    """Return a blank figure to draw on in inches, from the top left."""
    figure = Figure((WIDTH, height))
    panel = figure.add_axes((0, 0, 1, 1), xlim=(0, WIDTH), ylim=(height, 0))
    panel.set_axis_off()
    return figure, panel
