"""Launch a real backfill of some tasks, and follow it.

Dagster has no public way for code to do either. Its version is capped, and a test runs this
against the real daemon.
"""

import time
from collections.abc import Sequence

import dagster as dg
from dagster._core.definitions.assets.graph.asset_graph import AssetGraph
from dagster._core.definitions.assets.graph.asset_graph_subset import AssetGraphSubset
from dagster._core.definitions.events import AssetKeyPartitionKey
from dagster._core.execution.backfill import BulkActionsFilter, BulkActionStatus, PartitionBackfill
from dagster._core.utils import make_new_backfill_id

from cgassets.core.errors import InputError
from cgassets.defs.assets import study_assets
from cgassets.defs.catalog import assets_of, partition_key
from cgassets.defs.work import Context, stop_if_terminated
from cgassets.engine.planner import Plan
from cgassets.steps.task import Task

UNDER_WAY = [BulkActionStatus.REQUESTED, BulkActionStatus.CANCELING, BulkActionStatus.FAILING]


def backfill_under_way(instance: dg.DagsterInstance, study: str) -> str | None:
    """Return the id of an unfinished backfill of the study's assets, if there is one."""
    for backfill in instance.get_backfills(BulkActionsFilter(statuses=UNDER_WAY)):
        if any(key.path[0] == study for key in backfill.asset_selection or []):
            return backfill.backfill_id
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
    targets = {
        AssetKeyPartitionKey(dg.AssetKey(assets[name].path(study.name)), partition)
        for name, partition in wanted
    }
    graph = AssetGraph.from_assets([study_assets(plan.home, study)])
    backfill = PartitionBackfill.from_asset_graph_subset(
        backfill_id=make_new_backfill_id(),
        backfill_timestamp=time.time(),
        tags={"study": study.name},
        dynamic_partitions_store=instance,
        asset_graph_subset=AssetGraphSubset.from_asset_partition_set(targets, graph),
        title=f"Bring {study.name} up to date",
        description=None,
        run_config=None,
    )
    instance.add_backfill(backfill)
    return str(backfill.backfill_id)


def wait_for_backfill(context: Context, backfill_id: str) -> list[InputError]:
    """Return what failed in a backfill, once it has ended. Terminating this run cancels it."""
    instance = context.instance
    try:
        while (backfill := instance.get_backfill(backfill_id)) and backfill.status in UNDER_WAY:
            time.sleep(1)
            stop_if_terminated(context)
    except dg.DagsterExecutionInterruptedError:
        if (backfill := instance.get_backfill(backfill_id)) and backfill.status in UNDER_WAY:
            instance.update_backfill(backfill.with_status(BulkActionStatus.CANCELING))
        raise
    if not backfill or backfill.status is BulkActionStatus.CANCELED:
        raise InputError(f"The backfill {backfill_id} was cancelled.")
    if backfill.status is BulkActionStatus.COMPLETED_SUCCESS:
        return []
    causes = [backfill.error.message] if backfill.error else []
    for run in instance.get_runs(dg.RunsFilter.for_backfill(backfill_id)):
        for entry in instance.all_logs(run.run_id, of_type=dg.DagsterEventType.STEP_FAILURE):
            if failure := entry.get_dagster_event().step_failure_data.user_failure_data:
                causes.append(failure.description or "")
    return [InputError("\n".join([f"The backfill {backfill_id} failed.", *dict.fromkeys(causes)]))]
