"""Each kind of model as a learner, from the tables that its step reads."""

from collections.abc import Collection, Sequence

import pandas as pd

from cgassets import tables
from cgassets.errors import InputError
from cgassets.homology.hits import Hits
from cgassets.models.best_hit import BestHitLearner
from cgassets.models.features import (
    Features,
    layer_features,
    logit_features,
    sequence_features,
    table_features,
)
from cgassets.models.learner import Learner, PriorLearner
from cgassets.models.logistic import LogisticLearner
from cgassets.splits import units_of
from cgassets.steps.job import Job
from cgassets.steps.sequences import read_input
from cgassets.study import Fold
from cgassets.study.models import (
    BestHit,
    Estimator,
    FeatureTable,
    Finetuned,
    Frozen,
    Kmer,
    Length,
    Prior,
    Stack,
)


def learner_for(
    job: Job, fold: Fold, rows: pd.DataFrame, *, remember: bool = False
) -> tuple[Learner, pd.DataFrame]:
    """The model, and those of the splits' `rows` whose genes it can read."""
    learner: Learner
    genes: Collection[str] = rows["gene_id"]
    match model := job.model:
        case Prior():
            learner = PriorLearner()
        case BestHit():
            learner = BestHitLearner(Hits(job.read(tables.ALIGNMENTS), units_of(rows)))
        case Finetuned():
            from cgassets.steps.finetuning import finetuned_learner

            tokens = job.read(tables.TOKENS)
            learner, genes = finetuned_learner(job, model, fold, tokens), tokens["gene_id"]
        case Estimator():
            features = cohort_features(job.about(model.on))
            learner, genes = estimator_learner(job, model, fold, features), features[0].genes
        case _:
            features, settings = cohort_features(job), job.study.logistic
            own = (model.c,) if isinstance(model, Stack) else model.c
            settings = settings.model_copy(update={"c": own or settings.c})
            learner, genes = (
                LogisticLearner(features, settings, remember=remember),
                features[0].genes,
            )
    return learner, rows[rows["gene_id"].isin(genes)]


def cohort_features(job: Job) -> list[Features]:
    match model := job.model:
        case Frozen():
            return layer_features(job.read(tables.EMBEDDINGS))
        case FeatureTable():
            return [table_features(job.read(tables.FEATURES), job.read(tables.FEATURE_COLUMNS))]
        case Stack():
            return [logit_features({name: _held_out(job.about(name)) for name in model.models})]
    assert isinstance(model, Length | Kmer)
    return [sequence_features(model, read_input(job, model.input))]


def estimator_learner(
    job: Job, model: Estimator, fold: Fold, features: Sequence[Features]
) -> Learner:
    from cgassets.models.estimator import EstimatorLearner  # imports scikit-learn

    if not model.candidates:
        raise InputError(
            f"{job.name} is an estimator, which is never stored. Give it to cgassets.api.run again."
        )
    return EstimatorLearner(features, model.candidates, fold.seed(job.study.splits.seed))


def _held_out(job: Job) -> pd.Series:
    """By gene, the probability from a fit that did not train on it, nor on any outer-test gene."""
    if job.task.fold:
        inner = job.read(tables.INNER_PREDICTIONS)
        rows = pd.concat([inner[inner["selected"]], job.read(tables.FOLD_PREDICTIONS)])
    else:
        rows = job.read(tables.FINAL_INNER_PREDICTIONS)
    return rows.set_index("gene_id")["probability"]
