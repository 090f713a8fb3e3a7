"""Launch, follow and cancel a backfill, for which Dagster gives code no public way."""

import time
from collections.abc import Iterable
from typing import Literal

import dagster as dg
from dagster._core.definitions.assets.graph.asset_graph import AssetGraph
from dagster._core.definitions.assets.graph.asset_graph_subset import AssetGraphSubset
from dagster._core.definitions.events import AssetKeyPartitionKey
from dagster._core.execution.backfill import BulkActionsFilter, BulkActionStatus, PartitionBackfill
from dagster._core.utils import make_new_backfill_id

UNDER_WAY = [BulkActionStatus.REQUESTED, BulkActionStatus.CANCELING, BulkActionStatus.FAILING]


def launch(
    instance: dg.DagsterInstance,
    assets: dg.AssetsDefinition,
    targets: Iterable[tuple[dg.AssetKey, str | None]],
    title: str,
    tags: dict[str, str],
) -> str:
    """Return the id of a new backfill of `targets`, which are assets with their partitions."""
    subset = AssetGraphSubset.from_asset_partition_set(
        {AssetKeyPartitionKey(*target) for target in targets}, AssetGraph.from_assets([assets])
    )
    backfill = PartitionBackfill.from_asset_graph_subset(
        backfill_id=make_new_backfill_id(),
        backfill_timestamp=time.time(),
        tags=tags,
        dynamic_partitions_store=instance,
        asset_graph_subset=subset,
        title=title,
        description=None,
        run_config=None,
    )
    instance.add_backfill(backfill)
    return str(backfill.backfill_id)


def under_way(instance: dg.DagsterInstance) -> dict[str, list[dg.AssetKey]]:
    """Return the assets of each unfinished backfill, by its id."""
    found = instance.get_backfills(BulkActionsFilter(statuses=UNDER_WAY))
    return {backfill.backfill_id: list(backfill.asset_selection or []) for backfill in found}


def state(
    instance: dg.DagsterInstance, backfill_id: str
) -> Literal["under way", "cancelled", "succeeded", "failed"]:
    """Return a backfill's state. One that was deleted counts as cancelled."""
    backfill = instance.get_backfill(backfill_id)
    if not backfill or backfill.status is BulkActionStatus.CANCELED:
        return "cancelled"
    if backfill.status in UNDER_WAY:
        return "under way"
    return "succeeded" if backfill.status is BulkActionStatus.COMPLETED_SUCCESS else "failed"


def cancel(instance: dg.DagsterInstance, backfill_id: str) -> None:
    """Have the daemon cancel a backfill, unless that has ended."""
    if (backfill := instance.get_backfill(backfill_id)) and backfill.status in UNDER_WAY:
        instance.update_backfill(backfill.with_status(BulkActionStatus.CANCELING))


def failures(instance: dg.DagsterInstance, backfill_id: str) -> list[str]:
    """Return the messages of a backfill's own error and of its runs' failures."""
    backfill = instance.get_backfill(backfill_id)
    causes = [backfill.error.message] if backfill and backfill.error else []
    for run in instance.get_runs(dg.RunsFilter.for_backfill(backfill_id)):
        for entry in instance.all_logs(run.run_id, of_type=dg.DagsterEventType.STEP_FAILURE):
            if failure := entry.get_dagster_event().step_failure_data.user_failure_data:
                causes.append(failure.description or "")
    return causes
