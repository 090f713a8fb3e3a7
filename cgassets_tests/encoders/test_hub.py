"""Fetching from an imitation of the Hub on 127.0.0.1."""

import hashlib
import json
import threading
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from cgassets.core.errors import InputError
from cgassets.encoders import checkpoint
from cgassets.kinds.frozen import Frozen
from cgassets_tests.encoders import published

COMMIT = "c" * 40


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """It serves a ProtBert-shaped encoder under any name. Gated, it lists files but sends none."""
    (folder := tmp_path / "served").mkdir()
    published.protbert(folder)
    files = {file.name: file.read_bytes() for file in folder.iterdir()}
    state = SimpleNamespace(gated=False, sent=set())

    def answer(path):
        if "/tree/" in path:
            listed = [
                {
                    "type": "file",
                    "path": name,
                    "size": len(data),
                    "oid": hashlib.sha1(data).hexdigest(),
                }
                for name, data in files.items()
            ]
            return 200, {}, json.dumps(listed).encode()
        if path.startswith("/api/"):
            about = {
                "id": "lab/model",
                "sha": COMMIT,
                "siblings": [{"rfilename": n} for n in files],
            }
            return 200, {}, json.dumps(about).encode()
        if state.gated:
            return 401, {"X-Error-Code": "GatedRepo"}, b"Access to this model is restricted."
        state.sent.add(name := path.split("/")[-1])
        etag = hashlib.sha1(files[name]).hexdigest()
        return 200, {"X-Repo-Commit": COMMIT, "ETag": f'"{etag}"'}, files[name]

    class Handler(BaseHTTPRequestHandler):
        def respond(self):
            status, headers, data = answer(self.path.split("?")[0])
            self.send_response(status)
            for name, value in (headers | {"Content-Length": str(len(data))}).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(data if self.command == "GET" else b"")

        do_GET = do_HEAD = respond

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        download = partial(
            checkpoint.snapshot_download, endpoint=url, cache_dir=tmp_path / "cache", token=False
        )
        monkeypatch.setattr(checkpoint, "snapshot_download", download)
        try:
            yield state
        finally:
            server.shutdown()


def test_a_gated_model_says_so_and_how_to_get_it(hub):
    hub.gated = True
    with pytest.raises(InputError, match=r"lab/model: this model is gated.*hf auth login"):
        checkpoint.pin("lab/model", None)
    hub.gated = False
    assert "pytorch_model.bin" in set(checkpoint.pin("lab/model", None)["file"])


def test_a_wrong_input_is_found_without_the_weights(hub):
    model = Frozen(kind="frozen", encoder="lab/model")
    with pytest.raises(InputError, match=r'model mine. lab/model: .*Set input = "protein"'):
        model.require_suitable("mine")
    model.model_copy(update={"input": "protein"}).require_suitable("mine")
    assert hub.sent == {"config.json", "tokenizer_config.json", "vocab.txt"}


def test_an_encoder_that_cannot_be_had_is_left_to_its_own_steps(hub):
    hub.gated = True
    model = Frozen(kind="frozen", encoder="lab/model")
    model.require_suitable("mine")
    hub.gated = False
    with pytest.raises(InputError, match="this encoder reads proteins"):
        model.require_suitable("mine")
