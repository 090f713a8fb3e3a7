"""Say why a task is outdated, by comparing it with what its receipt says it was made from."""

import json
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from cgassets.core.files import json_sha256
from cgassets.engine.planner import input_hashes
from cgassets.steps.step import without_paths
from cgassets.steps.task import Task
from cgassets.store.receipts import Basis, Receipt


def basis_of(task: Task) -> Basis:
    """Return the settings and inputs of a task whose inputs are all current."""
    by_table: dict[str, dict[str, str]] = defaultdict(dict)
    for read, sha256 in input_hashes(task).items():
        by_table[read.rpartition("/")[2]][read] = sha256
    return Basis(
        settings=dict(_flattened(without_paths(task.step.hashed_config))),
        inputs={table: json_sha256(hashes)[:12] for table, hashes in by_table.items()},
    )


def why_outdated(task: Task) -> list[str]:
    """Return the causes as short phrases. There are none unless the task is outdated."""
    if task.status != "outdated" or task.receipt is None:
        return []
    if task.receipt.version != task.step.version:
        return ["this release computes it differently"]
    if waiting := [source for source, _ in task.inputs if source.status != "current"]:
        return [f"it follows {waiting[0].step.name.replace('.', '/')}"]
    causes = [*_changed_files(task, task.receipt), *_changed_basis(task, task.receipt)]
    return causes or ["a setting or an input has changed"]  # an older receipt does not say which


def _changed_files(task: Task, receipt: Receipt) -> Iterator[str]:
    for key, was in receipt.sources.items():
        if not (now := (task.sources or {}).get(key)):
            yield f"{key} no longer names a file that exists"
        elif now.sha256 != was.sha256:
            yield f"{Path(now.paths[0]).name} has other content"


def _changed_basis(task: Task, receipt: Receipt) -> Iterator[str]:
    if not (was := receipt.basis):
        return
    now = basis_of(task)
    for key in _differing(was.settings, now.settings):
        before, after = (basis.settings.get(key, "unset") for basis in (was, now))
        yield f"{key} was {before} and is {after}"
    for table in _differing(was.inputs, now.inputs):
        yield f"its input {table} has changed"


def _differing(one: dict[str, str], other: dict[str, str]) -> list[str]:
    return [key for key in one | other if one.get(key) != other.get(key)]


def _flattened(value: Any, key: str = "") -> Iterator[tuple[str, str]]:
    """Yield each setting's dotted key, with its value as JSON."""
    if isinstance(value, list) and any(isinstance(item, dict) for item in value):
        value = dict(enumerate(value))
    if isinstance(value, dict):
        for name, item in value.items():
            yield from _flattened(item, f"{key}.{name}" if key else str(name))
    else:
        yield key, json.dumps(value)
