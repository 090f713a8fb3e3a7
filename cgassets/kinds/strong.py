"""The strong baselines, which see order, position and the two ends, and need no pretraining."""

from typing import TYPE_CHECKING, ClassVar, Literal

from cgassets.config.fields import INPUT_NAMES
from cgassets.kinds.base import Prepared, Query, SequenceModel, Traits
from cgassets.kinds.linear import Head, LinearModel
from cgassets.kinds.on_features import FeatureModel
from cgassets.kinds.stack import Stack
from cgassets.steps.step import Config, Reads

if TYPE_CHECKING:
    import pandas as pd

    from cgassets.config.folds import Fold
    from cgassets.kinds.base import StudyView
    from cgassets.models.features import Features
    from cgassets.steps.context import StepContext
    from cgassets.steps.query_genes import QueryGenes


class StrongBaseline(SequenceModel, FeatureModel):
    """The cohort's lengths decide which positions it reads, of new genes too."""

    def scoring_reads(self, name: str, study: StudyView) -> Reads:
        return self.reads(name, study, on_budget=False, final=True)

    def features(self, context: StepContext, genes: QueryGenes | None) -> list[Features]:
        cohort = self.sequences(context, None)
        asked = cohort if genes is None else self.sequences(context, genes)
        return [self.features_of(asked, cohort["sequence"])]

    def features_of(self, regions: pd.DataFrame, cohort: pd.Series) -> Features:
        """Return the features of `regions` (gene_id, sequence), laid out for this cohort."""
        from cgassets.models.descriptors import descriptors

        return descriptors(regions, self.input, cohort)

    @property
    def descriptors_in_words(self) -> str:
        """Return what `descriptors` reads."""
        return f"the length, short words, ends and positions of the {INPUT_NAMES[self.input]}"


class Trees(StrongBaseline):
    kind: Literal["trees"] = "trees"
    traits: ClassVar[Traits] = Traits(lends_features=True, permutable=False)

    def fit_config(self, study: StudyView, *, scoring: bool = False) -> Config:
        return Config(super().fit_config(study, scoring=scoring), seed=study.splits.seed)

    def learner(self, context: StepContext, fold: Fold, rows: pd.DataFrame) -> Prepared:
        from cgassets.models.boosting import TreesLearner

        (features,) = self.cohort_features(context)
        return Prepared(TreesLearner(features, fold.seed(context.config.seed)), features.genes)

    def describe(self, name: str, query: Query) -> str:
        return f"boosted trees on {self.descriptors_in_words}"


class Kernel(StrongBaseline, LinearModel):
    kind: Literal["kernel"] = "kernel"

    @property
    def heads(self) -> tuple[Head, ...]:
        return ("kernel",)

    def describe(self, name: str, query: Query) -> str:
        return f"a Gaussian kernel model on {self.descriptors_in_words}"


class OneHot(StrongBaseline, LinearModel):
    kind: Literal["one_hot"] = "one_hot"
    c: tuple[float, ...] = (1e-4, 1e-3, 1e-2, 0.1)

    def features_of(self, regions: pd.DataFrame, cohort: pd.Series) -> Features:
        from cgassets.models.descriptors import one_hot_features

        return one_hot_features(regions, self.input, cohort)

    def describe(self, name: str, query: Query) -> str:
        return (
            f"a linear model on the letter at each position of the {INPUT_NAMES[self.input]}, or "
            "at its two ends where lengths differ"
        )


class GappedKmer(StrongBaseline, LinearModel):
    kind: Literal["gapped_kmer"] = "gapped_kmer"
    c: tuple[float, ...] = (3e-5, 3e-4, 3e-3)

    def features_of(self, regions: pd.DataFrame, cohort: pd.Series) -> Features:
        from cgassets.models.descriptors import gapped_kmer_features

        return gapped_kmer_features(regions, cohort)

    def describe(self, name: str, query: Query) -> str:
        return f"a linear model on gapped words, on both strands of the {INPUT_NAMES[self.input]}"


class Blend(Stack):
    """Without it, any stack of the other baselines could beat them all."""

    kind: Literal["blend"] = "blend"  # type: ignore[assignment]
    c: float = 0.1
    traits: ClassVar[Traits] = Traits(permutable=False)

    def describe(self, name: str, query: Query) -> str:
        return "a weighted sum of the other baselines' predictions"
