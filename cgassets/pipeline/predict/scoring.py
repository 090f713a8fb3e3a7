"""Score genes with a stored final model."""

import pandas as pd

from cgassets import tables
from cgassets.steps.context import StepContext
from cgassets.steps.query_genes import QueryGenes


def score(context: StepContext, new: QueryGenes) -> pd.DataFrame:
    """Return the genes that the model can read, each with the columns of its prediction."""
    target, learned = context.target, context.read(tables.FINAL_MODELS).iloc[0].to_dict()
    found = context.model.score(context, new)
    genes = new.genes[new.genes["gene_id"].isin(found.index)]
    outputs = found.loc[genes["gene_id"]].to_numpy(float).reshape(len(genes), *target.output_shape)
    return genes.assign(**target.codec.prediction_columns(outputs, learned))
