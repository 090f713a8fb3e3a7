"""Write what the planner knows into Dagster's event log.

Dagster's own result types give all folds of a run one data version, and cannot tell of work that
was done or undone outside a run. So the events are written here, one by one.
"""

from collections.abc import Collection
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import dagster as dg

from cgassets.config.folds import Fold
from cgassets.core.errors import CheckFailed
from cgassets.defs.adapter import events
from cgassets.defs.adapter.events import EventLog, Latest, Verdict, Verdicts
from cgassets.defs.catalog import UP_TO_DATE, Asset, State, assets_of, partition_key, state_of
from cgassets.defs.metadata import result_metadata
from cgassets.defs.mirror import UNKNOWN, Note, read_note, write_note
from cgassets.engine.listing import refresh
from cgassets.engine.planner import Plan
from cgassets.pipeline.graph import steps_of
from cgassets.store.home import Home
from cgassets.study import Study

OUTDATED = "Nothing was computed. An input has changed, so the stored result is outdated."
FOUND = "Nothing was computed. The stored result is current."
GATHERED = "Its rows were written together with the assets that it follows."


@dataclass
class Record:
    """Dagster's record of one study."""

    home: Home
    study: Study
    log: EventLog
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
        self.log.planned(self.key(asset), partition_key(fold), f"Computing {_title(asset, fold)}.")

    def materialized(self, asset: Asset, fold: Fold | None, state: State) -> None:
        """Record a current result, with the evidence of its checks."""
        with self._lock():  # a mirror must not meet a result that is newer than its plan
            self._log_result(asset, fold, state)
            self._log_passed_checks(asset, fold, state, {})

    def failed_check(self, asset: Asset, fold: Fold | None, failure: CheckFailed) -> None:
        """Record the check that kept a result from being published."""
        self._log_check(asset, fold, failure.check, passed=False, description=str(failure))

    def mirror(self, *, unless_noted: bool = False) -> None:
        """Make the record equal to the plan. With `unless_noted`, trust the note that it is."""
        with self._lock():
            plan = refresh(self.home, self.study)
            note = Note.of(plan)
            if unless_noted and read_note(self.home, self.study.name) == note:
                return
            write_note(self.home, self.study.name, note.model_copy(update={"digest": UNKNOWN}))
            keys = [self.key(asset) for asset in self.assets.values()]
            _wipe_study(self.log.instance, self.study.name, keep=keys)
            entries = {
                record.asset_entry.asset_key: record.asset_entry
                for record in self.log.instance.get_asset_records(keys)
            }
            verdicts = self.log.verdicts(keys)
            self._known.clear()
            for asset in self.assets.values():
                if asset.folds:
                    self._mirror_folds(plan, asset, verdicts)
                else:
                    self._mirror_whole(plan, asset, entries.get(self.key(asset)), verdicts)
            write_note(self.home, self.study.name, note)

    def _mirror_whole(self, plan: Plan, asset: Asset, entry: Any, verdicts: Verdicts) -> None:
        state, last = state_of(plan, asset), entry and entry.last_materialization_record
        self._known[asset.name] = {None: last} if last else {}
        if state.status == "current":
            attempted = bool(last) and (entry.last_run_id or "") != last.run_id
            self._show_as_current(asset, None, state, verdicts, attempted=attempted)
        elif state.status == "outdated":
            self._show_as_outdated(asset, verdicts)
        elif last:
            self._wipe(asset)

    def _mirror_folds(self, plan: Plan, asset: Asset, verdicts: Verdicts) -> None:
        """Show only current folds, since the graph has no colour for a partition that is stale."""
        states = {fold: state_of(plan, asset, fold) for fold in asset.folds}
        current = {fold: state for fold, state in states.items() if state.status == "current"}
        if any(self._last(asset, fold) for fold in states.keys() - current):
            self._wipe(asset)  # SQLite's event log cannot wipe single partitions
            verdicts = {}
        attempts = self.log.attempted_partitions(self.key(asset)) if current else set()
        for fold, state in current.items():
            attempted = partition_key(fold) in attempts
            self._show_as_current(asset, fold, state, verdicts, attempted=attempted)

    def _show_as_current(
        self, asset: Asset, fold: Fold | None, state: State, verdicts: Verdicts, *, attempted: bool
    ) -> None:
        last = self._last(asset, fold)
        if attempted or not last or events.tags_of(last) != self._provenance(asset, fold, state):
            self._log_result(asset, fold, state, FOUND if asset.step else GATHERED)
        self._log_passed_checks(asset, fold, state, verdicts)

    def _show_as_outdated(self, asset: Asset, verdicts: Verdicts) -> None:
        """Have it show as unsynced, and fail a check, since a collapsed group counts only that."""
        last = self._last(asset, None)
        if not last or events.code_version_of(last) == asset.code_version:
            # No setting has changed, so Dagster would not know. Any other code version tells it.
            tags = events.provenance("outdated", "outdated", {})
            self._log_materialization(asset, None, OUTDATED, {"state": OUTDATED}, tags)
        if not self._shows(asset, None, UP_TO_DATE, verdicts, passed=False):
            advice = f"It is outdated. `cgassets status {self.study.name}` says why."
            self._log_check(asset, None, UP_TO_DATE, passed=False, description=advice)

    def _shows(
        self, asset: Asset, fold: Fold | None, check: str, verdicts: Verdicts, *, passed: bool
    ) -> bool:
        """Return whether a check has this outcome for the last materialization."""
        last = self._last(asset, fold)
        shown = verdicts.get((self.key(asset), check, partition_key(fold)))
        return last is not None and shown == Verdict(passed, last.storage_id)

    def _provenance(self, asset: Asset, fold: Fold | None, state: State) -> dict[str, str]:
        """Return a current result's tags. A fold reads only the same fold of its parents."""
        read = {}
        for parent in (self.assets[name] for name in asset.parents):
            if fold and parent.folds:
                last = self._last(parent, fold)
            else:
                last = max(self._latest(parent).values(), key=lambda r: r.storage_id, default=None)
            read[self.key(parent)] = last
        return events.provenance(asset.code_version, state.data_version, read)

    def _latest(self, asset: Asset) -> Latest:
        if asset.name not in self._known:
            latest = self.log.latest(self.key(asset), partitioned=bool(asset.folds))
            self._known[asset.name] = latest
        return self._known[asset.name]

    def _last(self, asset: Asset, fold: Fold | None) -> dg.EventLogRecord | None:
        return self._latest(asset).get(partition_key(fold))

    def _log_result(
        self, asset: Asset, fold: Fold | None, state: State, description: str | None = None
    ) -> None:
        metadata = result_metadata(self.home, self.study, self.assets, asset, state.tasks)
        tags = self._provenance(asset, fold, state)
        self._log_materialization(asset, fold, description, metadata, tags)

    def _log_materialization(
        self,
        asset: Asset,
        fold: Fold | None,
        description: str | None,
        metadata: dict[str, Any],
        tags: dict[str, str],
    ) -> None:
        partition = partition_key(fold)
        event = dg.AssetMaterialization(self.key(asset), description, metadata, partition, tags)
        record = self.log.materialized(event, f"{_title(asset, fold)} is published.")
        latest = self._latest(asset) if fold else self._known.setdefault(asset.name, {})
        latest[partition] = record

    def _log_passed_checks(
        self, asset: Asset, fold: Fold | None, state: State, verdicts: Verdicts
    ) -> None:
        """Log each check of a current result, unless `verdicts` have it as passed."""
        passed = dict(state.tasks[0].published.checks) if asset.step else {}
        if not fold:
            passed[UP_TO_DATE] = {}
        for name, evidence in passed.items():
            if not self._shows(asset, fold, name, verdicts, passed=True):
                self._log_check(asset, fold, name, passed=True, metadata=evidence)

    def _log_check(
        self, asset: Asset, fold: Fold | None, name: str, *, passed: bool, **details: Any
    ) -> None:
        self.log.checked(
            dg.AssetCheckKey(self.key(asset), name),
            self._last(asset, fold),
            f"The check {name} of {_title(asset, fold)} {'passed' if passed else 'failed'}.",
            passed=passed,
            blocking=name != UP_TO_DATE,
            partition=partition_key(fold),
            **details,
        )

    def _wipe(self, asset: Asset) -> None:
        self.log.instance.wipe_assets([self.key(asset)])
        self._known[asset.name] = {}

    def _lock(self) -> AbstractContextManager[object]:
        return self.home.lock(f"_record.{self.study.name}")


def forget_study(home: Home, instance: dg.DagsterInstance, study: str) -> None:
    """Remove the assets of a study that the home no longer holds. Its runs stay."""
    _wipe_study(instance, study, keep=())
    (home.dagster_notes / f"{study}.json").unlink(missing_ok=True)


def _wipe_study(instance: dg.DagsterInstance, study: str, keep: Collection[dg.AssetKey]) -> None:
    keys = instance.get_asset_keys()
    instance.wipe_assets([key for key in keys if key.path[0] == study and key not in keep])


def _title(asset: Asset, fold: Fold | None) -> str:
    name = asset.name.replace(".", "/")
    return f"{name} ({fold})" if fold else name
