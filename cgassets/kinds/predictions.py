"""Predictions that were made elsewhere, and are judged as they are."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, ClassVar, Literal

from cgassets import tables
from cgassets.config.fields import Location, Setting
from cgassets.core.errors import InputError
from cgassets.folds.settings import PUBLISHED, setting_named
from cgassets.kinds.base import ModelKind, Prepared, Query, Traits
from cgassets.steps.step import Body, Config, Reads, main_tables, sequence_table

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
    """Classes, numbers or the positive class's probability. The default is such as `predicted`."""
    setting: Setting | None = None
    """The folds that they were made in. The default is `published`, or else the main setting."""
    traits: ClassVar[Traits] = Traits(
        fitted_here=False, permutable=False, reads_only_sequences=False, stackable=False
    )

    @property
    def fold_body(self) -> Body:
        return judge_as_given

    def setting_in(self, study: StudyView) -> str:
        return self.setting or (PUBLISHED if PUBLISHED in study.settings else study.settings[-1])

    def serves(self, arm: Arm, study: StudyView) -> bool:
        same_test_sets = arm.repeat == 0 or not setting_named(arm.setting).tests_every_gene
        return (arm.setting, arm.subset) == (self.setting_in(study), "all") and same_test_sets

    def faults(self, name: str, study: StudyView) -> Iterator[str]:
        if self.setting_in(study) not in study.settings:
            yield f"models.{name}: setting must be one of {', '.join(study.settings)}"

    def reads(self, name: str, study: StudyView, *, on_budget: bool, final: bool) -> Reads:
        return main_tables(tables.COHORT, sequence_table(study.main_input))

    def fit_config(self, study: StudyView, *, scoring: bool = False) -> Config:
        return Config(super().fit_config(study), input=study.main_input)

    def learner(self, context: StepContext, fold: Fold, rows: pd.DataFrame) -> Prepared:
        raise InputError(f"{context.name} {NOT_FITTED}")

    def score(self, context: StepContext, genes: QueryGenes) -> pd.DataFrame:
        raise InputError(f"{context.name} {NOT_FITTED}")

    def describe(self, name: str, query: Query) -> str:
        return "predictions made elsewhere, judged as given; its training is unknown to us"


def judge_as_given(context: StepContext) -> Outputs:
    """One row per outer-test gene: its prediction in the user's file, with nothing tuned."""
    import pandas as pd

    from cgassets.folds.pinned import outer_heading
    from cgassets.inputs import predictions as given_predictions
    from cgassets.steps import invariants

    model, input, fold = context.config.model, context.config.input, context.task.fold
    assert fold is not None
    if (arm := context.splits(fold.arm)).empty:
        raise InputError(f"There are no {fold.arm.setting} folds; omitted_settings says why.")
    tested, path = arm[arm["role"] == "test"].set_index("gene_id"), context.file(model.path)
    genes = context.read(tables.COHORT).merge(context.read_input(input))
    genes, heading = genes[genes["gene_id"].isin(tested.index)], outer_heading(fold.arm.setting)
    target = context.target
    rows = given_predictions.rows_by_gene(path, model.column, genes, input, heading, target)
    if lacking := [gene for gene in tested.index if gene not in rows]:
        raise InputError(
            f"{path}: {len(lacking):,} of {len(tested):,} test genes have no prediction, such as "
            f"{lacking[0]}. A row needs the gene's id, or its sequence."
        )
    if setting_named(fold.arm.setting).tests_every_gene:
        given_predictions.require_same_folds(path, rows, heading, tested["fold"])

    test = tested[tested["fold"] == fold.number].reset_index()
    places = pd.Index(list(rows)).get_indexer(pd.Index(test["gene_id"]))
    outputs, actual = target.read_given(list(rows.values()))[places], target.encode(test["label"])
    head, as_given = {"model": context.name, **fold.columns}, target.as_given
    columns = target.label_columns(actual) | target.prediction_columns(outputs, as_given)
    predictions = test[["gene_id", "label"]].assign(**head, **columns)
    problem = invariants.one_prediction_per_gene(predictions, test)
    context.check("one_prediction_per_gene", problem, genes=len(test))
    score = {"candidate": "as given"} | as_given | target.score_columns(actual, outputs, as_given)
    context.notes |= score
    return dict.fromkeys(tables.OF_A_FOLD, pd.DataFrame()) | {
        tables.FOLD_PREDICTIONS: predictions,
        tables.FOLD_SCORES: pd.DataFrame([head | score]),
    }
