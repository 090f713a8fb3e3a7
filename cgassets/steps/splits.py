import pandas as pd

from cgassets import invariants, tables
from cgassets.sequences.regions import paired_genes
from cgassets.splits import describe_arms, draw_splits, read_splits
from cgassets.steps.homology import homolog_edges, labelled_genes
from cgassets.steps.job import Job, Outputs
from cgassets.study import Fold


def splits(job: Job) -> Outputs:
    """One row per gene and outer fold, with its inner fold: the manifest that all models share."""
    study, plan, cohort = job.study, job.study.splits, job.read(tables.COHORT)
    genes, parts = {setting: labelled_genes(job, setting) for setting in study.settings}, []
    subsets = {subset: _genes_of(job, subset, cohort) for subset in study.subsets}
    for arm in (arm for arm in study.arms if arm.subset == "all"):
        if plan.path:
            rows = read_splits(job.file(plan.path), genes[arm.setting], cohort, arm, plan)
        else:
            rows = draw_splits(genes[arm.setting], arm, plan)
        # A subset keeps its genes' folds, so that its results can be set beside the others.
        parts += [rows[rows["gene_id"].isin(g)].assign(subset=name) for name, g in subsets.items()]
    table = pd.concat(parts, ignore_index=True)
    check_splits(job, table, study.folds)
    arms = describe_arms(table, homolog_edges(job))
    for arm in arms.query("subset == 'all' and repeat == 0").to_dict("records"):
        job.notes[f"edges crossing {arm['setting']} folds"] = arm["crossing_edges"]
    return {tables.SPLITS: table, tables.SPLIT_DIAGNOSTICS: arms}


def _genes_of(job: Job, subset: str, cohort: pd.DataFrame) -> set[str]:
    if subset == "paired":
        return paired_genes(job.read(tables.REGIONS))
    if subset == "budget":
        return set(job.read(tables.BUDGET_REGIONS)["gene_id"])
    return set(cohort.loc[cohort["consensus"] | (subset == "all"), "gene_id"])


def check_splits(job: Job, rows: pd.DataFrame, folds: list[Fold]) -> None:
    given = f"{job.study.splits.path}: " if job.study.splits.path else ""
    for name, problem in {
        "genes_disjoint": invariants.genes_disjoint(rows),
        "components_disjoint": invariants.components_disjoint(rows),
        "both_classes": invariants.both_classes(rows, folds, job.study.splits),
    }.items():
        job.check(name, problem and given + problem)
