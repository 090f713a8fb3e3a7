"""The Dagster side: assets, partitions, runs and the UI. Nothing else imports Dagster.

`catalog` turns a study's steps into `Asset`s, and reads each one's `State` from the plan. `assets`,
`jobs` and `schedules` define them for Dagster. Inside a run, `Work` has the engine compute tasks,
and `Record` writes each result into Dagster's event log. Between runs, `mirror` makes that log
equal to the plan. Only `adapter/` uses Dagster's private modules.
"""
