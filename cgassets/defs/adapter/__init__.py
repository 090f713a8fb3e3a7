"""All that cgassets takes from Dagster's private modules, behind plain functions and types.

`events` writes and reads what a run's result types cannot say, `backfills` launches and follows a
backfill, `pools` shares a pool among runs, `event_log` is a quicker SQLite log, `server` is the web
application, and `daemon` is the daemon with a quicker clock. None of them knows of studies.

They are why Dagster's version is capped. After an upgrade, the tests' `defs/test_adapter.py` names
each import and method that has changed.
"""
