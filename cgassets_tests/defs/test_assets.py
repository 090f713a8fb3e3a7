import json
import socket
import time
from dataclasses import replace

import dagster as dg
import pytest

from cgassets import tables
from cgassets.defs import assets
from cgassets.defs.assets import study_assets
from cgassets.defs.catalog import UP_TO_DATE
from cgassets.defs.definitions import definitions
from cgassets.defs.lineage import SOURCES
from cgassets.pipeline.graph import steps_of
from cgassets_tests import forked
from cgassets_tests.project import relabelled


def key(name):
    return dg.AssetKey(["mine", *name.split("/")])


def specs_of(project):
    return study_assets(project.home, project.plan().study).specs_by_key


def materialize(project, name):
    """Return the materialization and the evaluations of the step's checks, of a run of one asset."""
    with dg.DagsterInstance.ephemeral() as instance:
        defined = study_assets(project.home, project.plan().study)
        run = dg.materialize([defined], selection=[key(name)], instance=instance).run_id
        (event,) = instance.all_logs(run, of_type=dg.DagsterEventType.ASSET_MATERIALIZATION)
        checks = instance.all_logs(run, of_type=dg.DagsterEventType.ASSET_CHECK_EVALUATION)
    evaluations = [check.dagster_event.event_specific_data for check in checks]
    return event.asset_materialization, [e for e in evaluations if e.check_name != UP_TO_DATE]


@pytest.mark.slow
def test_a_run_leaves_history_metadata_and_checks_that_stock_dagster_reads(project):
    assert project.configure(models={"one": {"kind": "kmer", "k": 1}}).run()[1] is None
    with dg.DagsterInstance.from_config(str(project.home.dagster)) as instance:
        (run,) = instance.get_runs()
        assert (run.job_name, run.status) == ("run_mine", dg.DagsterRunStatus.SUCCESS)
        assert not instance.telemetry_enabled

        fold = key("fold_predictions/kmer6")
        assert instance.get_materialized_partitions(fold) == {"0|grouped", "1|grouped"}
        check = instance.get_latest_asset_check_evaluation_record(
            dg.AssetCheckKey(fold, "components_disjoint")
        )
        assert check.evaluation.passed
        summary, cds, fits, answers = (
            instance.get_latest_materialization_event(key(name)).asset_materialization.metadata
            for name in ("summary", "cds", "fits", "answers")
        )
    assert len(summary[project.plan().study.wording.name].records) == 6
    assert "data:image/png;base64,iVBOR" in summary["plot"].value
    assert [
        [r.data["model"], r.data["answer"]] for r in answers["answers"].records
    ] == project.values("SELECT model, answer FROM answers")
    assert fits["dagster/row_count"].value == len(project.sql("FROM fits"))
    assert cds["dagster/row_count"].value == len(project.genes)
    assert cds["sha256"].value in set(project.sql("SELECT value FROM manifest")["value"])
    assert cds["preview"].records[0].data["symbol"] == "SYN1"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("target", "output", "other"),
    [
        ("three classes", "probabilities", "predicted_value"),
        ("number", "predicted_value", "probability"),
    ],
)
def test_scores_and_lineage_are_those_of_the_target(project, target, output, other):
    project.write_labels({gene.symbol: gene.label for gene in relabelled(project.genes, target)})
    project.configure(target="number" if target == "number" else "classes").compute(until="summary")
    shown, wording = materialize(project, "summary")[0].metadata, project.plan().study.wording
    means = project.values(
        f"SELECT model, estimate FROM summary WHERE metric = '{wording.primary}'"
    )
    cells = {
        row.data["model"]: row.data["grouped"].split()[0] for row in shown[wording.name].records
    }
    assert cells == {model: wording.show(mean) for model, mean in means}
    assert shown["scores"].value.startswith(wording.title)
    sources = {
        s.column_name for s in shown["dagster/column_lineage"].value.deps_by_column["estimate"]
    }
    filled = project.sql("FROM fold_predictions").dropna(axis=1, how="all")
    assert output in sources and output in filled and other not in sources and other not in filled


def test_materializing_a_current_asset_repeats_its_version_without_work(project):
    def version_and_time():
        event, _ = materialize(project, "label_records")
        (path,) = project.home.tables.glob("label_records/mine.*")
        return event.tags["dagster/data_version"], path.stat().st_mtime_ns

    assert version_and_time() == version_and_time()


def test_checks_show_their_evidence_and_none_passes_without_any(project):
    _, checks = materialize(project, "label_records")
    assert {c.check_name: c.passed for c in checks} == {"hashes": True, "schema": True}
    assert checks[-1].metadata["rows"].value == len(project.genes) + 1  # and the file's own

    path = project.home.receipt("mine", "label_records")
    path.write_text(
        json.dumps({k: v for k, v in json.loads(path.read_text()).items() if k != "checks"})
    )
    event, checks = materialize(project, "label_records")
    assert checks == [] and "kept no evidence" in event.metadata["checks"].value


def test_every_table_is_an_asset_and_a_models_boxes_can_be_told_apart(project):
    specs = specs_of(project.with_everything())
    written = {table.name for step in project.plan().steps.values() for table in step.writes}
    assert (
        {asset.path[1] for asset in specs}
        == written
        > {"homology_edges", "comparisons", "exclusions", "fits"}
    )
    assert key("homology_edges") in {dep.asset_key for dep in specs[key("splits")].deps}
    assert "sequence" in [
        c.name for c in specs[key("cds")].metadata["dagster/column_schema"].columns
    ]
    of_models = [spec for spec in specs.values() if len(spec.key.path) == 3]
    assert len({spec.description for spec in of_models}) == len(of_models)
    assert len({(spec.group_name, spec.key.path[-1]) for spec in specs.values()}) == len(specs)
    groups = sorted({spec.group_name.split("/")[1] for spec in specs.values()})
    stages = [group.partition("_")[2] for group in groups]
    assert stages[:4] == ["labels", "sequences", "homology", "splits"]
    assert stages.index("encoders") < stages.index("models") < stages.index("results")


def test_column_lineage_leads_from_the_summary_to_labels_and_sequences_and_claims_no_other(project):
    for table, columns in SOURCES.items():
        named = [f"{table}.{column}" for column in columns] + " ".join(columns.values()).split()
        for owner, column in (name.split(".") for name in named):
            assert column in {c.name for c in tables.ALL[owner].columns}, (owner, column)
    specs = specs_of(project.with_everything())

    def origins(asset, column):
        lineage = specs[asset].metadata.get("dagster/column_lineage")
        found = {f"{'/'.join(asset.path[1:])}.{column}"}
        for source in lineage.deps_by_column.get(column, []) if lineage else []:
            assert source.asset_key in {dep.asset_key for dep in specs[asset].deps}
            found |= origins(source.asset_key, source.column_name)
        return found

    assert origins(key("summary"), "estimate") > {
        "label_records.role",
        "transcripts.cds",
        "tokens/frozen.ids",
        "features/table.vector",
    }
    assert "cds.sequence" not in origins(key("fold_predictions/prior"), "probability")
    assert origins(key("report"), "sha256") == {"report.sha256"}
    assert origins(key("proteins"), "sha256") == {"proteins.sha256"}


def test_a_setting_with_fewer_folds_has_no_partition_for_the_others(project, monkeypatch):
    def with_one_stratified_fold(study):
        return {
            name: replace(
                step, folds=[f for f in step.folds if f.arm.setting == "grouped" or not f.number]
            )
            for name, step in steps_of(study).items()
        }

    monkeypatch.setattr(assets, "steps_of", with_one_stratified_fold)
    specs = specs_of(
        project.configure(splits={"outer_folds": 2, "settings": ["stratified", "grouped"]})
    )
    partitions = specs[key("fold_predictions/kmer3")].partitions_def
    assert partitions.get_partition_keys() == ["0|stratified", "0|grouped", "1|grouped"]


def test_the_definitions_hold_every_study_whether_or_not_it_loads(project):
    project.plan()
    for name in ("broken", "two words"):
        (project.home.studies / f"{name}.toml").write_text("name = ")
    loaded = definitions()
    dg.Definitions.validate_loadable(loaded)
    graph = loaded.resolve_asset_graph()
    assert {key.path[0][:9] for key in graph.get_all_asset_keys()} == {
        "demo",
        "mine",
        "broken",
        "two_words",
    }
    assert all(node.description for node in graph.asset_nodes)


def test_a_taken_port_is_refused(project):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "Try another --port" in project.cli("ui", "--port", taken.getsockname()[1])[1]


@pytest.mark.kill
def test_a_run_killed_while_it_holds_the_gpu_slot_does_not_block_the_next(project):
    project.with_encoders("finetuned", epochs=2).compute(until="tokens.finetuned")
    killed = forked.start(project, "run", project.path)
    try:
        deadline = time.monotonic() + 300
        while not (finished := list(project.home.root.glob("checkpoints/**/inner_0.0.json"))):
            assert killed.is_alive() and time.monotonic() < deadline
            time.sleep(0.02)
    finally:
        killed.kill()
        killed.join(60)
    first_fit = finished[0].stat().st_mtime_ns

    with dg.DagsterInstance.from_config(str(project.home.dagster)) as instance:
        assert instance.event_log_storage.get_concurrency_info("gpu").active_slot_count == 1
        assert project.cli("status")[1] is None
        assert instance.event_log_storage.get_concurrency_info("gpu").active_slot_count == 0
        assert project.run()[1] is None
        assert [run.status.value for run in instance.get_runs()] == ["SUCCESS", "FAILURE"]
    assert finished[0].stat().st_mtime_ns == first_fit
    assert project.plan().pending_models == []
