"""The real webserver and daemon, shared by all tests here, each with studies of its own.

Two backfills start with the server, so that other tests run while the daemon waits for its clock.
What needs no process of Dagster's is in `test_state.py`.
"""

import shutil
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
import requests
from playwright.sync_api import expect, sync_playwright

from cgassets.defs.catalog import UP_TO_DATE
from cgassets.store.home import Home
from cgassets_tests import forked
from cgassets_tests.defs.served import agreed, all_fresh, expected, serving, wait_until
from cgassets_tests.project import Project

pytestmark = pytest.mark.daemon
SMALL = {"outer_folds": 2, "inner_folds": 2, "settings": ["grouped"]}


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return Home(tmp_path_factory.mktemp("served") / "home? 100%")  # Dagster writes it into URLs


@pytest.fixture(scope="module")
def new_study(home, tmp_path_factory):
    def new(name, **settings):
        with pytest.MonkeyPatch.context() as patch:
            project = Project(tmp_path_factory.mktemp(name), patch, None)
        project.home = home
        project.configure(name=name, **settings).plan()
        return project

    return new


@pytest.fixture(scope="module")
def studies(new_study):
    """A study for each test. They are there from the start, since a reload takes seconds."""
    edited, nightly = new_study("edited"), new_study("nightly")
    edited.compute(until=None)
    nightly.compute(until="fold_predictions.best_hit")
    for task in ("windows", "fold_predictions.kmer6.grouped.1"):
        nightly.home.receipt("nightly", task).unlink()
    models = {
        "lost": {"kind": "frozen", "encoder": "no_such_folder"},
        "kmer1": {"kind": "kmer", "k": 1},
    }
    return SimpleNamespace(
        mine=new_study("mine"),
        edited=edited,
        endless=new_study("endless", permutation={"count": 10_000, "models": ["kmer3"]}),
        nightly=nightly.configure(schedule="* * * * *", models=models),
    )


@pytest.fixture(scope="module")
def ui(home, studies):
    with serving(home) as ui:
        yield ui


@pytest.fixture(scope="module", autouse=True)
def backfills(ui, studies, new_study):
    """A new study with "Materialize all" pressed, and a scheduled one whose encoder is missing."""
    added = new_study("added")
    ui.reload()
    backfill = ui.materialize_all("added")

    def first_scheduled_run():
        """Stop the schedule after one tick, as it would try again every minute."""
        *_, run = wait_until(lambda: ui.runs(pipelineName="scheduled_nightly"), 400)
        state = ui.schedule("refresh_nightly")["id"]
        ui.ask("mutation($id: String) { stopRunningSchedule(id: $id) { __typename } }", id=state)
        return run["id"]

    with ThreadPoolExecutor() as pool:
        yield (added, backfill), (studies.nightly, pool.submit(first_scheduled_run))


def test_one_click_is_one_run_with_the_studys_name(ui, studies):
    finished = studies.mine
    assert ui.ended(ui.launch("run_mine")) == ("SUCCESS", "")
    assert "DEBUG" not in ui.log.read_text()
    assert all_fresh(ui, finished)
    (run,) = ui.runs(pipelineName="run_mine")
    assert ui.node("mine/fold_predictions/kmer3", "assetMaterializations { runId }") == {
        "assetMaterializations": [{"runId": run["id"]}] * 2
    }
    fields = """assetChecksOrError { ... on AssetChecks { checks { name executionForLatestMaterialization {
        status evaluation { metadataEntries { label ... on IntMetadataEntry { intValue } } } } } } }"""
    checks = ui.node("mine/splits", fields)["assetChecksOrError"]["checks"]
    receipt = finished.plan().task("splits").published
    assert {check["name"] for check in checks} == {*receipt.checks, UP_TO_DATE}
    for check in checks:
        execution, evidence = (
            check["executionForLatestMaterialization"],
            receipt.checks.get(check["name"], {}),
        )
        assert execution["status"] == "SUCCEEDED"
        assert {
            e["label"]: e.get("intValue") for e in execution["evaluation"]["metadataEntries"]
        } == {name: value if type(value) is int else None for name, value in evidence.items()}


def test_a_new_seed_outdates_the_splits_and_all_after_them(ui, studies):
    finished = studies.edited
    finished.configure(splits=SMALL | {"seed": 7})
    ui.reload()
    states = agreed(ui, finished)
    assert states["homology_components", None] == "FRESH"
    assert {states[name, None] for name in ("splits", "summary", "fits", "report")} == {"STALE"}
    assert states["fold_predictions.kmer3", "0|grouped"] == "MISSING"

    finished.configure(splits=SMALL)  # undone, and this time no one reloads
    wait_until(lambda: ui.node("edited/report", "staleStatus") == {"staleStatus": "FRESH"}, 200)
    assert all_fresh(ui, finished)


def test_a_terminated_run_stops_whoever_launched_it(ui, studies):
    endless = studies.endless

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
    process = forked.start(endless, "run", "endless")
    try:
        terminate_in_the_folds()
        assert forked.exit_code(process, 60) == 130
    finally:
        process.kill()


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
    state = ui.schedule("refresh_nightly")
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


def test_the_link_to_a_report_that_is_not_there_says_what_to_do(ui):
    reply = requests.get(f"{ui.url}/reports/demo.html", timeout=60)
    assert reply.status_code == 404 and "gets its report when it has run" in reply.text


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
