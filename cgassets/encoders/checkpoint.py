"""Find an encoder's files, and pin them by commit and hash."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
from huggingface_hub import hf_hub_download, snapshot_download
from huggingface_hub.errors import GatedRepoError
from huggingface_hub.utils.tqdm import disable_progress_bars

from cgassets.config.encoder_files import ENCODER_FILES, PRESETS, SMALL_FILES, encoder_files
from cgassets.core.errors import InputError
from cgassets.core.files import file_sha256


def pin(encoder: Path | str, revision: str | None) -> pd.DataFrame:
    """Return rows of the `checkpoints` table. A preset's are as published, not yet verified."""
    if preset := PRESETS.get(str(encoder)):
        if revision not in (None, preset.revision):
            raise InputError(
                f"The preset {encoder} is pinned to {preset.revision}. Remove revision."
            )
        origin, hashes = (
            {"repository": preset.repository, "revision": preset.revision},
            preset.sha256,
        )
    else:
        folder = encoder if isinstance(encoder, Path) else _download(encoder, revision)
        origin = {} if folder == encoder else {"repository": str(encoder), "revision": folder.name}
        hashes = {file.name: file_sha256(file) for file in encoder_files(folder)}
        if "config.json" not in hashes or not _has_weights(folder):
            raise InputError(
                f"{encoder}: no encoder here. An encoder is a preset ({', '.join(PRESETS)}), a Hub "
                "id, or a folder with config.json, its tokenizer and its weights."
            )
    return pd.DataFrame({**origin, "file": list(hashes), "sha256": list(hashes.values())})


def folder_with_tokenizer(encoder: Path | str, revision: str | None) -> Path:
    """Return a folder with the encoder's configuration and tokenizer. No weights are fetched."""
    if isinstance(encoder, Path):
        return encoder
    if preset := PRESETS.get(encoder):
        encoder, revision = preset.repository, preset.revision
    with _hub_errors(encoder):
        return _snapshot(encoder, revision, SMALL_FILES, skipped=[])


def locate(pinned: pd.DataFrame) -> Path:
    """Return the Hub's cached folder with the files that `pinned`, the `checkpoints` table, names.

    Those of a known commit come from the cache, offline.
    """
    repository, revision = pinned["repository"].iloc[0], pinned["revision"].iloc[0]
    with _hub_errors(repository):
        paths = [hf_hub_download(repository, file, revision=revision) for file in pinned["file"]]
    return Path(paths[0]).parent


def altered_file(folder: Path, pinned: pd.DataFrame) -> str | None:
    """Return a message on the first file whose hash is not that in `checkpoints`, if any."""
    for file, expected in zip(pinned["file"], pinned["sha256"], strict=True):
        found = file_sha256(folder / file) if (folder / file).is_file() else "none"
        if found != expected:
            return f"{folder / file}: its SHA-256 is {found}, not {expected}. Fetch the file again."
    return None


def _download(repository: str, revision: str | None) -> Path:
    """Fetch an encoder from the Hub, and return its folder in the cache.

    Pickled weights are fetched only if there are no others.
    """
    with _hub_errors(repository):
        folder = _snapshot(repository, revision, ENCODER_FILES, skipped=["*.bin"])
        if _has_weights(folder):
            return folder
        return _snapshot(repository, revision, ENCODER_FILES, skipped=[])


def _snapshot(
    repository: str, revision: str | None, wanted: Sequence[str], skipped: Sequence[str]
) -> Path:
    """Fetch those files at a repository's top that match `wanted` but not `skipped`."""
    return Path(
        snapshot_download(
            repository,
            revision=revision,
            allow_patterns=[*wanted],
            ignore_patterns=["*/*", *skipped],
        )
    )


def _has_weights(folder: Path) -> bool:
    """Return whether the folder holds a file of weights."""
    return any(file.suffix in (".safetensors", ".bin") for file in encoder_files(folder))


@contextmanager
def _hub_errors(repository: str) -> Iterator[None]:
    """Turn any failure to fetch from the Hub into an InputError."""
    disable_progress_bars()
    try:
        yield
    except GatedRepoError as error:
        raise InputError(
            f"{repository}: this model is gated. Accept its terms on its page at the Hugging Face "
            "Hub, and then run `hf auth login` or set HF_TOKEN."
        ) from error
    except Exception as error:  # its HTTP client's errors share no base class with its own
        cause = (str(error).strip() or type(error).__name__).splitlines()[0]
        raise InputError(
            f"{repository}: cannot be fetched from the Hugging Face Hub ({cause}). Check the name "
            "and the network, or download it elsewhere and name its folder as the encoder."
        ) from error
