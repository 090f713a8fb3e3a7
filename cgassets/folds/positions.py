"""Folds of variants that part the mutated positions. `settings/position.py` names the setting."""

from collections import Counter, defaultdict

import pandas as pd

from cgassets.config.folds import Arm
from cgassets.config.protocol import Splits
from cgassets.folds.checks import fits_of
from cgassets.folds.cutting import cut_components
from cgassets.folds.drawing import NoFolds, TooFewGenes, draw_splits
from cgassets.folds.dropping import CUT_POSITIONS
from cgassets.relatives.graph import named_after_members
from cgassets.targets.base import Target

POSITIONS = "positions"  # the column with each variant's mutated positions
FEWEST_POSITIONS_PER_FOLD = 2
LEAST_TRAINING_SHARE = 0.1  # of all the variants, that each fit must be left with


def positions_by_variant(variants: pd.Series, mutations: pd.DataFrame) -> pd.Series:
    """Return a list of mutated positions for each gene_id in `variants`, from `mutations`."""
    found = defaultdict(list)
    for variant, position in mutations[["gene_id", "position"]].to_numpy().tolist():
        found[variant].append(position)
    return pd.Series([found[variant] for variant in variants], variants.index, dtype=object)


def cut_by_position(
    variants: pd.DataFrame, edges: pd.DataFrame, most: int, pinned: pd.Series | None = None
) -> pd.DataFrame:
    """Return `variants` (gene_id, component, positions) cut into pieces, and with cut_positions.

    Variants with several mutations join their positions into one component. To cut one of more
    than `most` variants, each variant goes with the most often mutated of its positions, and those
    groups are joined where the most `edges` connect them. `pinned` has given pieces, by gene_id.
    """
    by_gene = variants.set_index("gene_id")
    if pinned is None:
        count = Counter(position for own in by_gene[POSITIONS] for position in own)
        anchors = by_gene[POSITIONS].map(lambda own: max(own, key=count.__getitem__, default=0))
        pieces = cut_components(anchors, edges, most, join_large=False)
    else:
        pieces = named_after_members(by_gene["component"] + pinned)
    variants = pieces.merge(variants.drop(columns="component"))
    in_pieces = variants.explode(POSITIONS).groupby(POSITIONS)["component"].nunique()
    cut = set(in_pieces.index[in_pieces > 1])
    shared = [[p for p in own if p in cut] or None for own in variants[POSITIONS]]
    return variants.assign(**{CUT_POSITIONS: pd.Series(shared, dtype=object)})


def position_splits(variants: pd.DataFrame, arm: Arm, plan: Splits, target: Target) -> pd.DataFrame:
    """Return one arm's rows of `splits`, from the variants as `cut_by_position` gives them."""
    varying = len({position for own in variants[POSITIONS] for position in own})
    if varying < (needed := FEWEST_POSITIONS_PER_FOLD * plan.outer_folds):
        raise NoFolds(
            arm, f"only {varying} position(s) vary, and {plan.outer_folds} folds need {needed}"
        )
    too_dense = NoFolds(arm, "nearly every variant shares a mutated position with every fold")
    if 2 * variants[CUT_POSITIONS].count() < len(variants):
        return draw_splits(variants, arm, plan, target)
    try:
        rows = draw_splits(variants, arm, plan, target)
    except TooFewGenes as error:
        raise too_dense from error
    if min(len(fit.train) for fit in fits_of(rows)) < LEAST_TRAINING_SHARE * len(variants):
        raise too_dense
    return rows
