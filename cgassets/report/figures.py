"""The figures of scores. Shape and dashes carry every distinction, so that colour is not needed.

Each is one narrow panel with its own title and legend, so that it can stand alone in a manuscript.
"""

import io
import re
from collections.abc import Collection, Mapping, Sequence
from itertools import cycle
from math import ceil
from typing import Any, NamedTuple

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.textpath import text_to_path
from matplotlib.ticker import MaxNLocator

from cgassets.targets.wording import Wording

WIDTH, ROW = 4.3, 0.3  # inches
LONGEST_ON_ONE_LINE = 20  # letters of a row's name
INK, GREY, PALE, BLUE, ORANGE = "#1a1a1a", "#767676", "#e4e4e4", "#0072b2", "#d55e00"  # Okabe-Ito
STYLE: dict[Any, Any] = {
    "font.size": 9,
    "font.sans-serif": ["Helvetica", "Arial", "Liberation Sans", "DejaVu Sans"],
    "axes.spines.top": False,
    "axes.spines.right": False,
    "figure.titlesize": 9.5,
    "figure.titleweight": "bold",
    "text.parse_math": False,  # the user's names stay text
    "legend.frameon": False,
    "legend.fontsize": 8,
    "svg.fonttype": "none",  # text stays text, to be edited for a paper
    "svg.hashsalt": "cgassets",
}
styled = mpl.rc_context(STYLE)

Look = dict[str, Any]
OWN: Look = {"marker": "D", "color": BLUE, "ms": 5.5, "ls": ""}
BASELINE: Look = {"marker": "o", "color": INK, "mfc": "white", "ms": 5.5, "ls": ""}
BAR: Look = {"color": GREY, "lw": 1.4}
DASHES: Look = {"color": GREY, "lw": 1, "ls": "--"}
WITHOUT: Look = {"marker": "o", "color": INK, "ms": 7, "ls": ""}  # relatives in training
WITH: Look = WITHOUT | {"mfc": "white"}
TO_BEAT: Look = {"color": ORANGE, "lw": 1.4}
ANSWERS = {
    "yes": OWN,
    "undecided": OWN | {"mfc": "white"},
    "no": OWN | {"marker": "X", "color": ORANGE, "ms": 6.5},
}


class Frame(NamedTuple):
    """What a panel shares with those beside it, and its title."""

    title: str
    span: Sequence[float]  # fractions that the axis must cover; NaN is ignored


@styled
def rendered(figure: Figure, format: str, *, synthetic: bool) -> bytes:
    """Return the figure as a file's bytes, marked if the study is synthetic."""
    if synthetic:
        figure.text(0.995, 0.995, "synthetic", ha="right", va="top", size=7, color=GREY)
    file = io.BytesIO()
    figure.savefig(file, format=format, metadata={"Date": None} if format == "svg" else None)
    return file.getvalue()


@styled
def with_and_without(
    scores: pd.DataFrame,
    blue: Collection[str],
    lines: Mapping[str, float],
    wording: Wording,
    title: str,
) -> Figure:
    """Draw a row's scores as a filled and a hollow dot, joined. The rows in `blue` stand out.

    `scores` has a column for the filled dots, and may have one for the hollow ones. Its headings
    go into the legend. `lines` has chance, and before it any score to beat, by their legends.
    """
    *to_beat, (guess, chance) = lines.items()
    frame = Frame(title, [*scores.to_numpy(float).flat, *lines.values()])
    figure, panel = _panel_of_rows(list(scores.index), wording.title, chance, frame, wording, 2)
    low, high = panel.get_xlim()
    panel.set_xlim(low - 0.15 * (high - low), high + 0.15 * (high - low))  # for the numbers
    for _, score in to_beat:
        panel.axvline(wording.scale * score, **TO_BEAT)
    for place, (name, row) in enumerate(scores.iterrows()):
        colour, dots = BLUE if name in blue else INK, wording.scale * row.to_numpy(float)
        panel.plot(dots, [place] * len(dots), color=colour, lw=1)
        for dot, look, score in reversed([*zip(dots, (WITHOUT, WITH), row, strict=False)]):
            is_left = dot < np.nanmax(dots) or (
                look is WITHOUT and dot == dots[-1] and len(dots) > 1
            )
            panel.plot(dot, place, **look | {"color": colour})
            panel.annotate(
                wording.show(score),
                (dot, place),
                (-7 if is_left else 7, 0),
                textcoords="offset points",
                ha="right" if is_left else "left",
                va="center_baseline",
                size=8,
                color=colour,
                weight="bold" if look is WITHOUT else "normal",
                bbox={"fc": "white", "ec": "none", "pad": 0.6},
            )
    legend = dict(zip(scores.columns, (WITHOUT, WITH), strict=False))
    _add_legend(figure, legend | {name: TO_BEAT for name, _ in to_beat} | {guess: DASHES}, 2)
    return figure


@styled
def scores(rows: pd.DataFrame, own: Collection[str], wording: Wording, frame: Frame) -> Figure:
    """Draw each score with its interval, if any. `rows` has model, mean, low and high."""
    chance = rows.loc[rows["model"] == "prior", "mean"].mean()
    figure, panel = _panel_of_rows(list(rows["model"]), wording.title, chance, frame, wording)
    for place, row in enumerate(rows.to_dict("records")):
        low, mean, high = (wording.scale * row[column] for column in ("low", "mean", "high"))
        panel.plot([low, high], [place] * 2, **BAR)
        panel.plot(mean, place, **OWN if row["model"] in own else BASELINE)
    legend = {"your model": OWN} if rows["model"].isin(list(own)).any() else {}
    _add_legend(figure, legend | {"baseline": BASELINE, "interval": BAR, "chance": DASHES})
    return figure


@styled
def differences(rows: pd.DataFrame, wording: Wording, frame: Frame) -> Figure:
    """Draw each model's lead over its rival. `rows` is one setting of `answers`."""
    names = [f"{row.model} vs {row.rival}" for row in rows.itertuples()]
    label = f"Lead in {wording.name}{' (points)' if wording.in_percent else ''}"
    figure, panel = _panel_of_rows(names, label, 0, frame, wording)
    for place, row in enumerate(rows.to_dict("records")):
        low, lead, high = (wording.scale * row[column] for column in ("low", "difference", "high"))
        panel.plot([low, high], [place] * 2, **BAR)
        panel.plot(lead, place, **ANSWERS[row["answer"]])
    shown = {answer: look for answer, look in ANSWERS.items() if answer in set(rows["answer"])}
    _add_legend(figure, shown | {"possible range": BAR, "no lead": DASHES})
    return figure


@styled
def similarity(
    title: str, rows: pd.DataFrame, own: Collection[str], wording: Wording, chance: float
) -> Figure:
    """Draw each model's score by band. `rows` is one setting and metric of `similarity_scores`."""
    bands = rows.sort_values("lowest_identity", na_position="first").groupby("band", sort=False)
    genes, models = bands["genes"].max(), rows.groupby("model", sort=False)
    columns = 2 if _inches(list(rows["model"].unique())) < 1.6 else 1
    figure = Figure((WIDTH, 3.1 + 0.17 * (len(models) // columns)), layout="constrained")
    panel = figure.subplots()
    shifts = np.linspace(-0.3, 0.3, len(models) + 2)[1:-1]
    for (model, scores), shift, marker in zip(models, shifts, cycle("osD^v<>PX"), strict=False):
        colour, places = BLUE if model in own else GREY, genes.index.get_indexer(scores["band"])
        low, score, high = (wording.scale * scores[name] for name in ("low", "estimate", "high"))
        panel.vlines(places + shift, low, high, colour, lw=1)
        face = colour if model in own else "white"
        panel.plot(places + shift, score, marker, label=model, color=colour, mfc=face, ms=4.5)
    panel.axhline(wording.scale * chance, label="chance", **DASHES)
    panel.set_xticks(range(len(genes)), [f"{band}\nn = {n:,}" for band, n in genes.items()], size=8)
    panel.set(
        xlabel="Identity with the closest relative in training", xlim=(-0.5, len(genes) - 0.5)
    )
    panel.set_ylabel(wording.title)
    figure.suptitle(title, wrap=True)
    figure.legend(loc="outside lower center", ncols=columns)
    return figure


def shortened(name: str, letters: int) -> str:
    """Return a name that is too long for an axis without its middle."""
    return name if len(name) <= letters else f"{name[: letters // 2]}…{name[1 - letters // 2 :]}"


def _inches(texts: Sequence[str]) -> float:
    """Return the width of the widest text, in a font as wide as any that a viewer may use."""
    font = FontProperties(family="DejaVu Sans", size=9)
    lines = "\n".join(texts).splitlines()
    return max(text_to_path.get_text_width_height_descent(t, font, False)[0] for t in lines) / 72


def _on_two_lines(name: str) -> str:
    """Return a long name broken at its last + or vs, to leave more room for the scores."""
    return name if len(name) <= LONGEST_ON_ONE_LINE else re.sub(r"(.*) (\+|vs) ", r"\1\n\2 ", name)


def _add_legend(figure: Figure, looks: dict[str, Look], lines: int = 1) -> None:
    """Say at the foot what each symbol means."""
    symbols = [Line2D([], [], label=meaning, **look) for meaning, look in looks.items()]
    spacing = {"columnspacing": 0.9, "handletextpad": 0.4, "handlelength": 1.4}
    figure.legend(handles=symbols, loc="lower center", ncols=ceil(len(looks) / lines), **spacing)


def _panel_of_rows(
    names: list[str], label: str, mark: float, frame: Frame, wording: Wording, legend_lines: int = 1
) -> tuple[Figure, Axes]:
    """Return a figure with an empty row per name, and a dashed line at `mark`."""
    names = [_on_two_lines(name) for name in names]
    top, foot = 0.39, 0.58 + 0.18 * legend_lines
    margin, height = 0.15 + _inches(names), top + ROW * len(names) + foot
    width = max(WIDTH, margin + 0.15 + max(2.6, _inches([label])), 1.1 * _inches([frame.title]))
    figure = Figure((width, height))
    panel = figure.add_axes(
        (margin / width, foot / height, 0.97 - margin / width, 1 - (top + foot) / height)
    )
    covered = wording.scale * np.array([mark, *frame.span])
    low, high = np.nanmin(covered), np.nanmax(covered)
    pad = 0.04 * (high - low) + 0.005 * wording.scale
    panel.set(xlabel=label, xlim=(low - pad, high + pad), ylim=(len(names) - 0.4, -0.6))
    figure.suptitle(frame.title, y=1 - 0.15 / height)
    panel.set_yticks(range(len(names)), names, linespacing=0.95)
    panel.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    panel.tick_params(axis="y", length=0)
    panel.spines["left"].set_visible(False)
    panel.grid(axis="y", color=PALE, lw=0.6)
    panel.set_axisbelow(True)
    panel.axvline(wording.scale * mark, **DASHES)
    return figure, panel
