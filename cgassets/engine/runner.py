"""Run one task: compute, check, then publish atomically."""

import platform
import shutil
from collections.abc import Mapping
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import version
from typing import Any

from cgassets.config.folds import Fold
from cgassets.core.downloads import discarding_refused
from cgassets.core.files import file_sha256, stamp
from cgassets.core.progress import Progress
from cgassets.engine.causes import basis_of
from cgassets.engine.listing import show_new_result
from cgassets.engine.planner import Plan, require_files
from cgassets.steps.context import StepContext
from cgassets.steps.task import Task
from cgassets.store import parquet
from cgassets.store.home import Home
from cgassets.store.receipts import Receipt, Source, write_receipt
from cgassets.study import Study
from cgassets.tables import Table

LIBRARIES = ("cgassets", "numpy", "scipy", "pandas", "pyarrow", "scikit-learn", "biopython")
ENCODER_LIBRARIES = ("torch", "transformers", "tokenizers", "safetensors")


def run_task(home: Home, study: Study, step: str, fold: Fold | None, progress: Progress) -> Task:
    """Return the task once it is current. If it already was, nothing is computed."""
    # Two runs of one study take turns here, and the second finds the work done.
    with home.lock(f"{study.name}.{step}.{fold.key if fold else 'all'}"):
        plan = Plan(home, study)
        task = plan.task(step, fold)
        if task.status != "current":
            context, replaced = StepContext(plan, task, progress), task.receipt
            context.check("hashes", _unusable_input(task), input_tables=len(task.inputs))
            require_files(study, task.step)
            with discarding_refused(context.downloads):
                outputs = task.step.body(context)
            with home.lock(study.name):  # no refresh may see new files beside the old receipt
                _publish(context, outputs)
            show_new_result(home, study, task, replaced)
            _remove_superseded(context, replaced)
    return task


def _unusable_input(task: Task) -> str | None:
    for source, _ in task.inputs:
        if source.status != "current":
            cause = (
                "altered since it was published" if source.status == "damaged" else source.status
            )
            return f"{task.id} reads {source.id}, which is {cause}. Materialize that first."
    return None


def _publish(context: StepContext, outputs: Mapping[Table, Any]) -> None:
    task, name = context.task, context.study_name
    if context.failures:  # whatever the step made of it
        raise context.failures[0]
    conformed = {table: parquet.conform(name, table, outputs[table]) for table in task.step.writes}
    context.check("schema", None, tables=len(conformed), rows=sum(map(len, conformed.values())))
    if unchecked := set(task.step.checks) - context.checks.keys():
        raise AssertionError(f"{task.id} did not run its checks {unchecked}")
    assert task.fingerprint is not None and task.sources is not None
    neural = task.step.group == "encoders" or task.step.uses_accelerator
    task.receipt = Receipt(
        version=task.step.version,
        fingerprint=task.fingerprint,
        artifacts={
            table.name: parquet.write(
                context.home, f"{name}.{task.id}", task.fingerprint, table, data
            )
            for table, data in conformed.items()
        },
        sources=task.sources,
        files={
            context.home.relative(file): Source(stamp=stamp(file), sha256=file_sha256(file))
            for file in context.files
        },
        software=_versions(LIBRARIES + ENCODER_LIBRARIES if neural else LIBRARIES)
        | context.software,
        notes=context.notes,
        checks=context.checks,
        basis=basis_of(task),
        written=datetime.now(UTC),
    )
    write_receipt(context.home.receipt(name, task.id), task.receipt)
    task.status = "current"


def _remove_superseded(context: StepContext, replaced: Receipt | None) -> None:
    """Delete earlier results of this task, and what a killed attempt at it left behind."""
    stem = f"{context.study_name}.{context.task.id}"
    for table, artifact in context.task.published.artifacts.items():
        folder = context.home.tables / table
        for file in (*folder.glob(f"{stem}.*.parquet"), *folder.glob(f".{stem}.*.partial")):
            if file != context.home.tables / artifact.file:
                file.unlink(missing_ok=True)
    for name in replaced.files.keys() - context.task.published.files.keys() if replaced else ():
        (context.home.root / name).unlink(missing_ok=True)
    for folder in context.folder.parent.glob("*"):
        if folder != context.folder:
            shutil.rmtree(folder)


@cache
def _versions(libraries: tuple[str, ...]) -> dict[str, str]:
    return {"python": platform.python_version()} | {name: version(name) for name in libraries}
