"""The paper's folds, which keep full-length homologs together. Shared domains still cross them."""

from cgassets.folds.settings.base import Setting


class Grouped(Setting):
    name = "grouped"
    heading = "Close relatives apart"
    clause = "when close relatives are kept apart"
    meaning = (
        "Genes that are alike over most of their length are never in both training and test. "
        "More distant relatives still can be."
    )
    rank = 2
