"""`dagster-daemon`, with a backfill that moves on within seconds.

The stock daemon looks at backfills every 30 seconds, and has no setting for it. A study's backfill
has three waves, so most of a small one's time would pass in waiting.
"""

from dagster._daemon import controller
from dagster._daemon.cli import main

SECONDS_BETWEEN_LOOKS = 3

if __name__ == "__main__":
    controller.DEFAULT_DAEMON_INTERVAL_SECONDS = SECONDS_BETWEEN_LOOKS
    main()
