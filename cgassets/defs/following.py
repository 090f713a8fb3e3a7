"""Keep a served UI in step with the home, between commands and runs."""

import threading
from contextlib import suppress

from cgassets.core.errors import InputError
from cgassets.core.files import file_sha256, json_sha256
from cgassets.defs.adapter.server import Workspace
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


def follow(home: Home, workspace: Workspace, stop: threading.Event) -> None:
    """Reload once a study's file has changed, and mend the record after a run that was killed."""
    seen, mended = None, set[str]()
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
