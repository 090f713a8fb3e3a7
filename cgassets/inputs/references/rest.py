"""Requests to an Ensembl REST server: paced, retried, pinned to one release and cached."""

import json
import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import requests
from tenacity import RetryCallState, Retrying, retry_if_exception_type, stop_after_attempt

from cgassets.config.references import EnsemblReference
from cgassets.core.downloads import USER_AGENT
from cgassets.core.errors import InputError
from cgassets.core.files import json_sha256, write_text

# Release 116 is the last that has a number. The main host serves it, and no archive does.
SERVERS = {114: "https://may2025.rest.ensembl.org", 116: "https://rest.ensembl.org"}
JSON = {"Content-Type": "application/json", "Accept": "application/json"}
SECONDS_BETWEEN_REQUESTS = 0.1  # the limit is 15 a second
FIRST_BACKOFF_SECONDS = 1.0
LONGEST_WAIT_SECONDS = 3601  # the hourly limit


class Transient(Exception):
    """A reply that may be better next time."""

    def __init__(self, cause: str, wait: float | None = None) -> None:
        super().__init__(cause)
        self.wait = wait


Parse = Callable[[Any], Any]  # raises on a reply that is malformed or not what was asked for


class Client:
    """Asks one Ensembl server, and caches its replies.

    New replies are held apart until `confirm` has seen the right release once more.
    """

    def __init__(self, settings: EnsemblReference, cache: Path) -> None:
        self._settings = settings
        default = SERVERS.get(settings.release, f"https://e{settings.release}.rest.ensembl.org")
        self._server = (settings.server or default).rstrip("/")
        self._confirmed = (
            cache / json_sha256([self._server, settings.release, settings.assembly])[:16]
        )
        self._unconfirmed = self._confirmed / "unconfirmed"
        self._session = requests.Session()
        self._checked = False
        self._last_request = 0.0

    def ask(self, path: str, body: object, parse: Parse) -> Any:
        """Return the parsed reply, from the cache if it is there.

        The request is a GET without a body and a POST with one. For an id that the server does not
        know, `parse` is given None.
        """
        request = {"path": path, "body": body}
        name = f"{json_sha256(request)}.json"
        for folder in (self._confirmed, self._unconfirmed):
            if folder == self._unconfirmed and not self._checked:
                self._check_release()
            with suppress(FileNotFoundError, ValueError, KeyError):
                stored = json.loads((folder / name).read_text())
                if stored["sha256"] == json_sha256(stored["reply"]):
                    return parse(stored["reply"])
        reply = self._send_with_retries(path, body, parse)
        stored = {"request": request, "sha256": json_sha256(reply), "reply": reply}
        write_text(self._unconfirmed / name, json.dumps(stored))
        return parse(reply)

    def confirm(self) -> None:
        """Check the release again, and keep the replies that came since it was last checked."""
        if self._checked:
            self._check_release()
            for reply in self._unconfirmed.glob("*.json"):
                reply.replace(self._confirmed / reply.name)
            self._checked = False

    def _check_release(self) -> None:
        """Refuse a server with another release or assembly, and discard its unconfirmed replies."""
        releases = self._send_with_retries("/info/data", None, lambda r: r["releases"])["releases"]
        wanted = self._settings
        about = self._send_with_retries(
            f"/info/assembly/{wanted.species}", None, lambda r: r["assembly_name"]
        )
        if (releases, about["assembly_name"]) != ([wanted.release], wanted.assembly):
            shutil.rmtree(self._unconfirmed, ignore_errors=True)
            raise InputError(
                f"{self._server} serves release {', '.join(map(str, releases))} on "
                f"{about['assembly_name']}, but the study asks for {wanted.release} on "
                f"{wanted.assembly}. Under [reference], name that release's archive as `server`, "
                "or correct `assembly`."
            )
        self._checked = True

    def _send_with_retries(self, path: str, body: object, parse: Parse) -> Any:
        """Return a reply that `parse` accepts, trying as often as the study allows."""
        retrying = Retrying(
            retry=retry_if_exception_type((Transient, requests.RequestException)),
            stop=stop_after_attempt(self._settings.attempts),
            wait=_seconds_to_wait,
            reraise=True,
        )
        try:
            return retrying(self._send_once, path, body, parse)
        except (Transient, requests.RequestException) as error:
            raise InputError(
                f"{self._server}{path} failed {self._settings.attempts} time(s), last with: "
                f"{error}. No gene was excluded for it. Run again later; the replies are kept."
            ) from error

    def _send_once(self, path: str, body: object, parse: Parse) -> Any:
        """Return the reply to one request. Raise Transient if another try may do better."""
        time.sleep(max(0, self._last_request + SECONDS_BETWEEN_REQUESTS - time.monotonic()))
        self._last_request = time.monotonic()
        method, url = "GET" if body is None else "POST", self._server + path
        response = self._session.request(
            method, url, json=body, headers=JSON | USER_AGENT, timeout=self._settings.timeout
        )
        if response.history and response.url.endswith(path):  # a POST would not survive a redirect
            self._server = response.url.removesuffix(path)
        elif response.history and response.ok:
            raise InputError(
                f"{url}: the server redirects to the page {response.url}, as Ensembl does for a "
                "release that it has retired. Under [reference], name a later `release`, or "
                'download this one\'s annotation and genome and use kind = "genome".'
            )
        status = f"HTTP {response.status_code} {response.reason}"
        if response.status_code == 403:
            raise InputError(f"{url}: {status}. The server has blocked this address.")
        if response.status_code == 400 and path.startswith("/info/assembly/"):
            raise InputError(
                f'{url}: {status}. The server has no species "{self._settings.species}". Give '
                '`species` under [reference] as Ensembl writes it, such as "mus_musculus".'
            )
        # For a batch, 404 means that every item was dropped; the caller asks for each alone.
        unknown = response.status_code == 400 and "not found" in response.text and body is None
        if not (response.ok or unknown or (response.status_code == 404 and body)):
            raise Transient(status, _retry_after(response))
        reply = response.json() if response.ok else None
        try:
            parse(reply)
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            raise Transient(f"{status} and an unusable reply ({error})") from error
        return reply


def _retry_after(response: requests.Response) -> float | None:
    """Return the seconds that the server asks us to wait, or None."""
    with suppress(KeyError, ValueError):  # Ensembl may write it as "40.0"
        return min(max(0, float(response.headers["Retry-After"])), LONGEST_WAIT_SECONDS)
    return None


def _seconds_to_wait(state: RetryCallState) -> float:
    """Return the wait that the server asked for, or else one that doubles with each try."""
    asked = getattr(state.outcome and state.outcome.exception(), "wait", None)
    return (
        min(60, FIRST_BACKOFF_SECONDS * 2.0 ** (state.attempt_number - 1))
        if asked is None
        else float(asked)
    )
