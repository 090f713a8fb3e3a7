"""Predictions that were made elsewhere, and are judged as they are."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, ClassVar, Literal

from cgassets import tables
from cgassets.config.fields import HASHED_IF_CHANGED, Location, Setting
from cgassets.core.errors import InputError
from cgassets.folds.settings import PUBLISHED
from cgassets.kinds.base import ModelKind, Prepared, Query, Traits
from cgassets.steps.step import Body, Config, Reads, Stage, Step, main_tables
from cgassets.tables.labels import AFTER_THE_LABELS

if TYPE_CHECKING:
    import pandas as pd

    from cgassets.config.folds import Arm, Fold
    from cgassets.kinds.base import StudyView
    from cgassets.steps.context import Outputs, StepContext
    from cgassets.steps.query_genes import QueryGenes

NOT_FITTED = "was made elsewhere, so it can neither be fitted nor score other genes here."


class GivenPredictions(ModelKind):
    kind: Literal["predictions"]
    """A file of predictions that were made elsewhere, judged with no refitting."""
    path: Location
    """A table with a row per test gene, named by its id or else by its `sequence`."""
    column: str | None = None
    """The column with classes, numbers or scores. The default is such as `predicted`."""
    threshold: Annotated[float | None, HASHED_IF_CHANGED] = None
    """The lowest score that is called positive. Without it, scores are compared by AUROC."""
    setting: Setting | None = None
    """The folds that they were made in. The default is that of the file's `<setting>_outer`."""
    version: ClassVar[int] = 1
    traits: ClassVar[Traits] = Traits(
        fitted_here=False, permutable=False, reads_only_sequences=False, stackable=False
    )
    upstream_keys: ClassVar[tuple[str, ...]] = ("path", "column", "threshold", "setting")

    @property
    def fold_body(self) -> Body:
        return judge_as_given

    def serves(self, arm: Arm, study: StudyView) -> bool:
        """Return whether its file may be about this arm. Only reading it shows whether it is."""
        same_test_sets = arm.repeat == 0 or arm.setting == PUBLISHED
        return self.setting in (None, arm.setting) and arm.subset == "all" and same_test_sets

    def faults(self, name: str, study: StudyView) -> Iterator[str]:
        if self.setting not in (None, *study.settings):
            yield f"models.{name}: setting must be one of {', '.join(study.settings)}"

    def steps(self, name: str, study: StudyView, *, on_budget: bool) -> Iterator[Step]:
        settings = [self.setting] if self.setting else study.settings
        keys = self.only("path", "column", "threshold")
        yield Step(
            (tables.GIVEN_PREDICTIONS, tables.READING),
            body=read_file,
            version=1,
            group="models",
            reads=main_tables(tables.COHORT, *study.identity_tables),
            config=Config(model=keys, positive=study.positive, settings=settings),
            model=name,
            stage=Stage.INPUTS,
        )

    def reads(self, name: str, study: StudyView, *, on_budget: bool, final: bool) -> Reads:
        return main_tables(tables.GIVEN_PREDICTIONS, model=name)

    def learner(self, context: StepContext, fold: Fold, rows: pd.DataFrame) -> Prepared:
        raise InputError(f"{context.name} {NOT_FITTED}")

    def score(self, context: StepContext, genes: QueryGenes) -> pd.DataFrame:
        raise InputError(f"{context.name} {NOT_FITTED}")

    def describe(self, name: str, query: Query) -> str:
        given = query(f"FROM given_predictions WHERE model = '{name}' LIMIT 1")["columns"]
        return (
            f"predictions made elsewhere, judged as given in {given.iloc[0]}; its training is "
            "unknown to us"
        )


def read_file(context: StepContext) -> Outputs:
    """One row per test gene: its prediction in the user's file."""
    import pandas as pd

    from cgassets.inputs.headings import quoted
    from cgassets.inputs.predictions import Question, read_predictions

    config, target = context.config, context.target
    genes = context.read(tables.COHORT).drop(columns="symbol").merge(context.read_retained())
    question = Question(
        target.classes, config.positive, config.model.column, config.model.threshold
    )
    given = read_predictions(context.file(config.model.path), genes, question, config.settings)
    headings, outputs, threshold, only_ranks = given.reading
    table = pd.DataFrame({"gene_id": given.genes, **target.codec.store_outputs(outputs)}).assign(
        model=context.name,
        setting=given.setting,
        fold=given.folds,
        columns=quoted(headings),
        threshold=threshold,
        only_ranks=only_ranks,
    )
    said = {"position": [AFTER_THE_LABELS], "sentence": [given.in_words(context.name)]}
    return {tables.GIVEN_PREDICTIONS: table, tables.READING: pd.DataFrame(said)}


def judge_as_given(context: StepContext) -> Outputs:
    """One row per outer-test gene: its given prediction, with nothing tuned."""
    import pandas as pd

    from cgassets.steps import invariants

    given, fold = context.read(tables.GIVEN_PREDICTIONS).set_index("gene_id"), context.task.fold
    assert fold is not None
    setting, threshold, only_ranks = given[["setting", "threshold", "only_ranks"]].iloc[0]
    if setting != fold.arm.setting:
        return context.nothing_to_do(f"These predictions were made in the {setting} folds.")
    if (arm := context.splits(fold.arm)).empty:
        raise InputError(f"There are no {setting} folds; omitted_settings says why.")
    tested = arm[arm["role"] == "test"].set_index("gene_id")
    _require_same_folds(given["fold"].dropna(), tested["fold"])

    test, target = tested[tested["fold"] == fold.number].reset_index(), context.target
    outputs, actual = (
        target.codec.outputs_in(given.loc[test["gene_id"]]),
        target.encode(test["label"]),
    )
    head = {"model": context.name, **fold.columns}
    as_given = target.codec.as_given | (
        {} if pd.isna(threshold) else {"threshold": float(threshold)}
    )
    columns = target.codec.label_columns(actual) | target.codec.prediction_columns(
        outputs, as_given
    )
    predictions = test[["gene_id", "label"]].assign(**head, **columns)
    predictions["only_ranks"] = True if only_ranks else None
    problem = invariants.one_prediction_per_gene(predictions, test)
    context.check("one_prediction_per_gene", problem, genes=len(test))
    score = (
        {"candidate": "as given"} | as_given | target.codec.score_columns(actual, outputs, as_given)
    )
    context.notes |= score
    return dict.fromkeys(tables.OF_A_FOLD, pd.DataFrame()) | {
        tables.FOLD_PREDICTIONS: predictions,
        tables.FOLD_SCORES: pd.DataFrame([head | score]),
    }


def _require_same_folds(given: pd.Series, drawn: pd.Series) -> None:
    """Refuse predictions whose folds, by gene, are not those that test the genes now."""
    if len(moved := given.index[given != drawn.reindex(given.index)]):
        raise InputError(
            f"The folds have changed since these predictions were made. {len(moved):,} of "
            f"{len(drawn):,} genes are now tested in another fold, such as {moved[0]}. Pin the old "
            "folds with `path` under [splits], or run `cgassets folds` and predict again."
        )
