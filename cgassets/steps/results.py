import pandas as pd

from cgassets import invariants, tables
from cgassets.files import json_sha256
from cgassets.statistics.bootstrap import summarize
from cgassets.statistics.paper import NEEDED, compare_with_paper
from cgassets.steps.job import Job, Outputs


def summary(job: Job) -> Outputs:
    """One row per model, setting and metric, with a paired bootstrap interval; and every pair."""
    predictions, splits, study = (
        job.read(tables.FOLD_PREDICTIONS),
        job.read(tables.SPLITS),
        job.study,
    )
    for model, rows in predictions.groupby("model"):
        tested = splits[splits["role"] == "test"]
        if study.all_models[str(model)].input in ("promoter", "genomic"):  # these lack some genes
            tested = tested[tested["gene_id"].isin(rows["gene_id"])]
        job.check("one_prediction_per_gene", invariants.one_prediction_per_gene(rows, tested))
    table, pairs = summarize(predictions, splits, study.positive, study.bootstrap)
    job.notes["pending models"] = ", ".join(job.plan.pending_models) or "none"
    return {tables.SUMMARY: table.assign(synthetic=study.synthetic), tables.COMPARISONS: pairs}


def paper_comparison(job: Job) -> Outputs:
    """One row per figure that the paper prints, beside this study's, and whether they agree."""
    table = compare_with_paper({needed: job.read(needed) for needed in NEEDED if job.reads(needed)})
    job.notes |= {"figures": len(table), "agreeing": int(table["agrees"].eq(True).sum())}
    return {tables.PAPER_COMPARISON: table}


def manifest(job: Job) -> Outputs:
    """One row per source, artifact and software version, and one identity over them all."""
    entries = set()
    for task, table in job.task.inputs:
        entries.add(("artifact", f"{task.id}/{table.name}", task.artifact(table).content_sha256))
        entries |= {
            ("source", f"{task.id}/{k}", s.sha256) for k, s in task.published.sources.items()
        }
        entries |= {("software", *pair) for pair in task.published.software.items()}
    job.notes["identity"] = identity = json_sha256(sorted(entries))
    pending = [("pending", model, "") for model in job.plan.pending_models]
    rows = pd.DataFrame([*sorted(entries), *pending], columns=["kind", "name", "value"])
    return {tables.MANIFEST: rows.assign(identity=identity)}
