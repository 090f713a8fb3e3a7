"""The whole study, and reading it from its file."""

import difflib
import re
import tomllib
from functools import cached_property
from pathlib import Path
from typing import Any, Self, get_args

from pydantic import Field, ValidationError, model_validator
from pydantic_core import ErrorDetails

from cgassets.errors import InputError
from cgassets.files import read_text
from cgassets.study.fields import Input, Name, Section
from cgassets.study.folds import Arm, Fold
from cgassets.study.models import Kmer, Model, UserModel, baselines
from cgassets.study.operation import Cron, Slurm
from cgassets.study.protocol import Bootstrap, Homology, Logistic, Splits, Windows
from cgassets.study.sources import (
    EnsemblReference,
    FastaReference,
    GenomeReference,
    LabelSource,
    Quality,
    Regions,
)

LARGEST_PROTEIN_K = 3


class Study(Section):
    name: Name
    """The asset key prefix and the `study` column: letters, digits, `_` and `-`."""
    positive: str = Field(default="OG", min_length=1)
    """The positive class."""
    negative: str | None = Field(default=None, min_length=1)
    """The other class. The default is the other label in the files."""
    synthetic: bool = False
    """Marks made-up data or random-weight encoders, wherever the results show."""
    notice: str | None = None
    """Shown before each run, such as a licence's terms."""
    compare_with_paper: bool = False
    """Publish `paper_comparison`, which sets each figure beside the paper's."""
    schedule: Cron | None = None
    """Turns the study's schedule on: a cron expression, in UTC, such as `"0 2 * * *"`."""
    slurm: Slurm | None = None
    labels: tuple[LabelSource, ...] = Field(min_length=1)
    reference: FastaReference | GenomeReference | EnsemblReference = Field(discriminator="kind")
    quality: Quality = Quality()
    regions: Regions = Regions()
    windows: Windows = Windows()
    homology: Homology = Homology()
    splits: Splits = Splits()
    logistic: Logistic = Logistic()
    bootstrap: Bootstrap = Bootstrap()
    models: dict[Name, UserModel] = Field(default_factory=dict)

    @property
    def main_input(self) -> Input:
        proteins_only = self.reference.kind == "fasta" and not self.reference.cds
        return "protein" if proteins_only else "cds"

    @cached_property
    def own_models(self) -> dict[str, Model]:
        default = {"input": self.main_input}
        return {
            name: model if "input" in model.model_fields_set else model.model_copy(update=default)
            for name, model in self.models.items()
        }

    @cached_property
    def inputs(self) -> list[Input]:
        named = {*self.regions.inputs, *(model.input for model in self.own_models.values())}
        others = [i for i in get_args(Input) if i in named and i != self.main_input]
        return [self.main_input, *others]

    @cached_property
    def all_models(self) -> dict[str, Model]:
        return baselines(self.inputs) | self.own_models

    @property
    def arms(self) -> list[Arm]:
        return [Arm(setting) for setting in self.splits.settings]

    @property
    def folds(self) -> list[Fold]:
        return [Fold(arm, n) for arm in self.arms for n in range(self.splits.outer_folds)]

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        absent = [i for i in self.inputs if i not in (self.main_input, "protein")]
        if absent and self.reference.kind == "fasta":
            raise ValueError(f'this reference has no sequences for input = "{absent[0]}"')
        taken = {identifier(name) for name in baselines(self.inputs)}
        for name, model in self.own_models.items():
            if identifier(name) in taken:
                raise ValueError(f"models.{name}: a baseline or another model has this name")
            taken.add(identifier(name))
            if isinstance(model, Kmer) and model.input == "protein" and model.k > LARGEST_PROTEIN_K:
                raise ValueError(f"models.{name}: k is at most {LARGEST_PROTEIN_K} for proteins")
        if self.homology.prefilter and self.homology.aligner != "mmseqs2":
            raise ValueError('homology.prefilter needs aligner = "mmseqs2"')
        if self.negative and self.negative.lower() == self.positive.lower():
            raise ValueError("positive and negative name the same class")
        return self


def identifier(name: str) -> str:
    """What two names must not share, since Dagster or a file system could not tell them apart."""
    return name.lower().replace("-", "_")


def load_study(path: Path) -> Study:
    text = read_text(path, limit=2**20)
    try:
        document = tomllib.loads(text)
        return Study.model_validate(document, context={"folder": path.parent})
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path}: not valid TOML. {error}") from error
    except ValidationError as error:
        found = error.errors()
        # A list whose only item is wrong is also reported as too short.
        faults = [fault for fault in found if fault["type"] != "too_short"] or found
        raise InputError("\n".join(_explain(path, text, document, f) for f in faults)) from error


def _explain(path: Path, text: str, document: Any, fault: ErrorDetails) -> str:
    keys = []
    for part in fault["loc"]:
        if isinstance(document, dict) and part not in document and part == document.get("kind"):
            continue  # pydantic names the union's member, which is no key of the file
        if isinstance(document, dict | list):
            keys.append(part)
            document = document.get(part) if isinstance(document, dict) else document[int(part)]
    names = [key for key in keys if isinstance(key, str) and key != "[key]"]
    line = _line_of(text, names, next((key for key in keys if isinstance(key, int)), 0))
    place = f"{path}, line {line}" if line else str(path)
    if fault["type"] == "extra_forbidden":
        close = difflib.get_close_matches(names[-1], _known_keys(Section), n=1)
        advice = "Remove it, or move it to its section."
        if close and close[0] != names[-1]:
            advice = f'Did you mean "{close[0]}"?'
        return f'{place}: unknown key "{".".join(names)}". {advice}'
    cause = fault["msg"].removeprefix("Value error, ")
    if fault["type"] == "union_tag_not_found":
        cause = 'the key "kind" is required'
    return ": ".join(filter(None, [place, ".".join(names), f"{cause}."]))


def _known_keys(section: type[Section]) -> set[str]:
    return set(section.model_fields).union(*map(_known_keys, section.__subclasses__()))


def _line_of(text: str, names: list[str], item: int) -> int | None:
    """The line of the key, else of its section. tomllib keeps no positions."""
    section, seen, found = "", 0, None
    for number, line in enumerate(text.splitlines(), start=1):
        if heading := re.match(r"\s*\[+([^\]]+)\]", line):
            section = heading[1].strip()
            if section == ".".join(names):
                return number
            if section == ".".join(names[:-1]):
                seen += 1
                found = number if seen <= item + 1 else found
        elif names and section == ".".join(names[:-1]) and seen <= item + 1:
            found = number if re.match(rf"\s*{re.escape(names[-1])}\s*=", line) else found
    return found
