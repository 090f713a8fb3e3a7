"""A private one-node cluster on the loopback address."""

import getpass
import itertools
import os
import shutil
import signal
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest
import submitit

from cgassets.engine import executors
from cgassets_tests import forked
from cgassets_tests.project import free_port, wait_until

pytestmark = pytest.mark.slurm
CONFIGURATION = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={controller_port}
SlurmdPort={node_port}
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
AuthInfo=socket={folder}/munge.socket
SlurmUser={user}
SlurmdUser={user}
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/controller.pid
SlurmdPidFile={folder}/node.pid
ProctrackType=proctrack/pgid
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
GresTypes=gpu
NodeName={host} NodeAddr=127.0.0.1 CPUs=2 RealMemory=64000 Gres=gpu:1
PartitionName=work Nodes=ALL Default=YES State=UP
PartitionName=closed Nodes=ALL State=DOWN
"""


def output_of(*command):
    return subprocess.run(command, capture_output=True, text=True, check=False, timeout=60).stdout


@pytest.fixture(scope="module")
def cluster():
    if not all(map(shutil.which, ("munged", "slurmctld", "slurmd", "sbatch"))):
        pytest.skip("needs munge, slurmctld, slurmd and slurm-client")
    with tempfile.TemporaryDirectory() as name, pytest.MonkeyPatch.context() as patch:
        folder, host = Path(name), socket.gethostname().partition(".")[0]
        values = {
            "controller_port": free_port(),
            "node_port": free_port(),
            "user": getpass.getuser(),
        }
        (folder / "slurm.conf").write_text(CONFIGURATION.format(host=host, folder=folder, **values))
        (folder / "gres.conf").write_text("Name=gpu File=/dev/null\n")  # stands in for a card
        (folder / "munge.key").write_bytes(os.urandom(32))
        (folder / "munge.key").chmod(0o600)
        patch.setenv("SLURM_CONF", str(folder / "slurm.conf"))
        files = [f"--{kind}-file={folder}/munge.{kind}" for kind in ("key", "pid", "log", "seed")]
        daemons = [
            subprocess.Popen(
                ["munged", "--foreground", "--force", f"--socket={folder}/munge.socket", *files]
            )
        ]
        try:
            wait_until((folder / "munge.socket").exists)
            daemons += [subprocess.Popen([daemon, "-D"]) for daemon in ("slurmctld", "slurmd")]
            wait_until(lambda: "idle" in output_of("sinfo"))
            yield
        finally:
            for daemon in reversed(daemons):
                daemon.terminate()
                daemon.wait(30)


def test_slurm_gives_identical_predictions(project, cluster):
    clean = project.with_encoders("frozen").clean_predictions()
    project.configure(slurm={"partition": "work", "gpus": 1, "memory_gb": 2, "minutes": 7})
    assert project.run()[1] is None
    assert project.predictions() == clean
    jobs = output_of("squeue", "--states=all", "--noheader", "--format=%j %P %m %l %b").splitlines()
    assert (
        sum(
            job.startswith("mine.fold_predictions.") and job.endswith(" work 2G 7:00 N/A")
            for job in jobs
        )
        == 12
    )
    assert "mine.embeddings.frozen work 2G 7:00 gres:gpu:1" in jobs


def test_a_failure_comes_back_with_its_cause_or_its_log(project, cluster, monkeypatch):
    project.configure(name="failing", slurm={"partition": "nowhere"})
    assert "invalid partition" in project.run()[1].lower()

    project.compute()
    (project.home.root / "receipts/failing/fold_predictions.kmer6.grouped.0.json").unlink()
    project.configure(slurm={"cpus": 1})
    monkeypatch.setattr(executors, "SECONDS_BETWEEN_QUEUE_CHECKS", 0.5)
    monkeypatch.setattr(executors, "SECONDS_FOR_A_LATE_RESULT", 0.5)
    with monkeypatch.context() as patch:
        patch.setenv("PYTHONHOME", "/nowhere")  # the node's Python dies before it can answer
        error = project.run()[1]
    assert "fold_predictions.kmer6, failed" in error
    assert "Fatal Python error" in error

    project.configure(logistic={"max_iterations": 1})
    assert "did not converge" in project.run()[1]


def test_the_folds_are_queued_at_once_and_cancelled_with_the_run(project, cluster):
    project.configure(name="waiting", slurm={"partition": "closed"})

    def queued():
        return len(output_of("squeue", "--noheader", "--partition=closed").splitlines())

    run = forked.start(project, "run", project.path)
    try:
        wait_until(lambda: queued() == 10)
        os.kill(run.pid, signal.SIGINT)
        assert forked.exit_code(run) == 130
    finally:
        run.kill()
    assert queued() == 0


@pytest.mark.parametrize(
    ("squeue", "grace"),
    [('case "$*" in *--all*) echo 7; esac', 0), ("exit 1", 0), ("exit 0", 60)],
    ids=["in a hidden partition", "Slurm does not answer", "its result shows late"],
)
def test_a_healthy_job_is_not_called_failed(tmp_path, monkeypatch, squeue, grace):
    (tmp_path / "squeue").write_text(f"#!/bin/sh\n{squeue}\n")
    (tmp_path / "squeue").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(executors, "SECONDS_BETWEEN_QUEUE_CHECKS", 0)
    monkeypatch.setattr(executors, "SECONDS_FOR_A_LATE_RESULT", grace)
    job, looks = submitit.SlurmJob(tmp_path, "7"), itertools.count(1)
    executors._wait_for(job, lambda _: next(looks) == 3 and job.paths.result_pickle.touch())
    assert job.paths.result_pickle.exists()
