"""The genes that a final model is asked about."""

from typing import NamedTuple

import pandas as pd

from cgassets.sequences.windows import regions_of


class QueryGenes(NamedTuple):
    """Genes that a final model is asked about."""

    genes: pd.DataFrame  # gene_id, names, not_scored, same_as (a training gene) and the closest hit
    sequences: pd.DataFrame  # gene_id, input, region and sequence

    @property
    def aligned_ids(self) -> pd.Series:
        """Return those whose closest training gene was sought, which takes a protein or dna."""
        return self.sequences.loc[self.sequences["input"].isin(["protein", "dna"]), "gene_id"]

    def of_input(self, input: str) -> pd.DataFrame:
        """Return their sequences of one input: gene_id, region and sequence."""
        return regions_of(self.sequences, input)
