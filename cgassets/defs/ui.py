"""Serve the Dagster UI with the reports, and run its daemon.

Both use one code server, so that a reload reaches the daemon too.
"""

import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from typing import IO

import uvicorn
from starlette.exceptions import HTTPException
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Mount
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

from cgassets.core.errors import InputError
from cgassets.defs.adapter.server import Workspace, daemon_arguments
from cgassets.defs.following import follow, inputs_digest
from cgassets.defs.instance import LOCATION, instance_folder, load_instance, open_instance
from cgassets.store.home import Home
from cgassets.study.built_in import install_built_in

SECONDS_TO_STOP = 15
SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
NO_REPORT = (
    "There is no such report yet. A study gets its report when it has run: launch its job under "
    "Jobs, or use `cgassets run`."
)
Child = subprocess.Popen[bytes]


class Reports(StaticFiles):
    """The home's reports, with advice in the place of one that is not there."""

    async def get_response(self, path: str, scope: Scope) -> Response:
        try:
            return await super().get_response(path, scope)
        except HTTPException as error:
            if error.status_code != 404:
                raise
            return PlainTextResponse(NO_REPORT, error.status_code)


def serve(home: Home, host: str, port: int) -> int:
    """Serve until a signal comes or a part ends; then stop all that they started."""
    for number in SIGNALS:  # a shell starts a background job with SIGINT ignored
        signal.signal(number, signal.default_int_handler)
    try:
        listener = socket.create_server((host, port))
    except OSError as error:
        raise InputError(
            f"Cannot serve on {host}:{port} ({error.strerror}). Try another --port."
        ) from error
    children: list[Child] = []
    with suppress(KeyboardInterrupt), listener, ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        folder = stack.enter_context(instance_folder(home))
        stack.callback(_stop, children)
        with open_instance(home):
            pass  # killed runs are closed now, and hold no place in the queue
        install_built_in(home, "demo")
        start, loaded = partial(_start, home, folder), inputs_digest(home)
        file = _start_code_server(home, start, scratch, children)
        instance = stack.enter_context(load_instance(folder))
        children.append(start(*daemon_arguments(instance, file)))
        with Workspace(instance, file, partial(inputs_digest, home), loaded) as workspace:
            _serve_pages(home, workspace, listener, children)
        return 1
    return 0


def _start(
    home: Home, folder: Path, module: str, *arguments: str | Path, log: IO[bytes] | None = None
) -> Child:
    """Start one of Dagster's programs on the instance in `folder`."""
    return subprocess.Popen(
        [sys.executable, "-P", "-m", module, *arguments, "--log-level", "warning"],
        env=os.environ | {"CGASSETS_HOME": str(home.root), "DAGSTER_HOME": str(folder)},
        cwd=folder,
        stdout=log,
        stderr=log,
        start_new_session=True,
    )


def _start_code_server(
    home: Home, start: Callable[..., Child], scratch: Path, children: list[Child]
) -> Path:
    """Return a workspace file that names the new code server, once that listens."""
    address, workspace = scratch / "code", scratch / "workspace.yaml"
    location = ("--module-name", LOCATION, "--location-name", LOCATION, "--socket", address)
    log = home.dagster / "code-server.log"  # every run prints each of its events there
    with log.open("wb") as file:
        children.append(start("dagster", "code-server", "start", *location, log=file))
    while not address.exists():
        if children[-1].poll() is not None:
            raise InputError(f"Dagster's code server did not start. {log} says why.")
        time.sleep(0.1)
    server = {"socket": str(address), "location_name": LOCATION}
    workspace.write_text(json.dumps({"load_from": [{"grpc_server": server}]}))
    return workspace


def _serve_pages(
    home: Home, workspace: Workspace, listener: socket.socket, children: list[Child]
) -> None:
    """Run Dagster's own web application, with the reports beside it, until a child ends."""
    app = workspace.web_application()
    home.reports.mkdir(exist_ok=True)
    app.router.routes.insert(0, Mount("/reports", Reports(directory=home.reports)))
    server = uvicorn.Server(uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=2))
    stop = threading.Event()
    pages = threading.Thread(target=server.run, args=([listener],), daemon=True)
    pages.start()
    threading.Thread(target=follow, args=(home, workspace, stop), daemon=True).start()
    try:
        while pages.is_alive() and all(child.poll() is None for child in children):
            time.sleep(0.5)
        print("A part of Dagster has ended, so the UI stops.", file=sys.stderr)
    finally:
        stop.set()
        server.should_exit = True
        pages.join(SECONDS_TO_STOP)


def _stop(children: list[Child]) -> None:
    for number in SIGNALS:
        signal.signal(number, signal.SIG_IGN)
    for how in (signal.SIGINT, signal.SIGKILL):
        for child in children:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(child.pid, how)
        for child in children:
            with suppress(subprocess.TimeoutExpired):
                child.wait(SECONDS_TO_STOP)
