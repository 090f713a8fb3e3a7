"""The real webserver and daemon, shared by all tests here, each with studies of its own.

The first test starts the two backfills, and the last ones look at them, so that the others run
while the daemon waits for its clock.
"""

import json
import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests
from playwright.sync_api import expect, sync_playwright

from cgassets.store.home import Home
from cgassets_tests.defs.served import REPOSITORY, expected, serving, wait_until
from cgassets_tests.project import Project

pytestmark = pytest.mark.daemon
SMALL = {"outer_folds": 2, "inner_folds": 2, "settings": ["grouped"]}
METADATA = """assetMaterializations(limit: 1) { metadataEntries { label
    ... on TextMetadataEntry { text } ... on TableMetadataEntry { table { records } } } }"""


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return Home(tmp_path_factory.mktemp("served") / "home? 100%")  # Dagster writes it into URLs


@pytest.fixture(scope="module")
def ui(home):
    with serving(home) as ui:
        yield ui


@pytest.fixture(scope="module")
def new_study(home, tmp_path_factory):
    def new(name, **settings):
        with pytest.MonkeyPatch.context() as patch:
            project = Project(tmp_path_factory.mktemp(name), patch, None)
        project.home = home
        project.configure(name=name, **settings).plan()
        return project

    return new


def command(project, *arguments):
    """Start a command in a process of its own."""
    environment = os.environ | {"CGASSETS_HOME": str(project.home.root)}
    line = [sys.executable, "-m", "cgassets", *map(str, arguments)]
    return subprocess.Popen(line, env=environment, stdin=subprocess.DEVNULL)


def succeeds(process):
    try:
        return process.wait(300) == 0
    finally:
        process.kill()


def agreed(ui, project, failed=()):
    """Assert that the UI shows what the planner knows, and return that."""
    plan = project.plan()
    states, shown_as_failed = ui.shown(plan.study.name)
    assert states == expected(plan)
    assert shown_as_failed == set(failed)
    return states


def all_fresh(ui, project):
    return set(agreed(ui, project).values()) == {"FRESH"}


@pytest.fixture(scope="module")
def backfills(ui, new_study):
    """A new study with "Materialize all" pressed, and a scheduled one whose encoder is missing."""
    models = {
        "lost": {"kind": "frozen", "encoder": "no_such_folder"},
        "kmer1": {"kind": "kmer", "k": 1},
    }
    scheduled = new_study("nightly")
    scheduled.compute(until="fold_predictions.best_hit")
    for task in ("windows", "fold_predictions.kmer6.grouped.1"):
        scheduled.home.receipt("nightly", task).unlink()
    scheduled.configure(schedule="* * * * *", models=models)
    added = new_study("added")
    ui.reload()
    backfill = ui.materialize_all("added")

    def first_scheduled_run():
        """Stop the schedule after one tick, as it would try again every minute."""
        *_, run = wait_until(lambda: ui.runs(pipelineName="scheduled_nightly"), 400)
        state = schedule(ui, "refresh_nightly")["id"]
        ui.ask("mutation($id: String) { stopRunningSchedule(id: $id) { __typename } }", id=state)
        return run["id"]

    with ThreadPoolExecutor() as pool:
        yield (added, backfill), (scheduled, pool.submit(first_scheduled_run))


def schedule(ui, name):
    query = """query($which: ScheduleSelector!) { scheduleOrError(scheduleSelector: $which) {
        ... on Schedule { cronSchedule scheduleState { id status runs { id status } ticks { runIds } } } } }"""
    found = ui.ask(query, which=REPOSITORY | {"scheduleName": name})["scheduleOrError"]
    return found["scheduleState"] | {"cron": found["cronSchedule"]}


@pytest.fixture(scope="module")
def finished_once(ui, new_study):
    project = new_study("mine")
    ui.reload()
    assert ui.ended(ui.launch("run_mine")) == ("SUCCESS", "")
    return project


@pytest.fixture
def finished(finished_once):
    """A finished study, whose file is put back afterwards."""
    settings = dict(finished_once.settings)
    yield finished_once
    finished_once.settings = settings
    finished_once.configure()


def test_one_click_is_one_run_with_the_studys_name(ui, backfills, finished):
    assert all_fresh(ui, finished)
    (run,) = ui.runs(pipelineName="run_mine")
    assert ui.node("mine/fold_predictions/kmer3", "assetMaterializations { runId }") == {
        "assetMaterializations": [{"runId": run["id"]}] * 2
    }
    fields = """assetChecksOrError { ... on AssetChecks { checks { name executionForLatestMaterialization {
        status evaluation { metadataEntries { label ... on IntMetadataEntry { intValue } } } } } } }"""
    checks = ui.node("mine/splits", fields)["assetChecksOrError"]["checks"]
    receipt = finished.plan().task("splits").published
    assert {check["name"] for check in checks} == set(receipt.checks)
    for check in checks:
        execution, evidence = (
            check["executionForLatestMaterialization"],
            receipt.checks[check["name"]],
        )
        assert execution["status"] == "SUCCEEDED"
        assert {
            e["label"]: e.get("intValue") for e in execution["evaluation"]["metadataEntries"]
        } == {name: value if type(value) is int else None for name, value in evidence.items()}


def test_a_new_seed_outdates_the_splits_and_all_after_them(ui, finished):
    finished.configure(splits=SMALL | {"seed": 7})
    ui.reload()
    states = agreed(ui, finished)
    assert states["homology_components", None] == "FRESH"
    assert {states[name, None] for name in ("splits", "summary", "fits", "report")} == {"STALE"}
    assert states["fold_predictions.kmer3", "0|grouped"] == "MISSING"

    finished.configure(splits=SMALL)  # undone, and this time no one reloads
    wait_until(lambda: ui.node("mine/report", "staleStatus") == {"staleStatus": "FRESH"}, 200)
    assert all_fresh(ui, finished)


def test_a_missing_labels_file_fails_the_run_by_name(ui, finished):
    finished.configure(labels=[{"path": "gone.tsv"}])
    status, message = ui.ended(ui.launch("run_mine"))
    assert status == "FAILURE"
    assert all(
        str(part) in message
        for part in (finished.path, "labels.0.path", finished.folder / "gone.tsv")
    )
    assert "FRESH" not in agreed(ui, finished, failed=[("label_records", None)]).values()


def test_a_failed_fold_is_green_again_once_its_cause_is_undone(ui, finished):
    finished.configure(logistic={"max_iterations": 1})
    ui.reload()
    status, message = ui.ended(ui.launch("__ASSET_JOB", "mine/fold_predictions/kmer3", "1|grouped"))
    assert status == "FAILURE" and "did not converge" in message
    agreed(ui, finished, failed=[("fold_predictions.kmer3", "1|grouped")])

    finished.configure(logistic={})
    assert succeeds(command(finished, "run", "mine"))
    ui.reload()
    assert all_fresh(ui, finished)


def test_a_mistyped_key_and_a_name_too_like_another_show_their_faults(ui, home, finished):
    finished.configure(schedule="5 4 1 1 *")
    assert succeeds(command(finished, "status"))
    finished.configure(sed=7)
    twins = [home.studies / f"{name}.toml" for name in ("2024-run", "2024_run")]
    for file in twins:
        file.write_text(
            f'name = "{file.stem}"\nlabels = [{{path = "a"}}]\nreference = {{kind = "fasta", cds = "b"}}'
        )
    try:
        ui.reload()
        nodes = ui.ask("{ assetNodes { assetKey { path } description } }")["assetNodes"]
        status, message = ui.ended(ui.launch("cannot_load_mine"))
        kept = schedule(ui, "refresh_mine")
    finally:
        for file in twins:
            file.unlink()
    fault = 'study.toml, line 9: unknown key "sed"'
    refused, mistyped = sorted(
        n["description"] for n in nodes if "does_not_load" in n["assetKey"]["path"]
    )
    assert fault in mistyped and fault in message and status == "FAILURE"
    assert (kept["cron"], kept["status"]) == ("5 4 1 1 *", "RUNNING")
    assert 'is too like that of the study "2024-run"' in refused
    reports = {n["assetKey"]["path"][0] for n in nodes if n["assetKey"]["path"][1] == "report"}
    assert reports >= {"demo", "2024-run"} and "2024_run" not in reports
    assert "DEBUG" not in ui.log.read_text()


@pytest.fixture(scope="module")
def others(ui, new_study):
    """A study whose permutations take minutes, and one with five repeats."""
    endless = new_study("endless", permutation={"count": 10_000, "models": ["kmer3"]})
    repeated = new_study(
        "repeated", splits=SMALL | {"repeats": 5}, models={"a_kmer": {"kind": "kmer", "k": 1}}
    )
    ui.reload()
    return endless, repeated


def test_a_terminated_run_stops_whoever_launched_it(ui, others):
    endless, _ = others

    def terminate_in_the_folds():
        fields = (
            "assetPartitionStatuses { ... on DefaultPartitionStatuses { materializingPartitions } }"
        )
        wait_until(
            lambda: ui.node("endless/permutations/kmer3", fields)["assetPartitionStatuses"][
                "materializingPartitions"
            ],
            300,
        )
        (run,) = ui.runs(pipelineName="run_endless", statuses=["STARTED"])
        ui.terminate(run["id"])
        assert ui.ended(run["id"])[0] == "CANCELED"
        states = agreed(ui, endless)
        assert states["fold_predictions.kmer3", "1|grouped"] == "FRESH"
        assert states["fold_predictions.kmer6", "0|grouped"] == states["report", None] == "MISSING"

    ui.launch("run_endless")
    terminate_in_the_folds()
    process = command(endless, "run", "endless")
    try:
        terminate_in_the_folds()
        assert process.wait(60) != 0
    finally:
        process.kill()


def test_an_interrupted_run_of_two_jobs_then_five_repeats_then_clean(ui, home, others):
    _, project = others
    process = command(project, "run", "repeated", "--jobs", 2)
    try:
        wait_until(lambda: any(home.receipts("repeated").glob("fold_predictions.*")), 300)
        process.send_signal(signal.SIGINT)
        assert process.wait(120) != 0
    finally:
        process.kill()
    assert agreed(ui, project)["report", None] == "MISSING"
    assert succeeds(command(project, "run", "repeated"))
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

    assert succeeds(command(project, "clean", "repeated", "--all", "--yes"))
    assert set(agreed(ui, project).values()) == {"MISSING"}


def test_a_study_that_was_just_added_can_be_backfilled(ui, backfills):
    (project, backfill), _ = backfills
    assert ui.backfill_ended(backfill) == {"status": "COMPLETED_SUCCESS", "error": None}
    assert all_fresh(ui, project)
    assert len(ui.runs(tags=[{"key": "dagster/backfill", "value": backfill}])) == 3


def test_a_schedule_shows_a_missing_encoder_and_publishes_the_other_models(ui, backfills):
    _, (project, started) = backfills
    run = started.result(400)
    status, message = ui.ended(run)
    assert status == "FAILURE" and "no_such_folder: no such file or folder" in message
    state = schedule(ui, "refresh_nightly")
    assert {"id": run, "status": "FAILURE"} in state["runs"] and {"runIds": [run]} in state["ticks"]
    plan = project.plan()
    assert (plan.task("report").status, plan.pending_models) == ("current", ["lost"])
    assert ["kmer1"] in project.values("SELECT model FROM summary WHERE study = 'nightly'")
    states, failed = ui.shown("nightly")
    assert states == expected(plan) and ("checkpoints.lost", None) in failed
    selected = [r["assetSelection"] for r in ui.runs(tags=[{"key": "study", "value": "nightly"}])]
    assert {key["path"][-1] for keys in selected for key in keys} == {
        "windows",
        "kmer6",
        "kmer1",
        "lost",
    }


@pytest.mark.browser
@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on PATH")
def test_the_answer_is_on_the_first_screen_and_the_report_one_click_away(ui, backfills):
    (project, backfill), _ = backfills
    ui.backfill_ended(backfill)
    answer = project.plan().task("report").published.notes["answer"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-background-networking"]
        )
        context = browser.new_context(viewport={"width": 1280, "height": 720})
        context.set_default_timeout(120_000)
        context.route(lambda address: not address.startswith(ui.url), lambda route: route.abort())
        page = context.new_page()
        page.goto(f"{ui.url}/assets/added/report")
        expect(page.get_by_text(answer).first).to_be_in_viewport(ratio=1, timeout=60_000)
        page.get_by_role("link", name="Open the report").click()
        wait_until(
            lambda: page.wait_for_timeout(100) or any("/reports/" in p.url for p in context.pages),
            120,
        )
        expect(context.pages[-1].get_by_text(answer).first).to_be_in_viewport(timeout=120_000)
    beside = requests.get(f"{ui.url}/reports/%2e%2e/studies/demo.toml", timeout=60)
    assert beside.status_code == 404
