"""Where a study's labels come from."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, PositiveInt, model_validator

from cgassets.config.fields import (
    HASHED_IF_CHANGED,
    ClassName,
    Location,
    Name,
    Section,
    Sha256,
    beside_study,
)

LocalFile = Annotated[Path, AfterValidator(beside_study)]
Heading = Annotated[str, Field(min_length=1)]


def _header_pattern(pattern: str) -> str:
    try:
        groups = set(re.compile(pattern).groupindex)
    except re.error as error:
        raise ValueError(f"is no regular expression ({error})") from error
    if not groups or groups - {"id", "label", "split"}:
        raise ValueError("needs groups named id, label or split and no other, as in (?P<label>.+)")
    return pattern


class Columns(Section):
    id: Heading | None = None
    """The column that names each row. The default is a usual heading, such as gene or id."""
    label: Heading | None = None
    """The column, or the FASTA headers' field, with the labels. The default is label or target."""
    sequence: Heading | None = None
    """The column with the sequences, in a study that has no `[reference]`."""
    split: Heading | None = None
    """The column, or the FASTA headers' field, that says train or test, or numbers folds."""
    mutation: Annotated[Heading | None, HASHED_IF_CHANGED] = None
    """The column with mutations such as A23G:T45S. The default is the first that has them."""


class LabelSource(Section):
    format: Literal["table", "fasta", "cosmic", "oncokb", "cancermine", "intogen"] = "table"
    """The file's layout. With `fasta`, the labels are in the headers."""
    path: Location
    """CSV, TSV, xlsx, xls, Parquet, JSON or FASTA: a path relative to the study file, or a URL."""
    sheet: Annotated[str | None, HASHED_IF_CHANGED] = None
    """The worksheet of a workbook. The default is the one visible sheet that has the columns."""
    columns: Annotated[Columns, HASHED_IF_CHANGED] = Columns()
    """Headings that are not the usual ones: `{ id = "gene", label = "solubility" }`."""
    header: Annotated[Annotated[str, AfterValidator(_header_pattern)] | None, HASHED_IF_CHANGED] = (
        None
    )
    """FASTA: a regular expression for each header's start, with groups id, label or split."""
    split: Annotated[Literal["train", "test"] | None, HASHED_IF_CHANGED] = None
    """The side of a published split that the whole file is."""
    label: Annotated[ClassName | None, HASHED_IF_CHANGED] = None
    """The class of every row, where each class has a file of its own."""
    has_header: Annotated[bool, HASHED_IF_CHANGED] = True
    """If false, a table's columns are called `column 1`, `column 2` and so on."""
    wild_type: Annotated[LocalFile | None, HASHED_IF_CHANGED] = None
    """A FASTA file with the one sequence that the rows are variants of."""
    first_position: Annotated[int, HASHED_IF_CHANGED] = 1
    """The number that the mutations give the wild type's first letter."""
    sha256: Sha256 | None = None
    """If given, the file must have this hash."""
    name: Name | None = None
    """The `source` column's value. The default is the format, numbered if it recurs."""
    min_citations: PositiveInt = 10
    """CancerMine: citations that a gene's main role needs."""
    min_share: float = Field(default=0.8, gt=0.5, le=1)
    """CancerMine: the main role's share of the two roles' citations."""

    @property
    def header_groups(self) -> set[str]:
        """The names of the groups in `header`."""
        return set(re.compile(self.header or "").groupindex)

    @property
    def names_split(self) -> bool:
        """Whether the source says which of its rows are training rows and which are test rows."""
        return bool(self.split or self.columns.split or "split" in self.header_groups)

    def hashed(self) -> dict[str, Any]:
        keys = super().hashed()
        return keys | {"columns": self.columns.hashed()} if "columns" in keys else keys

    @model_validator(mode="after")
    def _keys_fit_the_format(self) -> Self:
        named = set(self.columns.model_dump(exclude_none=True))
        if self.header and self.format != "fasta":
            raise ValueError('header needs format = "fasta"')
        if named and self.format not in ("table", "fasta"):
            raise ValueError(f"the format {self.format} has fixed headings, so remove columns")
        if self.format == "fasta" and (self.sheet or self.columns.sequence):
            raise ValueError("a FASTA file has no sheet and no column of sequences")
        if self.label and "label" in named | self.header_groups:
            raise ValueError("label is for a whole file, but each row has its own. Keep one")
        if twice := named & self.header_groups:
            raise ValueError(f"columns and header both give the {min(twice)}. Keep one")
        if self.split and "split" in named | self.header_groups:
            raise ValueError("split is for a whole file, but each row has its own. Keep one")
        return self


class External(Section):
    labels: tuple[LabelSource, ...] = Field(min_length=1)
    """Sources as in `[[labels]]`. Their genes outside the cohort test the final models."""
