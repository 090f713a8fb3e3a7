import subprocess
import sys
import time

import dagster as dg

from cgassets.defs.assets import study_assets
from cgassets.defs.definitions import definitions
from cgassets.defs.warehouse import Warehouse


def test_a_run_leaves_history_metadata_and_checks_that_stock_dagster_reads(project):
    assert project.run()[1] is None
    with dg.DagsterInstance.from_config(str(project.home.root / "dagster")) as instance:
        runs = instance.get_runs()
        assert {run.status for run in runs} == {dg.DagsterRunStatus.SUCCESS}
        assert all(instance.all_logs(run.run_id) for run in runs)
        assert not instance.telemetry_enabled

        fold = dg.AssetKey(["mine", "fold_predictions", "kmer6"])
        assert instance.get_materialized_partitions(fold) == {"0|grouped", "1|grouped"}
        check = instance.get_latest_asset_check_evaluation_record(
            dg.AssetCheckKey(fold, "components_disjoint")
        )
        assert check.evaluation.passed
        summary = instance.get_latest_materialization_event(
            dg.AssetKey(["mine", "summary"])
        ).asset_materialization.metadata

        metadata = instance.get_latest_materialization_event(
            dg.AssetKey(["mine", "cds"])
        ).asset_materialization.metadata
    assert len(summary["balanced accuracy"].records) == 5
    assert "data:image/png;base64,iVBOR" in summary["plot"].value
    assert metadata["dagster/row_count"].value == len(project.genes)
    assert "sequence" in [column.name for column in metadata["dagster/column_schema"].value.columns]
    assert metadata["sha256"].value in set(project.sql("SELECT value FROM manifest")["value"])
    assert metadata["preview"].records[0].data["symbol"] == "SYN1"
    (source,) = metadata["dagster/column_lineage"].value.deps_by_column["transcript_id"]
    assert source.asset_key == dg.AssetKey(["mine", "transcripts"])


def test_materializing_a_current_asset_repeats_its_version_without_work(project):
    asset = study_assets(project.plan().study)["label_records"]

    def materialize():
        result = dg.materialize(
            [asset], resources={"warehouse": Warehouse(root=str(project.home.root))}
        )
        (event,) = result.get_asset_materialization_events()
        (path,) = project.home.tables.glob("label_records/mine.*")
        return event.materialization.tags["dagster/data_version"], path.stat().st_mtime_ns

    assert materialize() == materialize()


def test_the_definitions_hold_every_study_that_loads(project):
    project.plan()
    (project.home.studies / "broken.toml").write_text("name = ")
    graph = definitions().resolve_asset_graph()
    assert {key.path[0] for key in graph.get_all_asset_keys()} == {"demo", "mine"}
    assert all(node.description for node in graph.asset_nodes)
    pooled = {"/".join(node.key.path) for node in graph.asset_nodes if node.pools == {"gpu"}}
    assert pooled == {
        *(f"demo/{step}/random_frozen" for step in ("embeddings", "set_aside_predictions")),
        *(
            f"demo/{step}/random_finetuned"
            for step in ("fold_predictions", "final_models", "set_aside_predictions")
        ),
    }


def test_a_run_killed_while_it_holds_the_gpu_slot_does_not_block_the_next(project):
    project.with_encoders("finetuned", epochs=2).compute(until="tokens.finetuned")
    command = [sys.executable, "-m", "cgassets", "run", project.path]
    with subprocess.Popen(command) as killed:
        while not (finished := list(project.home.root.glob("checkpoints/**/inner_0.0.json"))):
            assert killed.poll() is None
            time.sleep(0.02)
        killed.kill()
    first_fit = finished[0].stat().st_mtime_ns

    subprocess.run(command, check=True, timeout=200)
    assert finished[0].stat().st_mtime_ns == first_fit
    assert project.plan().pending_models == []
    with dg.DagsterInstance.from_config(str(project.home.root / "dagster")) as instance:
        statuses = [run.status.value for run in instance.get_runs()]
    assert set(statuses) == {"SUCCESS", "FAILURE"}
