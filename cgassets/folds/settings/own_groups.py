"""Folds that keep the user's own groups whole, such as chromosomes or Pfam families."""

from typing import TYPE_CHECKING

from cgassets.folds.settings.base import Relations, Setting

if TYPE_CHECKING:
    import pandas as pd


class OwnGroups(Setting):
    rank = 3

    def __init__(self, name: str) -> None:
        self.name, self.clause = name, f"when no {name} group is in both training and test"

    def graph(self, relations: Relations) -> pd.DataFrame:
        return relations.own_groups(self.name)
