"""The baseline that copies the label of the closest training gene."""

from typing import TYPE_CHECKING, ClassVar, Literal

from cgassets import tables
from cgassets.kinds.base import ModelKind, Prepared, Query, Traits
from cgassets.steps.step import Reads, main_tables

if TYPE_CHECKING:
    import pandas as pd

    from cgassets.config.folds import Fold
    from cgassets.kinds.base import StudyView
    from cgassets.models.decision import Rules
    from cgassets.steps.context import StepContext
    from cgassets.steps.query_genes import QueryGenes


class BestHit(ModelKind):
    kind: Literal["best_hit"] = "best_hit"
    version: ClassVar[int] = 1
    traits: ClassVar[Traits] = Traits(reads_only_sequences=False)

    def reads(self, name: str, study: StudyView, *, on_budget: bool, final: bool) -> Reads:
        return main_tables(tables.ALIGNMENTS, *study.identity_tables)

    def learner(self, context: StepContext, fold: Fold, rows: pd.DataFrame) -> Prepared:
        from cgassets.folds.drawing import resampling_groups
        from cgassets.models.best_hit import BestHitLearner
        from cgassets.relatives.closest import Hits

        hits = Hits(context.read(tables.ALIGNMENTS), resampling_groups(rows))
        return Prepared(BestHitLearner(hits, context.read_retained()), rows["gene_id"])

    def rules(self) -> Rules:
        from cgassets.models.decision import BEST_HIT_RULES

        return BEST_HIT_RULES

    def score(self, context: StepContext, genes: QueryGenes) -> pd.DataFrame:
        import numpy as np
        import pandas as pd

        from cgassets.models.best_hit import copied_labels
        from cgassets.models.nested import Training

        aligned = genes.genes[genes.genes["gene_id"].isin(genes.aligned_ids)]
        training = Training.of(context.read(tables.FINAL_INNER_PREDICTIONS), context.target)
        closest = pd.Index(training.genes).get_indexer(pd.Index(aligned["hit_gene_id"]))
        (without_hit,) = context.final_weights().outputs(np.empty((1, 0)), context.target)
        known = context.target.as_outputs(training.labels)
        return pd.DataFrame(copied_labels(known, closest, without_hit), aligned["gene_id"])

    def describe(self, name: str, query: Query) -> str:
        return "copying the label of the most similar training gene"
