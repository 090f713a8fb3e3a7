"""Give a path for a study's file, downloading it once if it is a URL."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path

import pooch
import requests

from cgassets.core.errors import InputError

TIMEOUT_SECONDS = 60
# Zenodo has blocked the agent that requests sends by default.
USER_AGENT = {"User-Agent": f"cgassets/{version('cgassets')}"}
WEB_PAGE = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*<(?:!doctype|!--|\?xml|(?:html|head|body|meta|script|title|div|h1)\b)",
    re.IGNORECASE,
)


def local_path(location: Path | str, folder: Path, sha256: str | None = None) -> Path:
    """Return `location` if it is a path, or else the URL's copy in `folder`, fetched if need be."""
    if isinstance(location, Path):
        return location
    for _ in range(2):  # the first copy may be a bad one that was kept earlier
        path = _retrieve(location, folder, sha256)
        if not (fault := _content_fault(path)):
            return path
        _discard(path)
    raise InputError(
        f"{location}: the server sent {fault}, which was not kept. Check that the address is "
        "that of the file itself and needs no login, or name a local copy instead."
    )


@contextmanager
def discarding_refused(urls: Mapping[Path, str]) -> Iterator[None]:
    """Keep new downloads only if the block, which reads them, raises no InputError.

    A server can answer with anything, so a copy is on trial until it has been read once. After
    that, no error deletes it. `urls` has the address of each copy, and may grow in the block.
    """
    try:
        yield
    except InputError as error:
        if not (refused := [path for path in urls if _trial_mark(path).exists()]):
            raise
        message = str(error)
        for path in refused:
            _discard(path)
            message = message.replace(str(path), urls[path])
        lines = (f"{urls[path]} was not kept. The next run downloads it again." for path in refused)
        raise InputError("\n".join([message, *lines])) from error
    for path in urls:
        _trial_mark(path).unlink(missing_ok=True)


def _trial_mark(copy: Path) -> Path:
    """Return the file that exists while a copy is on trial, so that a kill does not end that."""
    return copy.with_name(f"{copy.name}.on-trial")


def _discard(copy: Path) -> None:
    copy.unlink(missing_ok=True)
    _trial_mark(copy).unlink(missing_ok=True)


def _retrieve(url: str, folder: Path, sha256: str | None) -> Path:
    """Return the URL's copy. A transfer that breaks off, or has another hash, leaves none."""

    def put_on_trial(copy: str, action: str, _: object) -> str:
        if action == "download" and not sha256:
            _trial_mark(Path(copy)).touch()
        return copy

    pooch.get_logger().setLevel("WARNING")
    downloader = pooch.HTTPDownloader(timeout=TIMEOUT_SECONDS, chunk_size=2**20, headers=USER_AGENT)
    try:
        return Path(
            pooch.retrieve(url, sha256, path=folder, processor=put_on_trial, downloader=downloader)
        )
    except (requests.RequestException, ValueError) as error:
        raise InputError(
            f"{url}: the download failed. {error}\nTry again, or name a local copy instead."
        ) from error


def _content_fault(path: Path) -> str | None:
    """Return what the file is, if it cannot be a table, sequences or an annotation."""
    with path.open("rb") as file:
        start = file.read(2**16)
    if not start.strip():
        return "an empty file"
    return "a web page" if WEB_PAGE.match(start) else None
