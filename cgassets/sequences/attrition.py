"""What a stage kept, and why it lost the rest."""

from collections.abc import Mapping
from typing import NamedTuple

import pandas as pd

from cgassets.errors import InputError


class Kept(NamedTuple):
    table: pd.DataFrame
    exclusions: pd.DataFrame


def exclusions(genes: pd.DataFrame, stage: str, reasons: Mapping[str, str]) -> pd.DataFrame:
    """Rows for the `exclusions` table. Losing every gene is a fault of the input, not a result."""
    lost = genes.loc[genes["gene_id"].isin(list(reasons)), ["gene_id", "symbol"]]
    if reasons and len(lost) == len(genes):
        gene, reason = next(iter(reasons.items()))
        raise InputError(
            f"All {len(genes)} genes are lost at the {stage} stage; for {gene} the reason is: "
            f"{reason}. Check the files under [reference]."
        )
    return lost.assign(stage=stage, reason=[reasons[gene] for gene in lost["gene_id"]])
