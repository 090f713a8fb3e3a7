"""A setting that the package does not have: it keeps together what the toy finder links."""

from cgassets.folds.settings.base import Setting
from cgassets.relatives.graph import every_alignment


class Tails(Setting):
    name = "tails"
    clause = "once proteins with one tail are kept in one fold"
    rank = 0

    def graph(self, relations):
        return every_alignment(relations.alignments().query("method == 'tail'"), relations.homologs)
