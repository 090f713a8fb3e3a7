"""A real `cgassets ui`, and what its GraphQL API shows."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import requests

from cgassets.defs.catalog import assets_of, partition_key, state_of
from cgassets_tests import project
from cgassets_tests.project import free_port

REPOSITORY = {
    "repositoryLocationName": "cgassets.defs.definitions",
    "repositoryName": "__repository__",
}
ENDED = ("SUCCESS", "FAILURE", "CANCELED")
STATES = """query($keys: [AssetKeyInput!]!) {
    assetNodes(assetKeys: $keys) {
        assetKey { path } staleStatus partitionKeys
        assetMaterializations(limit: 1) { runId timestamp }
        assetPartitionStatuses { ... on DefaultPartitionStatuses {
            materializedPartitions failedPartitions materializingPartitions } }
    }
    assetsLatestInfo(assetKeys: $keys) { assetKey { path } latestRun { id status endTime } }
}"""


def wait_until(condition, seconds):
    """Ask less often than other tests do, since a query is work for the server."""
    return project.wait_until(lambda: condition() or time.sleep(1), seconds)


@contextmanager
def serving(home):
    """Start it as a shell starts a background job, with SIGINT ignored."""
    ui = Ui(free_port(), home.root.parent / "ui.log")
    command = ["sh", "-c", 'trap "" INT; exec "$@"', "sh", sys.executable, "-m", "cgassets", "ui"]
    with ui.log.open("w") as log:
        server = subprocess.Popen(
            [*command, "--port", str(ui.port)],
            stdout=log,
            stderr=log,
            env=os.environ | {"CGASSETS_HOME": str(home.root)},
        )

    def answers():
        assert server.poll() is None, ui.log.read_text()
        with suppress(requests.ConnectionError, requests.Timeout):
            return requests.get(f"{ui.url}/server_info", timeout=5).ok

    try:
        wait_until(answers, 300)
        yield ui
    finally:
        server.send_signal(signal.SIGINT)
        try:
            server.wait(120)
        finally:
            server.kill()
    assert server.returncode == 130, ui.log.read_text()
    wait_until(lambda: not working_in(home.dagster), 30)


def working_in(folder):
    """The processes whose working folder this is."""
    found = []
    for link in Path("/proc").glob("[0-9]*/cwd"):
        with suppress(OSError):
            found += [link.parent.name] if link.readlink() == folder else []
    return found


class Ui:
    def __init__(self, port, log):
        self.port, self.url, self.log = port, f"http://127.0.0.1:{port}", log

    def ask(self, query, **variables):
        body = {"query": query, "variables": variables}
        reply = requests.post(f"{self.url}/graphql", json=body, timeout=300).json()
        assert "errors" not in reply, reply["errors"]
        return reply["data"]

    def reload(self):
        reply = self.ask(
            "mutation($name: String!) { reloadRepositoryLocation(repositoryLocationName: $name) {"
            "... on WorkspaceLocationEntry { locationOrLoadError { ... on PythonError { message } } } } }",
            name=REPOSITORY["repositoryLocationName"],
        )
        assert reply == {"reloadRepositoryLocation": {"locationOrLoadError": {}}}

    def launch(self, job, asset=None, partition=None, checks=()):
        """With `checks`, as "Execute all" does among an asset's checks."""
        selector = REPOSITORY | {"jobName": job}
        if checks:
            chosen = [{"assetKey": {"path": asset.split("/")}, "name": name} for name in checks]
            selector |= {"assetSelection": [], "assetCheckSelection": chosen}
        elif asset:
            selector["assetSelection"] = [{"path": asset.split("/")}]
        tags = [{"key": "dagster/partition", "value": partition}] if partition else []
        reply = self.ask(
            "mutation($how: ExecutionParams!) { launchRun(executionParams: $how) {"
            "__typename ... on LaunchRunSuccess { run { id } } ... on Error { message } } }",
            how={"selector": selector, "executionMetadata": {"tags": tags}},
        )["launchRun"]
        assert "run" in reply, reply
        return reply["run"]["id"]

    def terminate(self, run):
        query = "mutation($id: String!) { terminateRun(runId: $id) { __typename } }"
        return self.ask(query, id=run)["terminateRun"]["__typename"]

    def runs(self, **filter):
        query = """query($filter: RunsFilter) { runsOrError(filter: $filter) { ... on Runs {
            results { id jobName status startTime endTime assetSelection { path } tags { key value } } } } }"""
        return self.ask(query, filter=filter)["runsOrError"]["results"]

    def ended(self, run):
        """Wait for a run to end, and return its status and the messages of its failures."""
        wait_until(lambda: self.runs(runIds=[run])[0]["status"] in ENDED, 400)
        query = """query($id: ID!) { logsForRun(runId: $id) { ... on EventConnection { events {
            ... on ExecutionStepFailureEvent { error { message } } } } } }"""
        events = self.ask(query, id=run)["logsForRun"]["events"]
        messages = "".join(event["error"]["message"] for event in events if event)
        return self.runs(runIds=[run])[0]["status"], messages

    def schedule(self, name):
        query = """query($which: ScheduleSelector!) { scheduleOrError(scheduleSelector: $which) {
            ... on Schedule { cronSchedule scheduleState { id status runs { id status } ticks { runIds } } } } }"""
        found = self.ask(query, which=REPOSITORY | {"scheduleName": name})["scheduleOrError"]
        return found["scheduleState"] | {"cron": found["cronSchedule"]}

    def keys(self, study):
        nodes = self.ask("{ assetNodes { assetKey { path } } }")["assetNodes"]
        return [node["assetKey"] for node in nodes if node["assetKey"]["path"][0] == study]

    def materialize_all(self, study):
        """As the button does with all partitions chosen. Returns the backfill's id."""
        reply = self.ask(
            "mutation($how: LaunchBackfillParams!) { launchPartitionBackfill(backfillParams: $how) {"
            "__typename ... on LaunchBackfillSuccess { backfillId } ... on Error { message } } }",
            how={"assetSelection": self.keys(study), "allPartitions": True},
        )["launchPartitionBackfill"]
        assert "backfillId" in reply, reply
        return reply["backfillId"]

    def backfill_ended(self, backfill):
        def ended():
            query = """query($id: String!) { partitionBackfillOrError(backfillId: $id) {
                ... on PartitionBackfill { status error { message } } } }"""
            found = self.ask(query, id=backfill)["partitionBackfillOrError"]
            return found["status"] not in ("REQUESTED", "CANCELING") and found

        return wait_until(ended, 600)

    def node(self, asset, fields):
        query = "query($key: AssetKeyInput!) { assetNodeOrError(assetKey: $key) { ... on AssetNode { FIELDS } } }"
        key = {"path": asset.split("/")}
        return self.ask(query.replace("FIELDS", fields), key=key)["assetNodeOrError"]

    def shown(self, study):
        """By asset and partition: FRESH, STALE or MISSING; and then those that show as failed."""
        data, states, failed = self.ask(STATES, keys=self.keys(study)), {}, set()
        runs = {tuple(i["assetKey"]["path"]): i["latestRun"] for i in data["assetsLatestInfo"]}
        for node in data["assetNodes"]:
            path = node["assetKey"]["path"]
            name = ".".join(path[1:])
            if not (partitions := node["partitionKeys"]):
                states[name, None] = node["staleStatus"]
                if _failed_since(runs[tuple(path)], *node["assetMaterializations"]):
                    failed.add((name, None))
                continue
            grid = node["assetPartitionStatuses"]
            failed |= {(name, key) for key in grid["failedPartitions"]}
            stale = self.node(
                "/".join(path), f"staleStatusByPartition(partitions: {json.dumps(partitions)})"
            )
            for key, status in zip(partitions, stale["staleStatusByPartition"], strict=True):
                assert (key in grid["materializedPartitions"]) == (status != "MISSING"), (name, key)
                states[name, key] = status
        return states, failed

    def green(self, study):
        """The assets that a collapsed group counts as materialized, by the page's rule."""
        query = """query($keys: [AssetKeyInput!]!) { assetNodes(assetKeys: $keys) { assetKey { path }
            assetMaterializations(limit: 1) { runId } partitionStats { numPartitions numMaterialized }
            assetChecksOrError { ... on AssetChecks { checks { executionForLatestMaterialization { status } } } } } }"""
        found = set()
        for node in self.ask(query, keys=self.keys(study))["assetNodes"]:
            checks = [c["executionForLatestMaterialization"] for c in node["assetChecksOrError"]["checks"]]  # fmt: skip
            folds = node["partitionStats"]
            whole = len(set(folds.values())) == 1 if folds else node["assetMaterializations"]
            if whole and not any(check and "FAILED" in check["status"] for check in checks):
                found.add("/".join(node["assetKey"]["path"]))
        return found


def _failed_since(run, last=None):
    """The page's rule for a red box."""
    return (
        run
        and run["status"] == "FAILURE"
        and not (
            last and (last["runId"] == run["id"] or int(last["timestamp"]) > 1000 * run["endTime"])
        )
    )


def agreed(ui, project, failed=()):
    """Assert that the UI shows what the planner knows, and return that."""
    plan = project.plan()
    states, shown_as_failed = ui.shown(plan.study.name)
    assert states == expected(plan)
    assert shown_as_failed == set(failed)
    return states


def all_fresh(ui, project):
    return set(agreed(ui, project).values()) == {"FRESH"}


def expected(plan):
    """What Dagster must show. A step's state comes straight from the planner."""
    words = {"current": "FRESH", "outdated": "STALE", "missing": "MISSING", "damaged": "MISSING"}
    states = {
        (name, None): words[state_of(plan, asset).status]
        for name, asset in assets_of(plan.steps).items()
        if not asset.step
    }
    for task in plan.tasks:
        is_withdrawn = task.fold and task.status == "outdated"
        states[task.step.name, partition_key(task.fold)] = words[
            "missing" if is_withdrawn else task.status
        ]
    return states
