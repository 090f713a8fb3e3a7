"""The baselines of a study of variants, and what all kinds share that read its mutations."""

from typing import TYPE_CHECKING, Literal

from cgassets import tables
from cgassets.kinds.base import Query, SequenceModel
from cgassets.kinds.linear import LinearModel
from cgassets.kinds.strong import Kernel, StrongBaseline, Trees
from cgassets.steps.step import WILD_TYPE_READS, Reads

if TYPE_CHECKING:
    import pandas as pd

    from cgassets.kinds.base import StudyView
    from cgassets.models.features import Features
    from cgassets.models.variants import Variants
    from cgassets.steps.context import StepContext
    from cgassets.steps.query_genes import QueryGenes

MANY_WITH_SEVERAL_MUTATIONS = 0.1  # a share of the cohort


def variants_of(context: StepContext, sequences: pd.DataFrame, input: str) -> Variants:
    """Return these sequences (gene_id, sequence) as variants of the study's wild type."""
    from cgassets.models.variants import Variants

    return Variants(sequences, context.read(tables.WILD_TYPE)["sequence"][0], input)


class MutationEffects(SequenceModel, LinearModel):
    kind: Literal["effects"] = "effects"

    def reads(self, name: str, study: StudyView, *, on_budget: bool, final: bool) -> Reads:
        return super().reads(name, study, on_budget=on_budget, final=final) + WILD_TYPE_READS

    def scoring_reads(self, name: str, study: StudyView) -> Reads:
        return list(WILD_TYPE_READS)

    def features(self, context: StepContext, genes: QueryGenes | None) -> list[Features]:
        from cgassets.models.variants import effect_features

        return [effect_features(variants_of(context, self.sequences(context, genes), self.input))]

    def describe(self, name: str, query: Query) -> str:
        return "a sum of the mutations' effects, shared between nearby positions and alike letters"


class OnMutations(StrongBaseline):
    """Has a strong baseline read the mutations, and the sequence too if many have several."""

    def reads(self, name: str, study: StudyView, *, on_budget: bool, final: bool) -> Reads:
        return super().reads(name, study, on_budget=on_budget, final=final) + WILD_TYPE_READS

    def features(self, context: StepContext, genes: QueryGenes | None) -> list[Features]:
        import numpy as np

        from cgassets.models.features import side_by_side
        from cgassets.models.variants import mutation_descriptors

        cohort, asked = self.sequences(context, None), self.sequences(context, genes)
        variants = variants_of(context, asked, self.input)
        own = mutation_descriptors(variants)
        with_several = (np.bincount(variants_of(context, cohort, self.input).row) > 1).sum()
        if with_several < MANY_WITH_SEVERAL_MUTATIONS * len(cohort) or not own.genes:
            return [own]
        readable = asked[asked["gene_id"].isin(own.genes)]
        return [side_by_side(own, self.features_of(readable, cohort["sequence"]))]

    @property
    def descriptors_in_words(self) -> str:
        return "the mutated positions, the old and new letters, and their neighbours"


class TreesOnMutations(OnMutations, Trees):
    kind: Literal["trees"] = "trees"


class KernelOnMutations(OnMutations, Kernel):
    kind: Literal["kernel"] = "kernel"
