"""The Dagster instance that keeps a home's run history."""

from importlib.resources import files
from pathlib import Path

from cgassets.files import write_text
from cgassets.store.home import Home


def instance_folder(home: Home) -> Path:
    folder = home.root / "dagster"
    if not (folder / "dagster.yaml").exists():
        write_text(folder / "dagster.yaml", (files(__package__) / "dagster.yaml").read_text())
    return folder
