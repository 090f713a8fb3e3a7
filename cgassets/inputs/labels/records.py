"""One parsed row of a label file."""

import json
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from cgassets.config.labels import LabelSource
from cgassets.inputs import names
from cgassets.inputs.sheets import Row

OG, TSG = "OG", "TSG"


class Role(NamedTuple):
    """What a row says of its gene: a label if the role is exclusive, or else a note on why not."""

    annotation: Literal["exclusive", "dual", "none", "unresolved"]
    label: str | None = None
    note: str | None = None
    value: float | None = None  # the label, if the target is a number


def cancer_role(*, oncogene: bool, suppressor: bool) -> Role:
    """Return the role of a gene that is listed as an oncogene, a suppressor, both or neither."""
    if oncogene and suppressor:
        return Role("dual", note="listed with both roles")
    if oncogene or suppressor:
        return Role("exclusive", OG if oncogene else TSG)
    return Role("none", note="listed with neither role")


@dataclass(slots=True)
class Record:
    """A row of a label file, with the names and the role that it gives its gene."""

    row: Row
    role: Role
    symbol: str | None = None
    entrez_id: str | None = None
    ensembl_id: str | None = None
    own_id: str | None = None
    needs_id: bool = False
    twins: Collection[str] = ()  # of its file: where that has 007 and 7, neither is an Entrez id
    in_disguise: Collection[str] = ()  # its file's genes that look like dates or blanks
    sequence: str | None = None
    split: str | None = None
    fault: str | None = None  # why it is set aside although it has a label

    def is_blank(self, name: str) -> bool:
        """Return whether the cell stands for no name at all."""
        return name.lower() in names.BLANK and name not in self.in_disguise

    def is_date(self, name: str) -> bool:
        """Return whether the cell may be a symbol that a spreadsheet turned into a date."""
        return bool(names.DATE.fullmatch(name)) and name not in self.in_disguise

    def identify(self, value: str) -> None:
        """Take an id of any kind. A second, different one of a kind leaves the row unresolved."""
        if self.is_blank(value):
            return
        is_twin = names.match_key(value, self.twins).startswith(names.EXACT)
        entrez = None if is_twin else names.entrez_id(value)
        kinds = {"entrez_id": entrez, "ensembl_id": names.ensembl_id(value)}
        kind, found = next(((k, v) for k, v in kinds.items() if v), ("own_id", value))
        if (earlier := getattr(self, kind)) not in (None, found):
            self.role = Role("unresolved", note=f"two ids of one kind ({earlier}, {found})")
        else:
            setattr(self, kind, found)

    def name(self, symbol: str) -> None:
        """Take the symbol, after the ids. A date names no gene, so it must not join records."""
        if self.is_date(symbol):
            if not self.gene_id:
                note = (
                    f'the symbol "{symbol}" looks like a spreadsheet\'s date, and the row has no id'
                )
                self.role, self.own_id = Role("unresolved", note=note), f"date:{symbol}"
        elif not self.gene_id and (names.ensembl_id(symbol) or names.entrez_id(symbol)):
            self.identify(symbol)
        elif not self.is_blank(symbol):
            self.symbol = symbol
        if not self.gene_id:
            raise self.row.error("this row names no gene. Fill it in, or remove the row.")

    @property
    def gene_id(self) -> str | None:
        """The most stable of the names taken so far."""
        return names.preferred_id(self.entrez_id, self.ensembl_id, self.own_id, self.symbol)

    def as_row(self, source: str) -> dict[str, object]:
        """Return this record's row of `label_records`."""
        return {
            "source": source,
            "row": self.row.line,
            "symbol": self.symbol,
            "gene_id": self.gene_id,
            "entrez_id": self.entrez_id,
            "ensembl_id": self.ensembl_id,
            "own_id": self.own_id,
            "role": self.role.label or self.role.annotation,
            "annotation": self.role.annotation,
            "note": self.role.note,
            "needs_id": self.needs_id,
            "raw": json.dumps(self.row.raw, ensure_ascii=False),
            "sequence": self.sequence,
            "split": self.split,
            "value": self.role.value,
        }


class LabelFile(NamedTuple):
    """One file of labels, as it was read."""

    source: LabelSource
    path: Path
    records: list[Record]
    about: dict[str, str | None]  # columns of `label_sources`
