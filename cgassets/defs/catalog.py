"""A study's assets, and the state in which the planner finds each. It does not import Dagster."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from cgassets.config.folds import Fold
from cgassets.core.files import json_sha256
from cgassets.engine.planner import Plan
from cgassets.steps.step import Step, without_paths
from cgassets.steps.task import Task
from cgassets.tables import Table

UP_TO_DATE = "up_to_date"  # the check that fails while an asset is outdated


@dataclass(frozen=True)
class Asset:
    """A step with its main table, or a further table with the rows of all steps that write it."""

    name: str
    table: Table
    writers: Sequence[Step]
    parents: Sequence[str]
    # It covers those of the parents, since Dagster passes staleness no further than one asset.
    code_version: str

    @property
    def step(self) -> Step | None:
        """Return the step that it stands for, or None if it is a further table."""
        return self.writers[0] if self.writers[0].name == self.name else None

    @property
    def folds(self) -> Sequence[Fold]:
        return self.step.folds if self.step else ()

    @property
    def partitions(self) -> Sequence[Fold | None]:
        """Return its folds, or None alone if it has none."""
        return self.folds or [None]

    @property
    def checks(self) -> list[str]:
        """Return its checks. Outdated folds are withdrawn, and so need none to say so."""
        return [*(self.step.checks if self.step else ()), *(() if self.folds else [UP_TO_DATE])]

    def path(self, study: str) -> list[str]:
        """Return the parts of its key."""
        return [study, *self.name.split(".")]


class State(NamedTuple):
    """What Dagster should show of an asset, or of one fold of it."""

    status: Literal["current", "outdated", "missing"]
    tasks: Sequence[Task]
    data_version: str = ""


def partition_key(fold: Fold | None) -> str | None:
    """Return a key such as "0|grouped", whose second part names any subset and repeat too."""
    return f"{fold.number}|{fold.arm.key}" if fold else None


def assets_of(steps: dict[str, Step]) -> dict[str, Asset]:
    """Return every asset by name, each after its parents."""
    further: dict[Table, list[Step]] = defaultdict(list)
    for step in steps.values():
        for table in step.writes[1:]:
            if table.name not in steps:
                further[table].append(step)

    def source(name: str, table: Table) -> str:
        """Return the asset through which a step's table is read."""
        is_whole = len(further.get(table, ())) == 1 and not steps[name].model
        return table.name if is_whole else name

    assets: dict[str, Asset] = {}

    def add(name: str, table: Table, writers: list[Step], parents: list[str], own: object) -> None:
        parents = list(dict.fromkeys(parents))
        version = json_sha256([own, [assets[parent].code_version for parent in parents]])[:12]
        assets[name] = Asset(name, table, writers, parents, version)

    for name, step in steps.items():
        own = [step.version, without_paths(step.hashed_config)]
        add(name, step.writes[0], [step], [source(*read) for read in step.reads], own)
        for table in step.writes[1:]:
            if (writers := further.get(table)) and writers[-1] is step:
                add(table.name, table, writers, [writer.name for writer in writers], table.name)
    return assets


def state_of(plan: Plan, asset: Asset, fold: Fold | None = None) -> State:
    """Return an asset's state. As the results do, a further table leaves pending models out."""
    if asset.step:
        tasks = [plan.task(asset.name, fold)]
    else:
        writers = [step for step in asset.writers if not plan.is_pending(step.model)]
        tasks = [task for step in writers or asset.writers for task in plan.tasks_of(step.name)]
    statuses = {task.status for task in tasks}
    if statuses != {"current"}:
        return State("outdated" if statuses <= {"current", "outdated"} else "missing", tasks)
    return current_state(asset, tasks)


def current_state(asset: Asset, tasks: Sequence[Task]) -> State:
    """Return the state of an asset whose `tasks` are all current."""
    tables = asset.step.writes if asset.step else [asset.table]
    hashes = [task.artifact(table).content_sha256 for task in tasks for table in tables]
    return State("current", tasks, json_sha256(hashes))
