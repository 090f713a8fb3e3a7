"""The Dagster instance that keeps a home's run history."""

from importlib.resources import files
from pathlib import Path

import dagster as dg

from cgassets.defs.event_log import KeptOpenEventLog
from cgassets.defs.warehouse import close_killed_runs
from cgassets.files import write_text
from cgassets.store.home import Home


def instance_folder(home: Home) -> Path:
    folder = home.root / "dagster"
    if not (folder / "dagster.yaml").exists():
        write_text(folder / "dagster.yaml", (files(__package__) / "dagster.yaml").read_text())
    return folder


def open_instance(home: Home) -> dg.DagsterInstance:
    folder, overrides = instance_folder(home), {}
    own_storage = {"storage", "event_log_storage"} & set(
        dg.config_from_files([str(folder / "dagster.yaml")])
    )
    if not own_storage:
        overrides["event_log_storage"] = {
            "module": KeptOpenEventLog.__module__,
            "class": KeptOpenEventLog.__name__,
            "config": {"base_dir": str(folder / "history" / "runs")},
        }
    instance = dg.DagsterInstance.local_temp(str(folder), overrides)
    close_killed_runs(home, instance)
    return instance
