"""A step whose output changes must have a new version, or stored results would pass as current.

golden.json records each step's version and a digest of each of its tables. `make golden` records
them anew, but refuses a step that changed by itself while its version stayed.
"""

import json
import os
from pathlib import Path

import numpy as np
import pytest
from sklearn.naive_bayes import GaussianNB

from cgassets import api, tables
from cgassets.core.files import json_sha256
from cgassets.engine.planner import make_plan
from cgassets.kinds import KINDS
from cgassets.store import parquet
from cgassets.study.built_in.demo import make_genes
from cgassets.study.registry import register
from cgassets_tests.folds.scans import make_scan, study_of, write_esm
from cgassets_tests.project import TARGETS, relabelled

GOLDEN = Path(__file__).with_name("golden.json")
NEURAL = ["frozen", "finetuned", "stack", "odds"]
# What turns on a processor's last digits in a neural model's rows, or holds times or versions.
NEURAL_COLUMNS = ["predicted", "threshold", "calibrated_probability", "calibration_slope", "calibration_intercept", "balanced_accuracy"]  # fmt: skip
UNSTABLE = {"fits": ["encoder_sha256_after", "checkpoint"], "manifest": ["value", "identity"], "report": ["sha256"]}  # fmt: skip


def stable_rows(table, rows, model):
    volatile = [column.name for column in table.own_columns if column.volatile]
    rows = rows.drop(columns=volatile + UNSTABLE.get(table.name, []))
    if model in NEURAL:
        return rows.drop(columns=NEURAL_COLUMNS, errors="ignore")
    for column in rows.columns.intersection(["model", "model_a", "model_b"]):
        rows = rows[~rows[column].isin(NEURAL)]
    return rows[rows["kind"] != "software"] if table is tables.MANIFEST else rows


def digest(rows):
    """A hash of what is exact, and for each other column a mean that weighs rows by their place."""
    if "vector" in rows:
        rows = rows.assign(vector=rows["vector"].map(lambda v: float(np.nanmean(np.abs(v)))))
    rows = rows.dropna(axis="columns", how="all")  # so that an unused new column changes nothing
    for name in rows.columns[[str(kind).startswith("map") for kind in rows.dtypes]]:
        rows[name] = [sum(n * v for n, (_, v) in enumerate(cell, 1)) for cell in rows[name]]
    inexact = rows.select_dtypes(float).fillna(-1)
    exact = rows.drop(columns=inexact.columns).map(lambda value: str(np.asarray(value).tolist()))
    means = inexact.mul(np.linspace(1, 2, len(rows)), axis=0).mean()
    return {"exact": json_sha256(exact.to_numpy().tolist())[:12], **means.round(6)}


def record_of(plan, step):
    record = {"version": step.version}
    for table in step.writes:
        files = [plan.home.tables / task.artifact(table).file for task in plan.by_step[step.name]]
        found = digest(stable_rows(table, parquet.read(files), step.model))
        record |= {f"{table.name}.{column}": value for column, value in found.items()}
    return record


def unexplained_changes(reads, found, golden):
    """The steps with new tables, and those of them that neither a version nor an input explains."""
    changed, unexplained = set(), []
    for name, record in found.items():
        before = golden.get(name, {"version": 0})
        nearly = {k: v if isinstance(v, str) else pytest.approx(v, rel=1e-3, abs=1e-5) for k, v in before.items()}  # fmt: skip
        if record | {"version": before["version"]} != nearly:
            changed.add(name)
            if record["version"] <= before["version"] and changed.isdisjoint(reads[name]):
                unexplained.append(name)
    return changed, unexplained


def with_a_published_split_of_rna(project):
    """What `with_everything` cannot have beside its genome."""
    genes = make_genes(families=30)
    rows = (
        f"{g.symbol},{g.cds[:150]},{g.label},{'train' if g.number % 3 else 'test'}\n" for g in genes
    )
    project.write("rna.csv", "id,sequence,label,set\n" + "".join(rows))
    project.write(
        "theirs.csv",
        "id,predicted\n" + "".join(f"{g.symbol},{g.cds.count('GC') / 200}\n" for g in genes),
    )
    project.settings, project.path = (
        {"splits": project.settings["splits"] | {"subsets": ["all"]}},
        project.folder / "rna.toml",
    )
    return project.configure(
        name="rna",
        input="dna",
        labels=[{"path": "rna.csv", "columns": {"split": "set"}}],
        bootstrap={"draws": 20},
        models={"theirs": {"kind": "predictions", "path": "theirs.csv"}},
    )  # fmt: skip


def with_target(project, target):
    """The baselines and a stack, for a target other than two classes."""
    name, genes = target.replace(" ", "_"), relabelled(make_genes(families=16), target)
    project.write(f"{name}.csv", "id,sequence,label\n" + "".join(f"{g.symbol},{g.cds},{g.label}\n" for g in genes))  # fmt: skip
    project.settings, project.path = {}, project.folder / f"{name}.toml"
    return project.configure(
        name=name,
        target="number" if target == "number" else "classes",
        input="cds",
        labels=[{"path": f"{name}.csv"}],
        splits={"outer_folds": 2, "inner_folds": 2, "settings": ["stratified"]},
        bootstrap={"draws": 20},
        logistic={"tolerance": 1e-10},  # or else a processor's last digits would show
        score_set_aside=False,
        models={"both": {"kind": "stack", "models": ["best_hit", "length_gc"]}},
    )


def with_a_scan(project):
    write_esm(project.folder / "esm")
    project.settings, project.path = {}, project.folder / "scan.toml"
    models = {"odds": {"kind": "zero_shot", "encoder": "esm", "device": "cpu"}}
    study_of(project, make_scan(doubles=8)[1], models=models, baselines={})
    return project.configure(
        name="scan",
        splits={"outer_folds": 2, "inner_folds": 2, "settings": ["position"]},
        bootstrap={"draws": 20},
        logistic={"tolerance": 1e-10},
    )


@pytest.mark.slow
def test_a_step_whose_output_changes_has_a_new_version(project):
    project.with_everything().configure(
        compare_with_paper=True, splits=project.settings["splits"] | {"subsets": ["budget"]}
    )
    bayes = api.describe("bayes", api.Estimator(GaussianNB(), on="length_gc"))
    studies = [register(project.home, project.path, {"bayes": bayes})]
    studies.append(register(project.home, with_a_published_split_of_rna(project).path))
    studies += [register(project.home, with_target(project, t).path) for t in TARGETS[1:]]
    studies.append(register(project.home, with_a_scan(project).path))
    found, reads, written = {}, {}, set()
    for study in studies:
        project.compute(until=None, study=study)
        plan = make_plan(project.home, study)
        for name, step in plan.steps.items():
            found[f"{study.name}/{name}"] = record_of(plan, step)
            reads[f"{study.name}/{name}"] = [f"{study.name}/{source}" for source, _ in step.reads]
            written.update(table.name for table in step.writes)
    kinds = {model.kind for study in studies for model in study.all_models.values()}
    assert kinds >= {
        *KINDS,
        "prior",
        "best_hit",
        "length_gc",
        "estimator",
        "trees",
        "kernel",
        "one_hot",
        "gapped_kmer",
        "blend",
        "effects",
    }
    assert written == set(tables.ALL) - {table.name for table in tables.OF_A_SUITE}

    golden = json.loads(GOLDEN.read_text())
    changed, unexplained = unexplained_changes(reads, found, golden)
    assert not unexplained, "these steps give other results: raise their versions"
    if os.environ.get("CGASSETS_RECORD_GOLDEN"):
        lines = (f"{json.dumps(name)}: {json.dumps(record)}" for name, record in found.items())
        GOLDEN.write_text("{\n" + ",\n".join(lines) + "\n}\n")
    else:
        changed |= {name for name in golden if found[name]["version"] != golden[name]["version"]}
        assert not changed, "record the new versions with `make golden`"


def test_a_change_needs_a_new_version_of_the_step_or_a_change_before_it():
    golden = {name: {"version": 1, "x": 0.5} for name in "ab"}

    def unexplained(a, b):
        return unexplained_changes({"a": [], "b": ["a"]}, {"a": a, "b": b}, golden)[1]

    same, other = golden["a"], {"version": 1, "x": 0.6}
    assert [unexplained(other, other), unexplained(same, other)] == [["a"], ["b"]]
    assert unexplained(other | {"version": 2}, other) == unexplained(same, same) == []
    assert unexplained(same | {"version": 2}, other) == ["b"]
