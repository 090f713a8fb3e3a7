"""The one judge of what is current, for `run`, `status`, the assets and SQL alike."""

import os
from collections.abc import Collection, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

from cgassets.config.encoder_files import encoder_files
from cgassets.config.folds import Fold
from cgassets.core.errors import InputError
from cgassets.core.files import file_sha256, json_sha256, stamp
from cgassets.pipeline.graph import steps_of
from cgassets.steps.step import Stage, Step, without_paths
from cgassets.steps.task import Task
from cgassets.store.home import Home
from cgassets.store.receipts import Receipt, Source, read_receipt
from cgassets.study import Study
from cgassets.tables import Table


class Plan:
    """Judges a task when first asked about it, together with all that it reads."""

    def __init__(self, home: Home, study: Study) -> None:
        self.home, self.study, self.steps = home, study, steps_of(study)
        self.name = study.name
        self._tasks: dict[tuple[str, Fold | None], Task] = {}
        self._pending: dict[str, bool] = {}

    def task(self, step: str, fold: Fold | None = None) -> Task:
        if (step, fold) not in self._tasks:
            task = Task(self.steps[step], fold, self.inputs(self.steps[step], fold))
            self._tasks[step, fold] = _judge(self.home, self.study, task)
        return self._tasks[step, fold]

    def inputs(self, step: Step, fold: Fold | None = None) -> list[tuple[Task, Table]]:
        """Return the tasks and tables that a task reads.

        A fold reads only the same fold of another step. Results leave pending models out, and the
        report leaves out each final model or prediction that is not current.
        """
        return [
            (task, table)
            for name, table in step.reads
            if step.model or not self.is_pending(self.steps[name].model)
            for task in self.tasks_of(name, only=fold)
            if task.status == "current"
            or (step.stage, task.step.stage) != (Stage.REPORT, Stage.PREDICTION)
        ]

    def tasks_of(self, step: str, only: Fold | None = None) -> list[Task]:
        if not (folds := self.steps[step].folds):
            return [self.task(step)]
        return [self.task(step, fold) for fold in ([only] if only else folds)]

    @cached_property
    def by_step(self) -> dict[str, list[Task]]:
        return {step: self.tasks_of(step) for step in self.steps}

    @property
    def tasks(self) -> list[Task]:
        return [task for tasks in self.by_step.values() for task in tasks]

    def due(self, models: Collection[str]) -> list[Task]:
        """What is not current, leaving out the user's other models."""
        others = self.study.own_models.keys() - models
        return [t for t in self.tasks if t.status != "current" and t.step.model not in others]

    def is_pending(self, model: str | None) -> bool:
        """Whether this is one of the user's models and is not evaluated whole. Baselines are never
        waived."""
        if model is None or model not in self.study.own_models:
            return False
        if model not in self._pending:
            self._pending[model] = any(
                task.status != "current"
                for name, step in self.steps.items()
                if step.model == model and step.stage <= Stage.EVALUATION
                for task in self.tasks_of(name)
            )
        return self._pending[model]

    @property
    def pending_models(self) -> list[str]:
        return [model for model in self.study.own_models if self.is_pending(model)]

    def files_out_of_reach(self, models: Collection[str]) -> list[InputError]:
        """Return an error for each missing file behind a current result, but other models'."""
        others = self.study.own_models.keys() - models
        return [
            error
            for name, step in self.steps.items()
            if step.model not in others and any(t.status == "current" for t in self.tasks_of(name))
            for error in missing_files(self.study, step)
        ]

    @property
    def current_files(self) -> list[str]:
        return [f for task in self.tasks if task.status == "current" for f in task.published.tables]


def make_plan(home: Home, study: Study) -> Plan:
    """With every task judged now."""
    plan = Plan(home, study)
    plan.by_step  # noqa: B018
    return plan


def local_files(settings: Any, place: str = "") -> Iterator[tuple[str, Path]]:
    """The user's files and folders among a step's settings, each with the setting that names it."""
    if isinstance(settings, Path):
        yield place, settings
    elif isinstance(settings, dict | list):
        for key, value in settings.items() if isinstance(settings, dict) else enumerate(settings):
            yield from local_files(value, f"{place}.{key}" if place else str(key))


def missing_files(study: Study, step: Step) -> Iterator[InputError]:
    """Yield an error for each file or folder that the step reads and that does not exist."""
    for key, path in local_files(step.hashed_config):
        if not path.exists():
            section = f"models.{step.model}." if step.model and "." not in key else ""
            yield InputError(
                f"{path}: no such file or folder. {study.file} names it under {section}{key}, and "
                f"the step {step.name} needs it."
            )


def require_files(study: Study, step: Step) -> None:
    """Raise an InputError if a file or folder that the step reads does not exist."""
    for error in missing_files(study, step):
        raise error


def _judge(home: Home, study: Study, task: Task) -> Task:
    receipt = task.receipt = read_receipt(home.receipt(study.name, task.id))
    if all(source.status == "current" for source, _ in task.inputs):
        task.sources = dict(_sources(study, task.step, receipt))
        task.fingerprint = _fingerprint(task, task.sources)
    if receipt is None:
        task.status = "missing"
    elif receipt.fingerprint != task.fingerprint:
        task.status = "outdated"
    else:
        intact = all(artifact.is_intact(home.tables) for artifact in receipt.artifacts.values())
        intact &= all(_is_unchanged(home.root / file, was) for file, was in receipt.files.items())
        task.status = "current" if intact else "damaged"
    return task


def _sources(study: Study, step: Step, receipt: Receipt | None) -> Iterator[tuple[str, Source]]:
    """Yield the hash of each of the user's files that a step reads, by the key that names it.

    A file is hashed unless it is untouched. One that is out of reach counts as it was last seen in
    that place. So a home copied to another machine keeps its results, and an edit is not forgotten.
    """
    for key, path in local_files(step.hashed_config):
        files = encoder_files(path) if path.is_dir() else list(filter(Path.is_file, [path]))
        stamps = " ".join(map(stamp, files))
        paths = [str(path), os.path.relpath(path, study.file.parent)]
        seen = [receipt.edited.get(key), receipt.sources.get(key)] if receipt else []
        known = next((s for s in seen if s and (not s.paths or set(s.paths) & set(paths))), None)
        if known and (not files or known.stamp == stamps):
            yield key, known.model_copy(update={"paths": paths})
        elif files:
            hashes = {file.name: file_sha256(file) for file in files}
            sha256 = json_sha256(hashes) if path.is_dir() else hashes[path.name]
            yield key, Source(stamp=stamps, sha256=sha256, paths=paths)


def input_hashes(task: Task) -> dict[str, str]:
    """Return the hash of each table that a task reads, by "task/table". All must be current."""
    inputs, arm = {}, task.fold.arm if task.fold else task.step.arm
    for source, table in task.inputs:
        artifact = source.artifact(table)
        of_arm = arm and artifact.content_by_arm.get(arm.key)
        inputs[f"{source.id}/{table.name}"] = of_arm or artifact.content_sha256
    return inputs


def _fingerprint(task: Task, sources: dict[str, Source]) -> str:
    hashes = {place: source.sha256 for place, source in sources.items()}
    settings = without_paths(task.step.hashed_config)
    return json_sha256([task.id, task.step.version, settings, hashes, input_hashes(task)])


def _is_unchanged(path: Path, was: Source) -> bool:
    """Weights are too large to hash at every command."""
    return path.is_file() and (stamp(path) == was.stamp or file_sha256(path) == was.sha256)
