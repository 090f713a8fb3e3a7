import os
import shutil
import subprocess
import sys

import pytest

# Root writes to any file unless it gives that right up.
AS_A_USER = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(AS_A_USER != [] and not shutil.which("setpriv"), reason="needs setpriv"),
]


def command(*arguments):
    line = [*AS_A_USER, sys.executable, "-m", "cgassets", *map(str, arguments)]
    done = subprocess.run(line, capture_output=True, text=True, check=False, timeout=200)
    assert "Traceback" not in done.stderr and "warning" not in done.stderr
    return done.stdout if done.returncode == 0 else done.stderr


def chmod(mode, folder):
    subprocess.run(["chmod", "-R", mode, folder], check=True, timeout=60)


def test_a_read_only_copy_answers_and_shows_only_what_is_current(project, monkeypatch):
    project.finished(until=None)
    line = project.cli("status")[0]
    copy = shutil.copytree(project.home.root, project.folder / "archive" / "home")
    monkeypatch.setenv("CGASSETS_HOME", str(copy))
    query = "SELECT (SELECT count(*) FROM cohort), (SELECT count(DISTINCT model) FROM summary)"
    chmod("a-w", copy)
    try:
        assert command("status") == line
        assert command("sql", query, "--csv").endswith(f"{len(project.genes)},5\n")
        assert "consistent with its evidence" in command("verify", project.path)

        project.configure(bootstrap={"draws": 21})
        assert command("sql", query, "--csv").endswith(f"{len(project.genes)},0\n")
        assert "draws was 20 and is 21" in command("status", "mine")
        for refused in (["run", "mine"], ["clean", "mine", "--all", "--yes"]):
            assert f"{copy} is read-only" in command(*refused)
    finally:
        chmod("u+w", copy)
