import os
import signal
import subprocess
import sys

import pytest

from cgassets_tests.api.test_suites import write_set
from cgassets_tests.engine.test_slurm import cluster, output_of  # noqa: F401
from cgassets_tests.project import wait_until


@pytest.mark.slurm
@pytest.mark.usefixtures("cluster")
def test_all_studies_queue_their_folds_at_once_and_all_are_cancelled(tmp_path):
    for seed, name in enumerate("ab"):
        write_set(tmp_path, name, seed)
        with (tmp_path / f"{name}.toml").open("a") as study:
            study.write('slurm = { partition = "closed" }\n')

    def queued():
        names = output_of("squeue", "--noheader", "--partition=closed", "--format=%j").split()
        return sorted(name.partition(".")[0] for name in names)

    command = [sys.executable, "-m", "cgassets", "run", "a.toml", "b.toml"]
    run = subprocess.Popen(command, cwd=tmp_path, env=os.environ | {"CGASSETS_HOME": "home"})
    try:
        wait_until(lambda: queued() == ["a"] * 8 + ["b"] * 8)  # four baselines, in two folds
        run.send_signal(signal.SIGINT)
        assert run.wait(120) != 0
    finally:
        run.kill()
    assert queued() == []
