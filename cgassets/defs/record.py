"""Write what the planner knows into Dagster's event log.

Dagster's own result types give all folds of a run one data version, and cannot tell of work that
was done or undone outside a run. So the events are built here, partly from private classes.
"""

from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import dagster as dg
from dagster._core.definitions import data_version as versions
from dagster._core.events import AssetMaterializationPlannedData, StepMaterializationData

from cgassets.config.folds import Fold
from cgassets.core.errors import CheckFailed
from cgassets.defs.catalog import Asset, State, assets_of, partition_key, state_of
from cgassets.defs.metadata import result_metadata
from cgassets.defs.mirror import UNKNOWN, Note, read_note, write_note
from cgassets.engine.listing import refresh
from cgassets.engine.planner import Plan
from cgassets.pipeline.graph import steps_of
from cgassets.store.home import Home
from cgassets.study import Study

Event = dg.DagsterEventType
Latest = dict[str | None, dg.EventLogRecord]  # an asset's last materializations, by partition
OUTDATED = "Nothing was computed. An input has changed, so the stored result is outdated."
FOUND = "Nothing was computed. The stored result is current."


@dataclass
class Record:
    """Dagster's record of one study. Events belong to `run`, or else to no run."""

    home: Home
    study: Study
    instance: dg.DagsterInstance
    run: dg.DagsterRun | None = None
    step_key: str | None = None
    _known: dict[str, Latest] = field(default_factory=dict)

    @cached_property
    def assets(self) -> dict[str, Asset]:
        return assets_of(steps_of(self.study))

    def key(self, asset: Asset) -> dg.AssetKey:
        return dg.AssetKey(asset.path(self.study.name))

    def begin(self) -> None:
        """Note that the record is about to change, so that the next command mends it if need be."""
        with self._lock():
            write_note(
                self.home, self.study.name, Note(digest=UNKNOWN, schedule=self.study.schedule)
            )

    def planned(self, asset: Asset, fold: Fold | None) -> None:
        """Show an asset as under way, and as failed if the run fails without materializing it."""
        data = AssetMaterializationPlannedData(self.key(asset), partition_key(fold))
        self._log(Event.ASSET_MATERIALIZATION_PLANNED, data, f"Computing {_title(asset, fold)}.")

    def materialized(self, asset: Asset, fold: Fold | None, state: State) -> None:
        """Record a current result, with the evidence of its checks."""
        with self._lock():  # a mirror must not meet a result that is newer than its plan
            self._materialized(asset, fold, state)

    def failed_check(self, asset: Asset, fold: Fold | None, failure: CheckFailed) -> None:
        self._checked(asset, fold, failure.check, passed=False, description=str(failure))

    def mirror(self, *, unless_noted: bool = False) -> None:
        """Make the record equal to the plan. With `unless_noted`, trust the note that it is."""
        with self._lock():
            plan = refresh(self.home, self.study)
            note = Note.of(plan)
            if unless_noted and read_note(self.home, self.study.name) == note:
                return
            write_note(self.home, self.study.name, note.model_copy(update={"digest": UNKNOWN}))
            keys = [self.key(asset) for asset in self.assets.values()]
            _wipe_study(self.instance, self.study.name, keep=keys)
            entries = {
                record.asset_entry.asset_key: record.asset_entry
                for record in self.instance.get_asset_records(keys)
            }
            self._known.clear()
            for asset in self.assets.values():
                if asset.folds:
                    self._mirror_folds(plan, asset)
                else:
                    self._mirror_whole(plan, asset, entries.get(self.key(asset)))
            write_note(self.home, self.study.name, note)

    def _mirror_whole(self, plan: Plan, asset: Asset, entry: Any) -> None:
        state, last = state_of(plan, asset), entry and entry.last_materialization_record
        self._known[asset.name] = {None: last} if last else {}
        if state.status == "current":
            attempted = last and (entry.last_run_id or "") != last.run_id
            if attempted or not self._shows_as_current(asset, None, state, last):
                self._materialized(asset, None, state, FOUND)
        elif state.status == "missing":
            if last:
                self._wipe(asset)
        elif not last or _tags(last).get(versions.CODE_VERSION_TAG) == asset.code_version:
            # No setting has changed, so Dagster would not know. Any other code version tells it.
            tags = {versions.CODE_VERSION_TAG: "outdated", versions.DATA_VERSION_TAG: "outdated"}
            self._log_materialization(asset, None, OUTDATED, {"state": OUTDATED}, tags)

    def _mirror_folds(self, plan: Plan, asset: Asset) -> None:
        """Show only current folds, since the graph has no colour for a partition that is stale."""
        states = {fold: state_of(plan, asset, fold) for fold in asset.folds}
        current = {fold: state for fold, state in states.items() if state.status == "current"}
        if any(partition_key(fold) in self._latest(asset) for fold in states.keys() - current):
            self._wipe(asset)  # SQLite's event log cannot wipe single partitions
        latest, storage = self._latest(asset), self.instance.event_log_storage
        attempted = (
            storage.get_latest_asset_partition_materialization_attempts_without_materializations(
                self.key(asset)
            )
        )
        for fold, state in current.items():
            key = partition_key(fold)
            if key in attempted or not self._shows_as_current(asset, fold, state, latest.get(key)):
                self._materialized(asset, fold, state, FOUND)

    def _shows_as_current(
        self, asset: Asset, fold: Fold | None, state: State, last: dg.EventLogRecord | None
    ) -> bool:
        return last is not None and _tags(last) == self._provenance(asset, fold, state)

    def _provenance(self, asset: Asset, fold: Fold | None, state: State) -> dict[str, str]:
        """Return the tags by which Dagster judges whether a materialization is stale."""
        tags = {
            versions.CODE_VERSION_TAG: asset.code_version,
            versions.DATA_VERSION_TAG: state.data_version,
            versions.DATA_VERSION_IS_USER_PROVIDED_TAG: "true",
        }
        for parent in (self.assets[name] for name in asset.parents):
            read = [
                record
                for partition, record in self._latest(parent).items()
                if not (fold and parent.folds) or partition == partition_key(fold)
            ]
            last, key = max(read, key=lambda r: r.storage_id, default=None), self.key(parent)
            version = last and _tags(last).get(versions.DATA_VERSION_TAG)
            tags[versions.get_input_data_version_tag(key)] = (
                version or versions.DEFAULT_DATA_VERSION.value
            )
            # Dagster follows this only to partitions. Elsewhere it would change for no reason.
            tags[versions.get_input_event_pointer_tag(key)] = (
                str(last.storage_id) if last and parent.folds else versions.NULL_EVENT_POINTER
            )
        return tags

    def _latest(self, asset: Asset) -> Latest:
        if asset.name not in self._known:
            key = self.key(asset)
            records: list[dg.EventLogRecord] = []
            if not asset.folds:
                records += self.instance.fetch_materializations(key, limit=1).records
            elif ids := self.instance.get_latest_storage_id_by_partition(
                key, Event.ASSET_MATERIALIZATION
            ):
                wanted = dg.AssetRecordsFilter(key, storage_ids=list(ids.values()))
                records += self.instance.fetch_materializations(wanted, limit=len(ids)).records
            self._known[asset.name] = {record.partition_key: record for record in records}
        return self._known[asset.name]

    def _materialized(
        self, asset: Asset, fold: Fold | None, state: State, description: str | None = None
    ) -> None:
        metadata = result_metadata(self.home, self.study, self.assets, asset, state.tasks)
        tags = self._provenance(asset, fold, state)
        self._log_materialization(asset, fold, description, metadata, tags)
        for name, evidence in state.tasks[0].published.checks.items() if asset.step else ():
            self._checked(asset, fold, name, passed=True, metadata=evidence)

    def _log_materialization(
        self,
        asset: Asset,
        fold: Fold | None,
        description: str | None,
        metadata: dict[str, Any],
        tags: dict[str, str],
    ) -> None:
        event = dg.AssetMaterialization(
            self.key(asset), description, metadata, partition_key(fold), tags
        )
        message = f"{_title(asset, fold)} is published."
        self._log(Event.ASSET_MATERIALIZATION, StepMaterializationData(event), message)
        self._known.pop(asset.name, None)

    def _checked(
        self, asset: Asset, fold: Fold | None, name: str, *, passed: bool, **details: Any
    ) -> None:
        evaluation = dg.AssetCheckEvaluation(
            self.key(asset), name, passed, blocking=True, partition=partition_key(fold), **details
        )
        message = f"The check {name} of {_title(asset, fold)} {'passed' if passed else 'failed'}."
        self._log(Event.ASSET_CHECK_EVALUATION, evaluation, message)

    def _log(self, kind: Event, data: Any, message: str) -> None:
        job, run_id = (self.run.job_name, self.run.run_id) if self.run else ("", "")
        event = dg.DagsterEvent(
            kind.value, job, event_specific_data=data, message=message, step_key=self.step_key
        )
        self.instance.report_dagster_event(event, run_id)

    def _wipe(self, asset: Asset) -> None:
        self.instance.wipe_assets([self.key(asset)])
        self._known[asset.name] = {}

    def _lock(self) -> Any:
        return self.home.lock(f"_record.{self.study.name}")


def forget_study(home: Home, instance: dg.DagsterInstance, study: str) -> None:
    """Remove the assets of a study that the home no longer holds. Its runs stay."""
    _wipe_study(instance, study, keep=())
    (home.dagster_notes / f"{study}.json").unlink(missing_ok=True)


def _wipe_study(instance: dg.DagsterInstance, study: str, keep: Collection[dg.AssetKey]) -> None:
    keys = instance.get_asset_keys()
    instance.wipe_assets([key for key in keys if key.path[0] == study and key not in keep])


def _tags(record: dg.EventLogRecord) -> dict[str, str]:
    materialization = record.asset_materialization
    return dict(materialization.tags or {}) if materialization else {}


def _title(asset: Asset, fold: Fold | None) -> str:
    name = asset.name.replace(".", "/")
    return f"{name} ({fold})" if fold else name
