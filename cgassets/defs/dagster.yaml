# Written once by cgassets; edit it freely.
telemetry:
  enabled: false
nux:
  enabled: false
concurrency:
  runs:
    max_concurrent_runs: 5  # folds side by side in a backfill, here or on Slurm
  pools:
    default_limit: 1  # of the pool "gpu": one encoder on the device at a time
run_queue:
  dequeue_interval_seconds: 1
run_monitoring:
  enabled: true
  free_slots_after_run_end_seconds: 10
# Capturing each step's output would start processes that cost more than the step.
compute_logs:
  module: dagster._core.storage.noop_compute_log_manager
  class: NoOpComputeLogManager
