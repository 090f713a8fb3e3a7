"""The one judge of what is current, for `run`, `status`, the assets and SQL alike."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from cgassets.files import file_sha256, json_sha256, stamp, write_text
from cgassets.graph import CODE_VERSIONS, Step, encoder_files, steps_of
from cgassets.store.home import Home
from cgassets.store.receipts import Artifact, Receipt, Source, read_receipt, receipt_path
from cgassets.study import Fold, Study
from cgassets.tables import Table

Status = Literal["current", "missing", "outdated", "damaged"]


@dataclass
class Task:
    """A step, or one fold of it."""

    step: Step
    fold: Fold | None
    inputs: list[tuple["Task", Table]]
    receipt: Receipt | None = None
    sources: dict[str, Source] | None = None
    fingerprint: str | None = None  # unknown until every input is current
    status: Status = "missing"

    @property
    def id(self) -> str:
        return f"{self.step.name}.{self.fold.key}" if self.fold else self.step.name

    @property
    def published(self) -> Receipt:
        if self.status != "current" or self.receipt is None:
            raise LookupError(f"{self.id} is {self.status}")
        return self.receipt

    def artifact(self, table: Table) -> Artifact:
        return self.published.artifacts[table.name]


@dataclass
class Plan:
    study: Study
    by_step: dict[str, list[Task]]

    @property
    def tasks(self) -> list[Task]:
        return [task for tasks in self.by_step.values() for task in tasks]

    def task(self, step: str, fold: Fold | None = None) -> Task:
        return next(task for task in self.by_step[step] if task.fold == fold)

    def is_pending(self, model: str | None) -> bool:
        """Whether this is one of the user's models and lacks a fold. Baselines are never waived."""
        if model not in self.study.models:
            return False
        return any(task.status != "current" for task in self.by_step[f"fold_predictions.{model}"])

    @property
    def pending_models(self) -> list[str]:
        return [model for model in self.study.models if self.is_pending(model)]

    @property
    def current_files(self) -> list[str]:
        current = [task.published for task in self.tasks if task.status == "current"]
        return [artifact.file for receipt in current for artifact in receipt.artifacts.values()]


def make_plan(home: Home, study: Study) -> Plan:
    plan = Plan(study, {})
    steps = steps_of(study)
    for step in steps.values():
        inputs = [
            (task, table)
            for name, table in step.reads
            if step.model or not plan.is_pending(steps[name].model)
            for task in plan.by_step[name]
        ]
        folds: list[Fold | None] = [*study.folds] if step.per_fold else [None]
        plan.by_step[step.name] = [_judge(home, study, Task(step, f, inputs)) for f in folds]
    return plan


def refresh(home: Home, study: Study) -> Plan:
    """Plan, and let SQL see exactly the files that are current."""
    with home.lock(study.name):
        plan = make_plan(home, study)
        listing, files = home.current / f"{study.name}.txt", "\n".join(plan.current_files)
        if not listing.exists() or listing.read_text() != files:  # a full disk stops no query
            write_text(listing, files)
        for task in plan.tasks:
            if task.receipt and task.status != "current":
                _set_damaged_aside(home, task.receipt)
    return plan


def _set_damaged_aside(home: Home, receipt: Receipt) -> None:
    """DuckDB opens every file under a view's glob, and one that is cut short fails the query."""
    for artifact in receipt.artifacts.values():
        path = home.tables / artifact.file
        if path.exists() and not _is_intact(home, artifact):
            path.replace(path.with_suffix(".damaged"))


def local_files(settings: Any, place: str = "") -> Iterator[tuple[str, Path]]:
    """The user's files and folders among a step's settings, each with the setting that names it."""
    if isinstance(settings, Path):
        yield place, settings
    elif isinstance(settings, dict | list):
        for key, value in settings.items() if isinstance(settings, dict) else enumerate(settings):
            yield from local_files(value, f"{place}.{key}" if place else str(key))


def _judge(home: Home, study: Study, task: Task) -> Task:
    receipt = task.receipt = read_receipt(receipt_path(home, study.name, task.id))
    if all(source.status == "current" for source, _ in task.inputs):
        task.sources = dict(_sources(task.step, receipt))
        task.fingerprint = _fingerprint(task, task.sources)
    if receipt is None:
        task.status = "missing"
    elif receipt.fingerprint != task.fingerprint:
        task.status = "outdated"
    else:
        intact = all(_is_intact(home, artifact) for artifact in receipt.artifacts.values())
        task.status = "current" if intact else "damaged"
    return task


def _sources(step: Step, receipt: Receipt | None) -> Iterator[tuple[str, Source]]:
    """Hash each file, unless it is untouched. One that is out of reach counts as unchanged, so
    that a home copied to another machine keeps its results."""
    known = receipt.sources if receipt else {}
    for place, path in local_files(step.settings):
        files = encoder_files(path) if path.is_dir() else [path] * path.is_file()
        stamps = " ".join(map(stamp, files))
        if place in known and (not files or known[place].stamp == stamps):
            yield place, known[place]
        elif files:
            hashes = {file.name: file_sha256(file) for file in files}
            sha256 = json_sha256(hashes) if path.is_dir() else hashes[path.name]
            yield place, Source(stamp=stamps, sha256=sha256)


def _fingerprint(task: Task, sources: dict[str, Source]) -> str:
    inputs = {}
    for source, table in task.inputs:
        artifact = source.artifact(table)
        of_arm = task.fold and artifact.content_by_arm.get(task.fold.arm.key)
        inputs[f"{source.id}/{table.name}"] = of_arm or artifact.content_sha256
    hashes = {place: source.sha256 for place, source in sources.items()}
    version = CODE_VERSIONS[task.step.kind]
    return json_sha256([task.id, version, _without_paths(task.step.settings), hashes, inputs])


def _without_paths(settings: Any) -> Any:
    """A file counts by its bytes, not by where it lies."""
    if isinstance(settings, dict):
        return {key: _without_paths(value) for key, value in settings.items()}
    if isinstance(settings, list):
        return [_without_paths(value) for value in settings]
    return "file" if isinstance(settings, Path) else settings


def _is_intact(home: Home, artifact: Artifact) -> bool:
    path = home.tables / artifact.file
    return path.is_file() and file_sha256(path) == artifact.file_sha256
