"""The home folder: Parquet files, their receipts, the planner and the DuckDB views."""
