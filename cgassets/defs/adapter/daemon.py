"""`dagster-daemon`, with a backfill that moves on within seconds and knows today's assets.

The stock daemon looks at backfills every 30 seconds, and has no setting for it. A study's backfill
has three waves, so most of a small one's time would pass in waiting.
"""

from collections.abc import Sequence
from logging import Logger
from typing import Any

from dagster._core.execution.backfill import PartitionBackfill
from dagster._core.workspace.context import IWorkspaceProcessContext
from dagster._daemon import backfill, controller
from dagster._daemon.backfill import execute_backfill_jobs
from dagster._daemon.cli import main

SECONDS_BETWEEN_LOOKS = 3
_seen_backfills: set[str] = set()


def execute_with_current_assets(
    workspace_process_context: IWorkspaceProcessContext[Any],
    logger: Logger,
    backfill_jobs: Sequence[PartitionBackfill],
    *others: Any,
    **options: Any,
) -> Any:
    """Advance the backfills, but first fetch the definitions again if any of them is new.

    The daemon hears of a reload later than the UI does. Until then, it would fail the backfill of a
    study that was just added, for assets that it does not know.
    """
    if new := {job.backfill_id for job in backfill_jobs} - _seen_backfills:
        workspace_process_context.refresh_workspace()
        _seen_backfills.update(new)
    return execute_backfill_jobs(
        workspace_process_context, logger, backfill_jobs, *others, **options
    )


if __name__ == "__main__":
    controller.DEFAULT_DAEMON_INTERVAL_SECONDS = SECONDS_BETWEEN_LOOKS
    backfill.execute_backfill_jobs = execute_with_current_assets
    main()
