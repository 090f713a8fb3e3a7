"""A scikit-learn estimator from `cgassets.api`, on the sequences or another model's features."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, Self

from pydantic import (
    Field,
)

from cgassets import tables
from cgassets.config.fields import (
    HASHED_IF_CHANGED,
    INPUT_NAMES,
    NOT_HASHED,
    Input,
    Name,
)
from cgassets.core.errors import InputError
from cgassets.kinds.base import ModelKind, Prepared, Query, Traits
from cgassets.kinds.on_features import FeatureModel
from cgassets.steps.step import Config, Reads, main_tables, sequence_table

if TYPE_CHECKING:
    import pandas as pd

    from cgassets.config.folds import Fold
    from cgassets.kinds.base import StudyView
    from cgassets.models.decision import Rules
    from cgassets.models.estimator import Rows
    from cgassets.models.learner import Learner
    from cgassets.steps.context import StepContext
    from cgassets.steps.query_genes import QueryGenes

SEQUENCE = "sequence"  # what an estimator is `on`, if it reads the letters themselves


class EstimatorModel(ModelKind):
    """The home keeps only its description, since storing it would take a pickle."""

    kind: Literal["estimator"] = "estimator"
    on: Name
    input: Annotated[Input | None, HASHED_IF_CHANGED] = None  # set if it is on the sequences
    description: Annotated[str, NOT_HASHED]
    digest: str
    # The unfitted candidates by name, in the program that gave them.
    candidates: Annotated[dict[str, Any] | None, NOT_HASHED] = Field(default=None, exclude=True)
    version: ClassVar[int] = 1
    traits: ClassVar[Traits] = Traits(stays_in_process=True)

    @property
    def builds_on(self) -> tuple[str, ...]:
        return () if self.on == SEQUENCE else (self.on,)

    @property
    def inputs(self) -> tuple[Input, ...]:
        return (self.input,) if self.input else ()

    def with_default_input(self, input: Input) -> Self:
        return self.model_copy(update={"input": input}) if self.on == SEQUENCE else self

    @property
    def can_be_fitted(self) -> bool:
        return bool(self.candidates)

    def faults(self, name: str, study: StudyView) -> Iterator[str]:
        usable = [other for other, model in study.all_models.items() if model.traits.lends_features]
        if self.on == SEQUENCE in usable:
            yield f'the estimator {name} is on "{SEQUENCE}", so no model may have that name'
        if self.on not in (*usable, SEQUENCE):
            yield (
                f'the estimator {name} reads the features of "{self.on}", which is not one of '
                f"{', '.join(usable)}, or {SEQUENCE}. Change or drop it with cgassets.api.run"
            )

    def reads(self, name: str, study: StudyView, *, on_budget: bool, final: bool) -> Reads:
        if self.input:
            return main_tables(sequence_table(self.input, on_budget=on_budget))
        return study.all_models[self.on].reads(self.on, study, on_budget=on_budget, final=final)

    def scoring_reads(self, name: str, study: StudyView) -> Reads:
        return self.reads(name, study, on_budget=False, final=True)

    def fit_config(self, study: StudyView, *, scoring: bool = False) -> Config:
        if self.input:
            return Config(super().fit_config(study), seed=study.splits.seed)
        lender = study.all_models[self.on]
        features = lender.only(without=[*lender.upstream_keys, "c", "head"]).hashed()
        return Config(super().fit_config(study), features=features, seed=study.splits.seed)

    def learner(self, context: StepContext, fold: Fold, rows: pd.DataFrame) -> Prepared:
        known = self._rows(context, None)
        return Prepared(self._learner_on(known, context, fold), known.genes)

    def rules(self) -> Rules:
        from cgassets.models.decision import ESTIMATOR_RULES

        return ESTIMATOR_RULES

    def score(self, context: StepContext, genes: QueryGenes) -> pd.DataFrame:
        """Fit the selected candidate again, and return its outputs."""
        import pandas as pd

        from cgassets.models.learner import Request
        from cgassets.models.nested import Training

        if not (new := self._rows(context, genes)).genes:
            return pd.DataFrame()
        asked = [f"new {gene}" for gene in new.genes]  # a training gene may have the same name
        every = self._rows(context, None).followed_by(new._replace(genes=asked))
        training = Training.of(context.read(tables.FINAL_INNER_PREDICTIONS), context.target)
        candidate = context.read(tables.FINAL_MODELS)["candidate"].iloc[0]
        learner = self._learner_on(every, context, context.config.final_fold)
        (fit,) = learner.fit(
            Request(list(training.genes), training.labels, asked, [candidate], None, context.target)
        )
        return pd.DataFrame(fit.outputs[candidate], new.genes)

    def describe(self, name: str, query: Query) -> str:
        if self.input:
            return f"{self.description} on the {INPUT_NAMES[self.input]}"
        return f"{self.description} on the features of {self.on}"

    def _rows(self, context: StepContext, genes: QueryGenes | None) -> Rows:
        """Return what it reads of `genes`, or else of the cohort."""
        from cgassets.models.estimator import Rows

        if self.input:
            table = context.read_input(self.input) if genes is None else genes.of_input(self.input)
            return Rows(list(table["gene_id"]), table["sequence"].to_numpy(object))
        lender = context.about(self.on)
        assert isinstance(lender.model, FeatureModel)
        return Rows.side_by_side(lender.model.features(lender, genes))

    def _learner_on(self, rows: Rows, context: StepContext, fold: Fold) -> Learner:
        from cgassets.models.estimator import EstimatorLearner

        if not self.candidates:
            raise InputError(
                f"{context.name} is an estimator, which is never stored. Give it to "
                "cgassets.api.run again, or give that {} to drop the study's estimators."
            )
        return EstimatorLearner(rows, self.candidates, fold.seed(context.config.seed))
