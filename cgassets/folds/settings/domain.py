"""Folds with no relative across them. A component too large for a fold is cut into pieces."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from cgassets.folds.settings.base import Relations, Setting

if TYPE_CHECKING:
    import pandas as pd
    from numpy.typing import NDArray

    from cgassets.config.protocol import Splits
    from cgassets.folds.drawing import Assignment
    from cgassets.folds.settings.base import Graphs


class Domain(Setting):
    name = "domain"
    heading = "Relatives apart"
    clause = "when no test gene has a relative in training"
    meaning = (
        "No test gene has a relative in training, so this is the score to expect on a new family."
    )
    rank = 1
    drops_relatives = True

    def graph(self, relations: Relations) -> pd.DataFrame:
        from cgassets.relatives.graph import every_alignment

        return every_alignment(relations.alignments(), relations.homologs)

    def whole_edges(
        self, genes: pd.Series, graphs: Graphs, plan: Splits, pinned: pd.Series | None
    ) -> pd.DataFrame:
        """Return the edges within pieces of at most half a fold, and those between homologs."""
        import pandas as pd

        from cgassets.folds.cutting import cut_components
        from cgassets.relatives.graph import components_of, within

        edges, homologs, pieces = graphs[self.name], graphs["grouped"], pinned
        if pieces is None:
            families = components_of(genes, homologs).set_index("gene_id")["component"]
            cut = cut_components(families, edges, len(genes) // (2 * plan.outer_folds))
            pieces = cut.set_index("gene_id")["component"]
        return pd.concat([within(pieces, edges), homologs])

    def deal(self, components: pd.Series, bins: NDArray[Any], folds: int, seed: int) -> Assignment:
        from cgassets.folds.dealing import largest_first

        return largest_first(components, bins, folds, seed)

    def checks(self, rows: pd.DataFrame, graphs: Graphs) -> Iterator[tuple[str, str | None]]:
        from cgassets.folds.checks import fits_of, graph_respected, relatives_dropped
        from cgassets.folds.cutting import cut_edges

        yield "components_disjoint", graph_respected(rows, graphs["grouped"])
        for _, own in rows.groupby("subset"):  # some subsets join pieces
            cut = cut_edges(own, graphs[self.name])
            yield "relatives_dropped", relatives_dropped(fits_of(own), cut)
