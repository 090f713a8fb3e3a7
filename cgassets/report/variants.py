"""What the report adds for a study of variants. Any other study gets nothing from here."""

from math import comb

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from cgassets.report.evidence import Evidence
from cgassets.report.figures import BLUE, INK, WIDTH, shortened, styled

RESIDUES_BY_KIND = "GAVLIMFYWCPSTNQDEHKR"  # so that alike residues are neighbouring rows


def effects_by_position(evidence: Evidence, model: str) -> pd.DataFrame:
    """Return each mutation's position and mutant letter, with its measured and predicted effect.

    An effect is the mean over the variants that have the mutation: of their numbers, or of being
    positive. With more than two classes there are no rows.
    """
    rows = evidence.query(f"""
        SELECT position, mutant, label, value, coalesce(predicted_value, probability) AS predicted
        FROM fold_predictions JOIN mutations USING (gene_id)
        WHERE model = '{model}' AND setting = '{evidence.main_setting}' AND subset = 'all'
            AND coalesce(predicted_value, probability) IS NOT NULL
    """)
    is_positive = (rows["label"] == evidence.study.positive).astype(float)
    rows["measured"] = is_positive if evidence.target.classes else rows["value"]
    return rows.groupby(["position", "mutant"], as_index=False)[["measured", "predicted"]].mean()


@styled
def effect_maps(title: str, effects: pd.DataFrame, quantity: str) -> Figure:
    """Draw the measured and the predicted `effects_by_position`, and below them their means."""
    figure = Figure((2 * WIDTH, 5.6), layout="constrained", dpi=150)
    *maps, means = figure.subplots(3, sharex=True, height_ratios=(3, 3, 2))
    found = set(effects["mutant"])
    letters = [a for a in RESIDUES_BY_KIND if a in found] + sorted(found - {*RESIDUES_BY_KIND})
    positions = np.arange(effects["position"].min(), effects["position"].max() + 1)
    lowest, highest = effects["measured"].quantile([0.01, 0.99])
    extent = (positions[0] - 0.5, positions[-1] + 0.5, len(letters) - 0.5, -0.5)
    by_position = effects.groupby("position")[["measured", "predicted"]].mean().reindex(positions)
    looks = {"measured": ("-", INK), "predicted": ("--", BLUE)}
    for panel, (name, (dashes, colour)) in zip(maps, looks.items(), strict=True):
        cells = effects.pivot(index="mutant", columns="position", values=name)
        image = panel.imshow(
            cells.reindex(index=letters, columns=positions),
            vmin=lowest,
            vmax=highest,
            aspect="auto",
            interpolation="none",
            extent=extent,
        )
        panel.set_yticks(range(len(letters)), letters, size=6)
        panel.set_ylabel(name.capitalize())
        means.plot(by_position[name], dashes, color=colour, lw=0.9, marker=".", ms=3, label=name)
    figure.colorbar(image, ax=maps, label=shortened(quantity, 30), aspect=30, pad=0.01)
    means.set(xlabel="Position", ylabel="Mean")
    means.xaxis.set_major_locator(MaxNLocator(integer=True))
    figure.legend(loc="outside lower center", ncols=2)
    figure.suptitle(title, wrap=True)
    return figure


def best_tenth(evidence: Evidence) -> pd.DataFrame:
    """Return, by model and setting, how many of the highest tenth of the variants it finds."""
    rows = evidence.first_repeat("best_tenth")
    rows = rows[rows["model"].isin(evidence.telling_models) & evidence.study.variants]
    rows["cell"] = [f"{row.found:,} of {row.best:,}" for row in rows.itertuples()]
    table = rows.pivot_table("cell", "model", "setting", "first", sort=False)
    return table.fillna("").reset_index()


def most_variants(evidence: Evidence) -> int | None:
    """Return how many variants like the study's can exist, or None if it is no study of variants.

    They are mutated at its positions, and have no more mutations than its own variants have.
    """
    if not evidence.study.variants:
        return None
    mutations = evidence.query("SELECT gene_id, position FROM mutations")
    positions, deepest = mutations["position"].nunique(), mutations["gene_id"].value_counts().max()
    others = 3 if evidence.study.mutated_input == "dna" else 19
    possible = sum(comb(positions, depth) * others**depth for depth in range(1, int(deepest) + 1))
    return max(possible, len(evidence.labels))  # it may have the wild type, or synonymous variants
