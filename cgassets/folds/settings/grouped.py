"""The paper's folds, which keep full-length homologs together. Shared domains still cross them."""

from cgassets.folds.settings.base import Setting


class Grouped(Setting):
    name = "grouped"
    clause = "once homologs are kept in one fold"
    rank = 2
