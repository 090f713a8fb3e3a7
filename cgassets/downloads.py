"""Give a path for a study's file, downloading it once if it is a URL."""

from pathlib import Path

import pooch
import requests

from cgassets.errors import InputError

TIMEOUT_SECONDS = 60


def local_path(location: Path | str, folder: Path, sha256: str | None = None) -> Path:
    if isinstance(location, Path):
        return location
    pooch.get_logger().setLevel("WARNING")
    downloader = pooch.HTTPDownloader(timeout=TIMEOUT_SECONDS, chunk_size=2**20)
    try:
        return Path(pooch.retrieve(location, sha256, path=folder, downloader=downloader))
    except (requests.RequestException, ValueError) as error:
        raise InputError(
            f"{location}: the download failed. {error}\nTry again, or name a local copy instead."
        ) from error
