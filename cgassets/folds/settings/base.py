"""What a setting provides. Unless it says otherwise, it keeps its graph's components whole.

This package must stay quick to import, so its methods import pandas when they are called.
"""

from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    import pandas as pd
    from numpy.typing import NDArray

    from cgassets.config.folds import Arm
    from cgassets.config.protocol import Splits
    from cgassets.folds.drawing import Assignment
    from cgassets.targets.base import Target

    Graphs = Mapping[str, pd.DataFrame]  # edges (gene_a, gene_b), by the setting that has them


class Relations(NamedTuple):
    """What a setting's graph can be made of."""

    homologs: pd.DataFrame  # the edges of the paper's rule, or the given ones
    alignments: Callable[[], pd.DataFrame]
    own_groups: Callable[[str], pd.DataFrame]  # the edges of the user's groups of that name


class Setting:
    """One way of splitting genes into folds."""

    name: str
    clause: str  # says what it keeps apart, at the end of a sentence
    rank: int  # of a study's settings, the report leads with the lowest
    keeps_components = True  # else single genes are split and resampled
    tests_every_gene = True  # else the labels name its test sets, the same in every repeat
    drops_relatives = False  # of the genes that a fit scores, where a component was cut

    @property
    def grouping(self) -> str:
        """Return the setting whose graph gives its genes their components."""
        return self.name

    @property
    def heading(self) -> str:
        """Return its name in plain words, for a column or a legend."""
        return f"Split by {self.name}"

    @property
    def meaning(self) -> str:
        """Return a sentence or two that explain it to a reader of the report."""
        return f"The score {self.clause}."

    def outer_folds(self, plan: Splits) -> range:
        """Return the numbers of its outer folds."""
        return range(plan.outer_folds)

    def graph(self, relations: Relations) -> pd.DataFrame:
        """Return the edges (gene_a, gene_b) that make its components."""
        return relations.homologs

    def whole_edges(
        self, genes: pd.Series, graphs: Graphs, plan: Splits, pinned: pd.Series | None
    ) -> pd.DataFrame:
        """Return those of its edges that no fold may part. `pinned` has any pieces, by gene_id."""
        return graphs[self.grouping]

    def in_pieces(
        self,
        genes: pd.DataFrame,
        graphs: Graphs,
        plan: Splits,
        pinned: pd.Series | None = None,
        joined: pd.DataFrame | None = None,
    ) -> pd.DataFrame:
        """Return `genes` as `split` takes them, with the components that stay whole.

        Where one was cut, cut_relatives says so. `joined` has further edges that no fold may part.
        """
        import pandas as pd

        from cgassets.folds.cutting import cut_edges, neighbours
        from cgassets.folds.dropping import CUT
        from cgassets.relatives.graph import components_of

        whole = pd.concat([self.whole_edges(genes["gene_id"], graphs, plan, pinned), joined])
        genes = components_of(genes["gene_id"], whole).merge(genes.drop(columns="component"))
        cut = cut_edges(genes, graphs[self.grouping])
        return genes.assign(**{CUT: neighbours(genes["gene_id"], cut)})

    def split(self, genes: pd.DataFrame, arm: Arm, plan: Splits, target: Target) -> pd.DataFrame:
        """Return one arm's rows of `splits`, from the genes with their label and component."""
        from cgassets.folds.drawing import draw_splits

        return draw_splits(genes, arm, plan, target)

    def deal(self, components: pd.Series, bins: NDArray[Any], folds: int, seed: int) -> Assignment:
        """Return each gene's fold, so that every fold has about its share of each bin."""
        from cgassets.folds.dealing import by_stratified_groups

        return by_stratified_groups(components, bins, folds, seed)

    def checks(self, rows: pd.DataFrame, graphs: Graphs) -> Iterator[tuple[str, str | None]]:
        """Yield each check of its `rows` of `splits` against the graphs, with what is wrong."""
        from cgassets.folds.checks import graph_respected

        yield "components_disjoint", graph_respected(rows, graphs[self.grouping])
