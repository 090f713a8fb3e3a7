"""Write events of assets into Dagster's log, and read back what the log shows."""

from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, NamedTuple, cast

import dagster as dg
import sqlalchemy as sql
from dagster._core.definitions import data_version as versions
from dagster._core.definitions.asset_checks.asset_check_evaluation import (
    AssetCheckEvaluationTargetMaterializationData,
)
from dagster._core.events import AssetMaterializationPlannedData, StepMaterializationData
from dagster._core.storage.event_log import SqlEventLogStorage
from dagster._core.storage.event_log.schema import AssetCheckExecutionsTable

Event = dg.DagsterEventType
Latest = dict[str | None, dg.EventLogRecord]  # an asset's last materializations, by partition


class Verdict(NamedTuple):
    """A check's last outcome, and the storage id of the materialization that it was about."""

    passed: bool
    target: int | None


Verdicts = dict[tuple[dg.AssetKey, str, str | None], Verdict]  # by asset, check and partition


def tags_of(record: dg.EventLogRecord) -> dict[str, str]:
    """Return the tags of a materialization."""
    materialization = record.asset_materialization
    return dict(materialization.tags or {}) if materialization else {}


def code_version_of(record: dg.EventLogRecord) -> str | None:
    """Return the code version of a materialization."""
    return tags_of(record).get(versions.CODE_VERSION_TAG)


def provenance(
    code_version: str, data_version: str, read: Mapping[dg.AssetKey, dg.EventLogRecord | None]
) -> dict[str, str]:
    """Return the tags by which Dagster judges whether a materialization is stale.

    `read` has the last materialization that it read of each parent.
    """
    tags = {
        versions.CODE_VERSION_TAG: code_version,
        versions.DATA_VERSION_TAG: data_version,
        versions.DATA_VERSION_IS_USER_PROVIDED_TAG: "true",
    }
    for key, last in read.items():
        version = last and tags_of(last).get(versions.DATA_VERSION_TAG)
        tags[versions.get_input_data_version_tag(key)] = (
            version or versions.DEFAULT_DATA_VERSION.value
        )
        # Dagster follows this only to partitions. Elsewhere it would change for no reason.
        tags[versions.get_input_event_pointer_tag(key)] = (
            str(last.storage_id) if last and last.partition_key else versions.NULL_EVENT_POINTER
        )
    return tags


@dataclass
class EventLog:
    """An instance's log. New events belong to a step of `run`, or else to no run."""

    instance: dg.DagsterInstance
    run: dg.DagsterRun | None = None
    step_key: str | None = None

    @classmethod
    def of_step(cls, context: dg.OpExecutionContext) -> EventLog:
        """Return the log as the running step writes it."""
        return cls(context.instance, context.run, context.get_step_execution_context().step.key)

    def planned(self, key: dg.AssetKey, partition: str | None, message: str) -> None:
        """Show an asset as under way, and as failed if the run fails without materializing it."""
        data = AssetMaterializationPlannedData(key, partition)
        self._write(Event.ASSET_MATERIALIZATION_PLANNED, data, message)

    def materialized(self, event: dg.AssetMaterialization, message: str) -> dg.EventLogRecord:
        """Write a materialization, and return it as it is stored."""
        self._write(Event.ASSET_MATERIALIZATION, StepMaterializationData(event), message)
        partitions = [event.partition] if event.partition else None
        wanted = dg.AssetRecordsFilter(event.asset_key, asset_partitions=partitions)
        return self.instance.fetch_materializations(wanted, limit=1).records[0]

    def checked(
        self,
        check: dg.AssetCheckKey,
        target: dg.EventLogRecord | None,
        message: str,
        **evaluation: Any,
    ) -> None:
        """Write a check's outcome. For a partition, it shows only if it names its `target`."""
        pointer = target and AssetCheckEvaluationTargetMaterializationData(
            storage_id=target.storage_id, run_id=target.run_id, timestamp=target.timestamp
        )
        data = dg.AssetCheckEvaluation(
            check.asset_key, check.name, target_materialization_data=pointer, **evaluation
        )
        if data.partition and not self.run:
            # Dagster stores one outcome for each partition and run, and takes no run for a run.
            row = AssetCheckExecutionsTable.c
            earlier = AssetCheckExecutionsTable.delete().where(
                row.asset_key == check.asset_key.to_string(),
                row.check_name == check.name,
                row.partition == data.partition,
                row.run_id == "",
            )
            with self._index() as index:
                index.execute(earlier)
        self._write(Event.ASSET_CHECK_EVALUATION, data, message)

    def latest(self, key: dg.AssetKey, *, partitioned: bool) -> Latest:
        """Return an asset's last materialization, or that of each partition."""
        instance, records = self.instance, list[dg.EventLogRecord]()
        if not partitioned:
            records += instance.fetch_materializations(key, limit=1).records
        elif ids := instance.get_latest_storage_id_by_partition(key, Event.ASSET_MATERIALIZATION):
            wanted = dg.AssetRecordsFilter(key, storage_ids=list(ids.values()))
            records += instance.fetch_materializations(wanted, limit=len(ids)).records
        return {record.partition_key: record for record in records}

    def attempted_partitions(self, key: dg.AssetKey) -> set[str | None]:
        """Return the partitions that a run has planned since they were last materialized."""
        storage = self.instance.event_log_storage
        return set(
            storage.get_latest_asset_partition_materialization_attempts_without_materializations(
                key
            )
        )

    def verdicts(self, keys: Iterable[dg.AssetKey]) -> Verdicts:
        """Return the last outcome of these assets' checks, but for those planned again since.

        It takes one query, where Dagster's own method takes one for each check.
        """
        names, row = {key.to_string(): key for key in keys}, AssetCheckExecutionsTable.c
        place = (row.asset_key, row.check_name, row.partition)
        last = sql.select(sql.func.max(row.id)).where(row.asset_key.in_(names)).group_by(*place)
        query = sql.select(*place, row.execution_status, row.materialization_event_storage_id)
        with self._index() as index:
            rows = index.execute(query.where(row.id.in_(last)).order_by(row.id)).fetchall()
        by_check: dict[tuple[dg.AssetKey, str], dict[str | None, Verdict]] = {}
        for asset, check, partition, status, target in rows:
            by_partition = by_check.setdefault((names[asset], check), {})
            if partition is None:  # "Execute all" plans a check of no partition, which hides all
                by_partition.clear()
            if status != "PLANNED":
                by_partition[partition] = Verdict(status == "SUCCEEDED", target)
        return {
            (*check, partition): verdict
            for check, by_partition in by_check.items()
            for partition, verdict in by_partition.items()
        }

    def _index(self) -> AbstractContextManager[sql.Connection]:
        return cast(SqlEventLogStorage, self.instance.event_log_storage).index_connection()

    def _write(self, kind: Event, data: Any, message: str) -> None:
        job, run_id = (self.run.job_name, self.run.run_id) if self.run else ("", "")
        event = dg.DagsterEvent(
            kind.value, job, event_specific_data=data, message=message, step_key=self.step_key
        )
        self.instance.report_dagster_event(event, run_id)
