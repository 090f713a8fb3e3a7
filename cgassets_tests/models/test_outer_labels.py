"""Outer-test labels move nothing, in any arm or kind of model."""

import pandas as pd
import pytest
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor

from cgassets import api, tables
from cgassets.config.folds import Arm
from cgassets.core.progress import silent
from cgassets.engine import planner
from cgassets.engine.planner import Plan
from cgassets.engine.runner import run_task
from cgassets.pipeline.fitting import fold_predictions
from cgassets.steps.context import StepContext
from cgassets.store import parquet
from cgassets.study.registry import register
from cgassets_tests.project import TARGETS

# Each setting, each subset and both repeats.
ARMS = [Arm("stratified", "all", 1), Arm("grouped", "paired"), Arm("domain", "consensus", 1), Arm("published"), Arm("band", "budget")]  # fmt: skip
MAY_MOVE = ["label", "test_positives", "test_negatives", "balanced_accuracy", "value", "spearman"]


def flipping(read, genes):
    def read_flipped(*arguments):
        table = read(*arguments)
        if "label" not in table:
            return table
        labels = sorted(table["label"].dropna().unique())
        other = table["label"].map(dict(zip(labels, labels[1:] + labels[:1], strict=True)))
        return table.assign(label=table["label"].mask(table["gene_id"].isin(genes), other))

    return read_flipped


@pytest.mark.slow
@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.usefixtures("small_trees")
def test_flipping_them_wherever_a_fold_reads_them_changes_only_its_score(
    project, monkeypatch, target
):
    project.with_everything(target)
    project.write(
        "bands.csv",
        "symbol,band\n" + "".join(f"{g.symbol},{g.number // 3}\n" for g in project.genes),
    )
    rows = [f"{g.symbol},{g.label},{'train' if g.number % 4 else 'test'}\n" for g in project.genes]
    sources = {"first.csv": rows, "second.csv": rows[3:]}
    for name, kept in sources.items():
        project.write(name, "symbol,label,side\n" + "".join(kept))
    arms = {
        "settings": ["stratified", "grouped", "domain"],
        "subsets": ["paired", "consensus", "budget"],
        "repeats": 2,
    }
    project.configure(
        splits=project.settings["splits"] | arms,
        groups={"band": "bands.csv"},
        labels=[{"path": name, "columns": {"split": "side"}} for name in sources],
    ).compute(until="region_splits")
    forest = ExtraTreesRegressor if target == "number" else ExtraTreesClassifier
    trees = api.Estimator(forest(3), on="frozen", grid={"max_depth": [1, 3]})
    study = register(project.home, project.path, {"trees": api.describe("trees", trees)})
    steps = Plan(project.home, study).steps
    monkeypatch.setattr(
        planner, "steps_of", lambda _: steps
    )  # or each task would declare them anew
    folds, compared = [max(fold for fold in study.folds if fold.arm == arm) for arm in ARMS], set()
    for name, step in steps.items():
        if step.writes[0].name in ("checkpoints", "tokens", "embeddings", "features"):
            run_task(project.home, study, name, None, silent)
        for fold in set(folds) & set(
            step.folds if step.writes[0].name == "fold_predictions" else ()
        ):
            task = run_task(project.home, study, name, fold, silent)
            stored = {
                t: parquet.read([project.home.tables / task.artifact(t).file]) for t in step.writes
            }
            task.fingerprint = "again"  # so that no fit is taken from the first attempt
            with monkeypatch.context() as patch:
                for reader in ("read", "splits"):
                    flipped = flipping(
                        getattr(StepContext, reader), stored[tables.FOLD_PREDICTIONS]["gene_id"]
                    )
                    patch.setattr(StepContext, reader, flipped)
                again = fold_predictions(StepContext(Plan(project.home, study), task, silent))

            assert (
                again[tables.FOLD_PREDICTIONS]["label"].to_numpy()
                != stored[tables.FOLD_PREDICTIONS]["label"]
            ).all()
            for table in (tables.FOLD_PREDICTIONS, tables.INNER_PREDICTIONS, tables.FOLD_SCORES):
                before, after = (
                    rows.drop(columns=MAY_MOVE, errors="ignore")
                    for rows in (stored[table], parquet.as_stored(table, again[table]))
                )
                pd.testing.assert_frame_equal(before, after, check_exact=True, obj=task.id)
            compared.add((study.all_models[step.model].kind, fold.arm))

    kinds = {
        "prior",
        "length_gc",
        "kmer",
        "best_hit",
        "features",
        "frozen",
        "finetuned",
        "stack",
        "estimator",
        "one_hot",
        "kernel",
        "gapped_kmer",
        "trees",
        "blend",
    }
    beyond_budget = {(kind, ARMS[-1]) for kind in ("best_hit", "features", "stack")}
    assert compared == {(kind, arm) for kind in kinds for arm in ARMS} - beyond_budget
