"""What a step's body is given: its declared inputs and settings, and ways to check and report."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, Literal

import pandas as pd
from pydantic import JsonValue

from cgassets import tables
from cgassets.config.folds import Arm
from cgassets.core.downloads import local_path
from cgassets.core.errors import CheckFailed
from cgassets.core.files import stamp
from cgassets.core.progress import Progress
from cgassets.folds.drawing import by_arm
from cgassets.models.fitted import Linear
from cgassets.sequences.windows import regions_of
from cgassets.steps.step import Config, sequence_table
from cgassets.steps.task import Task, Tasks
from cgassets.store import parquet
from cgassets.store.home import Home
from cgassets.tables import Table
from cgassets.targets.base import Target
from cgassets.targets.choice import target_for

Outputs = dict[Table, pd.DataFrame]
_remembered: dict[str, Any] = {}  # the last result of `StepContext.once`


@dataclass
class StepContext:
    """Only what the step declares can be read through it, so a fingerprint covers all it sees."""

    _plan: Tasks
    task: Task
    progress: Progress
    checks: dict[str, dict[str, JsonValue]] = field(default_factory=dict)  # passed, with evidence
    failures: list[CheckFailed] = field(default_factory=list)  # even if one was caught
    notes: dict[str, JsonValue] = field(default_factory=dict)  # shown as the asset's metadata
    software: dict[str, str] = field(default_factory=dict)
    files: list[Path] = field(default_factory=list)  # what it wrote besides tables
    downloads: dict[Path, str] = field(default_factory=dict)  # URLs, of copies that no hash pins
    subject: str | None = None  # another model than the step's own

    @property
    def home(self) -> Home:
        return self._plan.home

    @property
    def study_name(self) -> str:
        return self._plan.name

    @property
    def pending_models(self) -> list[str]:
        """Return the user's models whose tables this step's inputs lack."""
        return self._plan.pending_models

    @property
    def config(self) -> Config:
        """Return the step's declared settings, with those of the model at hand."""
        step = self.task.step
        return Config({**step.config, **step.implied, **step.models.get(self.name, {})})

    @cached_property
    def target(self) -> Target:
        """Return what is predicted. It knows the positive class only if the step declares it.

        The classes are the cohort's. Every fold has them all, so a step's inputs imply them.
        """
        (cohort,) = self._plan.tasks_of(tables.COHORT.name)
        file = self.home.tables / cohort.artifact(tables.COHORT).file
        kind, positive = self.config.get("target", "classes"), self.config.get("positive")
        return target_for(kind, positive, _labels_in(file, stamp(file)))

    @property
    def name(self) -> str:
        """Return the name of the model at hand, or "" if the step is about none."""
        return self.subject or self.task.step.model or ""

    @property
    def model(self) -> Any:
        """Return the `ModelKind` at hand, with only its declared keys."""
        return self.config.model

    def about(self, model: str) -> StepContext:
        """Return this context, reading the tables and settings of another model that it uses."""
        return replace(self, subject=model)

    @property
    def folder(self) -> Path:
        """Return the folder for weights and unfinished work. Other inputs get another one."""
        return self.home.work_folder(self.study_name, self.task.id, self.task.fingerprint or "")

    def reads(self, table: Table) -> bool:
        return bool(self._sources(table))

    def read(self, table: Table) -> pd.DataFrame:
        """Return a declared input's rows: of the model at hand, or else of all models."""
        if not self.reads(table):
            raise LookupError(f"{self.task.id} does not declare {table.name} as an input")
        return parquet.read(self._files(table))

    def read_input(self, input: str) -> pd.DataFrame:
        """Return the cohort's sequences of one input: gene_id, region and sequence."""
        table = sequence_table(input, on_budget=self.task.step.on_budget)
        return regions_of(self.read(table), input)

    @property
    def alphabet(self) -> Literal["protein", "dna"]:
        """Return the input by which relatives are found."""
        return "dna" if self.reads(tables.DNA) else "protein"

    def read_retained(self) -> pd.DataFrame:
        """Return the retained genes with that input: the table `proteins`, or else `dna`.

        If the step reads coding sequences too, they are in a column `cds`.
        """
        genes = self.read(sequence_table(self.alphabet))
        if self.reads(tables.CDS):
            genes["cds"] = genes["gene_id"].map(
                self.read(tables.CDS).set_index("gene_id")["sequence"]
            )
        return genes

    def read_identities(self) -> pd.DataFrame:
        """Return `cohort` with the retained genes' sequences: all that a user's file may name."""
        sequences = self.read_retained().filter(["gene_id", "sequence", "cds"])
        return self.read(tables.COHORT).merge(sequences, on="gene_id", how="left")

    def splits(self, arm: Arm) -> pd.DataFrame:
        """Return one arm's rows of this step's folds. An omitted setting has none."""
        return self.drawn_arms().get(arm, pd.DataFrame())

    def drawn_arms(self) -> dict[Arm, pd.DataFrame]:
        """Return the rows of this step's folds, by arm."""
        (file,) = self._files(tables.SPLITS) + self._files(tables.REGION_SPLITS)
        return _splits_by_arm(file, stamp(file))

    def once[Result](self, compute: Callable[[], Result]) -> Result:
        """Return a result that does not read the folds, and keep it for this model's next task."""
        files = [
            stamp(self.home.tables / task.artifact(table).file)
            for task, table in self.task.inputs
            if table not in (tables.SPLITS, tables.REGION_SPLITS)
        ]
        if (key := repr([self.model.hashed(), files])) not in _remembered:
            _remembered.clear()  # first, so that two models' features never share the memory
            _remembered[key] = compute()
        result: Result = _remembered[key]
        return result

    def final_weights(self) -> Linear:
        return Linear.from_table(self.read(tables.FINAL_WEIGHTS), self.target)

    def file(self, location: Path | str, sha256: str | None = None) -> Path:
        """Return the path of one of the study's files, downloading it if it is a URL."""
        path = local_path(location, self.home.downloads, sha256)
        if isinstance(location, str) and not sha256:
            self.downloads[path] = location
        return path

    def keep_copies(self, files: Iterable[Path]) -> None:
        """Copy files that `predict` needs into the home, so that it can travel without them."""
        self.files += [self.home.keep_copy(file, self.study_name, self.name) for file in files]

    def kept_copies(self, table: Table) -> list[Path]:
        """Return the copies that were kept by the step which wrote this model's `table`."""
        (source,) = self._sources(table)
        return [self.home.root / file for file in source.published.files]

    def earlier_rows(self, table: Table) -> tuple[dict[str, Any], Iterator[dict[str, object]]]:
        """Return the settings behind this model's `table`, and a row from each of its stored files.

        The files are those that are current, and then those that may yet prove to be.
        """
        steps = [s for s in self._plan.steps.values() if s.model == self.name and table in s.writes]

        def rows() -> Iterator[dict[str, object]]:
            tasks = [task for step in steps for task in self._plan.tasks_of(step.name)]
            current = [task for task in tasks if task.status == "current"]
            for task in current + [task for task in tasks if task.fingerprint is None]:
                stored = task.receipt.artifacts[table.name] if task.receipt else None
                if stored and stored.is_intact(self.home.tables):
                    yield from parquet.head(self.home.tables / stored.file, 1)

        return steps[0].hashed_config, rows()

    def check(self, name: str, problem: str | None, **evidence: JsonValue) -> None:
        """Raise CheckFailed if a check found a problem, or else record what it examined.

        Where a check runs several times, its counts add up.
        """
        if problem:
            self.failures.append(CheckFailed(name, problem))
            raise self.failures[-1]
        known = self.checks.setdefault(name, {})
        for key, value in evidence.items():
            before = known.get(key, 0)
            known[key] = before + value if type(value) is int and type(before) is int else value

    def nothing_to_do(self, reason: str) -> Outputs:
        """Return the step's tables with no rows, which leaves its checks nothing to examine."""
        self.notes["nothing to do"] = reason
        self.checks |= {name: {"rows": 0} for name in self.task.step.own_checks}
        return {table: pd.DataFrame() for table in self.task.step.writes}

    def _sources(self, table: Table) -> list[Task]:
        return [
            task
            for task, read in self.task.inputs
            if read is table and (not self.name or task.step.model in (None, self.name))
        ]

    def _files(self, table: Table) -> list[Path]:
        return [self.home.tables / task.artifact(table).file for task in self._sources(table)]


@lru_cache(maxsize=2)
def _splits_by_arm(file: Path, _stamp: str) -> dict[Arm, pd.DataFrame]:
    """Read the file once, since both it and the number of folds grow with the repeats."""
    return by_arm(parquet.read([file]))


@lru_cache(maxsize=2)
def _labels_in(cohort: Path, _stamp: str) -> frozenset[str]:
    """Return the distinct labels in a file of `cohort`."""
    return frozenset(parquet.read([cohort])["label"].dropna())
