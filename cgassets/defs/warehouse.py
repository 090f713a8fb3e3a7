"""The resource through which assets reach the home."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Self

import dagster as dg
from filelock import Timeout

from cgassets.store.home import Home


class Warehouse(dg.ConfigurableResource["Warehouse"]):
    """The folder that holds the Parquet files and the DuckDB views."""

    root: str

    @property
    def home(self) -> Home:
        return Home(Path(self.root))

    @contextmanager
    def yield_for_execution(self, context: dg.InitResourceContext) -> Iterator[Self]:
        """Hold a lock for as long as the run's process lives."""
        with self.home.lock(f"_run.{context.run.run_id if context.run else ''}") as lock:
            try:
                yield self
            finally:
                Path(lock.lock_file).unlink(missing_ok=True)


def close_killed_runs(home: Home, instance: dg.DagsterInstance) -> None:
    """Dagster takes a killed run to be running for ever, and its GPU slot would block the next."""
    for run in instance.get_runs(dg.RunsFilter(statuses=[dg.DagsterRunStatus.STARTED])):
        lock = home.lock(f"_run.{run.run_id}")
        if Path(lock.lock_file).exists():
            with suppress(Timeout), lock.acquire(timeout=0):
                instance.report_run_failed(run, "Its process was killed.")
                instance.event_log_storage.free_concurrency_slots_for_run(run.run_id)
                Path(lock.lock_file).unlink()
