"""What the kinds share that are fitted to numbers per gene."""

from abc import abstractmethod
from typing import TYPE_CHECKING, ClassVar

from cgassets import tables
from cgassets.kinds.base import ModelKind, Traits

if TYPE_CHECKING:
    import pandas as pd

    from cgassets.models.features import Features
    from cgassets.models.nested import Outcome
    from cgassets.steps.context import StepContext
    from cgassets.steps.query_genes import QueryGenes


class FeatureModel(ModelKind):
    """A subclass provides `features` and `learner`. Its final model is kept and scored here."""

    traits: ClassVar[Traits] = Traits(lends_features=True)

    @abstractmethod
    def features(self, context: StepContext, genes: QueryGenes | None) -> list[Features]:
        """Return the features of `genes`, or else of the cohort. Several sets are candidates."""

    def candidate_features(self, context: StepContext, genes: QueryGenes | None) -> list[Features]:
        """Return the sets that its own learner chooses among, if it has more than it lends."""
        return self.features(context, genes)

    def cohort_features(self, context: StepContext) -> list[Features]:
        """Return the cohort's features, which a process computes once for all the folds."""
        return context.once(lambda: self.candidate_features(context, None))

    def keep_weights(self, context: StepContext, outcome: Outcome) -> str | None:
        from cgassets.models.fitted import Linear, save

        if context.task.fold or outcome.fitted is None or isinstance(outcome.fitted, Linear):
            return None  # `final_weights` holds all of a linear model
        context.files.append(path := context.home.final_weights(context.study_name, context.name))
        save(outcome.fitted, path)
        return context.home.relative(path)

    def score(self, context: StepContext, genes: QueryGenes) -> pd.DataFrame:
        import pandas as pd

        from cgassets.models.fitted import load

        file = context.read(tables.FINAL_MODELS)["checkpoint"].iloc[0]
        fitted = context.final_weights() if pd.isna(file) else load(context.home.root / file)
        for one in self.candidate_features(context, genes):
            if one.genes and list(one.names) == list(fitted.names):  # the set that was selected
                return pd.DataFrame(fitted.outputs(one.matrix, context.target), list(one.genes))
        return pd.DataFrame()
