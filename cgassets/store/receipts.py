"""A receipt says what one task wrote, and from what. Writing it is what publishes the files."""

from datetime import datetime
from pathlib import Path

from pydantic import BaseModel, JsonValue, ValidationError

from cgassets.core.errors import InputError
from cgassets.core.files import file_sha256, write_text

FORMAT_VERSION = 2


class Artifact(BaseModel):
    file: str  # relative to the home's tables
    rows: int
    file_sha256: str
    content_sha256: str
    content_by_arm: dict[str, str] = {}

    def is_intact(self, tables: Path) -> bool:
        """Return whether its file in the folder `tables` still has the bytes that were written."""
        path = tables / self.file
        return path.is_file() and file_sha256(path) == self.file_sha256


class Source(BaseModel):
    stamp: str
    sha256: str
    paths: list[str] = []  # of a user's file: the absolute one, and that from the study's folder


class Basis(BaseModel):
    """The parts of a fingerprint, kept only to say later why a result is outdated."""

    settings: dict[str, str]  # as JSON, by key
    inputs: dict[str, str]  # a short hash of what was read, by table


class Versioned(BaseModel):
    format: int = FORMAT_VERSION


class Receipt(Versioned):
    version: int  # of the step's code
    fingerprint: str
    artifacts: dict[str, Artifact]  # by table
    sources: dict[str, Source]  # by the setting that names the file
    edited: dict[str, Source] = {}  # those of them that were last seen with other content
    files: dict[str, Source] = {}  # what it wrote besides tables, relative to the home
    software: dict[str, str]
    notes: dict[str, JsonValue]
    checks: dict[str, dict[str, JsonValue]] = {}  # each that passed, with what it examined
    basis: Basis | None = None
    written: datetime | None = None

    @property
    def tables(self) -> list[str]:
        return [artifact.file for artifact in self.artifacts.values()]


def require_known_format(path: Path, found: int) -> None:
    if found > FORMAT_VERSION:
        raise InputError(
            f"{path}: stored in format {found}, and this cgassets reads up to {FORMAT_VERSION}. "
            "Upgrade cgassets."
        )


def read_receipt(path: Path) -> Receipt | None:
    """None if it is absent or unreadable, since then its task must simply run again."""
    try:
        data = path.read_bytes()
        require_known_format(path, Versioned.model_validate_json(data).format)
        return Receipt.model_validate_json(data)
    except FileNotFoundError, ValidationError:
        return None


def write_receipt(path: Path, receipt: Receipt) -> None:
    write_text(path, receipt.model_dump_json(indent=1))
