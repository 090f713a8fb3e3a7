"""Dagster's web application, and the workspace that it serves."""

from collections.abc import Callable
from pathlib import Path

import dagster as dg
from dagster._core.workspace.context import WorkspaceProcessContext
from dagster._core.workspace.load_target import WorkspaceFileTarget
from dagster_webserver.app import create_app_from_workspace_process_context
from starlette.applications import Starlette


class Workspace(WorkspaceProcessContext):
    """The workspace in `file`. Whenever a reload begins, it keeps what `look` returns."""

    def __init__(
        self, instance: dg.DagsterInstance, file: Path, look: Callable[[], str], loaded: str
    ) -> None:
        super().__init__(instance, WorkspaceFileTarget(paths=[str(file)]), version=dg.__version__)
        self._look, self.loaded = look, loaded

    def reload_code_location(self, name: str) -> None:
        self.loaded = self._look()
        super().reload_code_location(name)

    def reload_workspace(self) -> None:
        self.loaded = self._look()
        super().reload_workspace()

    def web_application(self) -> Starlette:
        """Return the pages and the GraphQL API that `dagster-webserver` would serve."""
        return create_app_from_workspace_process_context(self)


def daemon_arguments(instance: dg.DagsterInstance, workspace: Path) -> list[str]:
    """Return the module that runs the daemon of this very instance, and its arguments."""
    reference = dg.serialize_value(instance.get_ref())
    module = f"{__package__}.daemon"
    return [module, "run", "--workspace", str(workspace), "--instance-ref", reference]
