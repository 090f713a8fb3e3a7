"""Random folds, whose scores show how much relatives inflate a result."""

from typing import TYPE_CHECKING, Any

from cgassets.folds.settings.base import Setting

if TYPE_CHECKING:
    import pandas as pd
    from numpy.typing import NDArray

    from cgassets.folds.drawing import Assignment


class Stratified(Setting):
    name = "stratified"
    heading = "Random split"
    clause = "on a random split"
    meaning = "Test genes are drawn at random, so a model can score by recognising their relatives."
    rank = 9
    grouping = "grouped"  # so that its rows show the homologs that it parts
    keeps_components = False

    def deal(self, components: pd.Series, bins: NDArray[Any], folds: int, seed: int) -> Assignment:
        from cgassets.folds.dealing import gene_by_gene

        return gene_by_gene(bins, folds, seed)
