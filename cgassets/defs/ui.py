"""Serve the Dagster UI and its daemon."""

import os
import signal
import socket
import subprocess
import sysconfig
from contextlib import suppress
from pathlib import Path

from cgassets.defs.instance import instance_folder, open_instance
from cgassets.errors import InputError
from cgassets.store.home import Home

SECONDS_TO_STOP = 15
LOCATION = ("--module-name", "cgassets.defs.definitions", "--log-level", "warning")


def serve(home: Home, host: str, port: int) -> int:
    """Until either program ends or a signal comes; then stop all that they started."""
    try:
        socket.create_server((host, port)).close()
    except OSError as error:
        raise InputError(
            f"Cannot serve on {host}:{port} ({error.strerror}). Try another --port."
        ) from error
    folder = instance_folder(home)
    environment = os.environ | {"CGASSETS_HOME": str(home.root), "DAGSTER_HOME": str(folder)}
    with open_instance(home):
        pass  # killed runs are closed now, and hold no place in the queue
    scripts = Path(sysconfig.get_path("scripts"))
    commands: list[tuple[Path | str, ...]] = [
        (scripts / "dagster-webserver", "--host", host, "--port", str(port)),
        (scripts / "dagster-daemon", "run"),
    ]
    children = [
        subprocess.Popen([*command, *LOCATION], env=environment, cwd=folder, start_new_session=True)
        for command in commands
    ]
    signal.signal(signal.SIGHUP, signal.default_int_handler)
    try:
        return os.waitstatus_to_exitcode(os.wait()[1])
    except KeyboardInterrupt:
        return 0
    finally:
        _stop(children)


def _stop(children: list[subprocess.Popen[bytes]]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    for how in (signal.SIGINT, signal.SIGKILL):
        for child in children:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(child.pid, how)
        for child in children:
            with suppress(subprocess.TimeoutExpired):
                child.wait(SECONDS_TO_STOP)
