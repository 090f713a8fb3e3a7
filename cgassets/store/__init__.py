"""The home folder, and how results are kept in it.

`Home` says where everything lives. A task's tables are Parquet files, each described by an
`Artifact`, and they count once the task's `Receipt` names them. `database` shows the current files
as DuckDB views, and `upgrade` opens a home, migrating one that an earlier release wrote.
"""
