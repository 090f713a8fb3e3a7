"""Drive the system's own Firefox by WebDriver BiDi. Playwright needs a build of its own."""

import json
import subprocess
from contextlib import contextmanager

from websockets.sync.client import connect

from cgassets_tests.project import wait_until

OFFLINE = {"network.dns.disabled": True, "network.proxy.type": 0}


class Tab:
    """Firefox's one tab. `errors` has those that its pages raised."""

    def __init__(self, socket):
        self._socket, self.errors = socket, []
        self._send("session.new", capabilities={})
        self._send("session.subscribe", events=["log.entryAdded"])
        self._context = self._send("browsingContext.getTree")["contexts"][0]["context"]

    def _send(self, method, **params):
        self._socket.send(json.dumps({"id": 1, "method": method, "params": params}))
        while (reply := json.loads(self._socket.recv(timeout=120)))["type"] == "event":
            if reply["params"]["level"] == "error":
                self.errors.append(reply["params"]["text"])
        assert reply["type"] == "success", reply
        return reply["result"]

    def do(self, command, **params):
        return self._send(f"browsingContext.{command}", context=self._context, **params)

    def evaluate(self, script):
        """Return the value of a script's last expression."""
        expression = f"JSON.stringify(eval({json.dumps(script)}) ?? null)"
        target = {"context": self._context}
        reply = self._send("script.evaluate", expression=expression, target=target, awaitPromise=False)  # fmt: skip
        assert reply["type"] == "success", reply
        return json.loads(reply["result"]["value"])


@contextmanager
def firefox_tab(program, profile):
    """Start Firefox with a new profile in this folder, and no way to look up another machine."""
    profile.mkdir()
    lines = (
        f"user_pref({json.dumps(key)}, {json.dumps(value)});\n" for key, value in OFFLINE.items()
    )
    (profile / "user.js").write_text("".join(lines))
    command = [
        program,
        "--headless",
        "--no-remote",
        "--profile",
        profile,
        "--remote-debugging-port=0",
    ]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            file = profile / "WebDriverBiDiServer.json"
            server = json.loads(wait_until(lambda: file.exists() and file.read_text()))
            with connect(
                f"ws://{server['ws_host']}:{server['ws_port']}/session", proxy=None
            ) as socket:
                yield Tab(socket)
        finally:
            process.terminate()
