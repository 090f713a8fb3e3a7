"""One run of a step, and what it has published."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, Protocol

from cgassets.config.folds import Fold
from cgassets.steps.step import Step
from cgassets.store.home import Home
from cgassets.store.receipts import Artifact, Receipt, Source
from cgassets.tables import Table

Status = Literal["current", "missing", "outdated", "damaged"]


@dataclass
class Task:
    """A step, or one fold of it."""

    step: Step
    fold: Fold | None
    inputs: list[tuple[Task, Table]]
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


class Tasks(Protocol):
    """A study's tasks, as a step's context needs them. The planner's `Plan` provides them."""

    home: Home
    name: str  # of the study

    @property
    def steps(self) -> Mapping[str, Step]:
        """Return every step by name."""

    @property
    def pending_models(self) -> list[str]:
        """Return the user's models that are not evaluated whole."""

    def tasks_of(self, step: str) -> list[Task]:
        """Return a step's tasks, each with its status."""
