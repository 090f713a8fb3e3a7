"""The baseline that reads nothing."""

from typing import TYPE_CHECKING, ClassVar, Literal

from cgassets.kinds.base import ModelKind, Prepared, Query, Traits

if TYPE_CHECKING:
    import pandas as pd

    from cgassets.config.folds import Fold
    from cgassets.models.decision import Rules
    from cgassets.steps.context import StepContext
    from cgassets.steps.query_genes import QueryGenes


class Prior(ModelKind):
    kind: Literal["prior"] = "prior"
    traits: ClassVar[Traits] = Traits(permutable=False)

    def learner(self, context: StepContext, fold: Fold, rows: pd.DataFrame) -> Prepared:
        from cgassets.models.learner import PriorLearner

        return Prepared(PriorLearner(), rows["gene_id"])

    def rules(self) -> Rules:
        from cgassets.models.decision import PRIOR_RULES

        return PRIOR_RULES

    def score(self, context: StepContext, genes: QueryGenes) -> pd.DataFrame:
        import numpy as np
        import pandas as pd

        found = genes.genes.loc[genes.genes["not_scored"].isna(), "gene_id"]
        return pd.DataFrame(
            context.final_weights().outputs(np.empty((len(found), 0)), context.target), found
        )

    def describe(self, name: str, query: Query) -> str:
        return "the same prediction for every gene"
