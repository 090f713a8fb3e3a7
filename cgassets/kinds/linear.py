"""What the kinds share that fit logistic or ridge regression to numbers per gene."""

from typing import TYPE_CHECKING, ClassVar, Literal

from pydantic import (
    PositiveFloat,
)

from cgassets.config.fields import (
    Candidates,
)
from cgassets.kinds.base import Prepared, listed_numbers
from cgassets.kinds.on_features import FeatureModel
from cgassets.steps.step import Config

if TYPE_CHECKING:
    import pandas as pd

    from cgassets.config.folds import Fold
    from cgassets.kinds.base import StudyView
    from cgassets.steps.context import StepContext

Head = Literal["linear", "kernel"]


class LinearModel(FeatureModel):
    """A subclass provides `features`, and gets its learner from here."""

    final_version: ClassVar[int] = 1
    c: Candidates[PositiveFloat] | None = None
    """This model's own candidates for C, instead of those under `[logistic]`."""

    @property
    def heads(self) -> tuple[Head, ...]:
        """Return the kinds of function of its features among which the inner folds choose."""
        return ("linear",)

    @property
    def candidates_for_c(self) -> tuple[float, ...]:
        return self.c or ()

    def fit_config(self, study: StudyView, *, scoring: bool = False) -> Config:
        config = super().fit_config(study, scoring=scoring)
        model = config.model.model_copy(update={"c": self.c or study.logistic.c})
        return Config(config, model=model, logistic=study.logistic.only(without=["c"]))

    def learner(self, context: StepContext, fold: Fold, rows: pd.DataFrame) -> Prepared:
        from cgassets.models.logistic import LogisticLearner

        features = self.cohort_features(context)
        config = context.config.logistic.model_copy(update={"c": self.candidates_for_c})
        remember = "permutation" in context.config
        learner = LogisticLearner(features, config, heads=self.heads, remember=remember)
        return Prepared(learner, features[0].genes)

    def own_c_clause(self) -> str:
        """Return the end of its description, if it has candidates of its own."""
        return f", with C from {listed_numbers(self.c)}" if self.c else ""
