import pandas as pd

from cgassets import tables
from cgassets.models.nested import Training, evaluate_fold
from cgassets.splits import draw_final_folds
from cgassets.steps.job import Job, Outputs
from cgassets.steps.learners import learner_for
from cgassets.steps.splits import check_splits
from cgassets.study.models import Finetuned


def final_models(job: Job) -> Outputs:
    """The model fitted on the whole cohort, after the same inner selection as in any fold."""
    study, fold = job.study, job.study.final_fold
    cohort = job.splits(fold.arm).drop_duplicates("gene_id")
    learner, rows = learner_for(job, fold, draw_final_folds(cohort, fold, study.splits))
    check_splits(job, rows, [fold])
    any_gene = [rows["gene_id"].iloc[0]]  # a refit must score something

    outcome = evaluate_fold(learner, Training.of(rows, study.positive), any_gene)

    job.notes |= {"candidate": outcome.choice.refit, "threshold": outcome.threshold}
    model = job.notes | outcome.calibration()._asdict()
    model |= {"setting": fold.arm.setting, "genes": len(rows)}
    if isinstance(job.model, Finetuned):
        from cgassets.steps.finetuning import keep_final_weights

        model["checkpoint"] = keep_final_weights(job, outcome.fits())
    evidence = rows[["inner_fold", "gene_id", "label"]].assign(probability=outcome.selected)
    outputs = {
        tables.FINAL_MODELS: pd.DataFrame([model]),
        tables.FINAL_WEIGHTS: outcome.linear.as_table() if outcome.linear else pd.DataFrame(),
        tables.FINAL_INNER_PREDICTIONS: evidence,
    }
    return {table: frame.assign(model=job.name) for table, frame in outputs.items()}
