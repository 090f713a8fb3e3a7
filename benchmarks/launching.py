"""What Dagster costs: the demo as a backfill, and a cold run on its stock event log."""

import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from importlib.resources import files
from pathlib import Path

import requests

from benchmarks.baselines import STUDY
from benchmarks.stopwatch import timed
from cgassets.core.files import write_text
from cgassets.defs.instance import open_instance
from cgassets.store.home import Home
from cgassets.study.built_in import install_built_in

STOCK_EVENT_LOG = """
event_log_storage:
  module: dagster._core.storage.event_log
  class: SqliteEventLogStorage
  config: {{base_dir: "{folder}/history/runs"}}
"""
LAUNCH = """mutation($how: LaunchBackfillParams!) {
    launchPartitionBackfill(backfillParams: $how) { ... on LaunchBackfillSuccess { backfillId } }
}"""
STATUS = """query($id: String!) {
    partitionBackfillOrError(backfillId: $id) { ... on PartitionBackfill { status } }
}"""


def cold_run(home, study, *, stock=False):
    """Return the seconds and CPU seconds of `cgassets run`."""
    if stock:
        usual = (files("cgassets.defs") / "dagster.yaml").read_text()
        write_text(
            home.dagster / "dagster.yaml", usual + STOCK_EVENT_LOG.format(folder=home.dagster)
        )
    command = [sys.executable, "-m", "cgassets", "run", study]
    options = {"env": os.environ | {"CGASSETS_HOME": str(home.root)}, "capture_output": True}
    return timed(lambda: subprocess.run(command, check=True, **options))[0]


def cpu_seconds_in(folder):
    """Return the CPU time of the processes that work in a folder, with their ended children's."""
    stats = []
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if (process / "cwd").readlink() == folder:
                stats.append((process / "stat").read_text())
    ticks = sum(int(n) for stat in stats for n in stat.rpartition(")")[2].split()[11:15])
    return ticks / os.sysconf("SC_CLK_TCK")


@contextmanager
def serving(home):
    """Run `cgassets ui`, and give a function that asks its GraphQL API."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]

    def ask(query, **variables):
        body = {"query": query, "variables": variables}
        reply = requests.post(f"http://127.0.0.1:{port}/graphql", json=body, timeout=300)
        (answer,) = reply.json()["data"].values()
        return answer

    command = [sys.executable, "-m", "cgassets", "ui", "--port", str(port)]
    quiet = dict.fromkeys(["stdout", "stderr"], subprocess.DEVNULL)
    with subprocess.Popen(
        command, env=os.environ | {"CGASSETS_HOME": str(home.root)}, **quiet
    ) as ui:
        try:
            while True:
                assert ui.poll() is None, "cgassets ui did not start"
                with suppress(requests.ConnectionError):
                    ask("{ version }")
                    break
                time.sleep(1)
            yield ask
        finally:
            ui.send_signal(signal.SIGINT)


def materialize_all(ask):
    """Do as the UI's button does with all partitions chosen, and wait for the end."""
    keys = [node["assetKey"] for node in ask("{ assetNodes { assetKey { path } } }")]
    launched = ask(LAUNCH, how={"assetSelection": keys, "allPartitions": True})
    while (status := ask(STATUS, id=launched["backfillId"])["status"]) == "REQUESTED":
        time.sleep(2)
    assert status == "COMPLETED_SUCCESS", status


def backfill(home):
    """Return the seconds from each run's launch to its end, and the CPU seconds of Dagster's side.

    The runs' times are added up, which leaves out the daemon's ticks between them.
    """
    with serving(home) as ask:
        cpu = cpu_seconds_in(home.dagster)
        materialize_all(ask)
        cpu = cpu_seconds_in(home.dagster) - cpu
    with open_instance(home) as instance:
        runs = [instance.get_run_stats(run) for run in instance.get_run_ids()]
    print(f"the backfill had {len(runs)} runs")
    return sum(run.end_time - run.launch_time for run in runs), cpu


def show(what, times):
    print(f"{what}: {times[0]:.1f} s, {times[1]:.1f} CPU s", flush=True)


def main():
    with tempfile.TemporaryDirectory() as folder:
        homes = (Home(Path(folder, str(number))) for number in range(4))
        write_text(study := Path(folder, "study.toml"), STUDY)
        show("baselines", cold_run(next(homes), study))
        show("baselines, stock event log", cold_run(next(homes), study, stock=True))
        for what, run in [
            ("demo", lambda home: cold_run(home, "demo")),
            ("demo as a backfill", backfill),
        ]:
            install_built_in(home := next(homes), "demo")
            show(what, run(home))


if __name__ == "__main__":
    main()
