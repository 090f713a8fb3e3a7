"""What `defs/adapter/` needs of Dagster. After an upgrade, a failure here names what changed.

This file imports nothing of the adapter, so that it still runs when the adapter cannot load.
"""

import ast
import inspect
from pkgutil import resolve_name

import pytest

from cgassets_tests.manual import ROOT

ADAPTER = ROOT / "cgassets/defs/adapter"
STORAGE = "dagster._core.storage.event_log"
SLOTS = "dagster._core.execution.plan.instance_concurrency_context:InstanceConcurrencyContext"
# What it uses of those imports and of public classes, with the first parameters that it passes.
USED = {
    "dagster:DagsterInstance.report_dagster_event": "dagster_event run_id",
    "dagster:DagsterInstance.get_latest_storage_id_by_partition": "asset_key event_type",
    "dagster:DagsterInstance.add_backfill": "partition_backfill",
    "dagster:DagsterInstance.update_backfill": "partition_backfill",
    "dagster:DagsterInstance.get_backfill": "backfill_id",
    "dagster:DagsterInstance.get_backfills": "filters",
    "dagster:DagsterInstance.get_ref": "",
    "dagster:OpExecutionContext.get_step_execution_context": "",
    "dagster._core.definitions.data_version:CODE_VERSION_TAG": None,
    "dagster._core.definitions.data_version:DATA_VERSION_TAG": None,
    "dagster._core.definitions.data_version:DATA_VERSION_IS_USER_PROVIDED_TAG": None,
    "dagster._core.definitions.data_version:DEFAULT_DATA_VERSION": None,
    "dagster._core.definitions.data_version:NULL_EVENT_POINTER": None,
    "dagster._core.definitions.data_version:get_input_data_version_tag": "input_key",
    "dagster._core.definitions.data_version:get_input_event_pointer_tag": "input_key",
    "dagster._core.definitions.assets.graph.asset_graph:AssetGraph.from_assets": "assets",
    "dagster._core.definitions.assets.graph.asset_graph_subset:AssetGraphSubset.from_asset_partition_set": "asset_partitions_set asset_graph",
    "dagster._core.execution.backfill:PartitionBackfill.from_asset_graph_subset": "backfill_id backfill_timestamp tags dynamic_partitions_store asset_graph_subset title description run_config",
    "dagster._core.execution.backfill:PartitionBackfill.with_status": "status",
    "dagster._core.workspace.context:WorkspaceProcessContext.reload_code_location": "name",
    "dagster._core.workspace.context:WorkspaceProcessContext.reload_workspace": "",
    "dagster._core.workspace.context:WorkspaceProcessContext.refresh_workspace": "",
    "dagster._daemon.backfill:execute_backfill_jobs": "workspace_process_context logger backfill_jobs",
    "dagster._daemon.controller:DEFAULT_DAEMON_INTERVAL_SECONDS": None,
    f"{SLOTS}.claim": "concurrency_key step_key",
    f"{SLOTS}.free_step": "step_key",
    f"{STORAGE}:SqlEventLogStorage.index_connection": "",
    f"{STORAGE}:SqlEventLogStorage.free_concurrency_slots_for_run": "run_id",
    f"{STORAGE}:SqlEventLogStorage.get_latest_asset_partition_materialization_attempts_without_materializations": "asset_key",
    f"{STORAGE}:SqliteEventLogStorage._connect": "shard",
    f"{STORAGE}:SqliteEventLogStorage.conn_string_for_shard": "shard_name",
    f"{STORAGE}:SqliteEventLogStorage.path_for_shard": "run_id",
    f"{STORAGE}:SqliteEventLogStorage.store_event": "event",
    f"{STORAGE}:SqliteEventLogStorage.has_table": "table_name",
    **{
        f"{STORAGE}.schema:AssetCheckExecutionsTable.c.{column}": None
        for column in "id run_id asset_key check_name partition execution_status materialization_event_storage_id".split()  # noqa: SIM905
    },
}


def private_imports(file):
    """Each name that the file takes from a module of Dagster other than `dagster` itself."""
    for node in ast.walk(ast.parse(file.read_text())):
        if isinstance(node, ast.Import):
            yield from (name.name for name in node.names if name.name.startswith("dagster."))
        elif isinstance(node, ast.ImportFrom) and node.module.startswith(("dagster.", "dagster_")):
            yield from (f"{node.module}.{name.name}" for name in node.names)


def what_changed(name, parameters=None):
    try:
        found = resolve_name(name)
    except (ImportError, AttributeError) as error:
        return f"{name} is gone: {error}"
    if parameters is None:
        return None
    signature, passed = inspect.signature(found), parameters.split()
    taken = [p for p in signature.parameters.values() if p.name != "self"]
    more = [p for p in taken[len(passed) :] if p.default is p.empty]
    if more or [p.name for p in taken[: len(passed)]] != passed:
        return f"{name} took ({', '.join(passed)}), and now takes {signature}"
    return None


def test_only_the_adapter_imports_private_modules():
    files = [file for file in (ROOT / "cgassets").rglob("*.py") if file.parent != ADAPTER]
    assert [(file, name) for file in files for name in private_imports(file)] == []


def test_dagster_still_has_all_that_the_adapter_uses():
    imported = {name: None for file in ADAPTER.glob("*.py") for name in private_imports(file)}
    assert len(imported) > 10
    changes = [what_changed(*use) for use in (imported | USED).items()]
    assert not any(changes), "\n".join(filter(None, changes))


@pytest.mark.parametrize(
    ("name", "parameters", "message"),
    [
        ("dagster._core.utils.no_such_function", None, "no_such_function is gone"),
        ("dagster:DagsterInstance.get_backfill", "id", "took (id), and now takes"),
    ],
)
def test_a_change_is_named(name, parameters, message):
    assert message in what_changed(name, parameters)


def test_the_backfill_loop_reads_its_interval_after_the_daemon_has_set_it():
    loop = inspect.getsource(
        resolve_name("dagster._daemon.backfill:execute_backfill_iteration_loop")
    )
    assert "from dagster._daemon.controller import DEFAULT_DAEMON_INTERVAL_SECONDS" in loop


def test_the_daemon_can_be_handed_an_instance():
    options = {option.name for option in resolve_name("dagster._daemon.cli:run_command").params}
    assert options >= {"instance_ref", "log_level"}
