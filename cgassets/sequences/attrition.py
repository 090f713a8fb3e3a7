"""What a stage kept, and why it lost the rest."""

from collections.abc import Mapping
from typing import NamedTuple

import pandas as pd

from cgassets.core.errors import InputError


class Kept(NamedTuple):
    """A stage's table, and rows of `exclusions` for the genes that it lost."""

    table: pd.DataFrame
    exclusions: pd.DataFrame


def exclusions(genes: pd.DataFrame, stage: str, reasons: Mapping[str, str]) -> pd.DataFrame:
    """Return rows of `exclusions` for those of `genes` (gene_id, symbol) that have a reason."""
    lost = genes.loc[genes["gene_id"].isin(list(reasons)), ["gene_id", "symbol"]]
    return lost.assign(stage=stage, reason=[reasons[gene] for gene in lost["gene_id"]])


def require_survivors(lost: pd.DataFrame, genes: int) -> None:
    """Refuse the input if `lost`, rows of `exclusions`, has all the genes at one stage.

    Losing the whole cohort is a fault of the input, not a result.
    """
    for stage, rows in lost.groupby("stage"):
        if len(rows) == genes:
            raise InputError(
                f"All {genes} genes are lost at the {stage} stage; for {rows['gene_id'].iloc[0]} "
                f"the reason is: {rows['reason'].iloc[0]}. Check the file that has the "
                "sequences."
            )
