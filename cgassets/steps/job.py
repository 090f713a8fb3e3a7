"""What a step's function is given: its declared inputs, and a way to check and to report."""

from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd
from pydantic import JsonValue

from cgassets.downloads import local_path
from cgassets.errors import CheckFailed
from cgassets.progress import Progress
from cgassets.store import parquet
from cgassets.store.home import Home
from cgassets.store.planner import Plan, Task
from cgassets.study import Study
from cgassets.study.models import Model
from cgassets.tables import Table

Outputs = dict[Table, pd.DataFrame]


@dataclass
class Job:
    home: Home
    plan: Plan
    task: Task
    progress: Progress
    passed: set[str] = field(default_factory=set)
    notes: dict[str, JsonValue] = field(default_factory=dict)  # shown as the asset's metadata
    software: dict[str, str] = field(default_factory=dict)

    @property
    def study(self) -> Study:
        return self.plan.study

    @property
    def model(self) -> Model:
        return self.study.all_models[self.task.step.model or ""]

    @property
    def folder(self) -> Path:
        """For weights and unfinished work. Other inputs or settings get another folder."""
        fingerprint = self.task.fingerprint or ""
        return self.home.root / "checkpoints" / self.study.name / self.task.id / fingerprint[:12]

    def reads(self, table: Table) -> bool:
        return any(declared is table for _, declared in self.task.inputs)

    def read(self, table: Table) -> pd.DataFrame:
        """Only a declared input can be read, so the fingerprint covers all that a step sees."""
        if not self.reads(table):
            raise LookupError(f"{self.task.id} does not declare {table.name} as an input")
        files = [task.artifact(table).file for task, read in self.task.inputs if read is table]
        return parquet.read([self.home.tables / file for file in files])

    def file(self, location: Path | str, sha256: str | None = None) -> Path:
        return local_path(location, self.home.downloads, sha256)

    def check(self, name: str, problem: str | None) -> None:
        if problem:
            self.passed.discard(name)
            raise CheckFailed(name, problem)
        self.passed.add(name)
