"""The user's own split or numbered folds. They may leak, which is measured and never refused."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from cgassets.folds.settings.base import Setting

if TYPE_CHECKING:
    import pandas as pd

    from cgassets.config.folds import Arm
    from cgassets.config.protocol import Splits
    from cgassets.folds.settings.base import Graphs
    from cgassets.targets.base import Target


class Published(Setting):
    name = "published"
    heading = "Published split"
    clause = "on the published split"
    meaning = "The training and test genes are those that came with the data, related or not."
    rank = 4
    grouping = "grouped"  # for the inner folds
    tests_every_gene = False

    def outer_folds(self, plan: Splits) -> range:
        return range(plan.published_folds)

    def split(self, genes: pd.DataFrame, arm: Arm, plan: Splits, target: Target) -> pd.DataFrame:
        from cgassets.folds.published import published_split

        return published_split(genes, arm, plan, target)

    def checks(self, rows: pd.DataFrame, graphs: Graphs) -> Iterator[tuple[str, str | None]]:
        yield from ()
