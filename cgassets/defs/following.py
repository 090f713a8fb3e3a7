"""Keep a served UI in step with the home, between commands and runs."""

import threading
from contextlib import suppress
from pathlib import Path

import dagster as dg
from dagster._core.workspace.context import WorkspaceProcessContext
from dagster._core.workspace.load_target import WorkspaceFileTarget

from cgassets.core.errors import InputError
from cgassets.core.files import file_sha256, json_sha256
from cgassets.defs.instance import LOCATION
from cgassets.defs.mirror import UNKNOWN, noted_studies, read_note, update_record
from cgassets.store.home import Home
from cgassets.study.registry import study_file

SECONDS_BETWEEN_LOOKS = 2


def inputs_digest(home: Home) -> str:
    """Return a hash of the files that the definitions are made from."""
    files = list(home.studies.glob("*.estimators.json"))
    for name in home.study_names():
        with suppress(InputError):  # a damaged link names no file
            files += filter(None, [study_file(home, name)])
    return json_sha256([home.study_names(), sorted(map(file_sha256, files))])


class Workspace(WorkspaceProcessContext):
    """Dagster's workspace, which notes the files' digest whenever a reload begins."""

    def __init__(self, home: Home, instance: dg.DagsterInstance, file: Path, loaded: str) -> None:
        super().__init__(instance, WorkspaceFileTarget(paths=[str(file)]), version=dg.__version__)
        self.home, self.loaded = home, loaded

    def reload_code_location(self, name: str) -> None:
        self.loaded = inputs_digest(self.home)
        super().reload_code_location(name)

    def reload_workspace(self) -> None:
        self.loaded = inputs_digest(self.home)
        super().reload_workspace()


def follow(workspace: Workspace, stop: threading.Event) -> None:
    """Reload once a study's file has changed, and mend the record after a run that was killed."""
    home, seen, mended = workspace.home, None, set[str]()
    while not stop.wait(SECONDS_BETWEEN_LOOKS):
        with suppress(OSError):  # an editor is replacing the file
            before, seen = seen, inputs_digest(home)
            if before == seen != workspace.loaded:  # and the editing has paused
                workspace.reload_code_location(LOCATION)
        killed = {
            name
            for name in noted_studies(home)
            if read_note(home, name).digest == UNKNOWN and not home.is_running(name)
        }
        if killed - mended:
            update_record(home)
        mended = killed
