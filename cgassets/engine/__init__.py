"""What decides which tasks are due, runs them and publishes their results. It needs no Dagster.

A `Plan` judges each `Task` of a study against its receipt. The `Scheduler` takes the due ones in
order, an `Executor` places each in a process or on a cluster, and `run_task` computes, checks and
publishes it. `refresh` then lets SQL see exactly the files that are current.
"""
