"""Ctrl-C never ends in a traceback, or with status 0."""

import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import pytest

from cgassets.commands import status
from cgassets.inputs.labels import audit
from cgassets_tests.project import wait_until


def press():
    signal.raise_signal(signal.SIGINT)


def swallowed(*_):
    with suppress(KeyboardInterrupt):
        press()


def disguised(*_):
    try:
        press()
    except BaseException:
        raise ImportError("as an extension module reports it") from None


def handled_by_a_library(*_):
    signal.signal(signal.SIGINT, lambda *_: None)
    press()


def in_a_destructor(*_):
    type("Doomed", (), {"__del__": lambda _: press()})()


@pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize("fate", [swallowed, disguised, handled_by_a_library, in_a_destructor])
def test_whatever_becomes_of_the_interrupt_the_status_is_130(project, monkeypatch, fate):
    assert project.cli("status")[1] is None
    monkeypatch.setattr(status, "show_status", fate)
    assert project.cli("status")[1] == 130


@pytest.mark.slow
def test_a_run_stops_on_an_interrupt_that_looks_like_a_crash(project, monkeypatch):
    from cgassets.defs.instance import open_instance

    monkeypatch.setattr(audit, "audit", disguised)
    assert project.run()[1] == 130
    with open_instance(project.home) as instance:
        assert [run.status.value for run in instance.get_runs()] == ["CANCELED"]


@contextmanager
def pressed_afterwards(*arguments):
    """Start a command, and after the block signal its whole group, as a terminal does."""
    line = [sys.executable, "-m", "cgassets", *map(str, arguments)]
    process = subprocess.Popen(line, stderr=subprocess.PIPE, text=True, start_new_session=True)
    try:
        yield process
        os.killpg(process.pid, signal.SIGINT)
        printed = process.communicate(timeout=60)[1]  # so its workers have ended too
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
    assert process.returncode in (130, -signal.SIGINT), printed
    assert "Traceback" not in printed and "Warning" not in printed, printed


@pytest.mark.kill
def test_ctrl_c_in_imports_in_a_query_and_while_workers_start_or_work(project):
    project.configure(permutation={"count": 10_000, "models": ["kmer3"]})
    with pressed_afterwards("run", project.path):
        wait_until(project.home.listing("mine").exists)
    with pressed_afterwards("sql", "SELECT sum(hash(range)) FROM range(1e13::BIGINT)"):
        time.sleep(3)
    with pressed_afterwards("run", project.path, "--jobs", 2) as process:
        assert any(line.startswith("Testing the baselines") for line in process.stderr)
        time.sleep(0.3)
    with pressed_afterwards("run", project.path, "--jobs", 2):
        wait_until(lambda: any(project.home.root.glob("locks/mine.permutations.*")))
