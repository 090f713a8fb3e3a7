"""What a kind of model provides. Callers ask the kind, and nothing else branches on it.

This package must stay quick to import, so its methods import pandas and torch when they are called.
"""

from abc import abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Annotated, ClassVar, NamedTuple, Protocol, Self

from cgassets.config.fields import (
    NOT_HASHED,
    Input,
    Section,
)
from cgassets.config.protocol import Logistic, Splits, Windows
from cgassets.steps.step import Body, Config, Reads, Step, main_tables, sequence_table
from cgassets.tables import Table

if TYPE_CHECKING:
    import pandas as pd

    from cgassets.config.folds import Arm, Fold
    from cgassets.models.decision import Rules
    from cgassets.models.learner import Learner
    from cgassets.models.nested import Outcome
    from cgassets.steps.context import StepContext
    from cgassets.steps.query_genes import QueryGenes


Query = Callable[[str], "pd.DataFrame"]  # SQL over one study's tables


class StudyView(Protocol):
    """What a kind may ask of the study that it is in. `Study` describes each."""

    @property
    def positive(self) -> str: ...
    @property
    def logistic(self) -> Logistic: ...
    @property
    def splits(self) -> Splits: ...
    @property
    def windows(self) -> Windows: ...
    @property
    def main_input(self) -> Input: ...
    @property
    def mutated_input(self) -> Input | None: ...
    @property
    def identity_tables(self) -> list[Table]: ...
    @property
    def settings(self) -> list[str]: ...
    @property
    def all_models(self) -> Mapping[str, ModelKind]: ...


class Traits(NamedTuple):
    """What the rest of the product needs to know of a kind."""

    fitted_here: bool = True  # else it has no inner folds and no final model
    permutable: bool = True  # cheap enough, and independent enough, to refit under shuffled labels
    reads_only_sequences: bool = True  # else it cannot be held to the subset `budget`
    fits_on_accelerator: bool = False
    scores_on_accelerator: bool = False
    stays_in_process: bool = False  # it cannot be sent to a worker or a Slurm node
    stackable: bool = True
    lends_features: bool = False  # an estimator can be fitted on them
    checks: tuple[str, ...] = ()  # those that its fits run besides the usual ones


class Prepared(NamedTuple):
    """A learner, and the genes that it can read."""

    learner: Learner
    genes: Collection[str]


class ModelKind(Section):
    """A model's section of the study file, and all the behaviour that depends on its kind."""

    kind: str
    baseline: Annotated[bool, NOT_HASHED] = False
    """Whether it joins the baselines, which the other models must beat."""
    # Added to the version of its folds, permutations, final model and predictions. Raise it when
    # this kind alone gives other results, so that no other kind's work is discarded.
    version: ClassVar[int] = 0
    final_version: ClassVar[int] = 0  # likewise, but of its final model alone
    traits: ClassVar[Traits] = Traits()
    upstream_keys: ClassVar[tuple[str, ...]] = ()  # read by its own `steps`, but by no fit
    scoring_keys: ClassVar[tuple[str, ...]] = ()  # those of them that `score` reads again

    @abstractmethod
    def learner(self, context: StepContext, fold: Fold, rows: pd.DataFrame) -> Prepared:
        """Return the learner for one fold, whose `rows` of `splits` come with it."""

    @abstractmethod
    def score(self, context: StepContext, genes: QueryGenes) -> pd.DataFrame:
        """Return the final model's output by gene_id, for those of `genes` that it can read."""

    @abstractmethod
    def describe(self, name: str, query: Query) -> str:
        """Return its sentence in the report's methods, without the full stop."""

    @property
    def inputs(self) -> tuple[Input, ...]:
        """Return the sequences that it reads itself."""
        return ()

    @property
    def builds_on(self) -> tuple[str, ...]:
        """Return the models whose features or predictions it reads."""
        return ()

    @property
    def fold_body(self) -> Body | None:
        """Return what gives its folds' predictions, if the nested loop does not."""
        return None

    @property
    def can_be_fitted(self) -> bool:
        return True

    @property
    def has_random_weights(self) -> bool:
        """Return whether it runs an encoder that was never trained."""
        return False

    def with_default_input(self, input: Input) -> Self:
        """Return it reading the study's main input, unless it names another."""
        return self

    def serves(self, arm: Arm, study: StudyView) -> bool:
        """Return whether it is evaluated in this arm."""
        return True

    def faults(self, name: str, study: StudyView) -> Iterator[str]:
        """Yield what is wrong with it in this study."""
        yield from ()

    def require_suitable(self, name: str) -> None:
        """Raise an InputError for a fault that is too slow for `faults` to find.

        A run asks this before any work, if one of the model's own `steps` is due.
        """

    def steps(self, name: str, study: StudyView, *, on_budget: bool) -> Iterator[Step]:
        """Yield the steps that its folds wait for. It is asked again for the subset `budget`."""
        yield from ()

    def reads(self, name: str, study: StudyView, *, on_budget: bool, final: bool) -> Reads:
        """Return the tables that `learner` reads besides the folds, for a fold or a final model."""
        return []

    def scoring_reads(self, name: str, study: StudyView) -> Reads:
        """Return the tables that `score` reads besides those of its final model."""
        return []

    def fit_config(self, study: StudyView, *, scoring: bool = False) -> Config:
        """Return the settings that decide its fits, and with `scoring` those that `score` needs.

        Those that only an upstream step reads are left out, since that step's output is hashed.
        """
        left_out = set(self.upstream_keys) - set(self.scoring_keys if scoring else ())
        return Config(positive=study.positive, model=self.only(without=left_out))

    def rules(self) -> Rules:
        """Return the rules by which its learner selects, for `verify` to apply again."""
        from cgassets.models.decision import Rules

        return Rules()

    def keep_weights(self, context: StepContext, outcome: Outcome) -> str | None:
        """Return the file, relative to the home, in which the refit left its weights, if any."""
        return None


class SequenceModel(ModelKind):
    """A model that reads one input."""

    input: Input = "cds"
    """The sequence that the model reads. The default is the study's main one."""

    @property
    def inputs(self) -> tuple[Input, ...]:
        return (self.input,)

    def with_default_input(self, input: Input) -> Self:
        return (
            self if "input" in self.model_fields_set else self.model_copy(update={"input": input})
        )

    def reads(self, name: str, study: StudyView, *, on_budget: bool, final: bool) -> Reads:
        return main_tables(sequence_table(self.input, on_budget=on_budget))

    def sequences(self, context: StepContext, genes: QueryGenes | None) -> pd.DataFrame:
        """Return gene_id, region and sequence: of `genes`, or else of the cohort."""
        return context.read_input(self.input) if genes is None else genes.of_input(self.input)


def listed_numbers(numbers: Iterable[float]) -> str:
    return ", ".join(f"{number:g}" for number in numbers)
