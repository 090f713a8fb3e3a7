"""Nothing stale shows as current. Each test asks Dagster's GraphQL API, as the pages do."""

import json
import logging
import os
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest
from dagster._daemon.backfill import execute_backfill_iteration

from cgassets.defs.record import FOUND
from cgassets.pipeline import results
from cgassets_tests import forked
from cgassets_tests.defs.in_process import after_a_run, ui_in_process
from cgassets_tests.defs.served import REPOSITORY, agreed, all_fresh
from cgassets_tests.project import wait_until

pytestmark = pytest.mark.slow
FOLDS = "mine/fold_predictions/kmer3"
SMALL = {"outer_folds": 2, "inner_folds": 2, "settings": ["grouped"]}
METADATA = """assetMaterializations(limit: 1) { metadataEntries { label
    ... on TextMetadataEntry { text } ... on TableMetadataEntry { table { records } } } }"""


@pytest.fixture
def ui_of_any_home(project):
    with ui_in_process(project.home) as ui:
        yield ui


@pytest.fixture
def ui(project, request):
    """The UI, after a run of the plain project."""
    after_a_run(project)
    return request.getfixturevalue("ui_of_any_home")


def tick(ui):
    """Evaluate the study's schedule, and return why it skipped or failed."""
    query = """mutation($which: ScheduleSelector!) { scheduleDryRun(selectorData: $which, timestamp: 1e9) {
        ... on DryRunInstigationTick { evaluationResult { skipReason error { errorChain { error { message } } } } } } }"""
    found = ui.ask(query, which=REPOSITORY | {"scheduleName": "refresh_mine"})
    return found["scheduleDryRun"]["evaluationResult"]


def checks_by_partition(ui):
    """For each check of an asset of folds: its last status, and the partitions that it passed."""
    fields = """assetChecksOrError { ... on AssetChecks { checks { name executionForLatestMaterialization { status }
        partitionStatuses { ... on AssetCheckDefaultPartitionStatuses { succeededPartitions } } } } }"""
    return {
        check["name"]: (
            check["executionForLatestMaterialization"]["status"],
            sorted(check["partitionStatuses"]["succeededPartitions"]),
        )
        for check in ui.node(FOLDS, fields)["assetChecksOrError"]["checks"]
    }


def test_an_edit_shows_in_collapsed_groups_and_outlasts_its_file(project, ui):
    labels, report = project.folder / "labels.tsv", project.home.report("mine")
    written = labels.read_text()
    assert ui.green("mine") == {"/".join(key["path"]) for key in ui.keys("mine")}
    project.append("labels.tsv", "X\tOG\n")
    project.cli("status")
    labels.unlink()

    assert "Out of reach: labels.tsv. Its answer is outdated" in project.cli("status")[0]
    assert project.sql("FROM summary").empty and "is outdated" in report.read_text()
    assert "label_records is outdated" in project.cli("verify", "mine")[1]
    assert "FRESH" not in agreed(ui, project).values()
    assert ui.green("mine") == set()

    labels.write_text(written)  # the edit is undone, and so it is forgotten
    project.cli("status")
    labels.unlink()
    assert project.cli("verify", "mine")[1] is None
    assert all_fresh(ui, project) and len(ui.green("mine")) == len(ui.keys("mine"))


def test_a_tick_and_a_run_name_a_file_that_is_gone(project, ui):
    assert tick(ui) == {"skipReason": "Everything in mine is fresh.", "error": None}
    (project.folder / "cds.fasta").unlink()
    missing = f"{project.folder}/cds.fasta: no such file"
    assert missing in tick(ui)["error"]["errorChain"][0]["error"]["message"]
    for run in (ui.launch("run_mine"), ui.launch("__ASSET_JOB", "mine/transcripts")):
        status, message = ui.ended(run)
        assert status == "FAILURE" and missing in message
    assert {task.status for task in project.plan().tasks} == {"current"}


def test_an_edit_during_a_run_shows_when_the_run_ends(project, ui, monkeypatch):
    def edit_meanwhile(context):
        project.configure(splits=SMALL | {"seed": 7})
        return leakage(context)

    leakage = results.leakage
    monkeypatch.setattr(results, "leakage", edit_meanwhile)
    project.home.receipt("mine", "leakage").unlink()
    assert "study.toml was edited during this run" in project.run()[1]
    assert "This report is outdated" in project.home.report("mine").read_text()
    assert not any("fold_predictions" in file for file in project.home.listed_files("mine"))
    assert "mine/cds" in (green := ui.green("mine")) and not green & {FOLDS, "mine/splits"}
    ui.reload()  # as `cgassets ui` does by itself
    states = agreed(ui, project)
    assert (states["splits", None], states["fold_predictions.kmer3", "0|grouped"]) == (
        "STALE",
        "MISSING",
    )


def test_checks_pass_for_each_fold_and_again_on_execute_all(project, ui):
    checks = project.plan().steps["fold_predictions.kmer3"].checks
    passed = dict.fromkeys(checks, ("SUCCEEDED", ["0|grouped", "1|grouped"]))
    assert checks_by_partition(ui) == passed
    assert ui.ended(ui.launch("__ASSET_JOB", FOLDS, checks=checks)) == ("SUCCESS", "")
    assert checks_by_partition(ui) == passed and all_fresh(ui, project)

    with pytest.MonkeyPatch.context() as patch:  # the same, as a run that fails before any check
        patch.setattr("cgassets.defs.work.Work.selection", lambda *_: [OSError("a fault")])
        assert ui.ended(ui.launch("__ASSET_JOB", FOLDS, checks=checks))[0] == "FAILURE"
    assert checks_by_partition(ui) == passed


def test_a_first_run_has_computed_every_asset_and_a_wiped_one_returns(project, ui):
    nodes = ui.ask("{ assetNodes { assetMaterializations { runId description } } }")["assetNodes"]
    events = [event for node in nodes for event in node["assetMaterializations"]]
    (run,) = ui.runs()
    assert {(event["runId"], event["description"]) for event in events} == {(run["id"], None)}

    wipe = "mutation($what: [PartitionsByAssetSelector!]!) { wipeAssets(assetPartitionRanges: $what) { __typename } }"
    ui.ask(wipe, what=[{"assetKey": {"path": name.split("/")}} for name in (FOLDS, "mine/cds")])
    assert ui.node("mine/cds", "staleStatus") == {"staleStatus": "MISSING"}
    ui.reload()
    assert all_fresh(ui, project)
    assert ui.node("mine/cds", "assetMaterializations { description }") == {
        "assetMaterializations": [{"description": FOUND}]
    }
    assert {status for status, _ in checks_by_partition(ui).values()} == {"SUCCEEDED"}


def test_a_schedule_that_dagster_cannot_read_refuses_only_its_study(project, ui):
    text = project.path.read_text().replace('"mine"', '"friday"')
    (project.home.studies / "friday.toml").write_text(f'schedule = "0 2 * * 5L"\n{text}')
    noted = project.home.dagster_notes / "friday.json"  # as the last release left it
    noted.write_text('{"schedule": "0 2 * * 5L"}')
    ui.reload()
    refusal = ui.node("friday/does_not_load", "description")["description"]
    assert "line 1: schedule: not a cron expression" in refusal
    assert all_fresh(ui, project) and ui.keys("mine")


def test_removing_a_model_during_a_scheduled_backfill_gets_a_plain_message(
    project, ui, monkeypatch
):
    def remove_the_model_and_let_the_daemon_look(_):
        if next(looks) == 0:
            project.configure(models={})
            ui.reload()
        with ThreadPoolExecutor() as daemon:  # this thread is inside GraphQL's event loop
            daemon.submit(list, execute_backfill_iteration(ui.workspace, logging.root)).result()

    looks = iter(range(5))
    project.configure(models={"one": {"kind": "kmer", "k": 1}})
    monkeypatch.setattr(
        "cgassets.defs.backfills.stop_if_terminated", remove_the_model_and_let_the_daemon_look
    )
    status, message = ui.ended(ui.launch("scheduled_mine"))
    assert ["no longer does" in b.error.message for b in ui.instance.get_backfills()] == [True]
    assert status == "FAILURE" and "was edited during this run" in message
    assert "storage-time" not in message
    assert all_fresh(ui, project)


@pytest.mark.parametrize("external", [False, True])
def test_every_edge_leads_to_the_same_stage_or_a_later_one(project, external):
    project.with_everything()
    if not external:
        del project.settings["external"]
    project.configure().plan()
    with ui_in_process(project.home) as ui:
        nodes = ui.ask("{ assetNodes { assetKey { path } groupName dependencyKeys { path } } }")
    stage = {str(n["assetKey"]): n["groupName"].split("/")[1] for n in nodes["assetNodes"]}
    edges = {
        (stage[str(parent)], stage[str(node["assetKey"])])
        for node in nodes["assetNodes"]
        for parent in node["dependencyKeys"]
    }
    assert ("1_labels", "2_sequences") in edges
    assert [edge for edge in edges if edge[0] > edge[1]] == []


def test_a_missing_labels_file_fails_the_run_by_name(project, ui):
    project.configure(labels=[{"path": "gone.tsv"}])
    status, message = ui.ended(ui.launch("run_mine"))
    assert status == "FAILURE"
    assert all(
        str(part) in message
        for part in (project.path, "labels.0.path", project.folder / "gone.tsv")
    )
    assert "FRESH" not in agreed(ui, project, failed=[("label_records", None)]).values()


def test_a_failed_fold_is_green_again_once_its_cause_is_undone(project, ui):
    project.configure(logistic={"max_iterations": 1})
    ui.reload()
    status, message = ui.ended(ui.launch("__ASSET_JOB", "mine/fold_predictions/kmer3", "1|grouped"))
    assert status == "FAILURE" and "did not converge" in message
    agreed(ui, project, failed=[("fold_predictions.kmer3", "1|grouped")])

    project.configure(logistic={})
    assert project.run()[1] is None
    ui.reload()
    assert all_fresh(ui, project)


def test_a_mistyped_key_and_a_name_too_like_another_show_their_faults(project):
    after_a_run(project).configure(schedule="5 4 1 1 *")
    assert project.cli("status")[1] is None
    project.configure(sed=7)
    twins = [project.home.studies / f"{name}.toml" for name in ("2024-run", "2024_run")]
    for file in twins:
        file.write_text(
            f'name = "{file.stem}"\nlabels = [{{path = "a"}}]\nreference = {{kind = "fasta", cds = "b"}}'
        )
    with ui_in_process(project.home, with_demo=True) as ui:
        nodes = ui.ask("{ assetNodes { assetKey { path } description } }")["assetNodes"]
        status, message = ui.ended(ui.launch("cannot_load_mine"))
        kept = ui.schedule("refresh_mine")
    fault = 'study.toml, line 9: unknown key "sed"'
    refused, mistyped = sorted(
        n["description"] for n in nodes if "does_not_load" in n["assetKey"]["path"]
    )
    assert fault in mistyped and fault in message and status == "FAILURE"
    assert (kept["cron"], kept["status"]) == ("5 4 1 1 *", "RUNNING")
    assert 'is too like that of the study "2024-run"' in refused
    reports = {n["assetKey"]["path"][0] for n in nodes if n["assetKey"]["path"][1] == "report"}
    assert reports >= {"demo", "2024-run"} and "2024_run" not in reports


@pytest.mark.kill
def test_an_interrupted_run_of_two_jobs_then_five_repeats_then_clean(project, request):
    home, own = project.home, {"a_kmer": {"kind": "kmer", "k": 1}}
    project.configure(name="repeated", splits=SMALL | {"repeats": 5}, models=own).plan()
    ui = request.getfixturevalue("ui_of_any_home")
    process = forked.start(project, "run", "repeated", "--jobs", 2)
    try:
        wait_until(lambda: any(home.receipts("repeated").glob("fold_predictions.*")), 300)
        os.kill(process.pid, signal.SIGINT)
        assert forked.exit_code(process) == 130
    finally:
        process.kill()
    assert agreed(ui, project)["report", None] == "MISSING"
    assert project.run()[1] is None
    assert all_fresh(ui, project)

    (last,) = ui.node("repeated/summary", METADATA)["assetMaterializations"]
    entries = {entry["label"]: entry for entry in last["metadataEntries"]}
    rows = [
        json.loads(record)
        for record in entries[project.plan().study.wording.name]["table"]["records"]
    ]
    assert "mean of 5 repeats" in entries["scores"]["text"]
    assert [row["model"] for row in rows] == list(project.plan().study.all_models)
    wording = project.plan().study.wording
    means = dict(
        project.values(
            f"SELECT model, avg(estimate) FROM summary WHERE study = 'repeated' AND metric = '{wording.primary}' GROUP BY model"
        )
    )
    page = home.report("repeated").read_text(encoding="utf-8")
    for row in rows:
        assert row["grouped"].split()[0] == wording.show(means[row["model"]])
        assert row["grouped"].split(" ")[0] in page

    assert project.cli("clean", "repeated", "--all", "--yes")[1] is None
    assert set(agreed(ui, project).values()) == {"MISSING"}
