"""A scikit-learn estimator from `cgassets.api`, on another model's features."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal

from pydantic import (
    Field,
)

from cgassets import tables
from cgassets.config.fields import (
    NOT_HASHED,
    Name,
)
from cgassets.core.errors import InputError
from cgassets.kinds.base import ModelKind, Prepared, Query, Traits
from cgassets.kinds.on_features import FeatureModel
from cgassets.steps.step import Config, Reads

if TYPE_CHECKING:
    import pandas as pd

    from cgassets.config.folds import Fold
    from cgassets.kinds.base import StudyView
    from cgassets.models.decision import Rules
    from cgassets.models.features import Features
    from cgassets.models.learner import Learner
    from cgassets.steps.context import StepContext
    from cgassets.steps.query_genes import QueryGenes


class EstimatorModel(ModelKind):
    """The home keeps only its description, since storing it would take a pickle."""

    kind: Literal["estimator"] = "estimator"
    on: Name
    description: Annotated[str, NOT_HASHED]
    digest: str
    # The unfitted candidates by name, in the program that gave them.
    candidates: Annotated[dict[str, Any] | None, NOT_HASHED] = Field(default=None, exclude=True)
    version: ClassVar[int] = 1
    traits: ClassVar[Traits] = Traits(stays_in_process=True)

    @property
    def builds_on(self) -> tuple[str, ...]:
        return (self.on,)

    @property
    def can_be_fitted(self) -> bool:
        return bool(self.candidates)

    def faults(self, name: str, study: StudyView) -> Iterator[str]:
        usable = [other for other, model in study.all_models.items() if model.traits.lends_features]
        if self.on not in usable:
            yield (
                f'the estimator {name} reads the features of "{self.on}", which is not one of '
                f"{', '.join(usable)}. Change or drop it with cgassets.api.run"
            )

    def reads(self, name: str, study: StudyView, *, on_budget: bool, final: bool) -> Reads:
        return study.all_models[self.on].reads(self.on, study, on_budget=on_budget, final=final)

    def scoring_reads(self, name: str, study: StudyView) -> Reads:
        return self.reads(name, study, on_budget=False, final=True)

    def fit_config(self, study: StudyView, *, scoring: bool = False) -> Config:
        lender = study.all_models[self.on]
        features = lender.only(without=[*lender.upstream_keys, "c", "head"]).hashed()
        return Config(super().fit_config(study), features=features, seed=study.splits.seed)

    def learner(self, context: StepContext, fold: Fold, rows: pd.DataFrame) -> Prepared:
        features = self._features(context, None)
        return Prepared(self._learner_on(features, context, fold), features[0].genes)

    def rules(self) -> Rules:
        from cgassets.models.decision import ESTIMATOR_RULES

        return ESTIMATOR_RULES

    def score(self, context: StepContext, genes: QueryGenes) -> pd.DataFrame:
        """Fit the selected candidate again, and return its outputs."""
        import numpy as np
        import pandas as pd

        from cgassets.models.learner import Request
        from cgassets.models.nested import Training

        if not (new := [one for one in self._features(context, genes) if one.genes]):
            return pd.DataFrame()
        asked = [f"new {gene}" for gene in new[0].genes]  # a training gene may have the same name
        features = [
            old._replace(genes=[*old.genes, *asked], matrix=np.vstack([old.dense, one.dense]))
            for old, one in zip(self._features(context, None), new, strict=True)
        ]
        training = Training.of(context.read(tables.FINAL_INNER_PREDICTIONS), context.target)
        candidate = context.read(tables.FINAL_MODELS)["candidate"].iloc[0]
        learner = self._learner_on(features, context, context.config.final_fold)
        (fit,) = learner.fit(
            Request(list(training.genes), training.labels, asked, [candidate], None, context.target)
        )
        return pd.DataFrame(fit.outputs[candidate], list(new[0].genes))

    def describe(self, name: str, query: Query) -> str:
        return f"{self.description} on the features of {self.on}"

    def _features(self, context: StepContext, genes: QueryGenes | None) -> list[Features]:
        lender = context.about(self.on)
        assert isinstance(lender.model, FeatureModel)
        return lender.model.features(lender, genes)

    def _learner_on(self, features: list[Features], context: StepContext, fold: Fold) -> Learner:
        from cgassets.models.estimator import EstimatorLearner

        if not self.candidates:
            raise InputError(
                f"{context.name} is an estimator, which is never stored. Give it to "
                "cgassets.api.run again."
            )
        return EstimatorLearner(features, self.candidates, fold.seed(context.config.seed))
