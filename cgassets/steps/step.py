"""What a step declares: its tables, its code, and all that it may read."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum, auto
from functools import cached_property
from pathlib import Path
from typing import Any

from cgassets import tables
from cgassets.config.fields import Section
from cgassets.config.folds import Arm, Fold
from cgassets.tables import Table

SPLIT_CHECKS = ("genes_disjoint", "components_disjoint", "both_classes", "relatives_dropped")

# It takes a `StepContext`, and returns a DataFrame for each table that the step writes.
Body = Callable[[Any], Mapping[Table, Any]]
Reads = list[tuple[str, Table]]  # (step name, table)
WILD_TYPE_READS: Reads = [(tables.MUTATIONS.name, tables.WILD_TYPE)]  # in a study of variants


class Stage(IntEnum):
    """A run takes these in turn. The report does without whatever of `PREDICTION` has failed."""

    INPUTS = auto()  # a fault here stops the run before anything is aligned or fitted
    EVALUATION = auto()
    RESULTS = auto()
    PREDICTION = auto()
    REPORT = auto()


class Config(dict[str, Any]):
    """Parts of a study by name: plain values, and sections cut down with `Section.only`."""

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(f"the step does not declare the setting {name}")
        return self[name]

    def hashed(self) -> dict[str, Any]:
        """Return it as a fingerprint covers it, with each section's keys beside the others."""
        flat: dict[str, Any] = {}
        for name, value in self.items():
            keys = value.hashed() if isinstance(value, Section) else {name: _plain(value)}
            flat |= {f"{name}.{key}" if key in flat else key: item for key, item in keys.items()}
        return flat


def _plain(value: Any) -> Any:
    if isinstance(value, Section | Config):
        return value.hashed()
    return list(map(_plain, value)) if isinstance(value, list | tuple) else value


def without_paths(config: Any) -> Any:
    """Return hashed settings with each path as "file", since a file counts by its bytes alone."""
    if isinstance(config, dict):
        return {key: without_paths(value) for key, value in config.items()}
    if isinstance(config, list):
        return [without_paths(value) for value in config]
    return "file" if isinstance(config, Path) else config


@dataclass(frozen=True)
class Step:
    """One node of a study's graph, and one asset in Dagster."""

    writes: tuple[Table, ...]  # the first names the step
    body: Body
    version: int  # raise it whenever the body's output changes for the same inputs
    group: str
    reads: Reads = field(default_factory=list)
    config: Config = field(default_factory=Config)  # what its fingerprint covers of the study
    # More that it may read, which `config` or the tables in `reads` already determine.
    implied: Mapping[str, Any] = field(default_factory=dict)
    # Likewise for each model that it uses, whose own steps' results it reads.
    models: Mapping[str, Config] = field(default_factory=dict)
    own_checks: tuple[str, ...] = ()
    model: str | None = None
    uses_accelerator: bool = False
    folds: Sequence[Fold] = ()  # its partitions, if it has any
    arm: Arm | None = None  # without partitions, the only arm whose splits it reads
    on_budget: bool = False  # it works on `budget_regions`, beside a twin that does not
    stage: Stage = Stage.EVALUATION

    @cached_property
    def name(self) -> str:
        return step_name(self.writes[0], self.model, on_budget=self.on_budget)

    @cached_property
    def hashed_config(self) -> dict[str, Any]:
        return self.config.hashed()

    @property
    def checks(self) -> tuple[str, ...]:
        return ("hashes", *self.own_checks, "schema")


def step_name(table: Table, model: str | None = None, *, on_budget: bool = False) -> str:
    """Return the name of the step whose main table this is, such as "budget_tokens.esm2"."""
    name = f"budget_{table.name}" if on_budget else table.name
    return f"{name}.{model}" if model else name


def main_tables(*read: Table, model: str | None = None, on_budget: bool = False) -> Reads:
    """Return the reads of tables that each come from the step named after them."""
    return [(step_name(table, model, on_budget=on_budget), table) for table in read]


def outputs_of(*written: Table, model: str | None = None, on_budget: bool = False) -> Reads:
    """Return the reads of tables that all come from the step named after the first."""
    return [(step_name(written[0], model, on_budget=on_budget), table) for table in written]


def sequence_table(input: str, *, on_budget: bool = False) -> Table:
    """Return the table that holds an input's sequences."""
    if on_budget:
        return tables.BUDGET_REGIONS
    whole = {"cds": tables.CDS, "protein": tables.PROTEINS, "dna": tables.DNA}
    return whole.get(input, tables.REGIONS)
