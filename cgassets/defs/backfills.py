"""Launch a backfill of some of a study's tasks, and follow it."""

import time
from collections.abc import Sequence

import dagster as dg

from cgassets.core.errors import InputError
from cgassets.defs.adapter import backfills
from cgassets.defs.assets import study_assets
from cgassets.defs.catalog import assets_of, partition_key
from cgassets.defs.work import Context, stop_if_terminated
from cgassets.engine.planner import Plan
from cgassets.steps.task import Task


def backfill_under_way(instance: dg.DagsterInstance, study: str) -> str | None:
    """Return the id of an unfinished backfill of the study's assets, if there is one."""
    for backfill, keys in backfills.under_way(instance).items():
        if any(key.path[0] == study for key in keys):
            return backfill
    return None


def launch_backfill(instance: dg.DagsterInstance, plan: Plan, tasks: Sequence[Task]) -> str:
    """Return the id of a new backfill of `tasks`, and of the further tables between them."""
    assets, study = assets_of(plan.steps), plan.study
    wanted = {(task.step.name, partition_key(task.fold)) for task in tasks}
    names = {name for name, _ in wanted}
    # Dagster orders only those targets that are each other's parents.
    wanted |= {
        (parent, None)
        for name in names
        for parent in assets[name].parents
        if not assets[parent].step and names.issuperset(assets[parent].parents)
    }
    targets = [(dg.AssetKey(assets[name].path(study.name)), key) for name, key in wanted]
    title, tags = f"Bring {study.name} up to date", {"study": study.name}
    return backfills.launch(instance, study_assets(plan.home, study), targets, title, tags)


def wait_for_backfill(context: Context, backfill_id: str) -> list[InputError]:
    """Return what failed in a backfill, once it has ended. Terminating this run cancels it."""
    instance = context.instance
    try:
        while (state := backfills.state(instance, backfill_id)) == "under way":
            time.sleep(1)
            stop_if_terminated(context)
    except dg.DagsterExecutionInterruptedError:
        backfills.cancel(instance, backfill_id)
        raise
    if state == "cancelled":
        raise InputError(f"The backfill {backfill_id} was cancelled.")
    if state == "succeeded":
        return []
    causes = dict.fromkeys(backfills.failures(instance, backfill_id))
    return [InputError("\n".join([f"The backfill {backfill_id} failed.", *causes]))]
