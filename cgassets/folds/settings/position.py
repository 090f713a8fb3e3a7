"""For variants of one sequence: folds with no mutated position on both sides."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from cgassets.folds.settings.domain import Domain

if TYPE_CHECKING:
    import pandas as pd

    from cgassets.config.folds import Arm
    from cgassets.config.protocol import Splits
    from cgassets.folds.settings.base import Graphs
    from cgassets.targets.base import Target


class Position(Domain):
    """As domain folds, where two variants are relatives if they share a mutated position."""

    name = "position"
    heading = "Positions apart"
    clause = "when no mutated position is in both training and test"
    meaning = (
        "No test variant shares a mutated position with a training variant, so this is the score "
        "to expect at a position that was never measured."
    )
    rank = 0

    def in_pieces(
        self,
        genes: pd.DataFrame,
        graphs: Graphs,
        plan: Splits,
        pinned: pd.Series | None = None,
        joined: pd.DataFrame | None = None,
    ) -> pd.DataFrame:
        """Return the variants in pieces of at most half a fold, unless one position has more."""
        from cgassets.folds.positions import cut_by_position

        most = len(genes) // (2 * plan.outer_folds)
        return cut_by_position(genes, graphs[self.name], most, pinned)

    def split(self, genes: pd.DataFrame, arm: Arm, plan: Splits, target: Target) -> pd.DataFrame:
        from cgassets.folds.positions import position_splits

        return position_splits(genes, arm, plan, target)

    def checks(self, rows: pd.DataFrame, graphs: Graphs) -> Iterator[tuple[str, str | None]]:
        from cgassets.folds.checks import fits_of, positions_apart, relatives_dropped
        from cgassets.folds.cutting import cut_edges

        yield "relatives_dropped", positions_apart(fits_of(rows), rows)
        cut = cut_edges(rows, graphs[self.name])
        yield "relatives_dropped", relatives_dropped(fits_of(rows), cut)
