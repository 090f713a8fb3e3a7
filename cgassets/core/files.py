"""Hash, read and atomically write files."""

import hashlib
import json
import re
import uuid
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any, BinaryIO

from isal import isal_zlib
from xopen import xopen

from cgassets.core.errors import InputError

UNREADABLE: tuple[Any, ...] = (OSError, EOFError, zlib.error, isal_zlib.error)
SIGNATURE_BYTES = 1024
OLD_WORKBOOK = b"\xd0\xcf\x11\xe0"
ARRAYS_ADVICE = (
    'It can only be the `path` of a model with kind = "features". Name a text file here.'
)
# How a file that is no UTF-8 text starts, and what to tell its user. The first match counts.
NOT_TEXT = {
    rb"\x89HDF": f"an HDF5 file. {ARRAYS_ADVICE}",
    rb"\x93NUMPY|PK\x03\x04.{26}[\w.-]+\.npy": f"a NumPy file. {ARRAYS_ADVICE}",
    rb"PAR1\x15": "a Parquet file. If it is a table, its name must end in .parquet.",
    rb"PK\x03\x04.*(?:\[Content_Types\]|docProps/|xl/|_rels/)|" + OLD_WORKBOOK: (
        "an Office file. If it is a workbook, it must be uncompressed and its name must end in "
        ".xlsx or .xls. Otherwise, export it as text."
    ),
    rb"PK\x03\x04|.{257}ustar[ \x00]": "an archive. Unpack it, and name the file inside.",
    rb"%PDF-": "a PDF. Export its table as CSV.",
    rb"\xff\xfe|\xfe\xff|\x00?(?:[^\x00]\x00){4}": "UTF-16 text. Save it as UTF-8.",
    rb".*\x00": "a binary file, not text. Export it as CSV, TSV or FASTA.",
}


def text_sha256(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def json_sha256(value: object) -> str:
    return text_sha256(json.dumps(value, sort_keys=True))


def stamp(path: Path) -> str:
    """Return a text that changes whenever the file's bytes may have."""
    status = path.stat()
    # Files unpacked together can share their size and both times, but never their inode.
    return f"{status.st_ino}:{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"


def file_sha256(path: Path) -> str:
    return _file_sha256(path, stamp(path))


@lru_cache(maxsize=8192)
def _file_sha256(path: Path, _stamp: str) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def opened(path: Path) -> Iterator[BinaryIO]:
    """The bytes of a user's file, plain or compressed."""
    if path.is_dir():
        raise InputError(f"{path}: this is a folder. Name a file inside it.")
    try:
        with xopen(path, "rb", threads=0) as file:
            yield file
    except UNREADABLE as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(
            f"{path}: cannot be read ({cause}). Check the path and the file."
        ) from error


def read_text(path: Path, limit: int = 2**30) -> str:
    """Return the text of a user's file, plain or compressed, or say what the file is instead."""
    with opened(path) as file:
        data = file.read(limit + 1)
    _require_text(path, data)
    if len(data) > limit:
        raise InputError(f"{path}: larger than the limit of {limit // 2**20} MB for such a file.")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{path}, line {line}: this is not UTF-8 text. Save it as UTF-8."
        ) from error


@contextmanager
def opened_text(path: Path) -> Iterator[BinaryIO]:
    """The bytes of a text file that is too large to read at once."""
    with opened(path) as file:
        _require_text(path, file.read(SIGNATURE_BYTES))
    with opened(path) as file:
        yield file


def _require_text(path: Path, data: bytes) -> None:
    """Refuse a file whose first bytes, `data`, show that it is something else than UTF-8 text."""
    for start, advice in NOT_TEXT.items():
        if re.match(start, data[:SIGNATURE_BYTES], re.DOTALL):
            raise InputError(f"{path}: this is {advice}")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A scratch file that becomes `path`, in one move, if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.partial")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8")
