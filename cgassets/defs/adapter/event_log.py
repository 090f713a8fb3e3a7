"""Dagster's SQLite event log, with its connections kept open.

The stock class builds an engine, opens the file and checkpoints it for every statement, which
takes a quarter of a baseline study's time (`benchmarks/launching.py`). The files are the same, so
the stock class reads them too.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, Self

from dagster import EventLogEntry
from dagster._core.storage.event_log import SqliteEventLogStorage
from sqlalchemy import Connection, Engine, StaticPool, create_engine

BUSY_SECONDS = 60


class KeptOpenEventLog(SqliteEventLogStorage):
    def __init__(self, base_dir: str, inst_data: Any = None) -> None:
        self._engine = lru_cache(maxsize=3)(self._open)  # the index, this run, and no run
        self.has_table = lru_cache(super().has_table)  # type: ignore[method-assign]
        super().__init__(base_dir, inst_data)

    @classmethod
    def from_config_value(cls, inst_data: Any, config_value: Any) -> Self:
        return cls(inst_data=inst_data, **config_value)

    def _open(self, shard: str) -> Engine:
        with super()._connect(shard):
            pass  # the first connection creates the shard's tables
        options = {"timeout": BUSY_SECONDS, "check_same_thread": False}
        engine = create_engine(
            self.conn_string_for_shard(shard), poolclass=StaticPool, connect_args=options
        )
        with engine.connect() as connection:
            # In WAL mode a power cut then loses the last events, but corrupts nothing.
            connection.exec_driver_sql("PRAGMA synchronous = NORMAL")
        return engine

    @contextmanager
    def _connect(self, shard: str) -> Iterator[Connection]:
        engine = self._engine(shard)
        with self._db_lock, engine.begin() as connection:
            yield connection

    def store_event(self, event: EventLogEntry) -> None:
        super().store_event(event)
        # A run's page follows this file, whose own bytes change only at a checkpoint.
        os.utime(self.path_for_shard(event.run_id))
