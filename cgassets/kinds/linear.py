"""What the kinds share that fit logistic or ridge regression to numbers per gene."""

from abc import abstractmethod
from typing import TYPE_CHECKING, ClassVar

from pydantic import (
    PositiveFloat,
)

from cgassets.config.fields import (
    Candidates,
)
from cgassets.kinds.base import ModelKind, Prepared, Traits, listed_numbers
from cgassets.step import Config

if TYPE_CHECKING:
    import pandas as pd

    from cgassets.config.folds import Fold
    from cgassets.engine.context import StepContext
    from cgassets.models.features import Features
    from cgassets.predict.query_genes import QueryGenes
    from cgassets.study import Study


class LinearModel(ModelKind):
    """A subclass provides `features`, and gets its learner and its scoring from here."""

    final_version: ClassVar[int] = 1
    traits: ClassVar[Traits] = Traits(lends_features=True)
    c: Candidates[PositiveFloat] | None = None
    """This model's own candidates for C, instead of those under `[logistic]`."""

    @abstractmethod
    def features(self, context: StepContext, genes: QueryGenes | None) -> list[Features]:
        """Return the features of `genes`, or else of the cohort. Several sets are candidates."""

    @property
    def candidates_for_c(self) -> tuple[float, ...]:
        return self.c or ()

    def fit_config(self, study: Study, *, scoring: bool = False) -> Config:
        config = super().fit_config(study, scoring=scoring)
        model = config.model.model_copy(update={"c": self.c or study.logistic.c})
        return Config(config, model=model, logistic=study.logistic.only(without=["c"]))

    def learner(self, context: StepContext, fold: Fold, rows: pd.DataFrame) -> Prepared:
        from cgassets.models.logistic import LogisticLearner

        features = self.features(context, None)
        config = context.config.logistic.model_copy(update={"c": self.candidates_for_c})
        learner = LogisticLearner(features, config, remember="permutation" in context.config)
        return Prepared(learner, features[0].genes)

    def score(self, context: StepContext, genes: QueryGenes) -> pd.DataFrame:
        import pandas as pd

        linear = context.final_weights()
        for one in self.features(context, genes):
            if one.genes and list(one.names) == list(linear.names):  # the set that was selected
                return pd.DataFrame(linear.outputs(one.matrix, context.target), list(one.genes))
        return pd.DataFrame()

    def own_c_clause(self) -> str:
        """Return the end of its description, if it has candidates of its own."""
        return f", with C from {listed_numbers(self.c)}" if self.c else ""
