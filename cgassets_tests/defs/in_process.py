"""Dagster's GraphQL API inside the test's own process, where a run ends before its launch does."""

import json
import shutil
from contextlib import ExitStack, contextmanager
from unittest import mock

from dagster._core.definitions.reconstruct import ReconstructableJob
from dagster._core.remote_origin import InProcessCodeLocationOrigin
from dagster._core.types.loadable_target_origin import LoadableTargetOrigin
from dagster._core.workspace.context import WorkspaceProcessContext
from dagster._core.workspace.load_target import InProcessWorkspaceLoadTarget
from dagster_graphql.test.utils import execute_dagster_graphql
from filelock import FileLock

from cgassets.defs.instance import LOCATION, instance_folder, load_instance
from cgassets_tests.defs.served import Ui

AT_ONCE = {
    "telemetry": {"enabled": False},
    "compute_logs": {"module": "dagster._core.storage.noop_compute_log_manager", "class": "NoOpComputeLogManager"},
    "run_coordinator": {"module": "dagster._core.run_coordinator", "class": "DefaultRunCoordinator"},
    "run_launcher": {
        "module": "dagster._core.launcher.sync_in_memory_run_launcher",
        "class": "SyncInMemoryRunLauncher",
    },
}  # fmt: skip


def after_a_run(project):
    """Give the plain project the home that `cgassets run` leaves. It runs once for all tests."""
    kept = project._finished_homes / "after_a_run"
    with FileLock(kept.with_suffix(".lock")):
        if not kept.exists():
            assert project.run()[1] is None
            shutil.copytree(project.home.root, kept.with_suffix(".partial")).rename(kept)
    shutil.rmtree(project.home.root, ignore_errors=True)
    shutil.copytree(kept, project.home.root)
    project.plan()
    return project


@contextmanager
def ui_in_process(home, with_demo=False):
    with ExitStack() as stack:
        if not with_demo:
            stack.enter_context(mock.patch("cgassets.defs.definitions.install_built_in"))
        folder = stack.enter_context(instance_folder(home))
        (folder / "dagster.yaml").write_text(json.dumps(AT_ONCE))
        instance = stack.enter_context(load_instance(folder))
        target = LoadableTargetOrigin(module_name=LOCATION)
        origin = InProcessCodeLocationOrigin(target, location_name=LOCATION)
        workspace = WorkspaceProcessContext(instance, InProcessWorkspaceLoadTarget(origin))
        yield UiInProcess(stack.enter_context(workspace))


class UiInProcess(Ui):
    def __init__(self, workspace):
        self.workspace, self.instance = workspace, workspace.instance

    def ask(self, query, **variables):
        context = self.workspace.create_request_context()
        return execute_dagster_graphql(context, query, variables).data

    def reload(self):
        self.workspace.refresh_code_location(LOCATION)

    def launch(self, *arguments, **keywords):
        """A run loads the definitions anew, as it would in a process of its own."""
        for cached in vars(ReconstructableJob).values():
            getattr(cached, "cache_clear", lambda: None)()
        return super().launch(*arguments, **keywords)
