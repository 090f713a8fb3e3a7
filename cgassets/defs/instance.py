"""The Dagster instance that keeps a home's run history."""

import glob
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from importlib.resources import files
from pathlib import Path

import dagster as dg
from filelock import FileLock, Timeout
from sqlalchemy.exc import OperationalError

from cgassets.core.errors import InputError
from cgassets.core.files import write_text
from cgassets.defs.adapter.event_log import KeptOpenEventLog
from cgassets.defs.adapter.pools import free_slots
from cgassets.store.home import Home

LOCATION = "cgassets.defs.definitions"  # the module, and the name that schedules are stored under


@contextmanager
def instance_folder(home: Home) -> Iterator[Path]:
    """Give the instance's folder, made if need be, by a path that Dagster can use."""
    home.require_writable("keep a history of runs")
    home.dagster.mkdir(parents=True, exist_ok=True)
    with _fit_for_urls(home.dagster) as folder:
        with home.lock("_instance"):
            _create_instance(home, folder)
        yield folder


@contextmanager
def _fit_for_urls(folder: Path) -> Iterator[Path]:
    """Give the folder, or a link to it, since Dagster writes its path into URLs unquoted."""
    if not {"?", "%"} & set(str(folder)):
        yield folder
        return
    with tempfile.TemporaryDirectory() as scratch:
        link = Path(scratch, "dagster")
        link.symlink_to(folder)
        yield link


def _create_instance(home: Home, folder: Path) -> None:
    """Build it aside and then move it: Dagster cannot open databases that a kill left half made."""
    if not (folder / "dagster.yaml").exists():
        write_text(folder / "dagster.yaml", (files(__package__) / "dagster.yaml").read_text())
    if not home.has_run_history:
        with tempfile.TemporaryDirectory(prefix=".new", dir=folder) as scratch:
            dg.DagsterInstance.local_temp(scratch).dispose()
            shutil.rmtree(folder / "schedules", ignore_errors=True)
            for part in ("schedules", "history"):
                Path(scratch, part).rename(folder / part)


def load_instance(folder: Path) -> dg.DagsterInstance:
    """Return the instance in `folder` with our event log, unless the user has chosen a storage."""
    chosen = dg.config_from_files([f"{glob.escape(str(folder))}/dagster.yaml"])
    if {"storage", "event_log_storage"} & set(chosen):
        return dg.DagsterInstance.local_temp(str(folder))
    log, config = KeptOpenEventLog, {"base_dir": str(folder / "history" / "runs")}
    storage = {"module": log.__module__, "class": log.__name__, "config": config}
    return dg.DagsterInstance.local_temp(str(folder), {"event_log_storage": storage})


@contextmanager
def open_instance(home: Home) -> Iterator[dg.DagsterInstance]:
    """Give the home's instance, with any killed runs closed."""
    try:
        with instance_folder(home) as folder, load_instance(folder) as instance:
            close_killed_runs(home, instance)
            yield instance
    except OperationalError as error:
        raise InputError(
            f"{home.dagster}: the run history cannot be written ({error.orig}). If the "
            "disk is full, free some space and run again; finished steps are kept."
        ) from error


def holding_run(home: Home, run_id: str) -> AbstractContextManager[None]:
    """Hold a lock for as long as the run's process lives, by which a kill is told from a wait."""
    return home.holding(f"_run.{run_id}")


def alive(home: Home, run: dg.DagsterRun) -> AbstractContextManager[None]:
    """Hold the lock of a run that the UI launched. A command takes it before its run exists."""
    return holding_run(home, run.run_id) if run.remote_job_origin else nullcontext()


def close_killed_runs(home: Home, instance: dg.DagsterInstance) -> None:
    """Dagster takes a killed run to be running for ever, and its GPU slot would block the next."""
    for file in (home.root / "locks").glob("_run.*.lock"):
        with suppress(Timeout), FileLock(file, timeout=0):
            run = instance.get_run_by_id(file.stem.removeprefix("_run."))
            if run and not run.is_finished:
                instance.report_run_failed(run, "Its process was killed.")
            if run:
                free_slots(instance, run.run_id)
            file.unlink(missing_ok=True)
